"""Lengths and batch sizes, as torch converts them."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.utils import rnn

from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import batches_of_lengths, packed
from mytorch_lite.checks.showing.words import lengths_of
from mytorch_lite.nn.util import PackedSequence

LONG = 300  # more than one byte can count
STEPS_FOR_LONG = 6 * LONG**2  # room for a loop inside a loop


def batches(rng: np.random.Generator) -> list[list[int]]:
    """List lengths to pack. [5, 2, 3, 1] looks sorted at both of its ends."""
    *small, _, large = batches_of_lengths(rng)
    return [*small, [5, 2, 3, 1], large]


def packed_batches(rng: np.random.Generator, *features: int) -> Iterator[PackedSequence]:
    """Pack `batches`. Three equal lengths are moved in a ring, whatever the seed."""
    for lengths in batches(rng):
        batch = packed(rng, lengths, *([2] if lengths == [1] and not features else features))
        is_ring = lengths == lengths[:1] * 3
        yield PackedSequence(*batch[:2], [1, 2, 0]) if is_ring else batch


def has_ties(lengths: Sequence[int] | np.ndarray) -> bool:
    return len(set(lengths)) < len(lengths)


def is_longest_first(lengths: Sequence[int] | np.ndarray) -> bool:
    return list(lengths) == sorted(lengths, reverse=True)


def torch_batch_sizes(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    blanks = [torch.zeros(length) for length in lengths]
    return rnn.pack_sequence(blanks, enforce_sorted=False).batch_sizes.numpy()


def torch_lengths(batch_sizes: np.ndarray) -> np.ndarray:
    packed = rnn.PackedSequence(torch.zeros(sum(batch_sizes)), torch.tensor(batch_sizes))
    return rnn.pad_packed_sequence(packed)[1].numpy()


def sorted_lengths(packed: PackedSequence) -> np.ndarray:
    return np.array(sorted(lengths_of(packed), reverse=True))


def has_wrong_count(failure: Failure) -> bool:
    """Whether the result is right but for entries cut off its end, or zeros added to it."""
    count = len(failure.yours)
    return failure.problem == "shape" and failure.yours_is(
        np.pad(failure.expected, (0, count))[:count]
    )


LIST_AS_ARRAY = Mistake(
    "fails only for a list",
    "A plain list must give the same result as an ndarray.",
    hints={r"\A(?!.*array\((lengths|batch_sizes|permutation)\b)": "Their operators differ."},
    only_if=lambda f: isinstance(f.case.args[0], list),
)
