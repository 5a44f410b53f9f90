"""Names a known mistake, if the name survives all the evidence."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.checks.explaining.common_mistakes import BEYOND_DOUBT, SYMPTOMS
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import namespace_of
from mytorch_lite.checks.locating.drafts import Draft
from mytorch_lite.checks.locating.syntax import is_given
from mytorch_lite.checks.running.expected import VersionRaised
from mytorch_lite.checks.running.judge import gradient_differences
from mytorch_lite.checks.running.trials import Evidence, Trials
from mytorch_lite.checks.values import differences, snapshot

Version = Callable[..., object]


def wrong_earlier_answer(evidence: Evidence, example: Failure) -> Mistake | None:
    namespace = namespace_of(evidence.answer)
    for name, exercise in all_exercises().items():
        if name == example.exercise.name or name not in namespace:
            continue
        for function, part in _functions_of(exercise).items():
            if function not in example.called:
                continue
            if Trials(exercise, part, evidence.trials.seed).run_all(namespace[name]).failures:
                return Mistake(
                    f"builds on a wrong {name}",
                    f"This calls your `{function}`, which fails its own check. Mend that first, "
                    "run its cell, and check again.",
                )
    return None


def _functions_of(exercise: Exercise) -> dict[str, str | None]:
    """Map each function of an answer to the part of the check that tests it."""
    if exercise.by_hand:
        return {f"{exercise.name}.{part}": part for part in ("forward", "backward")}
    return {exercise.name: None}


def beyond_doubt(example: Failure) -> Mistake | None:
    return next((mistake for mistake in BEYOND_DOUBT if _holds(mistake.when, example)), None)


def known_mistake(evidence: Evidence, example: Failure) -> Mistake | None:
    """Find a wrong version that predicts the answer on every input, or else a symptom.

    A symptom must show in every failure.
    """
    if isinstance(example.error, Violation):
        return example.error.mistake
    # An input that must be refused tests another thing than the rest do.
    refusing = example.case.raises is not None
    failures = [f for f in evidence.failures if (f.case.raises is not None) == refusing]
    passed = evidence.comparable_passes
    mistakes = sorted((*example.exercise.mistakes, *SYMPTOMS), key=lambda m: m.like is None)
    for mistake in mistakes:
        if mistake.like is None:
            fits = all(_holds(mistake.when, failure) for failure in failures)
        else:
            fits = (
                _holds(mistake.when, example)
                # A typo raises, and so may a wrong version, for quite another reason.
                and (mistake.when is not None or not all(f.error for f in failures))
                and all(fails_alike(evidence.trials, mistake.like, f) for f in failures)
                and all(_passes_too(evidence.trials, mistake.like, case) for case in passed)
                and _predicts_gradients(evidence, mistake.like, example)
            )
        if fits and _is_confined(mistake, failures, passed):
            return mistake
    return None


def with_hint(mistake: Mistake, drafts: list[Draft]) -> Mistake:
    """Add to the advice the first hint that the answer's own code bears out."""
    code = "\n".join(ast.unparse(x) for draft in drafts for x in draft.tree.body if not is_given(x))
    hints = (hint for sign, hint in mistake.hints.items() if re.search(sign, code, re.DOTALL))
    return replace(mistake, advice=f"{mistake.advice} {next(hints, '')}".strip())


def fails_alike(trials: Trials, version: Version, failure: Failure) -> bool:
    """Whether a torch version with a mistake in it fails in this very way."""
    if failure.case.raises:  # torch is not asked about an input that must be refused
        return False
    packed = snapshot({"result": failure.result}) if failure.exercise.any_tie_order else None
    try:
        theirs = trials.expected(failure.case, version, ties_as_in=packed)
        outputs = theirs.outputs  # which may raise, as the answer's did
        if failure.stage == "forward":
            return bool(failure.observed) and not differences(failure.observed, outputs)
        right = trials.expected(failure.case, ties_as_in=packed)
        if trials.part != "backward" and differences(outputs, right.outputs):
            return False
        gradients = theirs.gradients
        return bool(failure.observed) and not gradient_differences(failure.observed, gradients)
    except VersionRaised:
        return failure.problem == "raised"


def _predicts_gradients(evidence: Evidence, version: Version, example: Failure) -> bool:
    """Whether the version also predicts the gradients of an answer that calls `backward`."""
    calls_backward = example.exercise.drive and not (example.upstream or example.exercise.by_hand)
    if not calls_backward or example.problem != "values":
        return True
    backward = evidence.trials.with_part("backward")
    failure = backward.run(evidence.answer, example.case)
    if failure is None:
        return _passes_too(backward, version, example.case)
    return fails_alike(backward, version, failure)


def _passes_too(trials: Trials, version: Version, case: Case) -> bool:
    try:
        theirs, right = trials.expected(case, version), trials.expected(case)
        if trials.part != "backward" and differences(theirs.outputs, right.outputs):
            return False
        return not trials.has_gradients(case) or not gradient_differences(
            theirs.gradients, right.gradients
        )
    except VersionRaised:
        return False


def _is_confined(mistake: Mistake, failures: list[Failure], passed: list[Case]) -> bool:
    """Whether `only_if` takes in every failure, and few of the inputs that pass."""
    if mistake.only_if is None:
        return True
    if not all(_holds(mistake.only_if, failure) for failure in failures):
        return False
    exercise = failures[0].exercise
    spared = sum(_holds(mistake.only_if, Failure(exercise, case)) for case in passed)
    return spared < len(passed) and spared <= len(failures)


def _holds(symptom: Callable[[Failure], object] | None, failure: Failure) -> bool:
    # A wrong answer can return anything at all. A symptom that cannot even read it is absent.
    try:
        with np.errstate(all="ignore"):
            return symptom is None or bool(symptom(failure))
    except Exception:
        return False
