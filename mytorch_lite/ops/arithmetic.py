"""Ops that broadcast, and Sum. Each of broadcasting and summing is the other's backward."""

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import require_broadcastable, require_dims, require_multipliable


def unbroadcast(grad: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the gradient of an array of `shape` that was broadcast to `grad.shape`.

    Each element gets the sum of the gradients of all its copies. Broadcasting may have added axes
    in front, stretched axes of size 1, both or neither. The result is an ndarray of exactly
    `shape`, which may be (). `grad` stays as it is.
    """
    if grad.shape == shape:
        return grad
    while grad.ndim > len(shape):  # an axis was added in front
        grad = grad.sum(axis=0)
    for axis, size in enumerate(shape):
        if size == 1:  # it may have been stretched
            grad = grad.sum(axis=axis, keepdims=True)
    return np.asarray(grad)  # the sum of a vector is a NumPy number, not an array


class Add(Function):
    """a + b, with broadcasting."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, b: Tensor) -> Tensor:
        """Return a new Tensor of the shape that `a` and `b` broadcast to."""
        require_broadcastable(a, b)
        ctx.a_shape, ctx.b_shape = a.shape, b.shape
        return Tensor(a.data + b.data)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gradients of `a` and `b`, each in its own argument's shape."""
        grad_a = unbroadcast(grad.data, ctx.a_shape)
        grad_b = unbroadcast(grad.data, ctx.b_shape)
        return Tensor(grad_a), Tensor(grad_b)


class Sub(Function):
    """a - b, with broadcasting."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, b: Tensor) -> Tensor:
        """Return a new Tensor of the shape that `a` and `b` broadcast to."""
        require_broadcastable(a, b)
        ctx.a_shape, ctx.b_shape = a.shape, b.shape
        return Tensor(a.data - b.data)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gradients of `a` and `b`, each in its own argument's shape."""
        grad_a = unbroadcast(grad.data, ctx.a_shape)
        grad_b = unbroadcast(-grad.data, ctx.b_shape)
        return Tensor(grad_a), Tensor(grad_b)


class Mul(Function):
    """a * b, element by element, with broadcasting."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, b: Tensor) -> Tensor:
        """Return a new Tensor of the shape that `a` and `b` broadcast to."""
        require_broadcastable(a, b)
        ctx.save_for_backward(a, b)
        return Tensor(a.data * b.data)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gradients of `a` and `b`, each in its own argument's shape."""
        a, b = ctx.saved_tensors
        grad_a = unbroadcast(grad.data * b.data, a.shape)
        grad_b = unbroadcast(grad.data * a.data, b.shape)
        return Tensor(grad_a), Tensor(grad_b)


class Div(Function):
    """a / b, element by element, with broadcasting. `b` may be tiny: add no epsilon."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, b: Tensor) -> Tensor:
        """Return a new Tensor of the shape that `a` and `b` broadcast to."""
        require_broadcastable(a, b)
        ctx.save_for_backward(a, b)
        return Tensor(a.data / b.data)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gradients of `a` and `b`, each in its own argument's shape."""
        a, b = ctx.saved_tensors
        grad_a = unbroadcast(grad.data / b.data, a.shape)
        # -a / b^2, in two divisions: the square of a tiny or a huge b does not fit in a float.
        grad_b = unbroadcast(-grad.data * (a.data / b.data) / b.data, b.shape)
        return Tensor(grad_a), Tensor(grad_b)


class MatMul(Function):
    """The matrix product a @ b, by NumPy's rules."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, b: Tensor) -> Tensor:
        """Multiply (..., n, k) by (..., k, m) to give (..., n, m). The leading dims broadcast.

        A 1-D `a` counts as one row, and a 1-D `b` as one column. The result lacks that dim, so
        two vectors give shape ().
        """
        require_multipliable(a, b)
        ctx.save_for_backward(a, b)
        return Tensor(a.data @ b.data)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gradients of `a` and `b`, each in its own argument's shape."""
        a, b = ctx.saved_tensors
        A, B, G = a.data, b.data, grad.data
        # Make each vector a matrix, and give the gradient back the dim that the result lost.
        if b.ndim == 1:
            B, G = np.expand_dims(B, -1), np.expand_dims(G, -1)
        if a.ndim == 1:
            A, G = np.expand_dims(A, -2), np.expand_dims(G, -2)
        grad_a = unbroadcast(G @ B.mT, A.shape).reshape(a.shape)
        grad_b = unbroadcast(A.mT @ G, B.shape).reshape(b.shape)
        return Tensor(grad_a), Tensor(grad_b)


class Sum(Function):
    """The sum over some axes, or over all."""

    @staticmethod
    def forward(
        ctx: ContextManager, a: Tensor, axis: int | tuple[int, ...] | None, keepdims: bool
    ) -> Tensor:
        """Sum over `axis`: an int, a tuple of ints in any order, or None for all the axes.

        Negative axes count from the end. The summed axes stay with size 1 if `keepdims` is true,
        and disappear otherwise.
        """
        require_dims("axis", axis, a.ndim)
        ctx.shape, ctx.axis, ctx.keepdims = a.shape, axis, keepdims
        return Tensor(a.data.sum(axis=axis, keepdims=keepdims))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None, None]:
        """Return the gradient of `a`, in `a`'s shape, and None for `axis` and for `keepdims`."""
        upstream = grad.data
        if ctx.axis is not None and not ctx.keepdims:
            upstream = np.expand_dims(upstream, ctx.axis)
        return Tensor(np.broadcast_to(upstream, ctx.shape).copy()), None, None
