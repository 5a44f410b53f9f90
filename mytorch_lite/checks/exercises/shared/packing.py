"""What goes wrong in making a PackedSequence, from a list (lesson 07) or a padded batch (08)."""

import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.exercises.shared.lengths import (
    has_ties,
    is_longest_first,
    torch_batch_sizes,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.nn.util import PackedSequence


def _field(failure: Failure, name: str) -> np.ndarray:
    """What the answer handed to PackedSequence, even if that refused it."""
    if failure.error is None:
        return np.asarray(getattr(failure.result, name))
    frames = (frame for frame, _ in traceback.walk_tb(failure.error.__traceback__))
    constructor = next(f for f in frames if f.f_code is PackedSequence.__new__.__code__)
    return np.asarray(constructor.f_locals[name])


def _batch(failure: Failure) -> list[np.ndarray]:
    """The sequences that were to be packed."""
    if failure.exercise.name == "pack_sequence":
        return failure["sequences"]
    rows = failure["input"] if failure["batch_first"] else failure["input"].swapaxes(0, 1)
    return [row[:length] for row, length in zip(rows, failure["lengths"], strict=True)]


def _lengths(failure: Failure) -> np.ndarray:
    return np.array([len(sequence) for sequence in _batch(failure)])


def _holds_lengths(failure: Failure) -> bool:
    given, lengths = _field(failure, "batch_sizes"), _lengths(failure)
    return sorted(given) == sorted(lengths) and list(given) != list(torch_batch_sizes(lengths))


def _is_missorted(failure: Failure) -> bool:
    return not is_longest_first(_lengths(failure)[_field(failure, "sorted_indices")])


def _is_sorted_by(failure: Failure, order: Any) -> bool:
    """Whether `order` would have put the longest first, where `sorted_indices` does not."""
    return _is_missorted(failure) and is_longest_first(_lengths(failure)[order])


def _is_end_to_end(failure: Failure) -> bool:
    batch = _batch(failure)
    orders = (range(len(batch)), _field(failure, "sorted_indices"))
    return any(failure.yours_is(np.concatenate([batch[i] for i in order])) for order in orders)


def _step_by_step(batch: Sequence[np.ndarray]) -> np.ndarray:
    steps = range(max(map(len, batch)))
    return np.array([sequence[t] for t in steps for sequence in batch if t < len(sequence)])


def _has_wrong_axes(failure: Failure) -> bool:
    if failure.raised(ValueError, "must have at least one dim"):
        return True
    data, rows = _field(failure, "data"), np.concatenate(_batch(failure))
    return data.size == rows.size and data.shape != rows.shape


def _keeps_padding(failure: Failure) -> bool:
    lengths = _lengths(failure)
    return len(_field(failure, "data")) == len(lengths) * max(lengths) > sum(lengths)


PACKING_MISTAKES = (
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
        "`np.argsort` and `sorted` go upwards, but a packed batch has its longest sequence first.",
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
        when=lambda f: f.yours_is(_step_by_step(_batch(f))),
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
        only_if=lambda f: f.problem != "dtype" and has_ties(_lengths(f)),
    ),
    Mistake(
        "reads past the end of a sequence",
        "At step t, only the first `batch_sizes[t]` sequences have a row, and only if they are "
        "sorted longest first. `np.argsort` and `sorted` go upwards.",
        only_if=lambda f: f.raised(IndexError, "out of bounds") and np.ptp(_lengths(f)) > 0,
    ),
)
