"""The check of `Add`."""

from mytorch_lite.checks.declaration import Exercise
from mytorch_lite.checks.exercises.shared.operators import (
    IN_ANY_OPERATOR,
    operator_cases,
)

EXERCISE = Exercise("Add", lambda a, b: a + b, operator_cases, IN_ANY_OPERATOR, by_hand=True)
