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
    SIZES_FOR_CUTS,
    WRONG_ORDER,
    cuts,
    pieces,
    single,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import leaf, numbers, tensor


def _cat(dim: int, *tensors: torch.Tensor) -> torch.Tensor:
    return torch.cat(tensors, dim)


def _cat_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, sizes, dim in cuts(rng):
        yield Case(dim, *pieces(rng, shape, sizes, dim))
    yield Case(0, tensor(rng, 2), Tensor(numbers(rng, 3)), leaf([0, 0]))
    twice = tensor(rng, 2)
    yield Case(0, twice, leaf(twice.data), twice)
    yield Case(0, Tensor([4, 7, 1]), Tensor([2, 9]))
    yield Case(0, single(rng, 3), single(rng, 2))


def _sizes(f: Failure) -> list[int]:
    return [piece.shape[f["dim"]] for piece in f["tensors"]]


def _cut(grad: np.ndarray, sizes: list[int], dim: int) -> list[np.ndarray]:
    return np.split(grad, np.cumsum(sizes)[:-1], dim)


def _gradients_are(cut: Callable[[np.ndarray, list[int], int], Any]) -> Callable[..., bool]:
    """The symptom that backward gave `cut(grad, sizes, dim)`."""

    def symptom(f: Failure) -> bool:
        pieces, tensors = cut(f.grad, _sizes(f), f["dim"]), f.case.args[1:]
        # A tensor that is passed twice has the sum of two pieces, which tells nothing.
        telling = {
            f"the gradient of tensors[{i}]": piece
            for i, piece in enumerate(pieces)
            if sum(other is tensors[i] for other in tensors) == 1
        }
        return any(found.label in telling for found in f.differences) and all(
            np.array_equal(np.asarray(f.observed[label].array), piece)
            for label, piece in telling.items()
            if label in f.observed
        )

    return symptom


def _in_another_order(f: Failure) -> bool:
    return any(
        _gradients_are(cut)(f)
        for cut in (
            lambda grad, sizes, dim: _cut(grad, sizes, dim)[::-1],
            lambda grad, sizes, dim: _cut(grad, sizes[::-1], dim)[::-1],
            lambda grad, sizes, dim: _cut(grad, sizes[::-1], dim),
        )
    )


EXERCISE = Exercise(
    "Cat",
    _cat,
    _cat_cases,
    [
        Mistake(
            "adds a new axis",
            "`Cat` joins along an axis that the pieces have, so the result has as many axes as "
            "they.",
            like=lambda dim, *tensors: torch.stack(tensors, dim),
        ),
        NEGATIVE_DIM,
        IGNORES_DIM,
        Mistake(
            WRONG_ORDER,
            "The first tensor filled the first places of the result, so it gets that part of "
            "`grad`.",
            when=_in_another_order,
        ),
        Mistake(
            "every tensor gets the whole gradient",
            "Each tensor made only a part of the result. It gets that part of `grad`, which "
            "has its own shape.",
            when=_gradients_are(lambda grad, sizes, dim: [grad] * len(sizes)),
        ),
        Mistake(
            "every piece starts at 0",
            "Each piece of `grad` begins where the one before it ended.",
            when=_gradients_are(lambda grad, sizes, d: [grad.take(range(n), d) for n in sizes]),
        ),
        Mistake(
            *SIZES_FOR_CUTS,
            when=_gradients_are(lambda grad, sizes, dim: np.split(grad, sizes[:-1], dim)),
        ),
        Mistake(
            "the gradient is cut into equal pieces",
            "The tensors may differ in size along `dim`, and each gets a piece of its own size.",
            when=lambda f: (
                f.raised(ValueError, "equal division")
                or _gradients_are(lambda grad, sizes, d: np.array_split(grad, len(sizes), d))(f)
            ),
        ),
    ],
    by_hand=True,
)
