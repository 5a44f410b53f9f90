"""Inputs and mistakes for the operators that broadcast."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import leaf, numbers, tensor

Shape = tuple[int, ...]

PAIRS: list[tuple[Shape, Shape]] = [
    ((), ()),
    ((2,), (2,)),
    ((2,), (1,)),
    ((1,), (2,)),
    ((), (2,)),
    ((2,), ()),
    ((2, 1), (2,)),
    ((2,), (2, 2)),
    ((2, 3), (2, 3)),
    ((2, 3), (3,)),
    ((0, 2), (2,)),
    ((3, 1), (2, 1, 4)),
]


def summed_to(grad: np.ndarray, shape: Shape) -> np.ndarray:
    return torch.tensor(grad).sum_to_size(shape).numpy()


def operator_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from (Case(tensor(rng, *a), tensor(rng, *b)) for a, b in PAIRS)
    yield Case(leaf([0.0, numbers(rng)]), tensor(rng, 2))
    # `2 * x` and `x * 2` make a constant of the number.
    yield Case(Tensor(numbers(rng)), tensor(rng, 3))
    yield Case(tensor(rng, 3), Tensor(numbers(rng)))


def gradient_is(name: str, slope: Callable[..., object]) -> Callable[[Failure], bool]:
    """The symptom that the gradient of `name` comes from this slope, a function of a and b."""
    return lambda f: (
        f.label == f"the gradient of {name}"
        and f.yours_is(summed_to(f.grad * slope(f["a"], f["b"]), f[name].shape))
    )


def has_the_other_shape(f: Failure) -> bool:
    return f.problem == "shape" and f.yours.shape in (f["a"].shape, f["b"].shape)


IN_ANY_OPERATOR = (
    Mistake(
        "saves in two calls",
        "A second `save_for_backward` replaces the first. Give one call all that you need.",
        when=lambda f: f.stage == "backward" and f.raised(ValueError, "unpack (expected 2, got 1)"),
    ),
    Mistake(
        "no unbroadcast",
        "This gradient still has the shape of the result. Each gradient must go back to the shape "
        "of its own input, and either input may have been broadcast.",
        when=lambda f: (
            f.stage == "backward" and f.problem == "shape" and f.yours.shape == f.grad.shape
        ),
    ),
    Mistake(
        "the other input's shape",
        "The first gradient is for `a` and has its shape. The second is for `b`.",
        when=lambda f: f.stage == "backward" and has_the_other_shape(f),
    ),
)


def too_early(slope_a: Callable[..., object], slope_b: Callable[..., object]) -> Mistake:
    def symptom(f: Failure) -> bool:
        name, slope = ("a", slope_a) if f.label == "the gradient of a" else ("b", slope_b)
        return f.yours_is(summed_to(f.grad, f[name].shape) * slope(f["a"], f["b"]))

    return Mistake(
        "unbroadcasts too early",
        "Each copy of an entry met a different entry of the other input. Multiply `grad` by the "
        "slope first, at the result's shape, and sum last.",
        when=symptom,
    )


DIVIDES_BY_INPUT = Mistake(
    "divides by a",
    "The result over `a` is 0 / 0 where `a` is 0. Write the slope without that division.",
    when=lambda f: f.problem == "values" and np.isnan(f.yours).any(),
    only_if=lambda f: (f["a"] == 0).any(),
)
