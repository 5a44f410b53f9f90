"""The functions that make a random tensor, and the methods that fill one with random numbers."""

from typing import Any

import numpy as np

from mytorch_lite.as_torch import creation
from mytorch_lite.as_torch.dtypes import promoted
from mytorch_lite.as_torch.functions import Op, topk
from mytorch_lite.as_torch.generator import Generator, default_generator
from mytorch_lite.as_torch.layout import filled_like
from mytorch_lite.tensor import Tensor


def _filling(draw: Op) -> Op:
    """Make a method such as `normal_`. `draw` gets a Generator, the ndarray and the options."""

    def fill(x: Tensor, *args: Any, generator: Any = None, **options: Any) -> Tensor:
        x[...] = draw(generator or default_generator, x.data, *args, **options)
        return x

    return fill


def _uniform(source: Generator, x: np.ndarray, a: Any = 0, b: Any = 1) -> Any:
    return filled_like(x, source.uniform(x.size, x.dtype)) * float(b - a) + a


def _normal(source: Generator, x: np.ndarray, mean: Any = 0, std: Any = 1) -> Any:
    return filled_like(x, source.normal(x)) * std + mean


def _exponential(source: Generator, x: np.ndarray, lambd: float = 1) -> Any:
    return filled_like(x, source.exponential(x.size)) / lambd


def _bernoulli(source: Generator, x: np.ndarray, p: Any = 0.5) -> Any:
    dtype = p.dtype if isinstance(p, Tensor) else np.float64
    return filled_like(x, source.uniform(x.size, dtype)) < Tensor(p).data


def _integers(source: Generator, x: np.ndarray, *bounds: Any) -> Any:
    low, high = map(int, (0, *bounds)[-2:])
    if high <= low:
        raise RuntimeError(f"random integers need low below high, but got {low} and {high}")
    return filled_like(x, source.integers(x.size, high - low)) + low


FILLS = {
    "uniform_": _filling(_uniform),
    "normal_": _filling(_normal),
    "exponential_": _filling(_exponential),
    "bernoulli_": _filling(_bernoulli),
    "random_": _filling(_integers),
}


def _filled(make: Op, method: str, *values: Any) -> Op:
    """Make a function such as `randn`, which makes a tensor and then fills it."""

    def draw(*args: Any, generator: Any = None, **options: Any) -> Tensor:
        tensor = make(*args, **options)
        FILLS[method](tensor.detach(), *values, generator=generator)
        return tensor

    return draw


rand, rand_like = _filled(creation.zeros, "uniform_"), _filled(creation.zeros_like, "uniform_")
randn, randn_like = _filled(creation.zeros, "normal_"), _filled(creation.zeros_like, "normal_")


def randint(*args: Any, dtype: Any = None, **options: Any) -> Tensor:
    """Take `high, size` or `low, high, size`. Any of them may be given by name."""
    named = [options.pop(name) for name in ("low", "high", "size") if name in options]
    *bounds, size = *args, *named
    return _filled(creation.zeros, "random_", *bounds)(size, dtype=dtype or np.int64, **options)


def normal(mean: Any = 0, std: Any = 1, size: Any = None, **options: Any) -> Tensor:
    mean, std, _ = (each.data for each in promoted(mean, std, 0.0))
    size = np.broadcast(mean, std).shape if size is None else size
    return _filled(creation.zeros, "normal_", mean, std)(size, **{"dtype": mean.dtype} | options)


def bernoulli(input: Tensor, *, generator: Any = None) -> Tensor:
    result = creation.zeros(input.shape, dtype=input.dtype)
    return FILLS["bernoulli_"](result, input, generator=generator)


def randperm(n: int, *, generator: Any = None, **options: Any) -> Tensor:
    order = np.array((generator or default_generator).permutation(int(n)), np.int64)
    return creation.tensor(order, **options)


def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None
) -> Any:
    weights, source = input.data, generator or default_generator
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.sum(-1).all()):
        raise RuntimeError("multinomial needs finite weights, none below 0 and not all of them 0")
    if replacement and num_samples > 1:
        rows = np.atleast_2d(weights).cumsum(-1)
        drawn = [(row / row[-1]).searchsorted(source.uniform(num_samples)) for row in rows]
        return np.reshape(drawn, (*weights.shape[:-1], num_samples))
    if num_samples > weights.shape[-1]:
        raise RuntimeError(f"cannot draw {num_samples} of {weights.shape[-1]} without replacement")
    # Each class waits for a random time, which is shorter if its weight is greater. The first win.
    speeds = Tensor(weights / _exponential(source, weights))
    return speeds.argmax(-1, True) if num_samples == 1 else topk(speeds, num_samples).indices
