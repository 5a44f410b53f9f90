"""The check of `Mul`."""

from collections.abc import Iterator

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.operators import (
    DIVIDES_BY_INPUT,
    IN_ANY_OPERATOR,
    only_if_broadcast,
    operator_cases,
    too_early,
    with_slopes,
)
from mytorch_lite.checks.inputs import leaf, numbers, tensor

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


def mul_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from operator_cases(rng)
    yield Case(tensor(rng, 2), leaf([0.0, numbers(rng)]))  # unlike a divisor, `b` may be 0


EXERCISE = Exercise(
    "Mul", lambda a, b: a * b, mul_cases, (*MISTAKES, *IN_ANY_OPERATOR), by_hand=True
)
