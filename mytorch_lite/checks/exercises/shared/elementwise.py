"""Inputs and mistakes for the ops of one Tensor."""

from collections.abc import Callable, Iterator

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import leaf, numbers

SHAPES = [(), (2,), (1, 1), (0,), (2, 2), (2, 3), (3, 1, 4)]
EXTREMES = [[1000.0], [-1000.0], [-1000.0, 0.0, 1000.0]]


def signed(rng: np.random.Generator) -> Iterator[Tensor]:
    """Every shape, with entries of both signs on every seed."""
    for shape in SHAPES:
        sizes = abs(numbers(rng, *shape))
        yield leaf(sizes * np.resize([1, -1, -1], shape))
    yield leaf(-abs(numbers(rng)))


def cases_with(edges: list[list[float]], rng: np.random.Generator) -> Iterator[Case]:
    yield from map(Case, signed(rng))
    yield from (Case(leaf(edge)) for edge in edges)


def is_extreme(f: Failure) -> bool:
    return abs(f["a"]).max() > 700


def uses_slope(slope: Callable[..., object]) -> Callable[[Failure], bool]:
    """The symptom that backward multiplied by this, a function of forward's arguments."""

    def symptom(f: Failure) -> bool:
        arguments = (f[name] for name in f.exercise.bind(f.case.args, {}).arguments)
        return f.stage == "backward" and f.yours_is(f.grad * slope(*arguments))

    return symptom


def gives_nan(f: Failure) -> bool:
    return f.problem == "values" and not np.isfinite(f.yours).all()


def input_for_result(slope: Callable[..., object]) -> Mistake:
    return Mistake(
        "the input where the result belongs",
        "This slope is a formula in the result of `forward`, and you gave it the input. Save the "
        "result, or compute it again from the input.",
        when=uses_slope(slope),
    )


def applied_twice(slope: Callable[..., object]) -> Mistake:
    return Mistake(
        "applies the function twice",
        "You saved the result, and `backward` treats it as the input. What you saved has been "
        "through the function once already.",
        when=uses_slope(slope),
    )


def value_for_slope(value: Callable[..., object]) -> Mistake:
    return Mistake(
        "the value in place of the slope",
        "`grad` is multiplied by the derivative of the function, not by the function.",
        when=uses_slope(value),
    )


IN_ANY_OP = (
    Mistake(
        "saved_tensors not unpacked",
        "`ctx.saved_tensors` is a tuple even when it holds one Tensor, and NumPy makes an extra "
        "axis of it. Unpack it: `(a,) = ctx.saved_tensors`.",
        when=lambda f: f.stage == "backward" and f.yours_is(f.expected[np.newaxis]),
    ),
    Mistake(
        "treats an array as one number",
        "`if`, `max` and the `math` module take one number. NumPy's functions and comparisons "
        "work on every entry at once.",
        when=lambda f: (
            f.raised(ValueError, "truth value") or f.raised(TypeError, "to Python scalars")
        ),
    ),
    Mistake(
        "fails on 0-d",
        "A Tensor of shape `()` holds one number. It has no length and no rows, and arithmetic "
        "on it gives a NumPy scalar, whose entries cannot be assigned. Whole-array functions, "
        "`np.where` among them, work on any shape.",
        only_if=lambda f: f["a"].ndim == 0,
    ),
)


OVERFLOW = Mistake(
    "overflow gives nan",
    "`np.exp(1000)` is inf, and both inf / inf and inf * 0 are nan. Choose a form in which a huge "
    "input, of either sign, leads to neither. In `backward`, work from the result.",
    when=gives_nan,
    only_if=is_extreme,
)
