"""The check of `Split`."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.pieces import (
    IGNORES_DIM,
    NEGATIVE_DIM,
    SIZES_FOR_CUTS,
    WRONG_ORDER,
    cuts,
    single,
)
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward
from mytorch_lite.checks.inputs import leaf, numbers, tensor


def _split(a: torch.Tensor, sizes: Any, dim: int) -> Any:
    return torch.split(a, list(sizes), dim)


def _split_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, sizes, dim in cuts(rng):
        yield Case(tensor(rng, *shape), sizes, dim)
    yield Case(leaf([*numbers(rng, 5), 0, 0]), (4, 1, 2), 0)
    yield Case(tensor(rng, 7), np.array([3, 3, 1]), 0)
    yield Case(Tensor([4, 7, 1, 2, 9]), [3, 2], 0)
    yield Case(single(rng, 5), [3, 2], 0)


EXERCISE = Exercise(
    "Split",
    _split,
    _split_cases,
    [
        Mistake(
            "one piece too many",
            "Yours ends with an extra, empty piece. There is one piece for each size, so three "
            "pieces need only two cuts.",
            like=lambda a, sizes, dim: a.tensor_split(list(accumulate(sizes)), dim),
        ),
        NEGATIVE_DIM,
        IGNORES_DIM,
        Mistake(*SIZES_FOR_CUTS, like=lambda a, sizes, d: a.tensor_split(list(sizes), d)),
        Mistake(*SIZES_FOR_CUTS, like=lambda a, sizes, d: a.tensor_split(list(sizes[:-1]), d)),
        Mistake(
            "starts every piece at 0",
            "Each piece begins where the one before it ended.",
            like=lambda a, sizes, dim: [a.narrow(dim, 0, size) for size in sizes],
        ),
        Mistake(
            WRONG_ORDER,
            "The first piece came from the first places of `a`, so its gradient goes there.",
            like=with_backward(_split, lambda *given: torch.cat(given[:-3][::-1], given[-1])),
        ),
    ],
    by_hand=True,
)
