"""The check of `unpack_sequence`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import (
    has_ties,
    packed_batches,
    sorted_lengths,
    torch_lengths,
)
from mytorch_lite.checks.inputs import packed
from mytorch_lite.nn.util import PackedSequence


def _torch_unpack(packed: rnn.PackedSequence) -> list[torch.Tensor]:
    return rnn.unpack_sequence(packed)


def _unpack_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from map(Case, packed_batches(rng))
    for lengths, step in [([1, 2], [2]), ([1, 3, 2], [1]), ([3, 3], [2, 1]), ([1, 2], [2, 3])]:
        yield Case(packed(rng, lengths, *step))
    for dtype in (np.int64, np.float32):
        yield Case(PackedSequence(Tensor(np.array([7, 0, 4, -1, 0], dtype)), [2, 2, 1], [1, 0]))


def _unpack_under(packed: rnn.PackedSequence, unsorted: Any) -> list[torch.Tensor]:
    in_sorted_order = rnn.unpack_sequence(rnn.PackedSequence(packed.data, packed.batch_sizes))
    return [in_sorted_order[k] for k in unsorted]


def _cut_into_runs(packed: Any) -> list[torch.Tensor]:
    runs = packed.data.split(torch_lengths(packed.batch_sizes.numpy()).tolist())
    return [runs[k] for k in packed.unsorted_indices]


def _with_fixed_stride(packed: Any) -> list[torch.Tensor]:
    return [packed.data[k :: int(packed.batch_sizes[0])] for k in packed.unsorted_indices]


EXERCISE = Exercise(
    "unpack_sequence",
    _torch_unpack,
    _unpack_cases,
    [
        Mistake(
            "the permutation where its inverse belongs",
            "The sequences are whole, but sorted a second time. The caller's sequence i "
            "stands in sorted place `unsorted_indices[i]`.",
            like=lambda packed: _unpack_under(packed, packed.sorted_indices),
        ),
        Mistake(
            "left in sorted order",
            "The sequences are whole, but still longest first. The caller expects them in "
            "the order in which they were packed.",
            like=lambda packed: _unpack_under(packed, range(packed.batch_sizes[0])),
        ),
        Mistake(
            "cuts data into steps",
            "Each piece is one time step of the whole batch. A sequence takes one row from each "
            "such piece, for as long as it lasts.",
            like=lambda packed: packed.data.split(packed.batch_sizes.tolist()),
        ),
        Mistake(
            "sequence by sequence",
            "A sequence's rows are not next to each other in `data`, which goes step by "
            "step. It has one row in each step's block.",
            like=_cut_into_runs,
        ),
        Mistake(
            "takes evenly spaced rows",
            "The blocks get smaller as sequences end, so a sequence's rows are not evenly "
            "spaced. Each block starts at the sum of the batch sizes before it.",
            like=_with_fixed_stride,
        ),
        Mistake(
            "fails only when lengths tie",
            "Several sequences then end at one step.",
            hints={r"sort(ed)?\([^\n]*len": "Only the batch's own indices tell which is which."},
            only_if=lambda f: has_ties(sorted_lengths(f["packed"])),
        ),
        Mistake(
            "an index is out of bounds",
            "Step t of the k-th longest sequence, if it has one, is row k of block t.",
            when=lambda f: f.raised(IndexError, "out of bounds"),
        ),
    ],
)
