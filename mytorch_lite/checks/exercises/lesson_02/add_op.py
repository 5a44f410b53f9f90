"""The check of `Add`."""

import torch

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.operators import (
    IN_ANY_OPERATOR,
    cases_with_zero_b,
    with_slopes,
)

MISTAKES = (
    Mistake(
        "shares the gradient out",
        "Raise either input by 1, and the sum rises by 1. So each gets the whole of `grad`.",
        like=with_slopes(torch.add, lambda a, b: (0.5, 0.5)),
    ),
)


EXERCISE = Exercise(
    "Add", lambda a, b: a + b, cases_with_zero_b, (*MISTAKES, *IN_ANY_OPERATOR), by_hand=True
)
