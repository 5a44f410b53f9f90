"""The check of `Exp`."""

from functools import partial

import torch

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.elementwise import (
    IN_ANY_OP,
    applied_twice,
    cases_with,
    input_for_result,
    with_slope,
)

MISTAKES = (
    input_for_result(torch.exp, lambda a: a),
    applied_twice(torch.exp, torch.exp),
    Mistake(
        "the power rule on an exponential",
        "The power rule is for a variable base and a fixed exponent. Here the base is fixed.",
        like=with_slope(torch.exp, lambda a: a * (a - 1).exp()),
    ),
)


EXERCISE = Exercise(
    "Exp",
    lambda a: a.exp(),
    partial(cases_with, [0, 30, -20, 100, 701, 709.5, -700]),
    (*MISTAKES, *IN_ANY_OP),
    by_hand=True,
)
