"""The check of `run_in_caller_order`."""

from typing import Any

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.recurrence import (
    SORT,
    UNSORT,
    run_between,
    run_cases,
    watch_steps,
)

_ORDER_MISTAKES: list[tuple[str, str, list[Any]]] = [
    (
        "h0 and h_n not in the caller's order",
        "`run_packed` takes and returns states in sorted order, and the caller's are not sorted. "
        "Translate on the way in and on the way out.",
        [(None, None)],
    ),
    (
        "h0 not sorted",
        "The sequences start from each other's first states. Row i of `hidden` belongs to the "
        "caller's sequence i, but `run_packed` gives it to the i-th longest.",
        [(None, UNSORT)],
    ),
    (
        "h_n left in sorted order",
        "The last states are right, but still longest first. Row i must belong to the caller's "
        "sequence i.",
        [(SORT, None)],
    ),
    (
        "the permutation where its inverse belongs",
        "Indexing with `sorted_indices` sorts, and indexing with `unsorted_indices` undoes that. "
        "They are equal only if the sort just swaps pairs.",
        [(SORT, SORT), (UNSORT, UNSORT), (UNSORT, SORT)],
    ),
]


EXERCISE = Exercise(
    "run_in_caller_order",
    run_between(SORT, UNSORT),
    run_cases,
    [
        Mistake(name, advice, like=run_between(*indices))
        for name, advice, ways in _ORDER_MISTAKES
        for indices in ways
    ],
    drive=watch_steps,
)
