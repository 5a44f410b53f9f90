"""`check`: from an answer to a confirmation or a report."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython import get_ipython

from mytorch_lite.checks import html_report
from mytorch_lite.checks.declaration import EXERCISES, Case, Exercise, Mistake, exercise_for
from mytorch_lite.checks.diagnosis import certain_mistake, likely_mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import is_model_answer, namespace_of
from mytorch_lite.checks.report import Report, report_failure, report_unwritten
from mytorch_lite.checks.text_report import as_text
from mytorch_lite.checks.trial import cases_for, failures_of
from mytorch_lite.common.display import show
from mytorch_lite.common.step_limit import TooManySteps, step_limit
from mytorch_lite.common.syllabus import MODEL_ANSWERS

PARTS = ("forward", "backward")


class CheckFailed(AssertionError):
    """An answer did not pass. `str()` of it is the whole report."""

    def __init__(self, report: Report) -> None:
        super().__init__(as_text(report))
        self.exercise = report.exercise
        self.headline = report.headline
        self.unwritten = report.unwritten
        self.mistake = report.mistake.name if report.mistake else None
        self._report, self._shown = report, False

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of the checker's stack."""
        # Validate shows nothing but this text.
        if os.environ.get("NBGRADER_EXECUTION") == "validate":
            return str(self).replace("`", "").splitlines()
        if not self._shown:  # a kernel asks for the traceback twice
            self._shown = True
            show(str(self), html_report.as_html(self._report))
        return [f"{self.exercise} {'is not written' if self.unwritten else 'does not pass'} yet."]


def check(answer: Any, part: str | None = None, *, seed: int | None = None) -> None:
    """Hold `answer` against torch. Confirm that it matches, or raise CheckFailed saying why not.

    The exercise is the one with the answer's name. `part` is "forward" to compare only results,
    or "backward" to compare only gradients. `seed` picks other random inputs.
    """
    exercise = exercise_for(answer)
    if part not in (None, *PARTS):
        raise ValueError(f"part must be 'forward', 'backward' or None; got {part!r}")
    seed = seed or 0
    cases = cases_for(exercise, part, seed)
    if not cases:
        raise ValueError(f"{exercise.name} has no case that could check {part or 'it'}")
    if get_ipython() and _is_ours(answer):
        raise CheckFailed(_not_your_own(exercise.name))
    failures = failures_of(exercise, answer, cases, part, seed)
    if failures:
        raise CheckFailed(_explain(answer, failures, cases, seed))
    name = f"`{exercise.name}`" + (f" ({part})" if part else "")
    message = f"{name} is right on all {len(cases)} inputs."
    show(f"Passed. {message}".replace("`", ""), html_report.confirmation(message))


@contextmanager
def trying() -> Iterator[None]:
    """Run an example that calls the learner's answers, which may be unwritten or wrong."""
    try:
        with step_limit():
            yield
    except NotImplementedError:
        _notify("This example runs once the exercises that it uses are written.")
    except (Exception, TooManySteps) as error:
        _notify(f"This example stopped with {type(error).__name__}: {error}")


def _notify(message: str) -> None:
    show(message, html_report.notice(message))


def _is_ours(answer: Any) -> bool:
    """In an export, the learner's answer stands in the model answer's place, and is not ours."""
    return is_model_answer(answer) and answer.__module__ == MODEL_ANSWERS[answer.__name__].module


def _not_your_own(name: str) -> Report:
    advice = "An import has replaced your definition. Remove it, and run your own cell again."
    headline = f"This `{name}` is the framework's, not yours."
    return Report(name, headline, mistake=Mistake("uses the framework's answer", advice))


def _explain(answer: Any, failures: list[Failure], cases: list[Case], seed: int) -> Report:
    smallest = failures[0]
    if smallest.raised(NotImplementedError):
        stub = smallest.lines[-1].function if smallest.lines else answer.__name__
        return report_unwritten(answer.__name__, stub)
    mistake = (
        _wrong_earlier_answer(answer, smallest, seed)
        or certain_mistake(smallest)
        or likely_mistake(failures, cases)
    )
    tally = "The smallest input that fails:"
    if len(failures) > 1:
        tally = f"{len(failures)} of {len(cases)} inputs fail. The smallest:"
    return report_failure(smallest, mistake, tally)


def _wrong_earlier_answer(answer: Any, failure: Failure, seed: int) -> Mistake | None:
    namespace = namespace_of(answer)
    for name, exercise in EXERCISES.items():
        if name == answer.__name__ or name not in namespace:
            continue
        for function, part in _functions_of(exercise).items():
            if function not in failure.called:
                continue
            cases = cases_for(exercise, part, seed)
            if failures_of(exercise, namespace[name], cases, part, seed):
                return Mistake(
                    f"builds on a wrong {name}",
                    f"This calls your `{function}`, which fails its own check. Mend that first, "
                    "run its cell, and check again.",
                )
    return None


def _functions_of(exercise: Exercise) -> dict[str, str | None]:
    """The functions that make up an answer, each with the part that checks it."""
    if exercise.by_hand:
        return {f"{exercise.name}.{part}": part for part in PARTS}
    return {exercise.name: None}
