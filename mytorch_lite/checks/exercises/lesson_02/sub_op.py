"""The check of `Sub`."""

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.operators import (
    IN_ANY_OPERATOR,
    gradient_is,
    operator_cases,
)

MISTAKES = (
    Mistake(
        "no minus for b",
        "Raise `b`, and `a - b` falls.",
        when=gradient_is("b", lambda a, b: 1),
    ),
)


EXERCISE = Exercise(
    "Sub", lambda a, b: a - b, operator_cases, (*MISTAKES, *IN_ANY_OPERATOR), by_hand=True
)
