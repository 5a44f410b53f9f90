"""The check of `layer_norm`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.inputs import leaf, tensor


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for rows, size in [(1, 2), (1, 3), (2, 2), (2, 3), (3, 3), (4, 5)]:
        yield Case(tensor(rng, rows, size), tensor(rng, size), tensor(rng, size))
    yield Case(leaf([[2, 2, 2], [0.001, 0.002, 0.004]]), tensor(rng, 3), tensor(rng, 3))
    yield Case(leaf([[0, 0, 0], [0, 1.5, -0.4]]), tensor(rng, 3), leaf([0, 0, 0]))
    yield Case(tensor(rng, 2, 3), leaf([0, 0, 0]), tensor(rng, 3))
    yield Case(leaf([[2], [-0.5]]), tensor(rng, 1), tensor(rng, 1))


def _with(
    spread: Callable[[Any], Any] = lambda variance: (variance + 1e-5).sqrt(),
    dim: int | None = 1,
    correction: int = 0,
) -> Callable[..., Any]:
    def layer_norm(x: Any, weight: Any, bias: Any) -> Any:
        centred = x - x.mean(dim, keepdim=True)
        squares = (centred**2).sum(dim, keepdim=True)
        variance = squares / (x.numel() // squares.numel() - correction)
        return centred / spread(variance) * weight + bias

    return layer_norm


def _steps(x: Any, weight: Any, bias: Any) -> dict[str, Any]:
    mean = torch.mean(x, 1, keepdim=True)
    variance = (x - mean).square().mean(1, keepdim=True)
    normal = (x - mean) * torch.rsqrt(variance + 1e-5)
    return {
        "the mean": mean,
        "the variance": variance,
        "the result": torch.addcmul(bias, normal, weight),
    }


_EACH_ROW = "Each row has its own mean and variance, taken over its E numbers."

EXERCISE = Exercise(
    "layer_norm",
    lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
    _cases,
    [
        Mistake("normalises the columns", _EACH_ROW, like=_with(dim=0)),
        Mistake("one mean for all rows", _EACH_ROW, like=_with(dim=None)),
        Mistake(
            "1e-5 outside the square root",
            "This divides by sqrt(variance) + 1e-5. The small number belongs under the root.",
            like=_with(lambda variance: variance.sqrt() + 1e-5),
        ),
        Mistake(
            "no square root",
            "This divides the distances by variance + 1e-5, and not by its square root.",
            like=_with(lambda variance: variance + 1e-5),
        ),
        Mistake(
            "divides by E - 1",
            "The variance is too large by E / (E - 1). It is the plain mean of the E squares.",
            like=_with(correction=1),
        ),
        Mistake(
            "the variance is outside the graph",
            "`x` gets the gradient that a constant variance would give. But the variance depends "
            "on `x`, so gradients must flow through it too.",
            like=_with(lambda variance: (variance.detach() + 1e-5).sqrt()),
        ),
    ],
    steps=_steps,
)
