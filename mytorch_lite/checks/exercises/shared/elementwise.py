"""Inputs and mistakes for the ops of one Tensor."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Mistake
from mytorch_lite.checks.exercises.shared.shapes import TRANSPOSED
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
    yield leaf((abs(numbers(rng, 4, 2)) * [1, -1]).T)


def cases_with(edges: Sequence[float], rng: np.random.Generator) -> Iterator[Case]:
    """Yield plain cases, each edge beside a plain number, and all the edges in one array."""
    yield from map(Case, signed(rng))
    yield from (Case(leaf([edge, abs(numbers(rng))])) for edge in edges)
    yield from (Case(leaf(a)) for a in (np.full((2, 2), numbers(rng)), np.zeros(3), edges))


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
        "the slope at the result",
        "Yours is the slope at the result of `forward`. It must be the slope at the input.",
        like=with_slope(function, lambda a: slope(function(a))),
    )


def value_for_slope(function: Callable[..., Any]) -> Mistake:
    return Mistake(
        "the value in place of the slope",
        "Yours is `grad` times the function. It must be `grad` times the function's slope.",
        like=with_slope(function, function),
    )


IN_ANY_OP = (
    Mistake(
        "the gradient has an extra axis in front",
        "The numbers are right, but a gradient has exactly the shape of its input.",
        hints={
            r"(\n *\w+ = |[*/] )ctx\.saved_tensors(?!\[)": (
                "`ctx.saved_tensors` is a tuple even when it holds one Tensor."
            )
        },
        when=lambda f: f.stage == "backward" and f.yours_is(f.expected[np.newaxis]),
    ),
    Mistake(
        "an array is used as one number",
        "This line needs one number, and got a whole array. Each entry must get its own result.",
        when=lambda f: (
            f.raised(ValueError, "truth value") or f.raised(TypeError, "to Python scalars")
        ),
    ),
    Mistake(
        "only 0-d inputs fail",
        "A Tensor of shape `()` holds one number and has no axes. So do its result and gradient.",
        hints={
            r"\w\[\w+ [<>]=? 0\] = ": ("Arithmetic on it gives a scalar, which cannot be changed.")
        },
        only_if=lambda f: f["a"].ndim == 0,
    ),
    TRANSPOSED,
)


OVERFLOW = Mistake(
    "nan or inf for a huge input",
    "The result and the gradient must be finite, for either sign. A value on the way may become "
    "inf or 0, as `np.exp(1000)` does, but inf / inf, inf * 0 and 0 / 0 are nan.",
    when=lambda f: gives_nan(f) and abs(f["a"]).max() > 300,
)
