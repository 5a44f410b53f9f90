"""The check of `pack_sequence`."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise
from mytorch_lite.checks.exercises.shared.packing import PACKING_MISTAKES
from mytorch_lite.checks.inputs import batches_of_lengths, sequences, tensor


def _torch_pack(sequences: list[torch.Tensor], enforce_sorted: bool = False) -> rnn.PackedSequence:
    return rnn.pack_sequence(sequences, enforce_sorted)


def _pack_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(sequences(rng, lengths))
    for lengths, features in [([1, 2], [2]), ([1, 3, 2], [1]), ([2, 3, 2], [3]), ([1, 2], [2, 3])]:
        yield Case(sequences(rng, lengths, *features))
    yield Case(tuple(sequences(rng, [2, 1, 4])))
    twice = tensor(rng, 2)
    yield Case([twice, tensor(rng, 3), twice])
    for dtype in (np.int64, np.float32):
        yield Case([Tensor(np.array(row, dtype)) for row in ([7, 0], [4, 0, 9], [5, 8])])
    for features in ([], [2]):
        yield Case(sequences(rng, [3, 2, 2], *features), enforce_sorted=True)
    yield Case(sequences(rng, [1, 2]), enforce_sorted=True, raises=ValueError)


EXERCISE = Exercise(
    "pack_sequence",
    _torch_pack,
    _pack_cases,
    PACKING_MISTAKES,
    any_tie_order=True,
)
