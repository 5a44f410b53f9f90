"""The check of `Cat`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.pieces import (
    IGNORES_DIM,
    NEGATIVE_DIM,
    WRONG_ORDER,
    cuts,
    pieces,
    single,
    tokens,
)
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward
from mytorch_lite.checks.inputs import numbers, tensor


def _cat(dim: int, *tensors: torch.Tensor) -> torch.Tensor:
    return torch.cat(tensors, dim)


def _cat_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, sizes, dim in cuts(rng):
        yield Case(dim, *pieces(rng, shape, sizes, dim))
    yield Case(0, tensor(rng, 2), Tensor(numbers(rng, 3)), tensor(rng, 2))
    twice = tensor(rng, 2)
    yield Case(0, twice, tensor(rng, 1), twice)
    yield Case(0, tokens(4, 7, 1), tokens(2, 9))
    yield Case(0, single(rng, 3), single(rng, 2))


def _cut_by(cut: Callable[[torch.Tensor, list[int], int], Any]) -> Callable[..., Any]:
    """Make a version whose backward returns the pieces `cut(grad, sizes, dim)`."""
    return with_backward(
        _cat, lambda grad, dim, *tensors: (None, *cut(grad, [t.shape[dim] for t in tensors], dim))
    )


EXERCISE = Exercise(
    "Cat",
    _cat,
    _cat_cases,
    [
        Mistake(
            "adds a new axis",
            "That is stacking. `Cat` joins along an axis that the pieces already have, so the "
            "result has as many axes as each of them.",
            like=lambda dim, *tensors: torch.stack(tensors, dim),
        ),
        NEGATIVE_DIM,
        IGNORES_DIM,
        Mistake(
            WRONG_ORDER,
            "The first tensor filled the first places of the result, so it gets the first "
            "piece of `grad`. A gradient of all ones would hide this.",
            like=_cut_by(lambda grad, sizes, dim: grad.split(sizes[::-1], dim)[::-1]),
        ),
        Mistake(
            "every piece starts at 0",
            "Each piece of `grad` begins where the one before it ended.",
            like=_cut_by(lambda grad, sizes, dim: [grad.narrow(dim, 0, n) for n in sizes]),
        ),
    ],
    by_hand=True,
)
