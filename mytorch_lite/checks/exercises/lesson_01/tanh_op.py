"""The check of `Tanh`."""

from functools import partial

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
    with_slope,
)
from mytorch_lite.checks.exercises.shared.wrong_backward import with_backward

MISTAKES = (
    input_for_result(torch.tanh, lambda a: 1 - a**2),
    applied_twice(torch.tanh, lambda a: a.cosh() ** -2),
    value_for_slope(torch.tanh),
    Mistake(
        "the sigmoid's slope",
        "The two curves look alike, but tanh runs from -1 to 1 and has a slope of its own.",
        like=with_slope(torch.tanh, lambda a: a.tanh() * (1 - a.tanh())),
    ),
    Mistake(
        "a slope that is not symmetric",
        "The slope of tanh is the same at `a` and at `-a`. Yours is not.",
        like=with_slope(torch.tanh, lambda a: 1 - a.tanh()),
    ),
    Mistake(
        "grad scales only a part of the slope",
        "Yours has a term that does not depend on `grad`. Twice the `grad` must give twice the "
        "gradient.",
        like=with_backward(torch.tanh, lambda grad, a: grad - a.tanh() ** 2),
    ),
    OVERFLOW,
)


EXERCISE = Exercise(
    "Tanh", lambda a: a.tanh(), partial(cases_with, EXTREMES), (*MISTAKES, *IN_ANY_OP), by_hand=True
)
