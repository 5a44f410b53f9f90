"""The check of `ReLU`."""

from functools import partial

import torch

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import (
    IN_ANY_OP,
    cases_with,
    value_for_slope,
    with_slope,
)
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward
from mytorch_lite.checks.inputs import MAGNITUDES

MISTAKES = (
    Mistake(
        "gradient 1 at 0",
        "ReLU has a corner at 0, and torch takes the slope there to be 0.",
        like=with_slope(torch.relu, lambda a: a >= 0),
    ),
    Mistake(
        "lets every gradient through",
        "Where the input is negative, a small change to it leaves the result at 0.",
        hints={r"(out|res)[\w.]* (>=|<) 0": "The result of ReLU is never negative."},
        like=with_slope(torch.relu, torch.ones_like),
    ),
    *(
        Mistake(
            "the gate the wrong way round",
            "Gradients pass where the input passed, and yours pass where it was stopped.",
            like=with_slope(torch.relu, gate),
        )
        for gate in (lambda a: a <= 0, lambda a: a < 0)
    ),
    *(
        Mistake(
            "stops negative gradients",
            "The sign of the input decides which gradients pass. A negative gradient passes too.",
            like=with_backward(torch.relu, backward),
        )
        for backward in (lambda grad, a: grad.relu(), lambda grad, a: grad.relu() * (a > 0))
    ),
    value_for_slope(torch.relu),
    Mistake(
        "the largest entry along axis 0",
        "ReLU treats each entry on its own, and keeps the shape.",
        hints={r"np\.a?max\(": "The second argument of `np.max` is an axis."},
        like=lambda a: a.amax(0),
    ),
)


EXERCISE = Exercise(
    "ReLU",
    lambda a: a.relu(),
    partial(cases_with, [0, *MAGNITUDES, -1e-9, -1e9]),
    (*MISTAKES, *IN_ANY_OP),
    by_hand=True,
)
