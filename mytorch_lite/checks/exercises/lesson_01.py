"""Ops of one Tensor, entry by entry."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, declare
from mytorch_lite.checks.exercises.lesson_01_symptoms import (
    IN_ANY_OP,
    applied_twice,
    gives_nan,
    input_for_result,
    uses_slope,
    value_for_slope,
)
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


def log_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from (Case(leaf(abs(a.data))) for a in signed(rng))
    yield Case(leaf([1e-12, 1.0, 1000.0]))


def pow_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from (Case(a, 3) for a in signed(rng))
    for exponent in (2, 4.0, 1, 0, -1, -2):
        yield Case(leaf(abs(numbers(rng, 2)) * [1, -1]), exponent)
    for exponent in (0.5, -1.5):
        yield Case(leaf(abs(numbers(rng, 2))), exponent)
    for exponent in (3, 2, 1, 0, 0.0):
        yield Case(leaf([0.0, abs(numbers(rng))]), exponent)


def is_extreme(f: Failure) -> bool:
    return abs(f["a"]).max() > 700


def adds_epsilon(f: Failure) -> bool:
    """Whether `Log` acts as if each input were a little larger than it is."""
    acts_on = np.exp(f.yours) if f.stage == "forward" else f.grad / f.yours
    return f.problem == "values" and np.allclose(acts_on, f["a"], atol=1e-4)


def sigmoid(a: np.ndarray) -> np.ndarray:
    return torch.sigmoid(torch.as_tensor(a)).numpy()


OVERFLOW = Mistake(
    "overflow gives nan",
    "`np.exp(1000)` is inf, and both inf / inf and inf * 0 are nan. Choose a form in which a huge "
    "input, of either sign, leads to neither. In `backward`, work from the result.",
    when=gives_nan,
    only_if=is_extreme,
)

EXP = (
    input_for_result(lambda a: a),
    applied_twice(lambda a: np.exp(np.exp(a))),
    Mistake(
        "the power rule on an exponential",
        "The power rule is for a variable base and a fixed exponent. Here the base is fixed.",
        when=uses_slope(lambda a: a * np.exp(a - 1)),
    ),
)

LOG = (
    Mistake(
        "the wrong base",
        "`Log` is the natural logarithm, to base e.",
        when=lambda f: f.yours_is(f.expected / np.log(10)) or f.yours_is(f.expected / np.log(2)),
    ),
    Mistake(
        "the result where the input belongs",
        "The slope of the logarithm is a formula in its input. Save that, not the result.",
        when=uses_slope(lambda a: 1 / np.log(a)),
    ),
    Mistake(
        "multiplies where it should divide",
        "The logarithm flattens out as its input grows, so its slope must shrink.",
        when=uses_slope(lambda a: a),
    ),
    value_for_slope(np.log),
    Mistake(
        "adds an epsilon",
        "A small constant that keeps the input away from 0 changes the answer for small inputs. "
        "torch adds none.",
        when=adds_epsilon,
    ),
)

RELU = (
    Mistake(
        "gradient 1 at 0",
        "ReLU has a corner at 0, and torch takes the slope there to be 0. Look at your comparison.",
        when=uses_slope(lambda a: a >= 0),
        only_if=lambda f: (f["a"] == 0).any(),
    ),
    Mistake(
        "lets every gradient through",
        "Where the input is negative, a small change to it leaves the result at 0. If you compare "
        "the saved result with 0, remember that it is never negative.",
        when=uses_slope(np.ones_like),
    ),
    Mistake(
        "the gate the wrong way round",
        "Gradients pass where the input passed, and yours pass where it was stopped.",
        when=lambda f: uses_slope(lambda a: a <= 0)(f) or uses_slope(lambda a: a < 0)(f),
    ),
    Mistake(
        "applies ReLU to the gradient",
        "The sign of the input decides which gradients pass. A negative gradient passes too.",
        only_if=lambda f: (
            f.stage == "backward"
            and any(f.yours_is(np.maximum(grad, 0)) for grad in (f.grad, f.expected))
        ),
    ),
    value_for_slope(lambda a: np.maximum(a, 0)),
    Mistake(
        "np.max in place of np.maximum",
        "`np.max(a, 0)` finds the largest entry along axis 0. `np.maximum` goes entry by entry.",
        like=lambda a: a.amax(0),
    ),
)

SIGMOID = (
    OVERFLOW,
    input_for_result(lambda a: a * (1 - a)),
    applied_twice(lambda a: sigmoid(sigmoid(a)) * sigmoid(-sigmoid(a))),
    value_for_slope(sigmoid),
    Mistake(
        "the sigmoid mirrored",
        "Yours falls from 1 to 0, and the sigmoid rises. Look at the sign in the exponent.",
        like=lambda a: torch.sigmoid(-a),
        when=lambda f: f.stage == "forward",
    ),
)

TANH = (
    OVERFLOW,
    input_for_result(lambda a: 1 - a**2),
    applied_twice(lambda a: np.cosh(np.tanh(a)) ** -2),
    value_for_slope(np.tanh),
    Mistake(
        "the sigmoid's slope",
        "The two curves look alike, but tanh runs from -1 to 1 and has a slope of its own.",
        when=uses_slope(lambda a: np.tanh(a) * (1 - np.tanh(a))),
    ),
    Mistake(
        "a missing square",
        "The slope of tanh is the same at `a` and at `-a`. Yours is not.",
        when=uses_slope(lambda a: 1 - np.tanh(a)),
    ),
    Mistake(
        "missing brackets",
        "`grad` must multiply the whole slope, and here it multiplies only the first term.",
        when=lambda f: f.yours_is(f.grad - np.tanh(f["a"]) ** 2),
    ),
)

POW = (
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

OPS: list[tuple[str, Callable[..., object], Callable[..., Iterator[Case]], Sequence[Mistake]]] = [
    ("Exp", lambda a: a.exp(), partial(cases_with, [[-50.0, 0.0, 50.0]]), EXP),
    ("Log", lambda a: a.log(), log_cases, LOG),
    ("ReLU", lambda a: a.relu(), partial(cases_with, [[0.0], [-0.001, 0.0, 0.001, 50.0]]), RELU),
    ("Sigmoid", lambda a: a.sigmoid(), partial(cases_with, [*EXTREMES, [-12.0, 12.0]]), SIGMOID),
    ("Tanh", lambda a: a.tanh(), partial(cases_with, [*EXTREMES, [-6.0, 6.0]]), TANH),
    ("Pow", lambda a, exponent: a.pow(exponent), pow_cases, POW),
]
for name, reference, cases, mistakes in OPS:
    declare(Exercise(name, reference, cases, (*mistakes, *IN_ANY_OP), by_hand=True))
