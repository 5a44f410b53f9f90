"""Sequences of equal length may be packed in any order, so the check follows the answer's.

Expected results are kept in the stable order, where such sequences stand as the caller gave them.
"""

import numpy as np


def stable_sort(batch_sizes: np.ndarray, sorted_indices: np.ndarray) -> np.ndarray:
    """Return the permutation of a packed batch's sequences that puts them in the stable order."""
    has_ended = np.arange(len(sorted_indices))[:, None] >= batch_sizes
    return np.lexsort((sorted_indices, has_ended.sum(axis=1)))


def stable_rows(batch_sizes: np.ndarray, sorted_indices: np.ndarray) -> np.ndarray:
    """Return, for each row of a packed batch, the row that holds it in the stable order."""
    ranks = np.argsort(stable_sort(batch_sizes, sorted_indices))
    starts = np.cumsum(batch_sizes) - batch_sizes
    return np.concatenate([start + ranks[:n] for start, n in zip(starts, batch_sizes, strict=True)])
