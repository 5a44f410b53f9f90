"""The check of `ReLU`."""

from functools import partial

import numpy as np

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import (
    IN_ANY_OP,
    cases_with,
    uses_slope,
    value_for_slope,
)

MISTAKES = (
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


EXERCISE = Exercise(
    "ReLU",
    lambda a: a.relu(),
    partial(cases_with, [[0.0], [-0.001, 0.0, 0.001, 50.0]]),
    (*MISTAKES, *IN_ANY_OP),
    by_hand=True,
)
