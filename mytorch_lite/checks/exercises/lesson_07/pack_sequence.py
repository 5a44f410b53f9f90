"""The check of `pack_sequence`."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise
from mytorch_lite.checks.exercises.shared.lengths import batches
from mytorch_lite.checks.exercises.shared.packing import PACKING_MISTAKES
from mytorch_lite.checks.inputs import sequences, tensor


def _torch_pack(sequences: list[torch.Tensor], enforce_sorted: bool = False) -> rnn.PackedSequence:
    return rnn.pack_sequence(sequences, enforce_sorted)


def _pack_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches(rng):
        yield Case(sequences(rng, lengths, 2) if lengths == [1] else sequences(rng, lengths))
    for lengths, step in [([1, 2], [2]), ([1, 3, 2], [1]), ([3, 3], [2, 1]), ([1, 2], [2, 3])]:
        yield Case(sequences(rng, lengths, *step))
    yield Case((Tensor([0.5, -1.0]), *sequences(rng, [1, 4])))  # the first needs no gradient
    twice = tensor(rng, 2)
    yield Case([twice, tensor(rng, 3), twice])
    for dtype in (np.int64, np.float32):
        yield Case([Tensor(np.array(row, dtype)) for row in ([7, 0], [4, 0, 9], [5, -1])])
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
