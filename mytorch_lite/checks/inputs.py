"""Random inputs for cases, in numbers short enough to follow by hand."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.nn.util import PackedSequence

# Without 0, 1 and -1, which hide a forgotten term or factor.
_TENTHS = np.array([n / 10 for n in range(-29, 30) if abs(n) not in (0, 10)])


def numbers(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """An array of numbers between -3 and 3 that differ, so that a misplaced one shows."""
    size = math.prod(shape)
    if size <= len(_TENTHS):
        return rng.choice(_TENTHS, size, replace=False).reshape(shape)
    return rng.uniform(-3, 3, shape).round(3)


def leaf(data: object) -> Tensor:
    """A float64 Tensor that requires grad."""
    return Tensor(np.array(data, dtype=np.float64), requires_grad=True)


def tensor(rng: np.random.Generator, *shape: int) -> Tensor:
    return leaf(numbers(rng, *shape))


def sequences(rng: np.random.Generator, lengths: Sequence[int], *features: int) -> list[Tensor]:
    rows = numbers(rng, sum(lengths), *features)
    return [leaf(piece) for piece in np.split(rows, np.cumsum(lengths)[:-1])]


def packed(rng: np.random.Generator, lengths: Sequence[int], *features: int) -> PackedSequence:
    """A packed batch whose ties are in a random order, as another packer might leave them."""
    order = np.lexsort((rng.random(len(lengths)), np.negative(lengths)))
    blanks = [torch.zeros(lengths[i]) for i in order]
    batch_sizes = torch.nn.utils.rnn.pack_sequence(blanks).batch_sizes.numpy()
    return PackedSequence(tensor(rng, sum(lengths), *features), batch_sizes, order)


def batches_of_lengths(rng: np.random.Generator) -> list[list[int]]:
    """Lengths that meet every edge: one sequence, ties, and sorts that don't undo themselves."""
    edges = [[1], [2], [1, 1], [2, 1], [1, 2], [3, 1], [1, 3, 2], [2, 2, 2], [2, 4, 1, 4, 3]]
    return edges + [rng.integers(1, 7, batch).tolist() for batch in (4, 7, 18)]
