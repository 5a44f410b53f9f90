"""The check of `sequence_means`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import batches_of_offsets, offsets, pieces
from mytorch_lite.checks.inputs import leaf, numbers, tensor


def _each(reduce: Callable[[Any], Any], join: Any = torch.stack) -> Callable[..., Any]:
    return lambda values, cu_seqlens: join([reduce(piece) for piece in pieces(values, cu_seqlens)])


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for cu_seqlens in batches_of_offsets(rng):
        yield Case(tensor(rng, cu_seqlens[-1]), cu_seqlens)
    for features in [(1,), (2,), (2, 3)]:
        for lengths in ([1], [2], [1, 2], [3, 3], [2, 3, 1]):
            yield Case(tensor(rng, sum(lengths), *features), offsets(*lengths))
    yield Case(tensor(rng, 5, 2, 1, 3), offsets(3, 2))
    yield Case(leaf([*numbers(rng, 2), 0, 0, 0]), offsets(3, 2))  # 0 is no padding


EXERCISE = Exercise(
    "sequence_means",
    _each(lambda piece: piece.mean(0)),
    _cases,
    [
        Mistake(
            "sums where means belong",
            "Each result is its sequence's sum, so it is too large by a factor of that length.",
            like=_each(lambda piece: piece.sum(0)),
        ),
        Mistake(
            "the mean over every axis",
            "Only the rows are averaged. The other dims stay, so (N, 3) gives (B, 3).",
            like=_each(lambda piece: piece.mean()),
        ),
        Mistake(
            "divides by the longest length",
            "A shorter sequence's mean is over its own rows only.",
            like=lambda values, cu_seqlens: (
                _each(lambda piece: piece.sum(0))(values, cu_seqlens) / np.diff(cu_seqlens).max()
            ),
        ),
    ],
)
