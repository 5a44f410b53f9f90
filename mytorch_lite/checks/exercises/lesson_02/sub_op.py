"""The check of `Sub`."""

import torch

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.operators import (
    IN_ANY_OPERATOR,
    cases_with_zero_b,
    with_slopes,
)

MISTAKES = (
    Mistake(
        "the minus on the wrong input",
        "Raise `a`, and `a - b` rises. Raise `b`, and it falls.",
        like=with_slopes(torch.sub, lambda a, b: (-1, 1)),
    ),
    Mistake(
        "no minus for b",
        "Raise `b`, and `a - b` falls.",
        like=with_slopes(torch.sub, lambda a, b: (1, 1)),
    ),
)


EXERCISE = Exercise(
    "Sub", lambda a, b: a - b, cases_with_zero_b, (*MISTAKES, *IN_ANY_OPERATOR), by_hand=True
)
