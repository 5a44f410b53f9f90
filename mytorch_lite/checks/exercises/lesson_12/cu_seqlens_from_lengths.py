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


EXERCISE = Exercise(
    "cu_seqlens_from_lengths",
    _offsets,
    _cases,
    [
        Mistake(
            "lengths where offsets belong",
            "A sequence starts after all the sequences before it, so its offset is the sum of "
            "all their lengths.",
            like=lambda lengths: np.array([0, *lengths]),
        ),
    ],
)
