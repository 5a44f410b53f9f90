"""From a list of sequences to a PackedSequence, and back."""

from collections.abc import Sequence

import numpy as np

from mytorch_lite.nn.packed_sequence import PackedSequence
from mytorch_lite.tensor import Tensor, cat, split
from mytorch_lite.validation import (
    require_batch_sizes,
    require_lengths,
    require_packable,
    require_permutation,
    require_type,
)


def batch_sizes_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Count the sequences that are still running at each time step.

    `lengths` is a list or ndarray of positive integers, in any order, and may have ties. The
    result is an integer ndarray with an entry for each step of the longest: [3, 1] gives [2, 1, 1].
    """
    require_lengths("lengths", lengths)
    ended = np.cumsum(np.bincount(lengths))  # ended[t] counts the lengths of t or less
    return len(lengths) - ended[:-1]


def lengths_from_batch_sizes(batch_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Recover the sequences' lengths, longest first.

    `batch_sizes` is a list or ndarray of positive integers that never grow. The result is an
    integer ndarray with one entry for each sequence, ties included: [2, 1, 1] gives [3, 1].
    """
    require_batch_sizes(batch_sizes)
    missed = np.cumsum(np.bincount(batch_sizes))  # missed[k] counts the steps without sequence k
    return len(batch_sizes) - missed[:-1]


def invert_permutation(permutation: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return the integer ndarray `inverse` that undoes it: `x[permutation][inverse]` is `x`.

    `permutation` is a list or ndarray that holds each of 0 to n - 1 once, and stays as it is.
    [1, 2, 0] gives [2, 0, 1].
    """
    require_permutation("permutation", permutation)
    inverse = np.empty(len(permutation), dtype=np.int64)
    inverse[np.asarray(permutation, dtype=np.int64)] = np.arange(len(permutation))
    return inverse


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = False) -> PackedSequence:
    """Pack a list or tuple of B tensors, of shapes (length, ...), into a PackedSequence.

    The lengths are positive and come in any order. The trailing shape is shared, and may be ().
    `data` holds step 0 of every sequence, longest sequence first, then step 1 of every sequence
    that has one, and so on. It keeps the sequences' dtype, and gradients flow back through it.
    `sorted_indices[k]` is the caller's position of the k-th longest sequence. The framework keeps
    ties in the caller's order; any order is right if `data` and the indices agree on it.

    `enforce_sorted=True` only makes it an error if the caller has not put the longest first.
    """
    require_packable(sequences, enforce_sorted)
    lengths = np.array([len(sequence) for sequence in sequences])
    sorted_indices = np.argsort(-lengths, kind="stable")
    batch_sizes = batch_sizes_from_lengths(lengths)

    # With the sequences end to end, step t of each lies t rows after its start.
    starts = (np.cumsum(lengths) - lengths)[sorted_indices]
    rows = [starts[:size] + t for t, size in enumerate(batch_sizes)]
    data = cat(list(sequences))[np.concatenate(rows)]
    return PackedSequence(data, batch_sizes, sorted_indices, invert_permutation(sorted_indices))


def unpack_sequence(packed: PackedSequence) -> list[Tensor]:
    """Undo `pack_sequence`: return a list of the B sequences, in the caller's order.

    Each has shape (its length, ...) and the dtype of `packed.data`, to which gradients flow back.
    Lengths may tie. `packed` stays as it is.
    """
    require_type("packed", packed, PackedSequence)
    lengths = lengths_from_batch_sizes(packed.batch_sizes)

    # In every step that it has, the k-th longest sequence lies k rows after that step's start.
    starts = np.cumsum(packed.batch_sizes) - packed.batch_sizes
    rows = [starts[: lengths[k]] + k for k in packed.unsorted_indices]
    end_to_end = packed.data[np.concatenate(rows)]
    return list(split(end_to_end, lengths[packed.unsorted_indices]))
