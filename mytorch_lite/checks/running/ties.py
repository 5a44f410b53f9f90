"""Sequences of equal length may be packed in any order, so torch follows the learner's."""

from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence as TorchPacked
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

Order = tuple[int, ...] | None


def tie_order(yours: Any) -> Order:
    order = getattr(yours, "sorted_indices", None)
    return tuple(order.ravel().tolist()) if isinstance(order, np.ndarray) else None


def stable_order(theirs: TorchPacked) -> Order:
    """The `sorted_indices` that leave equal lengths in the order in which they came."""
    _, lengths = pad_packed_sequence(theirs)
    return tuple(lengths.argsort(descending=True, stable=True).tolist())


def with_ties_in(order: Order, theirs: Any) -> Any:
    """Repack torch's result under these `sorted_indices`, if they are a valid sort."""
    if order is None or not isinstance(theirs, TorchPacked):
        return theirs
    padded, lengths = pad_packed_sequence(theirs)
    if sorted(order) != list(range(len(lengths))):
        return theirs
    indices = torch.tensor(order)
    if (lengths[indices].diff() > 0).any():
        return theirs
    repacked = pack_padded_sequence(padded[:, indices], lengths[indices])
    return TorchPacked(repacked.data, repacked.batch_sizes, indices)
