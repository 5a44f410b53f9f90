"""The check of `Pow`."""

from collections.abc import Iterator

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import (
    IN_ANY_OP,
    gives_nan,
    signed,
    uses_slope,
)
from mytorch_lite.checks.inputs import leaf, numbers


def pow_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from (Case(a, 3) for a in signed(rng))
    for exponent in (2, 4.0, 1, 0, -1, -2):
        yield Case(leaf(abs(numbers(rng, 2)) * [1, -1]), exponent)
    for exponent in (0.5, -1.5):
        yield Case(leaf(abs(numbers(rng, 2))), exponent)
    for exponent in (3, 2, 1, 0, 0.0):
        yield Case(leaf([0.0, abs(numbers(rng))]), exponent)


MISTAKES = (
    Mistake(
        "nan for exponent 0",
        "At an input of 0 the power rule computes 0 * inf. A power of 0 is the constant 1, whose "
        "slope needs no rule.",
        when=gives_nan,
        only_if=lambda f: f["exponent"] == 0 and (f["a"] == 0).any(),
    ),
    Mistake(
        "divides by the input",
        "The result over the input is 0 / 0 where the input is 0. Lower the exponent instead.",
        when=lambda f: f.stage == "backward" and gives_nan(f),
        only_if=lambda f: (f["a"] == 0).any(),
    ),
    Mistake(
        "a slope of 0 wherever the input is 0",
        "With exponent 1 the slope is 1 at 0 too. The special case is an exponent of 0.",
        only_if=lambda f: f["exponent"] == 1 and (f["a"] == 0).any(),
    ),
    Mistake(
        "the exponent not lowered",
        "The power rule brings the exponent down as a factor, and also changes it.",
        when=uses_slope(lambda a, n: n * a**n),
    ),
    Mistake(
        "the exponent not brought down",
        "The power rule lowers the exponent, and also has it as a factor.",
        when=uses_slope(lambda a, n: a ** (n - 1)),
    ),
    Mistake(
        "the slope with respect to the exponent",
        "The exponent is a constant here. Differentiate with respect to the base, `a`.",
        when=uses_slope(lambda a, n: a**n * np.log(a)),
    ),
    Mistake(
        "the exponent used as a Tensor",
        "`exponent` is a plain Python number, so it has no `.data`. Use it as it is.",
        when=lambda f: f.raised(AttributeError, "'int' object"),
    ),
)


EXERCISE = Exercise(
    "Pow", lambda a, exponent: a.pow(exponent), pow_cases, (*MISTAKES, *IN_ANY_OP), by_hand=True
)
