"""Sequences that lie end to end, with `cu_seqlens` to say where each one starts."""

from collections.abc import Sequence

import numpy as np

from mytorch_lite.nn.packing import batch_sizes_from_lengths
from mytorch_lite.nn.validation import (
    IGNORE,
    require_cu_seqlens,
    require_longest_first,
    require_rows,
    require_tokens,
    require_within_budget,
)
from mytorch_lite.tensor import Tensor, split, stack
from mytorch_lite.validation import require_lengths


def cu_seqlens_from_lengths(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return the row at which each sequence starts, and then the number of all rows.

    `lengths` is a list or ndarray of B positive integers, and stays as it is. The result is an
    integer ndarray of B + 1 offsets: [2, 3, 1] gives [0, 2, 5, 6].
    """
    require_lengths("lengths", lengths)
    return np.cumsum([0, *lengths], dtype=np.int64)


def token_positions(cu_seqlens: np.ndarray) -> np.ndarray:
    """Return each row's position in its own sequence, counted from 0.

    `cu_seqlens` is an integer ndarray, and no sequence is empty. The result is an integer ndarray
    of shape (N,): [0, 2, 5, 6] gives [0, 1, 0, 1, 2, 0].
    """
    require_cu_seqlens(cu_seqlens)
    return np.concatenate([np.arange(length) for length in np.diff(cu_seqlens)])


def next_token_targets(tokens: np.ndarray, cu_seqlens: np.ndarray) -> np.ndarray:
    """Return, for each row, the token that comes next in the same sequence.

    The last row of each sequence has no next token, and gets IGNORE. `tokens` (N,) and
    `cu_seqlens` are integer ndarrays, and stay as they are. The result is an integer ndarray (N,).
    """
    require_tokens(tokens, cu_seqlens)
    targets = np.roll(tokens, -1).astype(np.int64)
    last_rows = np.asarray(cu_seqlens)[1:] - 1
    targets[last_rows] = IGNORE
    return targets


def sequence_means(values: Tensor, cu_seqlens: np.ndarray) -> Tensor:
    """Return the mean of each sequence's rows: from (N, ...) to (B, ...).

    `values` may have any number of further dims, or none. Gradients flow back to it.
    """
    require_rows(values, cu_seqlens)
    sequences = split(values, np.diff(cu_seqlens).tolist())
    return stack([sequence.mean(dim=0) for sequence in sequences])


def fill_batches(lengths: Sequence[int] | np.ndarray, budget: int) -> list[list[int]]:
    """Share out the sequences 0, 1, 2, ... among batches of at most `budget` tokens each.

    Go through them in order. A sequence joins the newest batch if it still fits there, and starts
    a new batch if it does not. No length is above `budget`. Return a list of batches, each a list
    of sequence numbers: lengths [2, 3, 4, 1] and a budget of 6 give [[0, 1], [2, 3]].
    """
    require_within_budget(lengths, budget)
    batches: list[list[int]] = [[]]
    room = budget
    for number, length in enumerate(lengths):
        if length > room:
            batches.append([])
            room = budget
        batches[-1].append(number)
        room -= int(length)
    return batches


def packed_rows(cu_seqlens: np.ndarray, sorted_indices: np.ndarray) -> np.ndarray:
    """Return the integer ndarray `rows`, (N,), for which `end_to_end[rows]` is in packed order.

    That is the order of a PackedSequence's data: step 0 of every sequence, then step 1 of every
    sequence that has one, and so on. In each step, the sequences come in the order of
    `sorted_indices`, an integer ndarray that lists them longest first. For equal lengths, too,
    follow its order.
    """
    require_longest_first(cu_seqlens, sorted_indices)
    starts = np.asarray(cu_seqlens)[sorted_indices]
    batch_sizes = batch_sizes_from_lengths(np.diff(cu_seqlens))
    return np.concatenate([starts[:size] + step for step, size in enumerate(batch_sizes)])
