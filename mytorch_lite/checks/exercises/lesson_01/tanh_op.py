"""The check of `Tanh`."""

from functools import partial

import numpy as np

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import (
    EXTREMES,
    IN_ANY_OP,
    OVERFLOW,
    applied_twice,
    cases_with,
    input_for_result,
    uses_slope,
    value_for_slope,
)

MISTAKES = (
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


EXERCISE = Exercise(
    "Tanh",
    lambda a: a.tanh(),
    partial(cases_with, [*EXTREMES, [-6.0, 6.0]]),
    (*MISTAKES, *IN_ANY_OP),
    by_hand=True,
)
