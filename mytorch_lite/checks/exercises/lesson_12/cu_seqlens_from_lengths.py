"""The check of `cu_seqlens_from_lengths`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.inputs import batches_of_lengths


def _offsets(lengths: Any) -> np.ndarray:
    return torch.tensor([0, *lengths]).cumsum(0).numpy()


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(lengths)
        yield Case(np.array(lengths))
    yield Case([300, 40000, 2])  # too many for an int16


EXERCISE = Exercise(
    "cu_seqlens_from_lengths",
    _offsets,
    _cases,
    [
        Mistake(
            "no 0 at the start",
            "These are the rows at which the sequences end. The first sequence starts at row 0, "
            "and B sequences have B + 1 offsets.",
            like=lambda lengths: _offsets(lengths)[1:],
        ),
        Mistake(
            "no total at the end",
            "These are the rows at which the sequences start. One more entry must say where the "
            "last one ends.",
            like=lambda lengths: _offsets(lengths)[:-1],
        ),
        Mistake(
            "lengths where offsets belong",
            "A sequence starts after all the sequences before it, so its offset is the sum of "
            "all their lengths.",
            like=lambda lengths: np.array([0, *lengths]),
        ),
    ],
)
