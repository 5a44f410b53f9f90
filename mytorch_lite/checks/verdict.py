"""`check`: from an answer to a confirmation or a report."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython import get_ipython

from mytorch_lite.checks.debugging import remember
from mytorch_lite.checks.declaration import EXERCISES, Mistake, exercise_for
from mytorch_lite.checks.explaining.example import telling_example
from mytorch_lite.checks.explaining.explanation import explain
from mytorch_lite.checks.explaining.stubs import lacking_in_handout
from mytorch_lite.checks.guard import is_model_answer
from mytorch_lite.checks.running.prepared import trials_for
from mytorch_lite.checks.running.trials import Trials
from mytorch_lite.checks.showing import html
from mytorch_lite.checks.showing.report import Report
from mytorch_lite.checks.showing.text import as_text
from mytorch_lite.checks.step_limit import TooManySteps, step_limit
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

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of the checker's stack."""
        # Validate shows nothing but this text.
        if os.environ.get("NBGRADER_EXECUTION") == "validate":
            return str(self).replace("`", "").splitlines()
        if not self._shown:  # a kernel asks for the traceback twice
            self._shown = True
            show(str(self), html.as_html(self._report))
        return [f"{self.exercise} {'is not written' if self.unwritten else 'does not pass'} yet."]


def check(answer: Any, part: str | None = None, *, seed: int | None = None) -> None:
    """Hold `answer` against torch. Confirm that it matches, or raise CheckFailed saying why not.

    The exercise is the one with the answer's name. `part` is "forward" to compare only results,
    or "backward" to compare only gradients. `seed` picks other random inputs.
    """
    exercise = exercise_for(answer)
    if part not in (None, *PARTS):
        raise ValueError(f"part must be 'forward', 'backward' or None; got {part!r}")
    trials = trials_for(exercise, part, seed or 0)
    if not trials.cases:
        raise ValueError(f"{exercise.name} has no case that could check {part or 'it'}")
    if get_ipython() and _is_ours(answer):
        raise CheckFailed(_not_your_own(exercise.name))
    evidence = trials.run_all(answer)
    if evidence.failures:
        example = telling_example(evidence)
        remember(example)
        # Grading needs the verdict alone, and a class's worth of searches would add up.
        grading = os.environ.get("NBGRADER_EXECUTION") == "autograde"
        raise CheckFailed(explain(evidence, example, try_edits=not grading))
    name = f"`{exercise.name}`" + (f" ({part})" if part else "")
    message = f"{name} is right on all {len(trials.cases)} inputs."
    show(f"Passed. {message}".replace("`", ""), html.confirmation(message))


def passes(answer: Any, name: str | None = None, *, seed: int = 0) -> bool | None:
    """The verdict alone, in silence. `name` is the exercise, if the answer has another name.

    The result is None if there is no such exercise.
    """
    exercise = EXERCISES.get(name or getattr(answer, "__name__", ""))
    if exercise is None:
        return None
    named = answer if hasattr(answer, "__name__") else lambda *a, **k: answer(*a, **k)
    return not Trials(exercise, None, seed).run_all(named, stop_at_first=True).failures


@contextmanager
def trying() -> Iterator[None]:
    """Run an example that calls the learner's answers, which may be unwritten or wrong."""
    try:
        with step_limit():
            yield
    except NotImplementedError as error:
        unwritten = "This example runs once the exercises that it uses are written."
        _notify(" ".join(lacking_in_handout(error) or [unwritten]))
    except UserError as error:
        _notify(str(error))
    except (Exception, TooManySteps) as error:
        _notify(f"This example stopped with {type(error).__name__}: {error}")


def _notify(message: str) -> None:
    show(message, html.notice(message))


def _is_ours(answer: Any) -> bool:
    """In an export, the learner's answer stands in the model answer's place, and is not ours."""
    return is_model_answer(answer) and answer.__module__ == MODEL_ANSWERS[answer.__name__].module


def _not_your_own(name: str) -> Report:
    advice = "An import has replaced your definition. Remove it, and run your own cell again."
    headline = f"This `{name}` is the framework's, not yours."
    return Report(name, headline, mistake=Mistake("uses the framework's answer", advice))
