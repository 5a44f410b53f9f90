"""Inputs and mistakes for the operators that broadcast."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Mistake
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward
from mytorch_lite.checks.inputs import MAGNITUDES, leaf, numbers, tensor

Shape = tuple[int, ...]


def shapes_that_broadcast_to(result: Shape) -> list[Shape]:
    """Every shape that lacks some of the first axes, and has size 1 on some of the others."""
    tails = (result[added:] for added in range(len(result) + 1))
    shapes = (shape for tail in tails for shape in product(*((size, 1) for size in tail)))
    return list(dict.fromkeys(shapes))


def operator_cases(rng: np.random.Generator) -> Iterator[Case]:
    pairs = [*product(shapes_that_broadcast_to((2, 2)), repeat=2)]
    pairs += [((2, 3), (2, 3)), ((2, 3), (3,)), ((0, 2), (2,)), ((3, 1), (2, 1, 4))]
    yield from (Case(tensor(rng, *a), tensor(rng, *b)) for a, b in pairs)
    twice = tensor(rng, 2)
    yield Case(twice, twice)
    yield Case(leaf([0.0, numbers(rng)]), tensor(rng, 2))
    for size in MAGNITUDES:
        yield Case(tensor(rng, 2), leaf(numbers(rng, 2) * size))
        yield Case(leaf(numbers(rng, 2) * size), leaf(numbers(rng, 2) * size))
    # `2 * x` and `x * 2` make a constant of the number.
    yield Case(Tensor(numbers(rng)), tensor(rng, 3))
    yield Case(tensor(rng, 3), Tensor(numbers(rng)))


def with_slopes(operator: Callable[..., Any], slopes: Callable[..., Any]) -> Callable[..., Any]:
    """Give `operator` a backward that multiplies by `slopes(a, b)`, and then unbroadcasts."""

    def backward(grad: Any, a: Any, b: Any) -> tuple[Any, Any]:
        for_a, for_b = slopes(a, b)
        return (grad * for_a).sum_to_size(a.shape), (grad * for_b).sum_to_size(b.shape)

    return with_backward(operator, backward)


IN_ANY_OPERATOR = (
    Mistake(
        "one value where two are unpacked",
        "One way to get this is to call `save_for_backward` twice: the second call replaces the "
        "first.",
        when=lambda f: f.stage == "backward" and f.raised(ValueError, "unpack (expected 2, got 1)"),
    ),
    Mistake(
        "a gradient has the shape of the result",
        "Each gradient must go back to the shape of its own input, and either input may have been "
        "broadcast.",
        when=lambda f: (
            f.stage == "backward" and f.problem == "shape" and f.yours.shape == f.grad.shape
        ),
    ),
)
