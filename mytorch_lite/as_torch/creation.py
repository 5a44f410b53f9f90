"""The functions that make a tensor: from data, from sizes or at random."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mytorch_lite.as_torch.dtypes import cast, default, numpy_dtype, require_cpu, without_tensors
from mytorch_lite.as_torch.generator import default_generator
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
    array = np.full(sizes_in([size]), Tensor(fill_value).item())
    return _finish(array, tensor(fill_value).dtype, **options)


def _filled(value: float) -> Callable[..., Tensor]:
    return lambda *sizes, size=None, **options: full(sizes_in(sizes or [size]), value, **options)


zeros, ones, empty = map(_filled, (0.0, 1.0, 0.0))
from_numpy = as_tensor


def eye(n: int, m: int | None = None, **options: Any) -> Tensor:
    return _finish(np.eye(n, m), default.float, **options)


def arange(start: Any = 0, end: Any = None, step: Any = 1, **options: Any) -> Tensor:
    bounds = [Tensor(x).item() for x in ((0, start, step) if end is None else (start, end, step))]
    return _finish(np.arange(*bounds), tensor(bounds).dtype, **options)


def linspace(start: float, end: float, steps: int, **options: Any) -> Tensor:
    return _finish(np.linspace(float(start), float(end), steps), default.float, **options)


def _drawn(method: str) -> Callable[..., Tensor]:
    def draw(*sizes: Any, size: Any = None, generator: Any = None, **options: Any) -> Tensor:
        dtype = numpy_dtype(options.get("dtype") or default.float)
        array = getattr(generator or default_generator, method)(sizes_in(sizes or [size]), dtype)
        return _finish(array, dtype, **options)

    return draw


rand, randn = _drawn("uniform"), _drawn("normal")


def _like(make: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, *args, dtype=None, **how: make(x.shape, *args, dtype=dtype or x.dtype, **how)


zeros_like, ones_like, empty_like, full_like = map(_like, (zeros, ones, empty, full))
rand_like, randn_like = map(_like, (rand, randn))


def randint(*args: Any, generator: Any = None, **options: Any) -> Tensor:
    """Take `high, size` or `low, high, size`, any of them by name."""
    named = [options.pop(name) for name in ("low", "high", "size") if name in options]
    low, high, size = [0, *args, *named][-3:]
    if high <= low:
        raise RuntimeError(f"randint needs low below high, but got {low} and {high}")
    array = (generator or default_generator).integers(sizes_in([size]), int(high) - int(low))
    return _finish(array + int(low), np.int64, **options)


def randperm(n: int, *, generator: Any = None, **options: Any) -> Tensor:
    return _finish((generator or default_generator).permutation(int(n)), np.int64, **options)


def normal(mean: Any = 0, std: Any = 1, size: Any = None, **options: Any) -> Tensor:
    mean, std = Tensor(mean).data, Tensor(std).data
    result = randn(np.broadcast(mean, std).shape if size is None else size, **options)
    result.data[...] = result.data * std + mean
    return result


def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None
) -> np.ndarray:
    weights, generator = input.data, generator or default_generator
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.sum(-1).all()):
        raise RuntimeError("multinomial needs finite weights, none below 0 and not all of them 0")
    if num_samples > (math.inf if replacement else weights.shape[-1]):
        raise RuntimeError(f"cannot draw {num_samples} of {weights.shape[-1]} without replacement")
    if replacement and num_samples > 1:
        rows = np.atleast_2d(weights).cumsum(-1)
        drawn = [(row / row[-1]).searchsorted(generator.uniform((num_samples,))) for row in rows]
        return np.reshape(drawn, (*weights.shape[:-1], num_samples))
    # Each class waits for a random time that is shorter the greater its weight. The first ones win.
    waits = generator.exponential(weights.shape)
    return np.argsort(-weights / waits, kind="stable")[..., :num_samples].copy()
