"""The functions that make a tensor: from data or from sizes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mytorch_lite.as_torch.dtypes import cast, default, numpy_dtype, require_cpu, without_tensors
from mytorch_lite.as_torch.layout import filled_like
from mytorch_lite.as_torch.tensor import sizes_in
from mytorch_lite.tensor import Tensor


def _finish(
    array: Any, usual: Any, dtype: Any = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """Apply the options that all these functions take. `usual` is the dtype if none is given."""
    require_cpu(device)
    array = np.asarray(array).astype(numpy_dtype(dtype or usual), copy=False)
    if requires_grad and array.dtype.kind != "f":
        raise RuntimeError(f"only floats can require grad, but the dtype is {array.dtype}")
    return Tensor(array, requires_grad)


def tensor(data: Any, **options: Any) -> Tensor:
    given: list[np.dtype] = []
    array = Tensor(np.array(without_tensors(data, given))).data
    same_kind = {each for each in given if each.kind == array.dtype.kind}
    usual = {"f": default.float, "i": np.int64}.get(array.dtype.kind, array.dtype)
    return _finish(array, np.result_type(*same_kind) if same_kind else usual, **options)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    require_cpu(device)
    if isinstance(data, Tensor | np.ndarray):
        return cast(data if isinstance(data, Tensor) else Tensor(data), dtype)
    return tensor(data, dtype=dtype)


def full(size: Any, fill_value: Any, **options: Any) -> Tensor:
    value = Tensor(fill_value).item()
    return _finish(np.full(sizes_in([size]), value), tensor(value).dtype, **options)


def full_like(input: Tensor, fill_value: Any, **options: Any) -> Tensor:
    elements = np.full(input.data.size, Tensor(fill_value).item())
    return _finish(filled_like(input.data, elements), input.dtype, **options)


def _filled(value: float) -> Callable[..., Tensor]:
    return lambda *sizes, size=None, **options: full(sizes_in(sizes or [size]), value, **options)


def _filled_like(value: float) -> Callable[..., Tensor]:
    return lambda input, **options: full_like(input, value, **options)


zeros, ones, empty = map(_filled, (0.0, 1.0, 0.0))
zeros_like, ones_like, empty_like = map(_filled_like, (0, 1, 0))
from_numpy = as_tensor


def eye(n: int, m: int | None = None, **options: Any) -> Tensor:
    return _finish(np.eye(n, m), default.float, **options)


def arange(start: Any = 0, end: Any = None, step: Any = 1, **options: Any) -> Tensor:
    bounds = [Tensor(x).item() for x in ((0, start, step) if end is None else (start, end, step))]
    return _finish(np.arange(*bounds), tensor(bounds).dtype, **options)


def linspace(start: float, end: float, steps: int, **options: Any) -> Tensor:
    return _finish(np.linspace(float(start), float(end), steps), default.float, **options)
