"""The check of `exposing_lengths`."""

from collections.abc import Iterator

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.values import Values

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


def _require_exposing(values: Values, count: int) -> None:
    result = values["result"]
    if result.array is None or result.kind not in ("a list of numbers", "an ndarray"):
        raise Violation(f"the result is {result.kind}, but must be a list of numbers", _NOT_A_BATCH)
    lengths = result.array
    if lengths.shape != (count,) or lengths.dtype.kind not in "iu" or lengths.min() < 1:
        raise Violation(f"{lengths.tolist()} is not {count} positive integers", _NOT_A_BATCH)
    order = np.argsort(-lengths.astype(np.int64), kind="stable")
    if (lengths[order][order] != lengths).any():
        return
    raise Violation(
        f"`to_table` is right for lengths {lengths.tolist()}, whose `sorted_indices` are "
        f"{order.tolist()}",
        _NO_SORT if (order == np.arange(count)).all() else _ONLY_SWAPS,
    )


def _counts(rng: np.random.Generator) -> Iterator[Case]:
    return (Case(count) for count in (*range(3, 13), 40))


EXERCISE = Exercise("exposing_lengths", lambda count: None, _counts, verify=_require_exposing)
