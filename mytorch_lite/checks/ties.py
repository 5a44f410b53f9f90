"""Sequences of equal length may be packed in any order, so torch follows the learner's."""

from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence as TorchPacked
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


def with_ties_as_in(yours: Any, theirs: Any) -> Any:
    """Repack torch's result under the learner's `sorted_indices`, if those are a valid sort."""
    order = getattr(yours, "sorted_indices", None)
    if not isinstance(theirs, TorchPacked) or not isinstance(order, np.ndarray):
        return theirs
    padded, lengths = pad_packed_sequence(theirs)
    if sorted(order.tolist()) != list(range(len(lengths))):
        return theirs
    indices = torch.tensor(order.tolist())
    if (lengths[indices].diff() > 0).any():
        return theirs
    repacked = pack_padded_sequence(padded[:, indices], lengths[indices])
    return TorchPacked(repacked.data, repacked.batch_sizes, indices)
