"""The check of `exposing_lengths`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation

_NOT_A_BATCH = Mistake(
    "not a batch's lengths",
    "Return one length for each of the `count` sequences, as a list of integers. An empty "
    "sequence cannot be packed, so each is at least 1.",
)
_NO_SORT = Mistake(
    "a batch that is sorted already",
    "These lengths are longest first, so the sort moves nothing, and nothing has to be put back.",
)
_ONLY_SWAPS = Mistake(
    "a sort that is its own inverse",
    "The sort of these lengths only swaps pairs, so `sorted_indices` equals `unsorted_indices`, "
    "as in the tests that pass.",
)


def _require_exposing(answer: Callable[[int], Any], count: int) -> bool:
    returned = answer(count)
    if not isinstance(returned, list | tuple | np.ndarray):
        raise Violation(f"the result is {returned!r}, but must be a list", _NOT_A_BATCH)
    if len(returned) != count or not all(
        isinstance(n, int | np.integer) and n > 0 for n in returned
    ):
        raise Violation(f"{returned} is not {count} positive integers", _NOT_A_BATCH)
    lengths = np.array(returned, np.int64)
    order = np.argsort(-lengths, kind="stable")
    if (lengths[order][order] != lengths).any():
        return True
    raise Violation(
        f"`to_table` is right for lengths {lengths.tolist()}, whose `sorted_indices` are "
        f"{order.tolist()}",
        _NO_SORT if (order == np.arange(count)).all() else _ONLY_SWAPS,
    )


def _counts(rng: np.random.Generator) -> Iterator[Case]:
    return (Case(count) for count in range(3, 13))


EXERCISE = Exercise(
    "exposing_lengths",
    lambda count: True,
    _counts,
    drive=_require_exposing,
)
