"""The part of `torch.nn.functional` that slides a window along a text: convolution and pooling."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from mytorch_lite.as_torch import functions as fn
from mytorch_lite.as_torch.layout import contiguous, rearranged
from mytorch_lite.nn.functional import linear
from mytorch_lite.tensor import Tensor


def _windows(x: Tensor, size: Any, stride: Any, padding: Any, dilation: Any, fill: float) -> Tensor:
    """Slide a window over the last dims. Its elements lie along one new last dim."""
    padding = 0 if padding == "valid" else padding
    size, stride, padding, dilation = np.broadcast_arrays(size, stride, padding, dilation)
    reach, dims = (size - 1) * dilation, range(x.ndim - len(size), x.ndim)
    margins = (reach // 2, reach - reach // 2) if padding[0] == "same" else (padding, padding)
    if (x.shape[dims[0] :] + sum(margins) <= reach).any():
        raise RuntimeError(f"a window of {reach + 1} does not fit in shape {x.shape}")

    def arrange(numbers: np.ndarray) -> np.ndarray:
        padded = np.pad(numbers, [(0, 0)] * dims[0] + [*zip(*margins, strict=True)])
        windows: Any = np.lib.stride_tricks.sliding_window_view(padded, reach + 1, tuple(dims))
        return windows[..., *(slice(None, None, step) for step in (*stride, *dilation))]

    return fn.flatten(rearranged(x, arrange, fill), -len(size))


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    """Apply one Linear to every window. The weight's shape says how many dims a window has."""
    windows = _windows(input, weight.shape[2:], stride, padding, dilation, 0)
    rows = fn.flatten(fn.movedim(windows, -weight.ndim, -2), -2)
    pairs = zip(rows.chunk(groups, -1), fn.flatten(weight, 1).chunk(groups), strict=True)
    output = fn.cat([linear(*pair) for pair in pairs], -1) + (0 if bias is None else bias)
    return contiguous(fn.movedim(output, -1, 1 - weight.ndim))


def _pooling(dims: int, reduce: Any, fill: float) -> Any:
    def pool(input: Tensor, kernel_size: Any, stride: Any = None, padding: Any = 0) -> Tensor:
        size = np.broadcast_to(kernel_size, dims)
        return reduce(_windows(input, size, stride or size, padding, 1, fill))

    return pool


def _adaptive(reduce: Any) -> Any:
    def pool(input: Tensor, output_size: int) -> Tensor:
        bounds = pairwise(i * input.shape[-1] / output_size for i in range(output_size + 1))
        return fn.stack([reduce(input[..., math.floor(a) : math.ceil(b)]) for a, b in bounds], -1)

    return pool


_max, _mean = lambda x: contiguous(x.max(-1).values), lambda x: fn.mean(x, -1)
max_pool1d, max_pool2d = _pooling(1, _max, -math.inf), _pooling(2, _max, -math.inf)
avg_pool1d, avg_pool2d = _pooling(1, _mean, 0), _pooling(2, _mean, 0)
adaptive_max_pool1d, adaptive_avg_pool1d = _adaptive(_max), _adaptive(_mean)
conv2d = conv1d
