"""What goes wrong in making a PackedSequence, from a list (lesson 07) or a padded batch (08)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mytorch_lite import Tensor, no_grad
from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.exercises.shared.frames import variables_of
from mytorch_lite.checks.exercises.shared.lengths import has_ties, is_longest_first
from mytorch_lite.checks.failure import Failure
from mytorch_lite.nn.util import PackedSequence

_INDEX_FIELDS = ("batch_sizes", "sorted_indices", "unsorted_indices")


def _given(failure: Failure, name: str) -> Any:
    """What the answer handed to PackedSequence, even if that refused it."""
    if failure.error is None:
        return getattr(failure.result, name)
    return variables_of(PackedSequence.__new__, failure)[name]


def _ignores_the_sort(failure: Failure) -> bool:
    """Whether the rows are in the caller's order, or an unsorted batch gave an IndexError."""
    if failure.raised(IndexError):
        return not is_longest_first(_lengths(failure))
    return failure.yours_is(_step_by_step(_batch(failure)))


def _field(failure: Failure, name: str) -> np.ndarray:
    with no_grad():
        return np.asarray(_given(failure, name))


def _batch(failure: Failure) -> list[np.ndarray]:
    """The sequences that were to be packed."""
    if failure.exercise.name == "pack_sequence":
        return failure["sequences"]
    rows = failure["input"] if failure["batch_first"] else failure["input"].swapaxes(0, 1)
    return [row[:length] for row, length in zip(rows, failure["lengths"], strict=True)]


def _lengths(failure: Failure) -> np.ndarray:
    return np.array([len(sequence) for sequence in _batch(failure)])


def _holds_lengths(failure: Failure) -> bool:
    is_wrong = failure.error is not None or failure.label == "result.batch_sizes"
    return is_wrong and sorted(_field(failure, "batch_sizes")) == sorted(_lengths(failure))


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


def _is_packed_in_another_order(failure: Failure) -> bool:
    batch, data = _batch(failure), _field(failure, "data")
    # Step 0 tells which sequence stands where.
    found = [next(x for x in batch if np.array_equal(x[0], row)) for row in data[: len(batch)]]
    claimed = [batch[i] for i in _field(failure, "sorted_indices")]
    is_packed = is_longest_first([*map(len, found)]) and np.array_equal(data, _step_by_step(found))
    return is_packed and not np.array_equal(data, _step_by_step(claimed))


def _takes_sorted_offsets(failure: Failure) -> bool:
    """Whether the rows lie in the caller's order, and are picked as if they lay longest first."""
    batch = _batch(failure)
    ends = np.cumsum(sorted(map(len, batch), reverse=True))
    return failure.yours_is(_step_by_step(np.split(np.concatenate(batch), ends[:-1])))


def _has_wrong_axes(failure: Failure) -> bool:
    data, rows = _field(failure, "data"), np.concatenate(_batch(failure))
    return data.size == rows.size and data.shape != rows.shape


def _keeps_padding(failure: Failure) -> bool:
    lengths = _lengths(failure)
    return len(_field(failure, "data")) == len(lengths) * max(lengths) > sum(lengths)


PACKING_MISTAKES = (
    Mistake(
        "batch_sizes holds a permutation",
        "It is the second field of a PackedSequence, and must count the sequences at each step.",
        when=lambda f: sorted(_field(f, "batch_sizes")) == list(range(len(_batch(f)))),
    ),
    Mistake(
        "a field holds floats",
        "Batch sizes and indices are integers.",
        hints={r"np\.(zeros|ones|empty)\([^,\n]*\)\n": "With no `dtype`, a new array has floats."},
        when=lambda f: any(_field(f, name).dtype.kind == "f" for name in _INDEX_FIELDS),
    ),
    Mistake(
        "data is an ndarray",
        "`data` must be a Tensor that is built from the sequences with ops. An ndarray, "
        "even if you wrap it in a new Tensor, passes no gradient back to them.",
        when=lambda f: (
            isinstance(_given(f, "data"), np.ndarray)
            and not isinstance(_given(f, "batch_sizes"), Tensor)
        ),
    ),
    Mistake(
        "the rows are not joined",
        "`data` is one Tensor with a row for each step of each sequence. Yours is still a list of "
        "the pieces.",
        when=lambda f: isinstance(_given(f, "data"), list | tuple),
    ),
    Mistake(
        "batch_sizes holds the lengths",
        "It needs one entry for each time step, and not for each sequence: the number of "
        "sequences that reach that step.",
        when=_holds_lengths,
    ),
    Mistake(
        "unsorted_indices equals sorted_indices",
        "`unsorted_indices` undoes the sort. It equals `sorted_indices` only if the sort "
        "does no more than swap pairs.",
        when=lambda f: (
            f.raised(ValueError, "the inverse of")
            and np.array_equal(_field(f, "sorted_indices"), _field(f, "unsorted_indices"))
        ),
    ),
    Mistake(
        "sorted_indices is 0, 1, 2, ...",
        "That says that the caller's order was longest first already. `sorted_indices[k]` is the "
        "caller's position of the k-th longest sequence.",
        when=lambda f: _is_missorted(f) and all(np.diff(_field(f, "sorted_indices")) == 1),
    ),
    Mistake(
        "sorted_indices puts the shortest first",
        "A packed batch has its longest sequence first.",
        when=lambda f: _is_sorted_by(f, _field(f, "sorted_indices")[::-1]),
    ),
    Mistake(
        "sorted_indices is the inverse of the sort",
        "`sorted_indices[k]` is the caller's position of the k-th longest sequence. Yours "
        "says where each of the caller's sequences went, which is `unsorted_indices`.",
        when=lambda f: _is_sorted_by(f, np.argsort(_field(f, "sorted_indices"))),
    ),
    Mistake(
        "data and sorted_indices disagree",
        "They put the sequences in different orders, but must agree, also on equal lengths.",
        hints={
            r"PackedSequence\([^,\n]*,[^,\n]*$": "Without indices, the order is 0, 1, 2 and so on."
        },
        when=_is_packed_in_another_order,
    ),
    Mistake(
        "data has the sequences end to end",
        "It must go step by step: step 0 of every sequence, then step 1 of those that have one.",
        when=_is_end_to_end,
    ),
    Mistake(
        "the rows are in the caller's order",
        "Within each step they must be in the order that `sorted_indices` gives.",
        when=lambda f: f.yours_is(_step_by_step(_batch(f))),
    ),
    Mistake(
        "the rows are picked as if the batch had come sorted",
        "These rows come from the sequences end to end in the caller's order, cut where they "
        "would end if the longest came first. The rows and their offsets need the same order.",
        when=_takes_sorted_offsets,
    ),
    Mistake(
        "data has the right size and the wrong shape",
        "It has one row for each step of each sequence, and a row has the shape of one step.",
        hints={
            r"\A(?=.*\bstack\().*\[(\w+):\1 \+ 1\]": "A slice keeps its axis; `stack` adds one."
        },
        when=_has_wrong_axes,
    ),
    Mistake(
        "data has a row for every sequence at every step",
        "A sequence that has ended has no more rows.",
        when=_keeps_padding,
    ),
    Mistake(
        "fails only when lengths tie",
        "Each of the equally long sequences must come once in every step that it reaches, and "
        "always in its place in `sorted_indices`.",
        only_if=lambda f: has_ties(_lengths(f)),
    ),
    Mistake(
        "fails only when the sort moves a sequence",
        "At step t the rows come from the `batch_sizes[t]` longest sequences, in the order that "
        "`sorted_indices` gives, wherever the caller put them.",
        when=_ignores_the_sort,
    ),
    Mistake(
        "an index is out of bounds only when lengths differ",
        "At step t, only the `batch_sizes[t]` longest sequences have a row.",
        when=lambda f: f.raised(IndexError),
        only_if=lambda f: np.ptp(_lengths(f)) > 0,
    ),
)
