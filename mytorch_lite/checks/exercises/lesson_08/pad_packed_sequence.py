"""The check of `pad_packed_sequence`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from torch.nn.utils import rnn

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import LONG, packed_batches, sorted_lengths
from mytorch_lite.checks.exercises.shared.padding import (
    ANY_PADDED_RESULT,
    DTYPES,
    SHAPES,
    reordered,
    tokens,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import packed
from mytorch_lite.nn.util import PackedSequence


def _torch_pad(
    sequence: Any, batch_first: bool = False, padding_value: float = 0.0, total_length: Any = None
) -> Any:
    return rnn.pad_packed_sequence(sequence, batch_first, padding_value, total_length)


def _pad_packed_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from map(Case, [*packed_batches(rng), packed(rng, [2, LONG])])
    for lengths, features in SHAPES:
        batch = packed(rng, lengths, *features)
        yield Case(batch, batch_first=True)
        yield Case(batch, padding_value=-9.5, total_length=max(lengths) + 2)
    for padding_value, total_length in product((9.0, -9.0, -np.inf), (None, 3)):
        yield Case(packed(rng, [2, 1]), padding_value=padding_value, total_length=total_length)
    for padding_value in (9.0, np.inf):
        yield Case(packed(rng, [2, 1]), batch_first=True, padding_value=padding_value)
    for lengths, batch_first in product(([2], [3, 1], [1, 2, 1, 2]), (False, True)):
        yield Case(packed(rng, lengths), batch_first=batch_first, total_length=3)
    yield Case(packed(rng, [2, 1], 2), batch_first=True, total_length=3)
    for dtype in DTYPES:
        batch = PackedSequence(tokens([7, 0, 4, -1], dtype), [2, 1, 1], [1, 0])
        yield from (Case(batch), Case(batch, padding_value=9))
        yield Case(batch, total_length=4)
        yield Case(batch, batch_first=True, padding_value=-1, total_length=4)
    yield Case(packed(rng, [2, 1]), total_length=1, raises=ValueError)


def _lengths_are(failure: Failure, lengths: Any) -> bool:
    return failure.label == "result[1]" and failure.yours_is(lengths)


def _sorted_lengths(failure: Failure) -> np.ndarray:
    return sorted_lengths(failure["sequence"])


def _is_sorted_twice(failure: Failure) -> bool:
    order = failure["sequence"].sorted_indices
    return reordered(failure, order[order])


_UNDO_THE_SORT = (
    "That undoes a sort only if it just swaps pairs. The caller's sequence i stands in sorted "
    "place `unsorted_indices[i]`."
)
PAD_PACKED_MISTAKES = (
    Mistake(
        "the result is no pair",
        "Padding cannot be told from data, so the caller needs both: return (padded, lengths).",
        when=lambda f: f.label == "result" and f.yours is not None,
    ),
    Mistake(
        "the lengths are not in a Tensor",
        "As in torch, the lengths come back as a Tensor of integers.",
        when=lambda f: f.label == "result[1]" and f.problem == "kind",
    ),
    Mistake(
        "the lengths are sorted a second time",
        _UNDO_THE_SORT,
        when=lambda f: _lengths_are(f, _sorted_lengths(f)[f["sequence"].sorted_indices]),
    ),
    Mistake(
        "the lengths are longest first",
        "They must be in the caller's order, as the padded batch is.",
        when=lambda f: _lengths_are(f, _sorted_lengths(f)),
    ),
    Mistake(
        "the lengths are the batch sizes",
        "Those have one entry for each time step. The caller needs a length for each sequence.",
        when=lambda f: _lengths_are(f, f["sequence"].batch_sizes),
    ),
    Mistake(
        "the sequences are longest first",
        "The caller expects them in the order in which they were packed.",
        when=lambda f: reordered(f, f["sequence"].sorted_indices),
    ),
    Mistake(
        "the sequences are sorted a second time",
        _UNDO_THE_SORT,
        when=_is_sorted_twice,
    ),
    Mistake(
        "ignores total_length",
        "Your time axis ends with the longest sequence. It must have `total_length` steps.",
        like=lambda sequence, total_length=None, **rest: rnn.pad_packed_sequence(sequence, **rest),
    ),
    Mistake(
        "total_length is added to the longest length",
        "`total_length` is the whole length of the time axis, not the number of steps to add.",
        when=lambda f: (
            f.yours.shape[int(f["batch_first"])] == f["total_length"] + max(_sorted_lengths(f))
        ),
    ),
    Mistake(
        "fails only with both batch_first and total_length",
        "`total_length` is about time, which is axis 1 if `batch_first`.",
        when=lambda f: f.problem in ("shape", "raised"),
        only_if=lambda f: f["batch_first"] and f["total_length"],
    ),
    *ANY_PADDED_RESULT,
)


EXERCISE = Exercise("pad_packed_sequence", _torch_pad, _pad_packed_cases, PAD_PACKED_MISTAKES)
