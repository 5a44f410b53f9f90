"""The check of `run_in_caller_order`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.recurrence import (
    SORT,
    UNSORT,
    run_between,
    run_cases,
    watch_steps,
)
from mytorch_lite.checks.inputs import leaf


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for case in run_cases(rng):
        step, packed, hidden = case.args
        yield case if hidden.data.any() else Case(step, packed, leaf(hidden.data))


_ORDER_MISTAKES: list[tuple[str, str, Any]] = [
    (
        "the first and last states are not in the caller's order",
        "Row i of `hidden` and of your last states goes with the i-th longest sequence. Both must "
        "go with the caller's sequence i.",
        (None, None),
    ),
    (
        "the first states are not sorted",
        "The sequences start from each other's first states. Row i of `hidden` belongs to the "
        "caller's sequence i, but here it goes to the i-th longest.",
        (None, UNSORT),
    ),
    (
        "the last states are left in sorted order",
        "The last states are right, but still longest first. Row i must belong to the caller's "
        "sequence i.",
        (SORT, None),
    ),
    *(
        (
            "the permutation where its inverse belongs",
            f"The {which} states are moved the wrong way. A sort and its inverse are equal only if "
            "the sort just swaps pairs.",
            way,
        )
        for which, way in [
            ("last", (SORT, SORT)),
            ("first", (UNSORT, UNSORT)),
            ("first and the last", (UNSORT, SORT)),
        ]
    ),
]


EXERCISE = Exercise(
    "run_in_caller_order",
    run_between(SORT, UNSORT),
    _cases,
    [
        *(Mistake(name, advice, like=run_between(*way)) for name, advice, way in _ORDER_MISTAKES),
        Mistake(
            "fails only when the first states are zeros",
            "Each row of `hidden` still belongs to one sequence, and must get its gradient.",
            only_if=lambda f: not f["hidden"].any(),
        ),
    ],
    drive=watch_steps,
)
