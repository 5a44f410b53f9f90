"""Ops that treat each element on its own."""

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.tensor import Tensor


class Exp(Function):
    """e to the power of each element."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor) -> Tensor:
        """Return a new Tensor of `a`'s shape, which may be any, even (). Clip no element."""
        out = Tensor(np.exp(a.data))
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> Tensor:
        """Given the gradient of the result, return the gradient of `a`."""
        (out,) = ctx.saved_tensors
        return Tensor(grad.data * out.data)


class Log(Function):
    """The natural logarithm of each element."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor) -> Tensor:
        """Return a new Tensor of `a`'s shape. Positive elements may be tiny: add no epsilon."""
        ctx.save_for_backward(a)
        return Tensor(np.log(a.data))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> Tensor:
        """Given the gradient of the result, return the gradient of `a`."""
        (a,) = ctx.saved_tensors
        return Tensor(grad.data / a.data)


class ReLU(Function):
    """Each element if it is positive, and 0 otherwise."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor) -> Tensor:
        """Return a new Tensor of `a`'s shape, and leave `a` as it is."""
        ctx.save_for_backward(a)
        return Tensor(np.maximum(a.data, 0))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> Tensor:
        """Given the gradient of the result, return the gradient of `a`. The slope at 0 is 0."""
        (a,) = ctx.saved_tensors
        return Tensor(np.where(a.data <= 0, 0, grad.data))


class Sigmoid(Function):
    """1 / (1 + e^-x) for each element x."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor) -> Tensor:
        """Return a new Tensor of `a`'s shape, even (). It is 1 at 1000 and 0 at -1000, not nan."""
        with np.errstate(over="ignore"):  # e^1000 is inf, and 1 / inf is the 0 that we want
            out = Tensor(1 / (1 + np.exp(-a.data)))
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> Tensor:
        """Given the gradient of the result, return the gradient of `a`: finite for every `a`."""
        (out,) = ctx.saved_tensors
        return Tensor(grad.data * out.data * (1 - out.data))


class Tanh(Function):
    """The hyperbolic tangent of each element."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor) -> Tensor:
        """Return a new Tensor of `a`'s shape. It is 1 at 1000 and -1 at -1000, not nan."""
        out = Tensor(np.tanh(a.data))
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> Tensor:
        """Given the gradient of the result, return the gradient of `a`: finite for every `a`."""
        (out,) = ctx.saved_tensors
        return Tensor(grad.data * (1 - out.data**2))


class Pow(Function):
    """Each element to a fixed power."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, exponent: float) -> Tensor:
        """Return a new Tensor of `a`'s shape. `exponent` is a Python number, not a Tensor."""
        ctx.save_for_backward(a)
        ctx.exponent = exponent
        return Tensor(a.data**exponent)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None]:
        """Return the gradient of `a`, and None for `exponent`.

        `a` may hold zeros. With exponent 0 the result is constant, so its slope is 0 there too.
        """
        (a,) = ctx.saved_tensors
        if ctx.exponent == 0:
            return Tensor(np.zeros_like(grad.data)), None
        return Tensor(grad.data * ctx.exponent * a.data ** (ctx.exponent - 1)), None
