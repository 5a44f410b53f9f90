"""The check of `reverse_packed`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.lengths import has_ties, sorted_lengths
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import batches_of_lengths, leaf, numbers, packed, tensor
from mytorch_lite.checks.showing.words import lengths_of
from mytorch_lite.nn.util import PackedSequence


def _reversing(flip: Callable[[Any, int], Any]) -> Callable[..., Any]:
    """Applies `flip(padded sequence, its length)` to each sequence, and keeps the layout."""

    def reverse(packed: Any) -> Any:
        padded, lengths = rnn.pad_packed_sequence(rnn.PackedSequence(*packed[:2]))
        flipped = [flip(steps, n) for steps, n in zip(padded.unbind(1), lengths, strict=True)]
        return packed._replace(data=rnn.pack_sequence(flipped).data)

    return reverse


def _reverse_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths in batches_of_lengths(rng):
        yield Case(packed(rng, lengths))
    yield Case(packed(rng, [1, 3, 2], 2))
    yield Case(packed(rng, [2, 3], 2, 2))
    yield Case(packed(rng, [2, 3], 1))
    yield from (Case(packed(rng, [length], 3)) for length in (1, 4))
    yield Case(PackedSequence(tensor(rng, 4, 3), [2, 2], sorted_indices=[1, 0]))
    yield Case(PackedSequence(tensor(rng, 4), [2, 2], sorted_indices=[1, 0]))
    yield Case(PackedSequence(tensor(rng, 4), [2, 2], sorted_indices=[0, 1]))
    yield Case(PackedSequence(Tensor(rng.permutation(6)), [3, 2, 1], [1, 2, 0]))
    yield Case(PackedSequence(leaf([*numbers(rng, 3), 0, 0]), [2, 2, 1]))  # 0 is no padding


def _only_ties_moved(failure: Failure) -> bool:
    given = failure["packed"]
    ranks = given.unsorted_indices
    lengths = (ranks[:, None] < given.batch_sizes).sum(axis=1)
    same_sort = (lengths[failure.yours] == lengths[failure.expected]).all()
    return failure.label == "result.sorted_indices" and same_sort


_UNPACKS = {r"(unpack_\w+|pad_packed_\w+)\(packed[,)]": "Unpacking forgets the order of ties."}

EXERCISE = Exercise(
    "reverse_packed",
    _reversing(lambda steps, length: steps[:length].flip(0)),
    _reverse_cases,
    [
        Mistake(
            "sorted_indices has the ties in another order",
            "A bidirectional layer lays this result beside the original row by row, so the order "
            "must be the original's.",
            hints=_UNPACKS,
            when=_only_ties_moved,
        ),
        Mistake(
            "the data is wrong only when lengths tie",
            "Sequences of equal length end at the same step. Each must still get its own steps "
            "back.",
            hints=_UNPACKS,
            when=lambda f: f.label == "result.data",
            only_if=lambda f: has_ties(sorted_lengths(f["packed"])),
        ),
        Mistake(
            "sorted_indices is 0, 1, 2, ...",
            "That says that the batch came sorted. The result must keep all of `packed` but its "
            "data.",
            when=lambda f: (
                f.label == "result.sorted_indices" and f.yours_is(np.arange(len(f.expected)))
            ),
        ),
        Mistake(
            "reverses all the rows",
            "The result holds the rows of `data` from last to first. Neighbouring rows belong to "
            "different sequences, and each sequence must keep its own.",
            like=lambda packed: packed._replace(data=packed.data.flip(0)),
        ),
        Mistake(
            "reverses the time steps' blocks",
            "That is right only when all lengths are equal. Each sequence turns round within "
            "its own length, so each has its own last step.",
            like=lambda packed: packed._replace(
                data=torch.cat(packed.data.split(packed.batch_sizes.tolist())[::-1])
            ),
        ),
        Mistake(
            "reverses the padding too",
            "Each shorter sequence begins with zeros, as if it had turned round within the longest "
            "length. It must turn round within its own.",
            like=_reversing(lambda steps, length: steps.flip(0)[:length]),
        ),
        Mistake(
            "off by one",
            "Step 0 stays where it was, and only the others turn round. It must swap with the "
            "last.",
            like=_reversing(lambda steps, length: steps[:length].flip(0).roll(1, 0)),
        ),
        Mistake(
            "fails only when the batch did not come sorted",
            "In each block of `data`, the longest sequence comes first, whatever the caller's "
            "order.",
            hints={r"(unpack_|pad_packed_)\w+\(packed[,)]": "Unpacking gives the caller's order."},
            when=lambda f: f.label == "result.data" or f.raised(IndexError),
            only_if=lambda f: (np.diff(lengths_of(f["packed"])) > 0).any(),
        ),
        Mistake(
            "an index is out of bounds",
            "Block t of `data` has a row only for each sequence that is longer than t.",
            when=lambda f: f.raised(IndexError, "out of bounds"),
        ),
        Mistake(
            "reverses the features too",
            "Only time turns round. Each step's own numbers keep their order.",
            like=_reversing(lambda steps, n: steps[:n].flip(tuple(range(steps.ndim)))),
        ),
    ],
)
