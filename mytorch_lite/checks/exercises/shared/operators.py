"""Inputs and mistakes for the operators that broadcast."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Mistake
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import MAGNITUDES, leaf, numbers, tensor

Shape = tuple[int, ...]


def summed_to(grad: np.ndarray, shape: Shape) -> np.ndarray:
    """Sum a gradient to a shape in NumPy, since symptoms must work without torch."""
    total = np.zeros(math.prod(shape))
    np.add.at(total, np.broadcast_to(np.arange(total.size).reshape(shape), grad.shape), grad)
    return total.reshape(shape)


def shapes_that_broadcast_to(result: Shape) -> list[Shape]:
    """Every shape that lacks some of the first axes, and has size 1 on some of the others."""
    tails = (result[added:] for added in range(len(result) + 1))
    shapes = (shape for tail in tails for shape in product(*((size, 1) for size in tail)))
    return list(dict.fromkeys(shapes))


def operator_cases(rng: np.random.Generator) -> Iterator[Case]:
    pairs = [*product(shapes_that_broadcast_to((2, 2)), repeat=2)]
    pairs += [((2, 3), (2, 3)), ((2, 3), (3,)), ((0, 2), (2,)), ((3, 1), (2, 1, 4))]
    pairs += [((1,), (0,)), ((2, 1, 2), (2, 2)), ((2, 2), (2, 2, 2))]
    yield from (Case(tensor(rng, *a), tensor(rng, *b)) for a, b in pairs)
    twice = tensor(rng, 2)
    yield from (Case(twice, b) for b in (twice, leaf(twice.data), leaf(np.ones((2, 2)))))
    yield Case(leaf(np.zeros((2, 2))), tensor(rng, 2))
    yield Case(leaf([0.0, numbers(rng)]), tensor(rng, 2))
    for size in MAGNITUDES:
        yield Case(tensor(rng, 2), leaf(abs(numbers(rng, 2)) * [size, -size]))
        yield Case(leaf(numbers(rng, 2) * size), leaf(numbers(rng, 2) * size))
    # `2 * x` and `x * 2` make a constant of the number.
    yield Case(Tensor(numbers(rng)), tensor(rng, 3))
    yield Case(tensor(rng, 3), Tensor(numbers(rng)))


def cases_with_zero_b(rng: np.random.Generator) -> Iterator[Case]:
    yield from operator_cases(rng)
    yield from (Case(tensor(rng, 2), leaf(b)) for b in ([0, numbers(rng)], np.zeros((2, 2))))


def with_slopes(operator: Callable[..., Any], slopes: Callable[..., Any]) -> Callable[..., Any]:
    """Give `operator` a backward that multiplies by `slopes(a, b)`, and then unbroadcasts."""

    def backward(grad: Any, a: Any, b: Any) -> tuple[Any, Any]:
        for_a, for_b = slopes(a, b)
        return (grad * for_a).sum_to_size(a.shape), (grad * for_b).sum_to_size(b.shape)

    return with_backward(operator, backward)


def has_the_other_shape(f: Failure) -> bool:
    return f.problem == "shape" and f.yours.shape in (f["a"].shape, f["b"].shape)


IN_ANY_OPERATOR = (
    Mistake(
        "one value where two are unpacked",
        "`ctx` holds only what `forward` left on it.",
        hints={r"(ctx\.save_for_backward\(\w+\)\s+){2}": "A second save replaces the first."},
        when=lambda f: (
            f.raised(ValueError, "(expected 2, got 1)") and "saved" in f.lines[-1].source
        ),
    ),
    Mistake(
        "a gradient has the shape of the result",
        "Each gradient must go back to the shape of its own input, and either input may have been "
        "broadcast.",
        when=lambda f: (
            f.stage == "backward" and f.problem == "shape" and f.yours.shape == f.grad.shape
        ),
    ),
    Mistake(
        "a gradient has the other input's shape",
        "The first gradient is for `a` and has its shape. The second is for `b`.",
        when=lambda f: f.stage == "backward" and has_the_other_shape(f),
    ),
)


def only_if_broadcast(name: str) -> Mistake:
    return Mistake(
        f"fails only when {name} is broadcast",
        "Each copy of an entry has a gradient of its own, from the entries of `grad` and of the "
        "other input at its place. The entry gets the sum of those.",
        when=lambda f: f.stage == "backward" and f.problem == "values",
        only_if=lambda f: f[name].shape != np.broadcast_shapes(f["a"].shape, f["b"].shape),
    )


def too_early(slope_a: Callable[..., Any], slope_b: Callable[..., Any]) -> Mistake:
    def symptom(f: Failure) -> bool:
        name, slope = ("a", slope_a) if f.label == "the gradient of a" else ("b", slope_b)
        shape, slopes = f[name].shape, np.broadcast_to(slope(f["a"], f["b"]), f.grad.shape)
        factors = slope(f["a"], f["b"]), summed_to(slopes, shape)
        return any(f.yours_is(summed_to(f.grad, shape) * factor) for factor in factors)

    return Mistake(
        "the gradient is the slope times an already summed grad",
        "Each copy of an entry met a different entry of the other input. So `grad` must meet the "
        "slope at the result's shape, and the sum comes last.",
        when=symptom,
    )


DIVIDES_BY_INPUT = Mistake(
    "nan where an input is 0",
    "The result and both gradients must be finite here, but 0 / 0 and 0 * inf are nan.",
    when=lambda f: (
        f.problem == "values" and np.isnan(f.yours).any() and not (f["a"].all() and f["b"].all())
    ),
)
