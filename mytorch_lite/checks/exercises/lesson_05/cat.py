"""The check of `cat`."""

from collections.abc import Iterator

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise
from mytorch_lite.checks.exercises.shared.pieces import (
    IGNORES_DIM,
    NEGATIVE_DIM,
    TUPLE,
    cuts,
    pieces,
)
from mytorch_lite.checks.inputs import leaf, numbers, tensor


def _cat_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, sizes, dim in cuts(rng):
        yield Case(pieces(rng, shape, sizes, dim), dim)
    twice = tensor(rng, 2)
    yield Case((tensor(rng, 1), tensor(rng, 2)))
    yield Case((tensor(rng, 2, 1), tensor(rng, 2, 2)), dim=1)
    yield Case([tensor(rng, 1, 2), tensor(rng, 2, 2)])
    yield Case([twice, leaf([0]), twice])
    yield Case([Tensor(numbers(rng, 2)), tensor(rng, 3)])
    yield Case([Tensor([4, 7, 1]), Tensor([2, 9])])


EXERCISE = Exercise(
    "cat",
    lambda tensors, dim=0: torch.cat(tensors, dim),
    _cat_cases,
    [TUPLE, NEGATIVE_DIM, IGNORES_DIM],
)
