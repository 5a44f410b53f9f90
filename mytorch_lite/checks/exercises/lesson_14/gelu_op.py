"""The check of `GELU`."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import with_slope
from mytorch_lite.checks.inputs import leaf, tensor

_ROOT = math.sqrt(2 / math.pi)


def _gelu(a: Any) -> Any:
    return functional.gelu(a, approximate="tanh")


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape in [(1,), (2,), (), (2, 3), (2, 3, 2)]:
        yield Case(tensor(rng, *shape))
    yield Case(leaf([0, 1.5]))
    yield Case(leaf([50, -50, 1000, -1000]))
    yield Case(leaf([3.5, -3.5, 4.5, -4.5, 5.2, -5.2]))  # nearly a ReLU, but not yet


def _with(slope_of_u: Callable[[Any], Any]) -> Callable[..., Any]:
    def gelu(a: Any) -> Any:
        tanh = (_ROOT * (a + 0.044715 * a**3)).tanh()
        slope = (1 + tanh + a * (1 - tanh**2) * slope_of_u(a)) / 2
        return with_slope(_gelu(a), a, lambda grad: grad * slope)

    return gelu


def _steps(a: Any) -> dict[str, Any]:
    u = _ROOT * torch.add(a, a**3, alpha=0.044715)
    return {"u": u, "tanh(u)": u.tanh()}


def _backward_steps(grad: Any, a: Any) -> dict[str, Any]:
    u, tanh = _steps(a).values()
    (of_tanh,) = torch.autograd.grad(tanh.sum(), u, retain_graph=True)
    (of_u,) = torch.autograd.grad(u.sum(), a)
    return {
        "tanh(u)": tanh,
        "the slope of tanh at u": of_tanh,
        "the slope of u in x": of_u,
    }


EXERCISE = Exercise(
    "GELU",
    _gelu,
    _cases,
    [
        Mistake(
            "the root multiplies only x",
            "In u, sqrt(2 / pi) multiplies both terms.",
            like=lambda a: a * (1 + (_ROOT * a + 0.044715 * a**3).tanh()) / 2,
        ),
        Mistake(
            "only one term of the product rule",
            "This slope treats tanh(u) as a constant. It depends on x, which gives a second term.",
            like=_with(lambda a: 0),
        ),
        Mistake(
            "forgets the slope of u",
            "The second term is as if u had slope 1 in x. 1 - tanh^2 is only the slope in u.",
            like=_with(lambda a: 1),
        ),
        Mistake(
            "the slope of x^3 lacks its 3",
            "This gradient is as if x^3 had the slope x^2. It has 3 x^2.",
            like=_with(lambda a: _ROOT * (1 + 0.044715 * a**2)),
        ),
        Mistake(
            "the slope of u lacks the root",
            "sqrt(2 / pi) is a factor of u, so it is a factor of its slope too.",
            like=_with(lambda a: 1 + 3 * 0.044715 * a**2),
        ),
    ],
    by_hand=True,
    repeatable=True,
    steps=_steps,
    backward_steps=_backward_steps,
)
