"""Lesson 08: into a padded batch, from it to a packed one, and back."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, declare
from mytorch_lite.checks.exercises.lesson_07_packing import PACKING_MISTAKES
from mytorch_lite.checks.exercises.lesson_08_mistakes import (
    PACK_PADDED_MISTAKES,
    PAD_MISTAKES,
    PAD_PACKED_MISTAKES,
)
from mytorch_lite.checks.inputs import batches_of_lengths, packed, sequences, tensor
from mytorch_lite.nn.util import PackedSequence

# Lengths and the shape of a step. With T = B, swapped axes keep the shape.
_SHAPES: Sequence[tuple[list[int], list[int]]] = [
    ([1, 2], []),
    ([3, 1], []),
    ([1, 3, 2], []),
    ([1, 3], [2]),
    ([2, 1, 2], [1]),
    ([1, 2], [2, 3]),
]


def _torch_pad(
    sequences: list[torch.Tensor], batch_first: bool = False, padding_value: float = 0.0
) -> torch.Tensor:
    return rnn.pad_sequence(sequences, batch_first, padding_value)


def _torch_pack_padded(
    input: torch.Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = False
) -> rnn.PackedSequence:
    return rnn.pack_padded_sequence(input, lengths, batch_first, enforce_sorted)


def _pad_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in [*batches_of_lengths(rng), [2, 0, 1]]:
        yield Case(sequences(rng, lengths))
    for lengths, features in _SHAPES:
        yield Case(sequences(rng, lengths, *features), batch_first=True)
        yield Case(sequences(rng, lengths, *features), padding_value=-9.5)
    yield Case(tuple(sequences(rng, [0, 3], 2)), batch_first=True, padding_value=9.0)
    for dtype in (np.int64, np.float32):
        tokens = [Tensor(np.array(row, dtype)) for row in ([7], [4, 0, 9])]
        yield Case(tokens)
        yield Case(tokens, batch_first=True, padding_value=-1)


def _pack_padded_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(tensor(rng, max(lengths), len(lengths)), lengths)
    for lengths, features in _SHAPES:
        steps, batch = max(lengths), len(lengths)
        yield Case(tensor(rng, batch, steps, *features), lengths, batch_first=True)
        yield Case(tensor(rng, steps + 1, batch, *features), lengths)
    yield Case(tensor(rng, 2, 4), [2, 1], batch_first=True)
    for given in (np.array([2, 3, 1]), Tensor([2, 3, 1])):
        yield Case(tensor(rng, 3, 3), given)
        yield Case(tensor(rng, 3, 3), given, batch_first=True)
    for length in (1, 2):  # the same 0 as padding, and as data
        yield Case(Tensor([[7], [0]]), [length])
    for dtype in (np.int64, np.float32):
        yield Case(Tensor(np.array([[7, 0, 0], [0, 4, 9]], dtype)), [2, 3], batch_first=True)
    yield Case(tensor(rng, 2, 3), [2, 1, 1], enforce_sorted=True)
    yield Case(tensor(rng, 2, 2), [1, 2], enforce_sorted=True, raises=ValueError)
    yield Case(tensor(rng, 2, 2), [3, 1], raises=ValueError)


def _pad_packed_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(packed(rng, lengths))
    for lengths, features in _SHAPES:
        batch = packed(rng, lengths, *features)
        yield Case(batch, batch_first=True)
        yield Case(batch, padding_value=-9.5, total_length=max(lengths) + 2)
    yield Case(packed(rng, [2, 1]), padding_value=9.0)
    yield Case(packed(rng, [2, 1]), total_length=2)
    yield Case(packed(rng, [2, 1], 2), batch_first=True, total_length=3)
    yield Case(PackedSequence(tensor(rng, 9), [3, 3, 3], [1, 2, 0]))
    for dtype in (np.int64, np.float32):
        tokens = PackedSequence(Tensor(np.array([7, 0, 4, 0], dtype)), [2, 1, 1], [1, 0])
        yield Case(tokens)
        yield Case(tokens, total_length=4)
        yield Case(tokens, batch_first=True, padding_value=-1, total_length=4)
    yield Case(packed(rng, [2, 1]), total_length=1, raises=ValueError)


declare(Exercise("pad_sequence", _torch_pad, _pad_cases, PAD_MISTAKES))
declare(
    Exercise(
        "pack_padded_sequence",
        _torch_pack_padded,
        _pack_padded_cases,
        (*PACK_PADDED_MISTAKES, *PACKING_MISTAKES),
        any_tie_order=True,
    )
)
declare(
    Exercise("pad_packed_sequence", rnn.pad_packed_sequence, _pad_packed_cases, PAD_PACKED_MISTAKES)
)
