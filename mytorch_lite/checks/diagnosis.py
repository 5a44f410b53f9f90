"""Names the mistake behind some failures, from their symptoms alone."""

from collections.abc import Callable

import numpy as np

from mytorch_lite.checks.common_mistakes import CERTAIN, LIKELY
from mytorch_lite.checks.declaration import Case, Mistake, Violation
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.trial import behaves_like

SAMPLE = 12  # failures enough to tell a cause from a coincidence


def certain_mistake(failure: Failure) -> Mistake | None:
    if isinstance(failure.error, Violation):
        return failure.error.mistake
    return next((mistake for mistake in CERTAIN if _shows(mistake, failure)), None)


def likely_mistake(failures: list[Failure], cases: list[Case]) -> Mistake | None:
    """The first mistake that explains all the failures; else the first to explain the smallest."""
    smallest = failures[0]
    ordinary = sum(case.raises is None for case in cases)
    some_pass = sum(failure.case.raises is None for failure in failures) < ordinary
    # A typo raises on every input, and so may a wrong version, for quite another reason.
    always_raises = not some_pass and all(failure.error for failure in failures)
    candidates = [
        mistake
        for mistake in (*smallest.exercise.mistakes, *LIKELY)
        if not (always_raises and mistake.like and not mistake.when)
        and _shows(mistake, smallest)
        and _confined(mistake, failures, some_pass)
    ]
    for mistake in candidates:
        if all(_shows(mistake, failure) for failure in failures[1:SAMPLE]):
            return mistake
    # That a wrong version raises on one input too is no evidence.
    return next((m for m in candidates if not (m.like and smallest.error)), None)


def _shows(mistake: Mistake, failure: Failure) -> bool:
    if mistake.when and not _holds(mistake.when, failure):
        return False
    return mistake.like is None or behaves_like(failure, mistake.like)


def _confined(mistake: Mistake, failures: list[Failure], some_pass: bool) -> bool:
    if mistake.only_if is None:
        return True
    return some_pass and all(_holds(mistake.only_if, f) for f in failures)


def _holds(symptom: Callable[[Failure], object], failure: Failure) -> bool:
    # A wrong answer can return anything at all. A symptom that cannot even read it is absent.
    try:
        with np.errstate(all="ignore"):
            return bool(symptom(failure))
    except Exception:
        return False
