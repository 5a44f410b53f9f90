"""Tries an answer on cases, beside torch, and collects the failures."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Violation
from mytorch_lite.checks.failure import Failure, Problem
from mytorch_lite.checks.guard import OutOfBounds
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.checks.runs import ByHandRun, GraphRun, TorchRun, leaves_of, parts_of
from mytorch_lite.checks.ties import with_ties_as_in
from mytorch_lite.checks.values import Difference, Value, differences, snapshot, value_of
from mytorch_lite.common.step_limit import TooManySteps

# Every further case would end the same way, and perhaps slowly.
_FINAL = (NotImplementedError, OutOfBounds, TooManySteps, RecursionError)


def cases_for(exercise: Exercise, part: str | None, seed: int) -> list[Case]:
    """The cases that can tell something about `part`, the smallest first."""
    cases = list(exercise.cases(np.random.default_rng(seed)))
    if part == "backward":
        cases = [case for case in cases if _has_gradients(case)]
    return sorted(cases, key=lambda case: (case.raises is not None, _size(case)))


def _has_gradients(case: Case) -> bool:
    return case.raises is None and bool(leaves_of({"": (case.args, case.kwargs)}))


def _size(case: Case) -> int:
    """An edge counts as several numbers, since it is not the plainest example."""
    parts = parts_of({"": (*case.args, *case.kwargs.values())}).values()
    arrays = (value_of(part).array for part in parts)
    return sum(array.size for array in arrays if array is not None) + 4 * sum(map(_is_edge, parts))


def _is_edge(part: Any) -> bool:
    if isinstance(part, Tensor):
        return part.ndim == 0 or part.data.size == 0
    return part.size == 0 if isinstance(part, np.ndarray) else isinstance(part, tuple) and not part


def failures_of(
    exercise: Exercise, answer: Any, cases: list[Case], part: str | None, seed: int
) -> list[Failure]:
    failures = []
    for case in cases:
        if failure := _Trial(exercise, answer, case, part, seed).failure():
            failures.append(failure)
            if isinstance(failure.error, _FINAL):
                break
    with_gradients = [case for case in cases if _has_gradients(case)]
    if failures or not (exercise.by_hand and with_gradients) or part == "forward":
        return failures
    # A graph uses one op many times before any backward runs, so state must live on ctx.
    others = with_gradients[1:] + with_gradients[:1]
    trials = (
        _Trial(exercise, answer, case, part, seed, interrupted_by=other)
        for case, other in zip(with_gradients, others, strict=True)
    )
    return [failure for trial in trials if (failure := trial.failure())]


def behaves_like(failure: Failure, reference: Callable[..., Any]) -> bool:
    """Whether `reference`, a torch version with a mistake in it, fails in this very way."""
    try:
        theirs = _run_torch(failure.exercise, reference, failure.case, failure.result)
        if failure.stage == "forward":
            return bool(failure.observed) and not differences(failure.observed, _outputs(theirs))
        gradients = theirs.backward(failure.upstream)
        return bool(failure.observed) and not _gradient_differences(failure.observed, gradients)
    except Exception:
        return failure.problem == "raised"


def _run_torch(
    exercise: Exercise, reference: Callable[..., Any], case: Case, yours: Any
) -> TorchRun:
    theirs = TorchRun(exercise, reference, case)
    if exercise.any_tie_order:
        theirs.result = with_ties_as_in(yours, theirs.result)
    return theirs


def _outputs(run: TorchRun | GraphRun) -> dict[str, Value]:
    return snapshot({"result": run.result})


def _gradient_differences(yours: dict[str, Value], expected: dict[str, Value]) -> list[Difference]:
    def is_nothing(value: Value) -> bool:
        return value.kind == "None" or (value.array is not None and not value.array.any())

    return [
        found
        for found in differences(yours, expected)
        if not (found.aspect == "kind" and "None" in (found.yours.kind, found.expected.kind))
        or not (is_nothing(found.yours) and is_nothing(found.expected))
    ]


class _Failed(Exception):
    """Ends a trial at its first problem."""


class _Trial:
    def __init__(
        self,
        exercise: Exercise,
        answer: Any,
        case: Case,
        part: str | None,
        seed: int,
        interrupted_by: Case | None = None,
    ) -> None:
        self._exercise, self._answer, self._case = exercise, answer, case
        self._part, self._seed = part, seed
        self._yours = (ByHandRun if exercise.by_hand else GraphRun)(exercise, answer, case)
        self._evidence = Failure(exercise, case, interrupted_by=interrupted_by)

    def failure(self) -> Failure | None:
        try:
            if self._case.raises:
                self._expect_error(self._case.raises)
            else:
                theirs = self._forward()
                if self._part != "forward" and _has_gradients(self._case):
                    self._backward(theirs)
        except _Failed:
            self._evidence.printed = self._yours.guard.printed
            self._evidence.called = self._yours.guard.called
            return self._evidence
        return None

    def _expect_error(self, kind: type[Exception]) -> None:
        with self._blaming_the_answer():
            try:
                self._yours.forward()
            except kind as error:
                for word in self._case.mentioning:
                    if word not in str(error):
                        raise Violation(f"its {kind.__name__} must mention {word!r}") from None
                return
        self._fail("no error")

    def _forward(self) -> TorchRun:
        with self._blaming_the_answer():
            self._yours.forward()
        self._evidence.result = self._yours.result
        self._require_unchanged_inputs()
        theirs = _run_torch(
            self._exercise, self._exercise.reference, self._case, self._yours.result
        )
        observed = _outputs(self._yours)
        found = differences(observed, _outputs(theirs))
        if self._part == "backward":  # wrong values cost forward's points, not backward's
            found = [difference for difference in found if difference.aspect != "values"]
        self._require_none(found, observed)
        return theirs

    def _backward(self, theirs: TorchRun) -> None:
        rng = np.random.default_rng(self._seed + 1)
        outputs = leaves_of({"result": theirs.result})
        upstream = {label: numbers(rng, *output.shape) for label, output in outputs.items()}
        self._evidence.stage, self._evidence.upstream = "backward", upstream
        with self._blaming_the_answer():
            if other := self._evidence.interrupted_by:
                ByHandRun(self._exercise, self._answer, other).forward()
            gradients = self._yours.backward(upstream)
        self._require_unchanged_inputs()
        self._require_none(_gradient_differences(gradients, theirs.backward(upstream)), gradients)

    def _require_unchanged_inputs(self) -> None:
        changes = differences(snapshot(self._yours.inputs), self._yours.inputs_before)
        if changes:
            self._evidence.differences = changes
            self._fail("changed input")

    def _require_none(self, found: list[Difference], observed: dict[str, Value]) -> None:
        if found:
            self._evidence.differences, self._evidence.observed = found, observed
            self._fail(found[0].aspect)

    @contextmanager
    def _blaming_the_answer(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit, OutOfBounds, TooManySteps) as error:
            self._evidence.error = error
            if not isinstance(error, Violation):
                self._evidence.lines = self._yours.guard.lines_that_raised(error)
            self._fail("raised")

    def _fail(self, problem: Problem) -> None:
        self._evidence.problem = problem
        raise _Failed
