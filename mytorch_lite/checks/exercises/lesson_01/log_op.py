"""The check of `Log`."""

from collections.abc import Iterator

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import (
    IN_ANY_OP,
    signed,
    uses_slope,
    value_for_slope,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import leaf


def log_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from (Case(leaf(abs(a.data))) for a in signed(rng))
    yield Case(leaf([1e-12, 1.0, 1000.0]))


def adds_epsilon(f: Failure) -> bool:
    """Whether `Log` acts as if each input were a little larger than it is."""
    acts_on = np.exp(f.yours) if f.stage == "forward" else f.grad / f.yours
    return f.problem == "values" and np.allclose(acts_on, f["a"], atol=1e-4)


MISTAKES = (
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


EXERCISE = Exercise("Log", lambda a: a.log(), log_cases, (*MISTAKES, *IN_ANY_OP), by_hand=True)
