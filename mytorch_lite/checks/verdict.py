"""`check`: from an answer to a confirmation or a report."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython import get_ipython

from mytorch_lite.checks.debuggers import allowing_debuggers, debugger_is_attached
from mytorch_lite.checks.debugging import (
    keep_for_post_mortem,
    notify,
    remember,
    rerun,
    traceback_into,
)
from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.exercises import all_exercises, exercise_for
from mytorch_lite.checks.explaining.example import telling_example
from mytorch_lite.checks.explaining.explanation import explain
from mytorch_lite.checks.explaining.stubs import lacking_in_handout
from mytorch_lite.checks.guard import is_model_answer
from mytorch_lite.checks.locating.trace import Tracer
from mytorch_lite.checks.running.expected import VISIBLE_SEED
from mytorch_lite.checks.running.runner import FINAL
from mytorch_lite.checks.running.trials import Evidence, Trials
from mytorch_lite.checks.showing import html
from mytorch_lite.checks.showing.report import Report
from mytorch_lite.checks.showing.text import as_text
from mytorch_lite.checks.step_limit import MAX_STEPS, TooManySteps
from mytorch_lite.course.display import show
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.syllabus import MODEL_ANSWERS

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

    @property
    def html(self) -> str:
        return html.as_html(self._report)

    def _render_traceback_(self) -> list[str]:
        """Return what IPython shows in place of the checker's stack."""
        # Validate shows nothing but this text.
        if os.environ.get("NBGRADER_EXECUTION") == "validate":
            return str(self).replace("`", "").splitlines()
        if not self._shown:  # a kernel asks for the traceback twice
            self._shown = True
            show(str(self), self.html)
        return [f"{self.exercise} {'is not written' if self.unwritten else 'does not pass'} yet."]


def check(answer: Any, part: str | None = None, *, seed: int | None = None) -> None:
    """Hold `answer` against torch. Confirm that it matches, or raise CheckFailed saying why not.

    The exercise is the one with the answer's name. `part` is "forward" to compare only results,
    or "backward" to compare only gradients. `seed` picks other random inputs.
    """
    exercise = exercise_for(answer, sys._getframe(1).f_globals)
    if part not in (None, *PARTS):
        raise ValueError(f"part must be 'forward', 'backward' or None; got {part!r}")
    trials = Trials(exercise, part, seed or VISIBLE_SEED)
    if not trials.cases:
        raise ValueError(f"{exercise.name} has no case that could check {part or 'it'}")
    if failed := not_your_own(answer):
        raise failed
    evidence = trials.run_all(answer)
    if evidence.failures:
        raise _failed(evidence)
    show(*confirmation(exercise.name, part, len(trials.cases)))


def _failed(evidence: Evidence) -> CheckFailed:
    example = telling_example(evidence)
    remember(evidence.trials, example)
    # Grading needs no line to mend, and a whole class's searches would take long.
    execution = os.environ.get("NBGRADER_EXECUTION")
    tracer = Tracer(evidence.trials, evidence.answer, example)
    failed = CheckFailed(explain(evidence, tracer, try_edits=execution != "autograde"))
    if execution or not get_ipython() or isinstance(example.error, FINAL):
        return failed
    # The guard keeps debuggers out. Let one that is waiting stop once, on the input that is shown.
    if example.met_breakpoint or debugger_is_attached():
        rerun(evidence.trials, evidence.answer, example)
    return failed.with_traceback(traceback_into(tracer, evidence.answer))


def confirmation(name: str, part: str | None, inputs: int) -> tuple[str, str]:
    """Return what a passing check says, as text and as HTML."""
    message = f"`{name}`{f' ({part})' if part else ''} is right on all {inputs} inputs."
    return f"Passed. {message}".replace("`", ""), html.confirmation(message)


def passes(answer: Any, name: str | None = None, *, seed: int = VISIBLE_SEED) -> bool | None:
    """Return the verdict, and print nothing. `name` is the exercise, if the answer has another.

    The result is None if there is no such exercise.
    """
    exercise = all_exercises().get(name or getattr(answer, "__name__", ""))
    if exercise is None:
        return None
    return not Trials(exercise, None, seed).run_all(answer, stop_at_first=True).failures


@contextmanager
def trying() -> Iterator[None]:
    """Run an example that calls the learner's answers, which may be unwritten or wrong."""
    try:
        with allowing_debuggers(MAX_STEPS):
            yield
    except NotImplementedError as error:
        unwritten = "This example runs once the exercises that it uses are written."
        notify(" ".join(lacking_in_handout(error) or [unwritten]))
    except UserError as error:
        notify(str(error))
    except (Exception, TooManySteps) as error:
        keep_for_post_mortem(error)
        notify(f"This example stopped with {type(error).__name__}: {error}")


def not_your_own(answer: Any) -> CheckFailed | None:
    """In a notebook, refuse the framework's own answer, which an import has put in its place."""
    if not get_ipython() or not is_model_answer(answer):
        return None
    name = answer.__name__
    if answer.__module__ != MODEL_ANSWERS[name].module:  # an export holds the learner's own
        return None
    advice = "An import has replaced your definition. Remove it, and run your own cell again."
    mistake = Mistake("uses the framework's answer", advice)
    headline = f"This `{name}` is the framework's, not yours."
    return CheckFailed(Report(name, headline, mistake=mistake))
