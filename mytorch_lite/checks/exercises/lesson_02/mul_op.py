"""The check of `Mul`."""

import torch

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.operators import (
    DIVIDES_BY_INPUT,
    IN_ANY_OPERATOR,
    cases_with_zero_b,
    only_if_broadcast,
    too_early,
    with_slopes,
)

MISTAKES = (
    Mistake(
        "each input times itself",
        "Raise `a` by 1, and `a * b` rises by `b`. Each gradient uses the other input.",
        like=with_slopes(torch.mul, lambda a, b: (a, b)),
    ),
    too_early(lambda a, b: b, lambda a, b: a),
    DIVIDES_BY_INPUT,
    *map(only_if_broadcast, "ab"),
)


EXERCISE = Exercise(
    "Mul", lambda a, b: a * b, cases_with_zero_b, (*MISTAKES, *IN_ANY_OPERATOR), by_hand=True
)
