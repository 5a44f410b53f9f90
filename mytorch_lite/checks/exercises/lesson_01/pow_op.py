"""The check of `Pow`."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import IN_ANY_OP, signed, with_slope
from mytorch_lite.checks.inputs import MAGNITUDES, leaf, numbers


def pow_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from (Case(a, 3) for a in signed(rng))
    for exponent in (2, 4.0, 5.0, 1, 0, -1, -2):
        yield Case(leaf(abs(numbers(rng, 2)) * [1, -1]), exponent)
    for exponent in (0.5, -1.5):
        yield Case(leaf(abs(numbers(rng, 2))), exponent)
    for exponent in (3, 2, 1.5, 1, 1.0, 0, 0.0):
        yield Case(leaf([0.0, abs(numbers(rng))]), exponent)
    yield from (Case(leaf(np.zeros(3)), exponent) for exponent in (2, 1, 0))
    for shape, exponent in product([(), (2, 3)], (0, 1)):  # these may have a branch of their own
        yield Case(leaf(numbers(rng, *shape)), exponent)
    for size, exponent in product(MAGNITUDES, (2, -1, 0.5)):
        yield Case(leaf(abs(numbers(rng, 2)) * [size, 1]), exponent)


def _with_slope(name: str, advice: str, slope: Callable[..., Any]) -> Iterator[Mistake]:
    """Yield the mistake twice: with and without a special case for exponent 0."""
    for version in (slope, lambda a, n: slope(a, n) if n else 0):
        yield Mistake(name, advice, like=with_slope(torch.pow, version))


MISTAKES = (
    Mistake(
        "nan for exponent 0",
        "A power of 0 is the constant 1, so its slope is 0 everywhere, also at an input of 0.",
        like=with_slope(torch.pow, lambda a, n: n * a ** (n - 1)),
    ),
    *_with_slope(
        "nan wherever the input is 0",
        "The slope is finite there for these exponents. Both 0 / 0 and 0 * inf are nan.",
        lambda a, n: n * a**n / a,
    ),
    Mistake(
        "a slope of 0 wherever the input is 0",
        "With exponent 1 the slope is 1 everywhere, also at 0.",
        like=with_slope(torch.pow, lambda a, n: torch.where(a == 0, 0, n * a ** (n - 1))),
    ),
    Mistake(
        "the exponent not lowered",
        "The power rule brings the exponent down as a factor, and also changes it.",
        like=with_slope(torch.pow, lambda a, n: n * a**n),
    ),
    *_with_slope(
        "the exponent not brought down",
        "The power rule lowers the exponent, and also has it as a factor.",
        lambda a, n: a ** (n - 1),
    ),
    *_with_slope(
        "the slope with respect to the exponent",
        "The exponent is a constant here. Differentiate with respect to the base, `a`.",
        lambda a, n: a**n * a.log(),
    ),
)


EXERCISE = Exercise(
    "Pow", lambda a, exponent: a.pow(exponent), pow_cases, (*MISTAKES, *IN_ANY_OP), by_hand=True
)
