"""The order of a tensor's elements in memory.

torch draws random numbers in that order. So dropout gives torch's result only if its input is laid
out as in torch.
"""

from typing import Any

import numpy as np

from mytorch_lite.ops.extras import ByNumPy
from mytorch_lite.tensor import Tensor, cat


def _memory_order(array: np.ndarray) -> np.ndarray:
    """List the dims from the largest stride to the smallest. An expanded dim keeps its place."""
    movable = [dim for dim, stride in enumerate(array.strides) if stride]
    order = np.arange(array.ndim)
    order[movable] = sorted(movable, key=lambda dim: -array.strides[dim])
    return order


def filled_like(model: np.ndarray, elements: np.ndarray) -> np.ndarray:
    """Give the flat `elements` the shape of `model`, by placing them in the order of its memory."""
    order = _memory_order(model)
    return elements.reshape(model.transpose(order).shape).transpose(order.argsort())


def copy_like(tensor: Tensor, model: np.ndarray, dtype: np.dtype) -> Tensor:
    """Return a copy in `dtype` that is laid out like `model`. Gradients flow back through it."""
    copy = filled_like(model, np.empty(model.size, dtype))
    copy[...] = tensor.data
    return ByNumPy.apply(tensor, copy, np.asarray)


def contiguous(tensor: Tensor) -> Tensor:
    """Lay the elements out row by row, as torch does for most results."""
    if tensor.data.flags.c_contiguous:
        return tensor
    return ByNumPy.apply(tensor, tensor.data.copy(), np.asarray)


def like_operands(result: Tensor, *operands: Any) -> Tensor:
    """Lay `result` out like the first operand of its shape, as torch does for arithmetic."""
    model = next((x.data for x in operands if x.shape == result.shape), result.data)
    if model.flags.c_contiguous:
        return contiguous(result)
    is_alike = result.data.transpose(_memory_order(model)).flags.c_contiguous
    return result if is_alike else copy_like(result, model, result.dtype)


def rearranged(tensor: Tensor, arrange: Any, fill: float = 0) -> Tensor:
    """Move the elements as the NumPy function `arrange` would, so that gradients flow back.

    `arrange` gets the positions, counted from 1. Where it puts a 0, the result has `fill`.
    """
    positions = arrange(np.arange(1, tensor.data.size + 1).reshape(tensor.shape))
    elements = cat([Tensor(np.array([fill], tensor.dtype)), tensor.reshape(-1)])
    return contiguous(elements[positions])
