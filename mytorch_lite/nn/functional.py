"""Every op class, and the layers and losses that are plain functions."""

# ruff: noqa: F401
import math

import numpy as np

from mytorch_lite.modes import generator
from mytorch_lite.nn.attention import varlen_attention
from mytorch_lite.nn.gates import GRUStep, LSTMStep
from mytorch_lite.ops.arithmetic import Add, Div, MatMul, Mul, Sub, Sum, unbroadcast
from mytorch_lite.ops.concat import Cat, Split
from mytorch_lite.ops.elementwise import Exp, Log, Pow, ReLU, Sigmoid, Tanh
from mytorch_lite.ops.extras import LogSoftmax, Max, Permute, TensorPow, Where
from mytorch_lite.ops.shapes import Reshape, Slice, Transpose
from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import (
    require_between,
    require_choice,
    require_indices,
    require_shape,
    require_type,
)

__all__ = [name for name, op in globals().items() if hasattr(op, "apply")]  # the classes above
__all__ += ["cross_entropy", "dropout", "linear", "log_softmax", "mse_loss", "softmax"]
__all__ += ["unbroadcast", "varlen_attention"]


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return input W^T + b, of shape (..., out). `weight` is (out, in), and `bias` is (out,)."""
    require_type("input", input, Tensor)
    leading = input.shape[:-1]
    require_shape("input", input, (*leading, weight.shape[1]))
    if input.ndim > 2:  # otherwise backward would hold a weight's gradient for each matrix
        rows = input.reshape(math.prod(leading), weight.shape[1])
        return linear(rows, weight, bias).reshape(*leading, len(weight))
    product = input @ weight.T
    return product if bias is None else product + bias


def dropout(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """In training, zero each element with probability `p`, and scale the rest to keep the mean."""
    require_between("p", p, 0, 1)
    if not training or p == 0:
        return input
    kept = input * (generator.random(input.shape) >= p)
    return kept if p == 1 else kept / (1 - p)


def log_softmax(input: Tensor, dim: int | None = None) -> Tensor:
    """Return the logarithm of the softmax. For a vector or a matrix, `dim` defaults to -1."""
    require_type("input", input, Tensor)
    if dim is None and input.ndim > 2:  # torch would not choose the last
        raise TypeError(f"dim must be given for shape {input.shape}: the last one is dim=-1")
    return LogSoftmax.apply(input, -1 if dim is None else dim)


def softmax(input: Tensor, dim: int | None = None) -> Tensor:
    return log_softmax(input, dim).exp()


def cross_entropy(
    input: Tensor, target: Tensor | np.ndarray, *, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    """Return the loss of logits (N, C, ...) or (C,) against class numbers (N, ...) or ().

    A target equal to `ignore_index` adds no loss, and does not count towards the mean.
    """
    require_type("input", input, Tensor)
    class_dim = 1 if input.ndim > 1 else 0
    classes = np.asarray(target)
    require_shape("target", classes, input.shape[:class_dim] + input.shape[class_dim + 1 :])
    counted = classes != ignore_index
    require_indices("target", classes[counted], input.shape[class_dim])

    if not counted.all():  # an ignored row may hold -inf or nan, and 0 times those is nan
        input = Where.apply(np.expand_dims(counted, class_dim), input, input._operand(0))
    where: list[np.ndarray] = list(np.indices(classes.shape, sparse=True))
    where.insert(class_dim, np.where(counted, classes, 0))
    losses = -log_softmax(input, class_dim)[tuple(where)] * counted
    return reduce_losses(losses, reduction, int(counted.sum()))


def mse_loss(input: Tensor, target: Tensor | np.ndarray, *, reduction: str = "mean") -> Tensor:
    """Return the mean squared difference between two tensors of one shape."""
    require_type("input", input, Tensor)
    require_shape("target", target, input.shape)
    return reduce_losses((input - target) ** 2, reduction, input.data.size)


def reduce_losses(losses: Tensor, reduction: str, count: int) -> Tensor:
    require_choice("reduction", reduction, ("mean", "sum", "none"))
    if reduction == "none":
        return losses
    if reduction == "sum":
        return losses.sum()
    # As in torch, the mean of nothing is nan, but its gradients are 0.
    return losses.sum() / count if count else losses.sum() * 0 + math.nan
