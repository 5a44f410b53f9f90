"""Lesson 07: packing and unpacking. Their bookkeeping is in lesson_07_indices."""

import traceback
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, declare
from mytorch_lite.checks.exercises.lesson_07_indices import (
    has_ties,
    is_longest_first,
    torch_batch_sizes,
    torch_lengths,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import batches_of_lengths, packed, sequences
from mytorch_lite.nn.util import PackedSequence


def _torch_pack(sequences: list[torch.Tensor], enforce_sorted: bool = False) -> rnn.PackedSequence:
    return rnn.pack_sequence(sequences, enforce_sorted)


def _torch_unpack(packed: rnn.PackedSequence) -> list[torch.Tensor]:
    return rnn.unpack_sequence(packed)


def _pack_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(sequences(rng, lengths))
    for lengths, features in [([1, 2], [2]), ([1, 3, 2], [1]), ([2, 3, 2], [3]), ([1, 2], [2, 3])]:
        yield Case(sequences(rng, lengths, *features))
    yield Case(tuple(sequences(rng, [2, 1, 4])))
    for dtype in (np.int64, np.float32):
        yield Case([Tensor(np.array(row, dtype)) for row in ([7, 0], [4, 0, 9], [5, 8])])
    yield Case(sequences(rng, [3, 2, 2]), enforce_sorted=True)
    yield Case(sequences(rng, [1, 2]), enforce_sorted=True, raises=ValueError)


def _unpack_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(packed(rng, lengths))
    for lengths, features in [([1, 2], [2]), ([1, 3, 2], [1]), ([1, 2], [2, 3])]:
        yield Case(packed(rng, lengths, *features))
    yield Case(PackedSequence(packed(rng, [2, 2, 2]).data, [3, 3], [1, 2, 0]))
    for dtype in (np.int64, np.float32):
        yield Case(PackedSequence(Tensor(np.array([7, 0, 4, 9, 0], dtype)), [2, 2, 1], [1, 0]))


def _field(failure: Failure, name: str) -> np.ndarray:
    """What the answer handed to PackedSequence, even if that refused it."""
    if failure.error is None:
        return np.asarray(getattr(failure.result, name))
    frames = (frame for frame, _ in traceback.walk_tb(failure.error.__traceback__))
    constructor = next(f for f in frames if f.f_code is PackedSequence.__new__.__code__)
    return np.asarray(constructor.f_locals[name])


def _lengths(failure: Failure) -> np.ndarray:
    return np.array([len(sequence) for sequence in failure["sequences"]])


def _holds_lengths(failure: Failure) -> bool:
    given, lengths = _field(failure, "batch_sizes"), _lengths(failure)
    return sorted(given) == sorted(lengths) and list(given) != list(torch_batch_sizes(lengths))


def _is_missorted(failure: Failure) -> bool:
    return not is_longest_first(_lengths(failure)[_field(failure, "sorted_indices")])


def _is_sorted_by(failure: Failure, order: Any) -> bool:
    """Whether `order` would have put the longest first, where `sorted_indices` does not."""
    return _is_missorted(failure) and is_longest_first(_lengths(failure)[order])


def _is_end_to_end(failure: Failure) -> bool:
    batch = failure["sequences"]
    orders = (range(len(batch)), _field(failure, "sorted_indices"))
    return any(failure.yours_is(np.concatenate([batch[i] for i in order])) for order in orders)


def _step_by_step(batch: Sequence[np.ndarray]) -> np.ndarray:
    steps = range(max(map(len, batch)))
    return np.array([sequence[t] for t in steps for sequence in batch if t < len(sequence)])


def _has_wrong_axes(failure: Failure) -> bool:
    if failure.raised(IndexError, "needs a tensor with dims"):
        return True
    data, rows = _field(failure, "data"), np.concatenate(failure["sequences"])
    return data.size == rows.size and data.shape != rows.shape


def _keeps_padding(failure: Failure) -> bool:
    lengths = _lengths(failure)
    return len(_field(failure, "data")) == len(lengths) * max(lengths) > sum(lengths)


declare(
    Exercise(
        "pack_sequence",
        _torch_pack,
        _pack_cases,
        [
            Mistake(
                "fields in the wrong order",
                "PackedSequence takes `data`, `batch_sizes`, `sorted_indices` and "
                "`unsorted_indices`, in that order. Keywords are the safest.",
                when=lambda f: f.raised(ValueError, "look swapped"),
            ),
            Mistake(
                "floats where integers belong",
                "Batch sizes and indices are integers. `np.zeros`, `np.ones` and `np.empty` make "
                "floats unless you give them a `dtype`.",
                when=lambda f: f.raised(TypeError, "must hold integers, but holds float"),
            ),
            Mistake(
                "leaves the graph through .data",
                "`data` must be a Tensor that is built from the sequences with ops. An ndarray, "
                "even if you wrap it in a new Tensor, passes no gradient back to them.",
                when=lambda f: f.raised(TypeError, "must be a Tensor, but got ndarray"),
            ),
            Mistake(
                "lengths taken for batch sizes",
                "Your `batch_sizes` holds the lengths, one for each sequence. It needs one entry "
                "for each time step: the number of sequences that reach it.",
                when=_holds_lengths,
            ),
            Mistake(
                "the permutation where its inverse belongs",
                "`unsorted_indices` undoes the sort. It equals `sorted_indices` only if the sort "
                "does no more than swap pairs.",
                when=lambda f: (
                    f.raised(ValueError, "the inverse of")
                    and np.array_equal(_field(f, "sorted_indices"), _field(f, "unsorted_indices"))
                ),
            ),
            Mistake(
                "the sort is not recorded",
                "These indices say that the caller's order was longest first already. Sort the "
                "positions of the sequences, and pass them on as `sorted_indices`.",
                when=lambda f: _is_missorted(f) and all(np.diff(_field(f, "sorted_indices")) == 1),
            ),
            Mistake(
                "shortest first",
                "`np.argsort` and `sorted` go upwards, but a packed batch has its longest "
                "sequence first.",
                when=lambda f: _is_sorted_by(f, _field(f, "sorted_indices")[::-1]),
            ),
            Mistake(
                "sorted and unsorted indices swapped",
                "`sorted_indices[k]` is the caller's position of the k-th longest sequence. Yours "
                "says where each of the caller's sequences went, which is `unsorted_indices`.",
                when=lambda f: _is_sorted_by(f, np.argsort(_field(f, "sorted_indices"))),
            ),
            Mistake(
                "sequence by sequence",
                "Your `data` has the sequences end to end. It must go step by step: step 0 of "
                "every sequence, then step 1 of those that have one.",
                when=_is_end_to_end,
            ),
            Mistake(
                "data not sorted",
                "Within each step, your rows are in the caller's order. They must be in the order "
                "that `sorted_indices` gives.",
                when=lambda f: f.yours_is(_step_by_step(f["sequences"])),
            ),
            Mistake(
                "rows joined on the wrong axis",
                "`x[t]` drops the time axis, so such rows need `stack`, which makes a new one. "
                "`x[t : t + 1]` keeps it, so such rows need `cat`.",
                when=_has_wrong_axes,
            ),
            Mistake(
                "keeps the padding",
                "`data` has a row for every sequence at every step. Leave out the sequences that "
                "have ended.",
                when=_keeps_padding,
            ),
            Mistake(
                "ties in two orders",
                "Equal lengths may come in any order, but each sequence must come once, and in "
                "the same place in `data` as in `sorted_indices`. Sort once, and use that for both.",
                only_if=lambda f: has_ties(_lengths(f)),
            ),
        ],
        any_tie_order=True,
    )
)


def _unpack_under(packed: rnn.PackedSequence, unsorted: Any) -> list[torch.Tensor]:
    in_sorted_order = rnn.unpack_sequence(rnn.PackedSequence(packed.data, packed.batch_sizes))
    return [in_sorted_order[k] for k in unsorted]


def _cut_into_runs(packed: Any) -> list[torch.Tensor]:
    runs = packed.data.split(torch_lengths(packed.batch_sizes.numpy()).tolist())
    return [runs[k] for k in packed.unsorted_indices]


def _with_fixed_stride(packed: Any) -> list[torch.Tensor]:
    return [packed.data[k :: int(packed.batch_sizes[0])] for k in packed.unsorted_indices]


declare(
    Exercise(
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
                "Each of your pieces is one time step of the whole batch. A sequence takes one "
                "row from each such piece, for as long as it lasts.",
                when=lambda f: (
                    [len(piece) for piece in f.result] == list(f["packed"].batch_sizes)
                    and np.array_equal(np.concatenate(f.result), f["packed"].data)
                ),
            ),
            Mistake(
                "sequence by sequence",
                "A sequence's rows are not next to each other in `data`, which goes step by "
                "step. It has one row in each step's block.",
                like=_cut_into_runs,
            ),
            Mistake(
                "assumes that the batch never shrinks",
                "The blocks get smaller as sequences end, so a sequence's rows are not evenly "
                "spaced. Each block starts at the sum of the batch sizes before it.",
                like=_with_fixed_stride,
            ),
            Mistake(
                "miscounts ties",
                "This works until two lengths are equal. The batch size then drops by more than "
                "one at once, and each of those sequences needs its own rows.",
                only_if=lambda f: has_ties(torch_lengths(f["packed"].batch_sizes)),
            ),
        ],
    )
)
