"""A check whose runner is in another process, which the judge does not trust.

The request holds inputs alone. It comes from the judge, so it can be a pickle. The response is
plain data, as `running/plain_data.py` describes it.
"""

import inspect
import pickle
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import cloudpickle

from mytorch_lite.checks.declaration import Exercise, declare
from mytorch_lite.checks.exercises import all_exercises, exercise_named
from mytorch_lite.checks.explaining.explanation import bare_report
from mytorch_lite.checks.guard import Guard
from mytorch_lite.checks.running import plain_data
from mytorch_lite.checks.running.runner import FINAL, run
from mytorch_lite.checks.running.trials import Trial, Trials
from mytorch_lite.checks.showing.report import Report
from mytorch_lite.checks.torch_stand_in import is_real_torch_loaded
from mytorch_lite.checks.verdict import CheckFailed, confirmation, not_your_own

MAX_REPORT = 20_000  # characters


class RemoteCheck:
    """The judge's side of `check(name, part, seed=seed)` for each seed. Making one needs torch."""

    def __init__(self, name: str, part: str | None, seeds: Iterable[int]) -> None:
        exercise = exercise_named(name)
        self._name = name
        self._trials: dict[bytes, tuple[Trials, Trial]] = {}  # a case on every seed runs once
        for seed in seeds:
            trials = Trials(exercise, part, seed)
            if not trials.cases:
                raise ValueError(f"{name} has no case that could check {part or 'it'}")
            for trial in trials.plan():
                self._trials.setdefault(cloudpickle.dumps(trials.inputs(trial)), (trials, trial))
        self.confirmation = confirmation(name, part, len(trials.cases))  # as text and as HTML
        inputs = [trials.inputs(trial) for trials, trial in self._trials.values()]
        self.request = cloudpickle.dumps((name, inputs, _only_signature(exercise)))

    def judge(self, response: bytes) -> CheckFailed | None:
        """Return why the answer fails, or None if it passes. Any bytes at all may come."""
        try:
            report = self._first_failure(plain_data.read(response))
            failed = CheckFailed(report) if report else None
        except Exception:  # a response that cannot be read earns nothing
            headline = f"`{self._name}` gave results that are too large, or cannot be read."
            return CheckFailed(Report(self._name, headline))
        if report and len(str(failed)) > MAX_REPORT:
            return CheckFailed(Report(self._name, report.headline[: MAX_REPORT // 50]))
        return failed

    def _first_failure(self, responses: list[Any]) -> Report | None:
        for position, (trials, trial) in enumerate(self._trials.values()):
            stages = (plain_data.decode(stage, trial.case) for stage in responses[position])
            if failure := trials.judge(trial, stages):
                return bare_report(failure, "It fails on this input:")
        return None


def respond(answer: Any, request: bytes) -> bytes:
    """Run the answer on every input of the request. This is the kernel's side."""
    name, inputs, reference = pickle.loads(request)
    exercise = replace(all_exercises()[name], reference=reference)
    if not is_real_torch_loaded():
        declare(exercise)  # for the report, which may be asked for later
    if failed := not_your_own(answer):
        raise failed
    responses = []
    with Guard(exercise, answer) as guard:
        for each in inputs:
            stages = list(run(guard, each))
            responses.append([plain_data.encode(stage) for stage in stages])
            if isinstance(stages[-1].error, FINAL):
                break
    return plain_data.write(responses)


def _only_signature(exercise: Exercise) -> Callable[..., None]:
    """Make a function that has only the signature of the reference.

    The runner needs the names of the arguments, and a reference from torch has none without torch.
    """

    def reference() -> None:
        pass

    parameters = inspect.signature(exercise.reference).parameters.values()
    plain = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    reference.__signature__ = inspect.Signature(plain)  # type: ignore[attr-defined]
    return reference
