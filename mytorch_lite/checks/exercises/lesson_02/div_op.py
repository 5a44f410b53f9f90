"""The check of `Div`."""

import torch

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.operators import (
    DIVIDES_BY_INPUT,
    IN_ANY_OPERATOR,
    only_if_broadcast,
    operator_cases,
    too_early,
    with_slopes,
)

MISTAKES = (
    Mistake(
        "no minus for b",
        "`a / b` is `a` times `b ** -1`, and the power rule brings that -1 down.",
        like=with_slopes(torch.div, lambda a, b: (1 / b, a / b**2)),
    ),
    Mistake(
        "b's gradient is off by a factor of b",
        "`a / b` is `a` times `b ** -1`, and the power rule lowers that exponent.",
        like=with_slopes(torch.div, lambda a, b: (1 / b, -a / b)),
    ),
    Mistake(
        "b's gradient does not depend on a",
        "This is the gradient of `1 / b`. The factor `a` belongs in it too.",
        like=with_slopes(torch.div, lambda a, b: (1 / b, -1 / b**2)),
    ),
    too_early(lambda a, b: 1 / b, lambda a, b: -a / b**2),
    DIVIDES_BY_INPUT,
    *map(only_if_broadcast, "ab"),
)


EXERCISE = Exercise(
    "Div", lambda a, b: a / b, operator_cases, (*MISTAKES, *IN_ANY_OPERATOR), by_hand=True
)
