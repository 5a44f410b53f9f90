"""`torch.nn.init`: each function fills a tensor in place, outside the graph, and returns it."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.tensor import Tensor
from mytorch_lite.validation import require_choice


def _filling(method: str, *values: float) -> Any:
    """Make a function that calls one of the tensor's own methods, on its `.data`."""

    def fill(tensor: Tensor, *args: Any, **options: Any) -> Tensor:
        getattr(tensor.data, method)(*values, *args, **options)
        return tensor

    return fill


uniform_, normal_ = _filling("uniform_"), _filling("normal_")
constant_, zeros_, ones_ = _filling("fill_"), _filling("fill_", 0), _filling("fill_", 1)


def trunc_normal_(tensor: Any, mean: float = 0, std: float = 1, a: float = -2, b: float = 2) -> Any:
    if NormalDist(mean, std).cdf(b) - NormalDist(mean, std).cdf(a) <= 0.3:
        raise Absent("trunc_normal_ with so narrow a range")  # torch then draws in another way
    values = tensor.data.normal_(mean, std)
    while (outside := (values < a) | (values > b)).any():
        values[outside] = values.clone().normal_(mean, std)[outside]
    return tensor


def orthogonal_(tensor: Tensor, gain: float = 1) -> Tensor:
    matrix = tensor.new_empty(tensor.shape).flatten(1).normal_().numpy()
    is_wide = matrix.shape[0] < matrix.shape[1]
    q, r = np.linalg.qr(matrix.T if is_wide else matrix)
    q *= np.sign(r.diagonal()) * gain
    tensor.core.data[...] = (q.T if is_wide else q).reshape(tensor.shape)
    return tensor


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    leaky = math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    gains = {"linear": 1, "sigmoid": 1, "tanh": 5 / 3, "relu": math.sqrt(2), "leaky_relu": leaky}
    require_choice("nonlinearity", nonlinearity, gains)
    return gains[nonlinearity]


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    rows, columns, *rest = tensor.shape
    return columns * math.prod(rest), rows * math.prod(rest)


def _kaiming(x: Tensor, a: Any = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu") -> Any:
    fan = _calculate_fan_in_and_fan_out(x)[["fan_in", "fan_out"].index(mode)]
    return calculate_gain(nonlinearity, a) / math.sqrt(fan)


def xavier_normal_(tensor: Tensor, gain: float = 1.0) -> Tensor:
    return normal_(tensor, 0, gain * math.sqrt(2 / sum(_calculate_fan_in_and_fan_out(tensor))))


def xavier_uniform_(tensor: Tensor, gain: float = 1.0) -> Tensor:
    bound = gain * math.sqrt(6 / sum(_calculate_fan_in_and_fan_out(tensor)))
    return uniform_(tensor, -bound, bound)


def kaiming_normal_(tensor: Tensor, *args: Any, **options: Any) -> Tensor:
    return normal_(tensor, 0, _kaiming(tensor, *args, **options))


def kaiming_uniform_(tensor: Tensor, *args: Any, **options: Any) -> Tensor:
    bound = math.sqrt(3) * _kaiming(tensor, *args, **options)
    return uniform_(tensor, -bound, bound)
