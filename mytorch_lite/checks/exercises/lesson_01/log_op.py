"""The check of `Log`."""

from collections.abc import Iterator

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import (
    IN_ANY_OP,
    signed,
    value_for_slope,
    with_slope,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import MAGNITUDES, leaf, numbers


def log_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from (Case(leaf(abs(a.data))) for a in signed(rng))
    yield from (Case(leaf([edge, abs(numbers(rng))])) for edge in (1, *MAGNITUDES, 1e-300, 1e300))


def nudges_the_input(f: Failure) -> bool:
    acts_on = np.exp(f.yours) if f.stage == "forward" else f.grad / f.yours
    return f.problem == "values" and np.allclose(acts_on, f["a"], atol=1e-4)


MISTAKES = (
    *(
        Mistake("the wrong base", "`Log` is the natural logarithm, to base e.", like=log)
        for log in (lambda a: a.log10(), lambda a: a.log2())
    ),
    Mistake(
        "the result where the input belongs",
        "The slope of the logarithm is a formula in its input. Yours is that formula in the "
        "result.",
        like=with_slope(torch.log, lambda a: 1 / a.log()),
    ),
    Mistake(
        "a slope that grows with the input",
        "The logarithm flattens out as its input grows, so its slope must shrink.",
        like=with_slope(torch.log, lambda a: a),
    ),
    value_for_slope(torch.log),
    Mistake(
        "right for a slightly different input",
        "Every input, however tiny, must count exactly as it is.",
        hints={r"\de-\d|finfo": "torch uses no small constant to keep it away from 0."},
        when=nudges_the_input,
    ),
)


EXERCISE = Exercise("Log", lambda a: a.log(), log_cases, (*MISTAKES, *IN_ANY_OP), by_hand=True)
