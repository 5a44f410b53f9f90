"""The check of `Sigmoid`."""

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


def _slope(a: torch.Tensor) -> torch.Tensor:
    return a.sigmoid() * (-a).sigmoid()


MISTAKES = (
    input_for_result(torch.sigmoid, lambda a: a * (1 - a)),
    applied_twice(torch.sigmoid, _slope),
    value_for_slope(torch.sigmoid),
    *(
        Mistake(
            "the sigmoid mirrored",
            "Yours falls from 1 to 0 as the input grows, and the sigmoid rises.",
            like=version,
        )
        for version in (lambda a: (-a).sigmoid(), with_slope(lambda a: (-a).sigmoid(), _slope))
    ),
    OVERFLOW,
)


EXERCISE = Exercise(
    "Sigmoid",
    lambda a: a.sigmoid(),
    partial(cases_with, EXTREMES),
    (*MISTAKES, *IN_ANY_OP),
    by_hand=True,
)
