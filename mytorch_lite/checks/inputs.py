"""Inputs for cases: every structure of a kind, filled with numbers that are easy to follow."""

import math
from collections.abc import Sequence
from itertools import permutations, product

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.nn.util import PackedSequence

# Without 0, 1 and -1, which hide a forgotten term or factor.
_TENTHS = np.array([n / 10 for n in range(-29, 30) if abs(n) not in (0, 10)])

# Far enough from 1 to expose an epsilon, a clamp or single precision. Their cubes still fit.
MAGNITUDES = (1e-9, 1e9, 1e-60, 1e60)


def numbers(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Draw numbers between -3 and 3 that all differ, so that a misplaced one shows."""
    size = math.prod(shape)
    if size <= len(_TENTHS):
        return rng.choice(_TENTHS, size, replace=False).reshape(shape)
    return (rng.choice(6000, shape, replace=size > 6000) - 3000) / 1000


def leaf(data: object) -> Tensor:
    """Make a float64 Tensor that requires grad."""
    return Tensor(np.array(data, dtype=np.float64), requires_grad=True)


def tensor(rng: np.random.Generator, *shape: int) -> Tensor:
    return leaf(numbers(rng, *shape))


def sequences(rng: np.random.Generator, lengths: Sequence[int], *features: int) -> list[Tensor]:
    rows = numbers(rng, sum(lengths), *features)
    return [leaf(piece) for piece in np.split(rows, np.cumsum(lengths)[:-1])]


def batch_sizes_for(lengths: Sequence[int]) -> np.ndarray:
    steps = np.concatenate([np.arange(length) for length in lengths])
    return np.unique(steps, return_counts=True)[1].astype(np.int64)


def packed(rng: np.random.Generator, lengths: Sequence[int], *features: int) -> PackedSequence:
    """Make a packed batch whose ties are in a random order."""
    order = np.lexsort((rng.random(len(lengths)), np.negative(lengths)))
    return PackedSequence(tensor(rng, sum(lengths), *features), batch_sizes_for(lengths), order)


def batches_of_lengths(rng: np.random.Generator) -> list[list[int]]:
    """List every way in which up to three lengths can rank or tie, and some larger batches."""
    rankings = [
        list(lengths)
        for batch in (1, 2, 3)
        for lengths in product(range(batch, 0, -1), repeat=batch)
        if len(set(lengths)) == max(lengths)
    ]
    with_gaps = [[2], [3, 1], [2, 2, 2], [3, 1, 4, 2], [2, 4, 1, 4, 3], [2, 11]]
    return rankings + with_gaps + [rng.integers(1, 7, batch).tolist() for batch in (7, 18)]


def dims_of(ndim: int) -> list[int]:
    """List every way to name one of `ndim` dims: from the front, and then from the end."""
    return [*range(ndim), *range(-1, -ndim - 1, -1)]


def axis_tuples(ndim: int) -> list[tuple[int, ...]]:
    """List every choice of axes in every order, once plain and once with negative axes."""
    plain = [axes for count in range(1, ndim + 1) for axes in permutations(range(ndim), count)]
    return plain + [
        tuple(axis if i % 2 else axis - ndim for i, axis in enumerate(axes)) for axes in plain
    ]
