"""Takes an answer through all the cases of a check, and collects the evidence."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import Guard
from mytorch_lite.checks.running.expected import Expected, Question, look_up
from mytorch_lite.checks.running.judge import judge
from mytorch_lite.checks.running.runner import FINAL, Inputs, Observation, run
from mytorch_lite.checks.values import Values, leaves_of, parts_of, value_of

Thing = TypeVar("Thing")

EDGE_COUNTS_AS, EMPTY_COUNTS_AS = 4, 12
REPEATS = 3  # cases on which backward runs twice


@dataclass(frozen=True)
class Trial:
    """One run of an answer on one case.

    interrupted_by: a case whose forward runs between this one's forward and backward
    repeated:       backward runs twice, and the second result counts
    """

    case: Case
    interrupted_by: Case | None = None
    repeated: bool = False


class Trials:
    """The cases of one check, smallest first. Each expected result is looked up once."""

    def __init__(self, exercise: Exercise, part: str | None, seed: int) -> None:
        self.exercise, self.part, self.seed = exercise, part, seed
        cases = list(exercise.cases(np.random.default_rng(seed)))
        self.positions = {case: position for position, case in enumerate(cases)}
        if part == "backward":
            cases = list(filter(self.has_gradients, cases))
        self.cases = sorted(cases, key=lambda case: (case.raises is not None, size_of(case)))
        self._expected: dict[Question, Expected] = {}

    def has_gradients(self, case: Case) -> bool:
        return self.part != "forward" and case.raises is None and _requires_grad(case)

    def plan(self) -> list[Trial]:
        """List the trials that an answer must pass, all of them, to pass the check."""
        if not self.exercise.by_hand:
            return [Trial(case) for case in self.cases]
        # A graph uses one op many times before any backward runs, so state must live on ctx.
        cases = list(filter(self.has_gradients, self.cases))
        following = dict(zip(cases, cases[1:] + cases[:1], strict=True))
        trials = [Trial(case, following.get(case)) for case in self.cases]
        if self.exercise.repeatable:
            some = spread(cases[: len(cases) // 2 + 1], REPEATS)[::-1]
            trials += [Trial(case, repeated=True) for case in some]
        return trials

    def inputs(self, trial: Trial) -> Inputs:
        """Return all that the runner is told. It has no expected value in it, and no seed."""
        case, other = trial.case, trial.interrupted_by
        expected = self._expected_of(trial)  # now, so that judging needs no torch
        upstream = expected.upstream if self.has_gradients(case) else None
        return Inputs(
            case.args, case.kwargs, upstream, other.args if other else None, trial.repeated
        )

    def judge(self, trial: Trial, stages: Iterator[Observation]) -> Failure | None:
        case = trial.case
        blank = Failure(
            self.exercise,
            case,
            interrupted_by=trial.interrupted_by,
            repeated=trial.repeated,
            gradients_for_ones=lambda: self.expected(case, ones=True).gradients,
        )
        return judge(blank, stages, self._expected_of(trial), self.part)

    def _expected_of(self, trial: Trial) -> Expected:
        return Expected() if trial.case.raises else self.expected(trial.case)

    def run(self, answer: Any, case: Case) -> Failure | None:
        return self.run_trial(answer, Trial(case))

    def run_trial(self, answer: Any, trial: Trial) -> Failure | None:
        inputs = self.inputs(trial)
        with Guard(self.exercise, answer) as guard:
            return self.judge(trial, run(guard, inputs))

    def run_all(self, answer: Any, stop_at_first: bool = False) -> "Evidence":
        if not self.exercise.by_hand:
            return self._run_each_alone(answer, stop_at_first)
        # What passes when interrupted passes alone too, so a right answer is spared those trials.
        first = next(self._failures(answer, self.plan()), None)
        if first is None:
            return Evidence(self, answer, [], self.cases)
        if (alone := self._run_each_alone(answer, stop_at_first)).failures:
            return alone
        alike = [trial for trial in self.plan() if trial.repeated == first.repeated]
        return Evidence(self, answer, list(self._failures(answer, alike)) or [first], [])

    def _failures(self, answer: Any, trials: list[Trial]) -> Iterator[Failure]:
        return filter(None, (self.run_trial(answer, trial) for trial in trials))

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

    def with_part(self, part: str | None) -> "Trials":
        """Return the same cases, judged as another part of the check would judge them."""
        trials = copy(self)
        trials.part = part
        return trials

    def expected(
        self,
        case: Case,
        version: Callable[..., Any] | None = None,
        *,
        ties_as_in: Values | None = None,
        ones: bool = False,
    ) -> Expected:
        """Return what the reference gives, or what a wrong `version` of it gives."""
        backward = self.has_gradients(case)
        question = Question(case, version or self.exercise.reference, backward, ones)
        if question not in self._expected:
            found = look_up(self.exercise, question, self.seed, self.positions.get(case))
            self._expected[question] = found if backward else replace(found, backward=None)
        expected = self._expected[question]
        follows = ties_as_in and self.exercise.any_tie_order
        return expected.with_ties_as_in(ties_as_in or {}) if follows else expected


@dataclass(frozen=True)
class Evidence:
    """How an answer did. A case that is in neither list was not tried."""

    trials: Trials
    answer: Any
    failures: list[Failure]
    passed: list[Case]

    @property
    def comparable_passes(self) -> list[Case]:
        """The passing cases that test as much as the failures do: gradients, if those failed."""
        passed = [case for case in self.passed if case.raises is None]
        if all(failure.stage == "backward" for failure in self.failures):
            return list(filter(self.trials.has_gradients, passed))
        return passed


def spread(things: Sequence[Thing], count: int) -> list[Thing]:
    """Pick `count` of the things, evenly spaced from the last."""
    return list(things[:: -max(1, len(things) // count)][:count])


@lru_cache(maxsize=1024)
def _requires_grad(case: Case) -> bool:
    return bool(leaves_of({"": (case.args, case.kwargs)}))


def size_of(case: Case) -> int:
    """Count a case's numbers. An edge counts as several, since it is not the plainest example."""
    parts = parts_of({"": (*case.args, *case.kwargs.values())}).values()
    arrays = (value_of(part).array for part in parts)
    sizes = [array.size or EMPTY_COUNTS_AS for array in arrays if array is not None]
    return sum(sizes) + EDGE_COUNTS_AS * sum(map(_is_edge, parts))


def _is_edge(part: Any) -> bool:
    return part.ndim == 0 if isinstance(part, Tensor) else isinstance(part, tuple) and not part
