"""Inputs and mistakes for the ops that only move elements."""

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.inputs import numbers

NOT_MOVED_BACK = Mistake(
    "the gradient is grad, unchanged",
    "`grad` is laid out as the result is. The gradient of `a` must be laid out as `a` is, with "
    "each entry back where its value came from.",
    when=lambda f: f.grad is not None and f.yours_is(f.grad),
)
TRANSPOSED = Mistake(
    "fails only for an input that is a transpose",
    "`a.data` is the `.T` of another array, so its entries lie in memory column by column.",
    hints={r"_like\(.*(ravel\(|reshape\(-1)": "Flattening such an array gives a copy, not a view."},
    only_if=lambda f: not f["a"].flags.c_contiguous,
)


def without_gradients(rng: np.random.Generator) -> list[Tensor]:
    """Return Tensors of integers and of float32. An op that moves them must keep the dtype."""
    return [Tensor(rng.permutation(6).reshape(2, 3)), Tensor(numbers(rng, 2, 3).astype("float32"))]
