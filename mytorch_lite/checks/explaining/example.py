"""Chooses the failure to show: the smallest on which the mistake can be seen."""

import re

import numpy as np

from mytorch_lite.checks.declaration import Violation
from mytorch_lite.checks.explaining.naming import fails_alike
from mytorch_lite.checks.explaining.traits import lengths_in
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.running.trials import Evidence, size_of

CANDIDATES = 6
EXTRA_NUMBERS = 8  # by which a clearer example may exceed the smallest


def manner_of(failure: Failure) -> tuple[object, ...]:
    """Equal for failures that go wrong in the same way, whatever their numbers."""
    error = failure.error
    rule = error.mistake if isinstance(error, Violation) else type(error)
    where = failure.lines[-1] if failure.lines else re.sub(r"\d", "", failure.label)
    return failure.stage, failure.problem, rule, where


def telling_example(evidence: Evidence) -> Failure:
    smallest = evidence.failures[0]
    if not smallest.observed:
        return smallest
    largest_size = size_of(smallest.case) + EXTRA_NUMBERS
    alike = [f for f in evidence.failures if manner_of(f) == manner_of(smallest)][:CANDIDATES]
    versions = smallest.exercise.versions[1:]

    def coincidences(failure: Failure) -> int:
        lookalikes = sum(fails_alike(evidence.trials, version, failure) for version in versions)
        one_number = len(failure.observed) == 1 and np.size(failure.yours) == 1
        even = [len(set(n)) < 2 for x in failure.arguments.values() if (n := lengths_in(x))]
        return lookalikes + one_number + any(even)

    return min((f for f in alike if size_of(f.case) <= largest_size), key=coincidences)
