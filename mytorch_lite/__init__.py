"""A small autograd framework on NumPy, which the lessons rebuild piece by piece."""

from mytorch_lite.modes import manual_seed, no_grad
from mytorch_lite.tensor import Tensor, cat, chunk, split, stack

__all__ = ["Tensor", "cat", "chunk", "manual_seed", "no_grad", "split", "stack"]
