"""Tries an answer on cases, beside torch, and collects the evidence."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Violation
from mytorch_lite.checks.failure import Failure, Problem
from mytorch_lite.checks.guard import OutOfBounds
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.checks.running.runs import ByHandRun, GraphRun, TorchRun, leaves_of, parts_of
from mytorch_lite.checks.running.ties import Order, stable_order, tie_order, with_ties_in
from mytorch_lite.checks.step_limit import TooManySteps
from mytorch_lite.checks.values import Difference, Value, differences, snapshot, value_of

Thing = TypeVar("Thing")

EDGE_COUNTS_AS, EMPTY_COUNTS_AS = 4, 12
REPEATS = 3  # cases on which backward runs twice

# Every further case would end the same way, and perhaps slowly.
FINAL = (NotImplementedError, OutOfBounds, TooManySteps, RecursionError)


class Trials:
    """The cases of one check, smallest first. What torch gives for each is worked out once."""

    def __init__(self, exercise: Exercise, part: str | None, seed: int) -> None:
        self.exercise, self.part, self.seed = exercise, part, seed
        cases = list(exercise.cases(np.random.default_rng(seed)))
        self.with_gradients = set() if part == "forward" else set(filter(_has_gradients, cases))
        if part == "backward":
            cases = [case for case in cases if case in self.with_gradients]
        self.cases = sorted(cases, key=lambda case: (case.raises is not None, size_of(case)))
        self._expected: dict[Any, Expected] = {}

    def run(
        self, answer: Any, case: Case, interrupted_by: Case | None = None, repeated: bool = False
    ) -> Failure | None:
        blank = Failure(self.exercise, case, interrupted_by=interrupted_by, repeated=repeated)
        return _Trial(self, answer, blank).failure()

    def run_all(self, answer: Any, stop_at_first: bool = False) -> "Evidence":
        if not self.exercise.by_hand:
            return self._run_each_alone(answer, stop_at_first)
        # What passes when interrupted passes alone too, so a right answer is spared those trials.
        failures = []
        if first := next(self._failures_when_interrupted(answer), None):
            if (alone := self._run_each_alone(answer, stop_at_first)).failures:
                return alone
            failures = list(self._failures_when_interrupted(answer)) or [first]
        if self.exercise.repeatable and not failures:
            cases = self._cases_with_gradients()
            some = spread(cases[: len(cases) // 2 + 1], REPEATS)[::-1]
            failures = [f for case in some if (f := self.run(answer, case, repeated=True))]
        return Evidence(self, answer, failures, [] if failures else self.cases)

    def _run_each_alone(self, answer: Any, stop_at_first: bool) -> "Evidence":
        failures, passed = [], []
        for case in self.cases:
            if (failure := self.run(answer, case)) is None:
                passed.append(case)
                continue
            failures.append(failure)
            if stop_at_first or isinstance(failure.error, FINAL):
                break
        return Evidence(self, answer, failures, passed)

    def _failures_when_interrupted(self, answer: Any) -> Iterator[Failure]:
        """A graph uses one op many times before any backward runs, so state must live on ctx."""
        cases = self._cases_with_gradients()
        following = dict(zip(cases, cases[1:] + cases[:1], strict=True))
        return filter(None, (self.run(answer, case, following.get(case)) for case in self.cases))

    def _cases_with_gradients(self) -> list[Case]:
        return [case for case in self.cases if case in self.with_gradients]

    def backward_only(self) -> "Trials":
        """The same cases, on which wrong results do not keep gradients from being compared."""
        trials = copy(self)
        trials.part = "backward"
        return trials

    def expected(
        self, case: Case, yours: Any = None, version: Callable[..., Any] | None = None
    ) -> "Expected":
        """What the reference, or a wrong `version` of it, gives. Ties are ordered as in `yours`."""
        order = tie_order(yours) if self.exercise.any_tie_order else None
        return self._expected_of(version or self.exercise.reference, case, order)

    def worked_out(self) -> "WorkedOut":
        """What the reference gives for every case, with ties as most answers leave them."""
        results, reference = [], self.exercise.reference
        for position, case in enumerate(self.cases):
            if case.raises is None:
                order = None
                if self.exercise.any_tie_order:
                    order = stable_order(TorchRun(self.exercise, reference, case).result)
                results.append((position, order, self._expected_of(reference, case, order)))
        return results

    def adopt(self, results: "WorkedOut") -> None:
        """Take what a copy of these trials has worked out."""
        for position, order, expected in results:
            self._expected[self.cases[position], id(self.exercise.reference), order] = expected

    def _expected_of(self, version: Callable[..., Any], case: Case, order: Order) -> "Expected":
        key = (case, id(version), order)
        if key not in self._expected:
            run = TorchRun(self.exercise, version, case)
            run.result = with_ties_in(order, run.result)
            self._expected[key] = Expected(run, self.seed)
        return self._expected[key]


@dataclass(frozen=True)
class Evidence:
    """How an answer did. A case that is in neither list was not tried."""

    trials: Trials
    answer: Any
    failures: list[Failure]
    passed: list[Case]

    @property
    def comparable_passes(self) -> list[Case]:
        """Those that got as far as the failures did. An input with no gradients tests less."""
        passed = [case for case in self.passed if case.raises is None]
        if all(failure.stage == "backward" for failure in self.failures):
            return [case for case in passed if case in self.trials.with_gradients]
        return passed


class Expected:
    """Torch's side of one case."""

    def __init__(self, run: TorchRun, seed: int) -> None:
        self._run, self._seed = run, seed
        self.outputs = snapshot({"result": run.result})

    @cached_property
    def upstream(self) -> dict[str, np.ndarray]:
        rng = np.random.default_rng(self._seed + 1)
        outputs = leaves_of({"result": self._run.result})
        return {label: numbers(rng, *output.shape) for label, output in outputs.items()}

    @cached_property
    def gradients(self) -> dict[str, Value]:
        return self._run.backward(self.upstream)

    def __getstate__(self) -> dict[str, Any]:
        """All the results, in place of torch's graph."""
        return {"outputs": self.outputs, "upstream": self.upstream, "gradients": self.gradients}


WorkedOut = list[tuple[int, Order, Expected]]  # each with the position of its case


def spread(things: Sequence[Thing], count: int) -> list[Thing]:
    """So many of them, evenly spaced from the last."""
    return list(things[:: -max(1, len(things) // count)][:count])


def _has_gradients(case: Case) -> bool:
    return case.raises is None and bool(leaves_of({"": (case.args, case.kwargs)}))


def size_of(case: Case) -> int:
    """An edge counts as several numbers, since it is not the plainest example."""
    parts = parts_of({"": (*case.args, *case.kwargs.values())}).values()
    arrays = (value_of(part).array for part in parts)
    sizes = [array.size or EMPTY_COUNTS_AS for array in arrays if array is not None]
    return sum(sizes) + EDGE_COUNTS_AS * sum(map(_is_edge, parts))


def _is_edge(part: Any) -> bool:
    return part.ndim == 0 if isinstance(part, Tensor) else isinstance(part, tuple) and not part


def gradient_differences(yours: dict[str, Value], expected: dict[str, Value]) -> list[Difference]:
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
    def __init__(self, trials: Trials, answer: Any, blank: Failure) -> None:
        self._trials, self._answer, self._case, self._failure = trials, answer, blank.case, blank
        exercise = trials.exercise
        self._yours = (ByHandRun if exercise.by_hand else GraphRun)(exercise, answer, blank.case)

    def failure(self) -> Failure | None:
        try:
            if self._case.raises:
                self._expect_error(self._case.raises)
            else:
                expected = self._forward()
                if self._case in self._trials.with_gradients:
                    self._backward(expected)
        except _Failed:
            self._failure.printed = self._yours.guard.printed
            self._failure.called = self._yours.guard.called
            return self._failure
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

    def _forward(self) -> Expected:
        with self._blaming_the_answer():
            self._yours.forward()
        self._failure.result = self._yours.result
        self._require_unchanged_inputs()
        expected = self._trials.expected(self._case, self._yours.result)
        with self._blaming_the_answer():  # a result that holds itself cannot be taken apart
            observed = snapshot({"result": self._yours.result})
        found = differences(observed, expected.outputs)
        if self._trials.part == "backward":  # wrong values cost forward's points, not backward's
            found = [difference for difference in found if difference.aspect != "values"]
        self._require_none(found, observed, expected.outputs)
        return expected

    def _backward(self, expected: Expected) -> None:
        self._failure.stage, self._failure.upstream = "backward", expected.upstream
        with self._blaming_the_answer():
            if other := self._failure.interrupted_by:
                ByHandRun(self._trials.exercise, self._answer, other).forward()
            if self._failure.repeated:
                self._yours.backward(expected.upstream)
            gradients = self._yours.backward(expected.upstream)
        self._require_unchanged_inputs()
        found = gradient_differences(gradients, expected.gradients)
        self._require_none(found, gradients, expected.gradients)

    def _require_unchanged_inputs(self) -> None:
        with self._blaming_the_answer():
            changes = differences(snapshot(self._yours.inputs), self._yours.inputs_before)
        if changes:
            self._failure.differences = changes
            self._fail("changed input")

    def _require_none(
        self, found: list[Difference], observed: dict[str, Value], wanted: dict[str, Value]
    ) -> None:
        if found:
            failure = self._failure
            failure.differences, failure.observed, failure.wanted = found, observed, wanted
            self._fail(found[0].aspect)

    @contextmanager
    def _blaming_the_answer(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit, OutOfBounds, TooManySteps) as error:
            self._failure.error = error
            self._failure.lines = self._yours.guard.lines_that_raised(error)
            self._fail("raised")

    def _fail(self, problem: Problem) -> None:
        self._failure.problem = problem
        raise _Failed
