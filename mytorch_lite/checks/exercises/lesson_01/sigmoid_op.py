"""The check of `Sigmoid`."""

from functools import partial

import numpy as np
import torch

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import (
    EXTREMES,
    IN_ANY_OP,
    OVERFLOW,
    applied_twice,
    cases_with,
    input_for_result,
    value_for_slope,
)


def sigmoid(a: np.ndarray) -> np.ndarray:
    return torch.sigmoid(torch.as_tensor(a)).numpy()


MISTAKES = (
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


EXERCISE = Exercise(
    "Sigmoid",
    lambda a: a.sigmoid(),
    partial(cases_with, [*EXTREMES, [-12.0, 12.0]]),
    (*MISTAKES, *IN_ANY_OP),
    by_hand=True,
)
