"""Inputs and mistakes for the ops that only move elements."""

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.inputs import numbers


def without_gradients(rng: np.random.Generator) -> list[Tensor]:
    """Return Tensors of integers and of float32. An op that moves them must keep the dtype."""
    return [Tensor(rng.permutation(6).reshape(2, 3)), Tensor(numbers(rng, 2, 3).astype("float32"))]
