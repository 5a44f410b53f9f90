"""Padded batches: from lists of sequences and from PackedSequences, and back."""

from collections.abc import Sequence

import numpy as np

from mytorch_lite.nn.packed_sequence import PackedSequence
from mytorch_lite.nn.packing import pack_sequence, unpack_sequence
from mytorch_lite.tensor import Tensor, cat, split, stack
from mytorch_lite.validation import (
    require_integer,
    require_joinable,
    require_padded,
    require_total_length,
    require_type,
    require_whole_numbers,
)


def pad_sequence(
    sequences: Sequence[Tensor], batch_first: bool = False, padding_value: float = 0.0
) -> Tensor:
    """Put a list or tuple of B tensors, of shapes (length, ...), side by side in one tensor.

    The result is (T, B, ...), or (B, T, ...) if `batch_first`, where T is the longest length. The
    sequences keep the caller's order, and each is followed by `padding_value`. A length may be 0,
    and the trailing shape may be (). The dtype is kept, so integer tokens stay integers.
    Gradients flow back to each sequence.
    """
    require_joinable("sequences", sequences, 0, padding_value)
    longest = max(len(sequence) for sequence in sequences)
    padded = []
    for sequence in sequences:
        missing = (longest - len(sequence), *sequence.shape[1:])
        padded.append(cat([sequence, Tensor(np.full(missing, padding_value, sequence.dtype))]))
    return stack(padded, dim=0 if batch_first else 1)


def pack_padded_sequence(
    input: Tensor,
    lengths: Sequence[int] | np.ndarray | Tensor,
    batch_first: bool = False,
    enforce_sorted: bool = False,
) -> PackedSequence:
    """Pack a padded batch: the result is that of `pack_sequence` on the sequences inside it.

    `input` is (T, B, ...), or (B, T, ...) if `batch_first`. `lengths` holds B integers from 1 to
    T, in the batch's order, as a list, an ndarray or a Tensor (`np.asarray` takes all three).
    T may exceed them all. Only `lengths` tells what is padding: it may hold any value, and its
    gradient is 0. `enforce_sorted=True` only makes it an error if the longest is not first.
    """
    require_padded(input, lengths, batch_first, enforce_sorted)
    lengths = np.asarray(lengths, dtype=int)
    batch = input if batch_first else input.transpose(0, 1)
    is_real = np.arange(batch.shape[1]) < lengths[:, None]
    return pack_sequence(split(batch[is_real], lengths.tolist()))


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """Undo `pack_padded_sequence`: return (padded, lengths), both in the caller's order.

    `padded` is (T, B, ...), or (B, T, ...) if `batch_first`, with `padding_value` after the end of
    each sequence. T is `total_length` if that is given, and the longest length otherwise. It has
    the dtype of `sequence.data`, to which gradients flow back. `lengths` is an integer Tensor (B,).
    """
    require_type("sequence", sequence, PackedSequence)
    require_total_length(total_length, sequence.batch_sizes)
    sequences = unpack_sequence(sequence)
    lengths = Tensor([len(each) for each in sequences])
    padded = pad_sequence(sequences, padding_value=padding_value)
    if total_length is not None:
        missing = (total_length - len(padded), *padded.shape[1:])
        padded = cat([padded, Tensor(np.full(missing, padding_value, padded.dtype))])
    return (padded.transpose(0, 1) if batch_first else padded), lengths


def unpad_sequence(
    padded_sequences: Tensor,
    lengths: Sequence[int] | np.ndarray | Tensor,
    batch_first: bool = False,
) -> list[Tensor]:
    """Undo `pad_sequence`: return a list of the sequences, each cut to its length."""
    require_whole_numbers("lengths", lengths)
    for length in np.ravel(lengths).tolist():
        require_integer("each of lengths", int(length), at_least=0)
    # An empty sequence cannot be packed, so it gets one step of padding, which is cut off again.
    is_empty = np.asarray(lengths) == 0
    packed = pack_padded_sequence(padded_sequences, np.asarray(lengths) + is_empty, batch_first)
    pairs = zip(unpack_sequence(packed), is_empty, strict=True)
    return [sequence[:0] if empty else sequence for sequence, empty in pairs]
