"""Inputs and mistakes for the ops of one Tensor."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Mistake
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import leaf, numbers

SHAPES = [(), (2,), (1, 1), (0,), (2, 2), (2, 3), (3, 1, 4)]
# 0; where a sloped curve is nearly flat; where e^2x overflows; where e^x does.
EXTREMES = [0, *(sign * size for size in (1000, 400, 12, 6, 1e-7) for sign in (1, -1))]


def signed(rng: np.random.Generator) -> Iterator[Tensor]:
    """Yield a Tensor of every shape, with entries of both signs on every seed."""
    for shape in SHAPES:
        sizes = abs(numbers(rng, *shape))
        yield leaf(sizes * np.resize([1, -1, -1], shape))
    yield leaf(-abs(numbers(rng)))


def cases_with(edges: Sequence[float], rng: np.random.Generator) -> Iterator[Case]:
    """Yield the plain cases, and a case for each edge.

    An edge stands beside a plain number. That catches an answer that treats the whole array as
    the edge.
    """
    yield from map(Case, signed(rng))
    yield from (Case(leaf([edge, abs(numbers(rng))])) for edge in edges)
    yield Case(leaf(np.full((2, 2), numbers(rng))))


def gives_nan(f: Failure) -> bool:
    return f.problem == "values" and not np.isfinite(f.yours).all()


def with_slope(function: Callable[..., Any], slope: Callable[..., Any]) -> Callable[..., Any]:
    """Give `function` a backward that multiplies by `slope` of forward's arguments."""
    return with_backward(function, lambda grad, *args: grad * slope(*args))


def input_for_result(function: Callable[..., Any], slope: Callable[..., Any]) -> Mistake:
    return Mistake(
        "the input where the result belongs",
        "The slope is a formula in the result of `forward`. Yours is that formula in the input.",
        like=with_slope(function, slope),
    )


def applied_twice(function: Callable[..., Any], slope: Callable[..., Any]) -> Mistake:
    return Mistake(
        "applies the function twice",
        "This is the slope at the result, and not at the input. A saved result has been through "
        "the function once already.",
        like=with_slope(function, lambda a: slope(function(a))),
    )


def value_for_slope(function: Callable[..., Any]) -> Mistake:
    return Mistake(
        "the value in place of the slope",
        "`grad` must be multiplied by the derivative of the function, not by the function.",
        like=with_slope(function, function),
    )


IN_ANY_OP = (
    Mistake(
        "the gradient has an extra axis in front",
        "One way to get this is to compute with the whole of `ctx.saved_tensors`, which is a "
        "tuple even when it holds one Tensor.",
        when=lambda f: f.stage == "backward" and f.yours_is(f.expected[np.newaxis]),
    ),
    Mistake(
        "an array is used as one number",
        "`if`, `max` and the `math` module take one number. NumPy's functions and comparisons "
        "work on every entry at once.",
        when=lambda f: (
            f.raised(ValueError, "truth value") or f.raised(TypeError, "to Python scalars")
        ),
    ),
    Mistake(
        "only 0-d inputs fail",
        "A Tensor of shape `()` holds one number. It has no length and no rows, and arithmetic "
        "on it gives a NumPy scalar, whose entries cannot be assigned. Whole-array functions, "
        "`np.where` among them, work on any shape.",
        only_if=lambda f: f["a"].ndim == 0,
    ),
)


OVERFLOW = Mistake(
    "nan or inf for a huge input",
    "One way to get this is overflow: `np.exp(1000)` is inf, and both inf / inf and inf * 0 are "
    "nan. A huge input, of either sign, must lead to neither, in `forward` and in `backward`.",
    when=lambda f: gives_nan(f) and abs(f["a"]).max() > 300,
)
