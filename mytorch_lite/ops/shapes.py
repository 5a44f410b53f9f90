"""Ops that move elements without changing them. Backward moves each gradient back."""

from typing import Any

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import require_dim, require_reshapable


class Reshape(Function):
    """The same elements, in the same row-major order, in another shape."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, shape: tuple[int, ...]) -> Tensor:
        """Return `a` in `shape`. One size may be -1, for whatever is left."""
        require_reshapable(a, shape)
        ctx.shape = a.shape
        return Tensor(a.data.reshape(shape))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None]:
        """Return the gradient of `a`, in `a`'s shape, and None for `shape`."""
        return Tensor(grad.data.reshape(ctx.shape)), None


class Transpose(Function):
    """Two dims change places."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, dim0: int, dim1: int) -> Tensor:
        """Swap `dim0` and `dim1`, and leave the other dims. They may be negative, or the same."""
        require_dim("dim0", dim0, a.ndim)
        require_dim("dim1", dim1, a.ndim)
        ctx.dims = dim0, dim1
        return Tensor(a.data.swapaxes(dim0, dim1))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None, None]:
        """Return the gradient of `a`, in `a`'s shape, and None for each dim."""
        return Tensor(grad.data.swapaxes(*ctx.dims)), None, None


def unsqueeze(a: Tensor, dim: int) -> Tensor:
    """Return `a` with a new dim of size 1, which is dim `dim` of the result.

    A negative `dim` counts from the end of the result: -1 turns shape (2, 3) into (2, 3, 1).
    Gradients flow back to `a`.
    """
    require_dim("dim", dim, a.ndim + 1)
    dim %= a.ndim + 1
    return Reshape.apply(a, (*a.shape[:dim], 1, *a.shape[dim:]))


class Slice(Function):
    """a[index], for every index that NumPy takes."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, index: Any) -> Tensor:
        """Return the elements that NumPy would pick, in the shape that it would give them.

        `index` is an int, a slice, None, ..., a list or ndarray of ints, a boolean mask, or a
        tuple of those. It holds no Tensor.
        """
        ctx.shape, ctx.index = a.shape, index
        return Tensor(a.data[index])

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None]:
        """Return the gradient of `a`, in `a`'s shape, and None for `index`.

        An element that was not picked gets 0. One that was picked several times gets the sum.
        """
        grad_a = np.zeros(ctx.shape, grad.dtype)
        np.add.at(grad_a, ctx.index, grad.data)
        return Tensor(grad_a), None
