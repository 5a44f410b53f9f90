"""Chooses the failure to show: a small one on which the cause is easiest to see."""

import re

import numpy as np

from mytorch_lite.checks.declaration import Violation
from mytorch_lite.checks.explaining.naming import fails_alike
from mytorch_lite.checks.explaining.traits import has_huge_entries, has_tiny_entries, lengths_in
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.running.trials import Evidence, size_of
from mytorch_lite.checks.values import snapshot

CANDIDATES = 6
EXTRA_NUMBERS = 16  # by which a clearer example may exceed the smallest, or twice its size if more


def manner_of(failure: Failure) -> tuple[object, ...]:
    """Return what is equal for failures that go wrong in the same way, whatever their numbers."""
    error = failure.error
    rule = error.mistake if isinstance(error, Violation) else type(error)
    where = failure.lines[-1] if failure.lines else re.sub(r"\d", "", failure.label)
    return failure.stage, failure.problem, rule, where


def telling_example(evidence: Evidence) -> Failure:
    # Huge numbers suggest an overflow, so they are shown only if nothing else fails in that stage.
    failures = [f for f in evidence.failures if not (f.case.raises or has_huge_entries(f.case))]
    failures = [f for f in failures if f.stage == "forward"] or failures  # which explains the rest
    stages = ("forward", evidence.failures[0].stage)
    failures = failures if failures and failures[0].stage in stages else evidence.failures
    smallest = failures[0]
    if smallest.detached:  # no numbers are compared then
        return smallest
    size = size_of(smallest.case)
    small = [
        failure
        for failure in failures
        if _is_like(failure, smallest)
        and size_of(failure.case) <= max(size + EXTRA_NUMBERS, 2 * size)
    ]

    def oddness(failure: Failure) -> float:
        return _coincidences(failure) + 1.5 * (failure.problem != smallest.problem)

    def confusion(failure: Failure) -> float:
        versions = smallest.exercise.versions[1:] if failure.observed else []
        lookalikes = sum(fails_alike(evidence.trials, version, failure) for version in versions)
        return max(lookalikes, 1) + oddness(failure)  # one of them may be the true mistake

    return min(sorted(small, key=oddness)[:CANDIDATES], key=confusion)


def _is_like(failure: Failure, other: Failure) -> bool:
    if other.problem == "values" and not isinstance(failure.error, Violation):
        # Wrong values on a coincidence are often an error or a wrong shape on a plain input.
        return failure.stage == other.stage and not failure.case.raises
    return manner_of(failure) == manner_of(other) and failure.case.raises == other.case.raises


def _coincidences(failure: Failure) -> int:
    """Count what would let a reader mistake one thing for another.

    Where such a thing is needed to make the answer fail, every candidate has it.
    """
    values = snapshot({**failure.arguments, **failure.upstream}).values()
    floats = [v.array for v in values if v.array is not None and v.array.dtype.kind == "f"]
    numbers = np.concatenate([[], *(array.ravel() for array in floats)])
    lengths = [lengths for thing in failure.arguments.values() if (lengths := lengths_in(thing))]
    return sum(
        [
            2 * any(len(set(each)) < max(2, len(each)) for each in lengths),  # a tie, or only one
            len(np.unique(abs(numbers))) < len(numbers),
            max([0, *(array.shape.count(1) for array in floats if array.ndim > 1)]),
            failure.yours is not None and np.size(failure.expected) == 1,
            2 * has_tiny_entries(failure.case),
        ]
    )
