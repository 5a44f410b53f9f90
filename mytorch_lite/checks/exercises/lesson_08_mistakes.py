"""What goes wrong in lesson 08."""

from typing import Any

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.exercises.lesson_07_indices import torch_lengths
from mytorch_lite.checks.failure import Failure


def _reordered(failure: Failure, order: Any) -> bool:
    """Whether the padded batch is right, but for its sequences coming in `order`."""
    axis = 0 if failure["batch_first"] else 1
    return failure.expected.ndim > 1 and failure.yours_is(failure.expected.take(order, axis))


def _padded_in_front(
    sequences: list[torch.Tensor], batch_first: bool = False, padding_value: float = 0.0
) -> torch.Tensor:
    backwards = [sequence.flip(0) for sequence in sequences]
    return rnn.pad_sequence(backwards, batch_first, padding_value).flip(int(batch_first))


def _has_zeros_for_padding(failure: Failure) -> bool:
    wrong = failure.yours != failure.expected
    return (failure.expected[wrong] == failure["padding_value"]).all() and not failure.yours[
        wrong
    ].any()


def _lengths_of_list(failure: Failure) -> list[int]:
    return [len(sequence) for sequence in failure["sequences"]]


_ANY_PADDED_RESULT = (
    Mistake(
        "time and batch axes swapped",
        "The result is (T, B, ...) by default, and (B, T, ...) only if `batch_first`.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1)),
    ),
    Mistake(
        "reverses all the axes",
        "`.T` reverses every axis, the features' too. `transpose(0, 1)` swaps only time and batch.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1).T),
    ),
    Mistake(
        "reshapes where it should transpose",
        "`reshape` keeps the entries in their order and only cuts the rows elsewhere. To swap "
        "the time and batch axes, use `transpose`.",
        when=lambda f: f.yours_is(f.expected.swapaxes(0, 1).reshape(f.expected.shape)),
    ),
    Mistake(
        "ignores padding_value",
        "Some of your padding is 0, though the caller asked for another value.",
        when=lambda f: f.problem == "values" and _has_zeros_for_padding(f),
    ),
    Mistake(
        "the padding changes the dtype",
        "Joining two dtypes gives the wider one. Make the padding in the dtype of the data.",
        when=lambda f: f.problem == "dtype" and f.expected.ndim > 1,
    ),
)

PAD_MISTAKES = (
    *_ANY_PADDED_RESULT,
    Mistake(
        "pads in front",
        "Every sequence starts at step 0, and its padding comes after it.",
        like=_padded_in_front,
        when=lambda f: f.error is None,
    ),
    Mistake(
        "sorts the batch",
        "Only a packed batch is sorted. A padded one keeps the caller's order.",
        when=lambda f: _reordered(f, np.argsort(np.negative(_lengths_of_list(f)), kind="stable")),
    ),
    Mistake(
        "assumes that the first is the longest",
        "This works when the longest sequence comes first, but it may stand anywhere.",
        only_if=lambda f: np.argmax(_lengths_of_list(f)) > 0,
    ),
    Mistake(
        "assumes the shape of a step",
        "A step may be a single number, a vector or a matrix. The padding needs the sequence's "
        "whole shape after axis 0, whatever that is.",
        when=lambda f: f.raised(ValueError, "on every dim but 0"),
    ),
)


def _packed_by_value(
    input: torch.Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = False
) -> rnn.PackedSequence:
    counts = (input != 0).sum(int(batch_first))
    return rnn.pack_padded_sequence(input, counts, batch_first, enforce_sorted=False)


PACK_PADDED_MISTAKES = (
    Mistake(
        "mishandles batch_first",
        "This works with time first. If `batch_first`, axis 0 counts the sequences and axis 1 "
        "the steps. `transpose(0, 1)` swaps just those two, which `.T` and `reshape` do not.",
        only_if=lambda f: f["batch_first"],
    ),
    Mistake(
        "assumes one kind of lengths",
        "`lengths` may be a list, an ndarray or a Tensor. `np.asarray` takes all three.",
        only_if=lambda f: not isinstance(f.case.args[1], list),
    ),
    Mistake(
        "assumes one kind of lengths",
        "`lengths` may be a plain list, which has none of an array's operators. `np.asarray` "
        "takes a list, an ndarray or a Tensor.",
        when=lambda f: f.raised(TypeError, "list") or f.raised(AttributeError, "'list' object"),
        only_if=lambda f: isinstance(f.case.args[1], list),
    ),
    Mistake(
        "keeps the padding",
        "Every sequence is packed with all T steps. Cut each to its own length first.",
        when=lambda f: (
            f.label == "result.batch_sizes"
            and f.yours_is([len(f["lengths"])] * f["input"].shape[int(f["batch_first"])])
        ),
    ),
    Mistake(
        "tells padding by its value",
        "A real entry may be 0, and padding may hold anything. Go by `lengths` alone.",
        like=_packed_by_value,
        when=lambda f: f.error is None,
    ),
    Mistake(
        "assumes that the longest fills T",
        "The batch may be padded beyond its longest sequence. Those steps have no batch size.",
        only_if=lambda f: f["input"].shape[int(f["batch_first"])] > max(f["lengths"]),
    ),
    Mistake(
        "assumes batch_first",
        "This works if `batch_first`. By default, axis 0 counts the steps and axis 1 the "
        "sequences.",
        only_if=lambda f: not f["batch_first"],
    ),
)


def _lengths_are(failure: Failure, lengths: Any) -> bool:
    return failure.label == "result[1]" and failure.yours_is(lengths)


def _sorted_lengths(failure: Failure) -> np.ndarray:
    return torch_lengths(failure["sequence"].batch_sizes)


def _is_sorted_twice(failure: Failure) -> bool:
    order = failure["sequence"].sorted_indices
    return _reordered(failure, order[order])


PAD_PACKED_MISTAKES = (
    Mistake(
        "returns no lengths",
        "Padding cannot be told from data, so the caller needs both: return (padded, lengths).",
        when=lambda f: f.label == "result" and f.yours is not None,
    ),
    Mistake(
        "lengths not in a Tensor",
        "As in torch, the lengths come back as a Tensor of integers.",
        when=lambda f: f.label == "result[1]" and f.problem == "kind",
    ),
    Mistake(
        "lengths permuted the wrong way",
        "Your lengths are sorted a second time. `unsorted_indices` is the array that undoes the "
        "sort; `sorted_indices` does so only if the sort just swaps pairs.",
        when=lambda f: _lengths_are(f, _sorted_lengths(f)[f["sequence"].sorted_indices]),
    ),
    Mistake(
        "lengths left in sorted order",
        "The padded batch is in the caller's order, but your lengths are still longest first.",
        when=lambda f: _lengths_are(f, _sorted_lengths(f)),
    ),
    Mistake(
        "batch sizes taken for lengths",
        "These are the batch sizes, one for each time step. The caller needs a length for each "
        "sequence.",
        when=lambda f: _lengths_are(f, f["sequence"].batch_sizes),
    ),
    Mistake(
        "left in sorted order",
        "The sequences are whole, but still longest first. The caller expects them in the order "
        "in which they were packed.",
        when=lambda f: _reordered(f, f["sequence"].sorted_indices),
    ),
    Mistake(
        "the permutation where its inverse belongs",
        "The sequences are whole, but sorted a second time. The caller's sequence i stands in "
        "sorted place `unsorted_indices[i]`.",
        when=_is_sorted_twice,
    ),
    Mistake(
        "ignores total_length",
        "Your time axis ends with the longest sequence. If `total_length` is given, pad on to it.",
        when=lambda f: f.error is None and f["total_length"],
        like=lambda sequence, total_length, **rest: rnn.pad_packed_sequence(sequence, **rest),
    ),
    Mistake(
        "total_length taken for extra steps",
        "`total_length` is the whole length of the time axis, not the number of steps to add.",
        when=lambda f: (
            f.yours.shape[int(f["batch_first"])] == f["total_length"] + max(_sorted_lengths(f))
        ),
    ),
    Mistake(
        "total_length on the wrong axis",
        "`total_length` is about time, which is axis 1 if `batch_first`.",
        when=lambda f: f.problem in ("shape", "raised"),
        only_if=lambda f: f["batch_first"] and f["total_length"],
    ),
    *_ANY_PADDED_RESULT,
)
