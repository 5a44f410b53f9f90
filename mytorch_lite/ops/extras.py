"""The ops that no lesson asks for."""

from typing import Any

import numpy as np

from mytorch_lite.autograd_engine import ContextManager, Function
from mytorch_lite.ops.arithmetic import unbroadcast
from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import require_broadcastable, require_dim, require_dims


class ByNumPy(Function):
    """The caller computes `output`. `send_back` turns its gradient into the gradient of `a`."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, output: np.ndarray, send_back: Any) -> Tensor:
        ctx.send_back = send_back
        return Tensor(output)

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None, None]:
        return Tensor(ctx.send_back(grad.data)), None, None


class TensorPow(Function):
    """a ** b where the exponent is a tensor too, with broadcasting."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, b: Tensor) -> Tensor:
        require_broadcastable(a, b)
        out = Tensor(a.data**b.data)
        ctx.save_for_backward(a, b, out)
        return out

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, Tensor]:
        a, b, out = (np.asarray(tensor.data, grad.dtype) for tensor in ctx.saved_tensors)
        # A negative base has no slope in b. NumPy would warn of that even if b is a constant.
        with np.errstate(divide="ignore", invalid="ignore"):
            grad_a = grad.data * np.where(b == 0, 0, b * a ** (b - 1))
            grad_b = grad.data * np.where((a == 0) & (b >= 0), 0, out * np.log(a))
            return Tensor(unbroadcast(grad_a, a.shape)), Tensor(unbroadcast(grad_b, b.shape))


class Where(Function):
    """`a` where `condition` is true, and `b` elsewhere. An inf that is not chosen does no harm."""

    @staticmethod
    def forward(ctx: ContextManager, condition: np.ndarray, a: Tensor, b: Tensor) -> Tensor:
        ctx.condition, ctx.a_shape, ctx.b_shape = condition, a.shape, b.shape
        return Tensor(np.where(condition, a.data, b.data))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        grad_a = unbroadcast(np.where(ctx.condition, grad.data, 0), ctx.a_shape)
        grad_b = unbroadcast(np.where(ctx.condition, 0, grad.data), ctx.b_shape)
        return None, Tensor(grad_a), Tensor(grad_b)


class Overwritten(Function):
    """`a`, whose elements at the flat `positions` have just been replaced by `value`."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, positions: np.ndarray, value: Tensor) -> Tensor:
        ctx.positions, ctx.shape = positions, value.shape
        return a

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None, Tensor]:
        grad_a = grad.data.copy()
        grad_a.put(ctx.positions, 0)
        picked = np.array(grad.data.take(ctx.positions), ndmin=len(ctx.shape))
        return Tensor(grad_a), None, Tensor(unbroadcast(picked, ctx.shape))


class Max(Function):
    """The largest element along `dims`, or of all. Equal maxima share the gradient evenly."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, dims: Any, keepdim: bool) -> Tensor:
        if a.data.size == 0:
            raise ValueError(f"max needs at least one element, but got shape {a.shape}")
        largest = a.data.max(dims, keepdims=True)
        ctx.winners = np.isnan(a.data) | (a.data == largest)
        ctx.counts = ctx.winners.sum(dims, keepdims=True)
        return Tensor(largest if keepdim else largest.squeeze(dims))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None, None]:
        return Tensor(ctx.winners * grad.data.reshape(ctx.counts.shape) / ctx.counts), None, None


class Permute(Function):
    """Dim i of the result is dim `dims[i]` of `a`."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, dims: tuple[int, ...]) -> Tensor:
        require_dims("dims", dims, a.ndim)
        if len(dims) != a.ndim:
            raise ValueError(f"dims must name all {a.ndim} dims of shape {a.shape}, but got {dims}")
        ctx.dims = dims
        return Tensor(a.data.transpose(dims))

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None]:
        return Tensor(np.moveaxis(grad.data, range(grad.ndim), ctx.dims)), None


class LogSoftmax(Function):
    """The logarithm of the softmax along `dim`, without overflow."""

    @staticmethod
    def forward(ctx: ContextManager, a: Tensor, dim: int) -> Tensor:
        require_dim("dim", dim, a.ndim)
        shifted = a.data - a.data.max(dim, keepdims=True)
        out = Tensor(shifted - np.log(np.exp(shifted).sum(dim, keepdims=True)))
        ctx.save_for_backward(out)
        ctx.dim = dim
        return out

    @staticmethod
    def backward(ctx: ContextManager, grad: Tensor) -> tuple[Tensor, None]:
        (out,) = ctx.saved_tensors
        return Tensor(grad.data - np.exp(out.data) * grad.data.sum(ctx.dim, keepdims=True)), None
