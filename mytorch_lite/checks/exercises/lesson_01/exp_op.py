"""The check of `Exp`."""

from functools import partial

import numpy as np

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import (
    IN_ANY_OP,
    applied_twice,
    cases_with,
    input_for_result,
    uses_slope,
)

MISTAKES = (
    input_for_result(lambda a: a),
    applied_twice(lambda a: np.exp(np.exp(a))),
    Mistake(
        "the power rule on an exponential",
        "The power rule is for a variable base and a fixed exponent. Here the base is fixed.",
        when=uses_slope(lambda a: a * np.exp(a - 1)),
    ),
)


EXERCISE = Exercise(
    "Exp",
    lambda a: a.exp(),
    partial(cases_with, [[-50.0, 0.0, 50.0]]),
    (*MISTAKES, *IN_ANY_OP),
    by_hand=True,
)
