"""Lets a learner rerun the input on which their answer failed, under any debugger."""

import os
import sys
from contextlib import nullcontext, suppress
from operator import call
from types import TracebackType
from typing import Any, NamedTuple, NoReturn

from IPython import get_ipython

from mytorch_lite import Tensor
from mytorch_lite.checks.debuggers import allowing_debuggers
from mytorch_lite.checks.declaration import Exercise
from mytorch_lite.checks.exercises import exercise_for
from mytorch_lite.checks.explaining.example import telling_example
from mytorch_lite.checks.explaining.explanation import bare_report
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import namespace_of
from mytorch_lite.checks.locating.errors import traceback_entries
from mytorch_lite.checks.locating.trace import Tracer
from mytorch_lite.checks.running.copies import for_learner
from mytorch_lite.checks.running.expected import VISIBLE_SEED
from mytorch_lite.checks.running.runner import start_call
from mytorch_lite.checks.running.trials import Trial, Trials
from mytorch_lite.checks.showing import html
from mytorch_lite.checks.showing.text import as_text
from mytorch_lite.checks.step_limit import TooManySteps
from mytorch_lite.course.display import show

_last_shown: dict[str, tuple[Trials, Failure]] = {}


class FailingInput(NamedTuple):
    args: tuple[Any, ...]
    grad: Tensor | tuple[Tensor, ...] | None


class WrongResult(AssertionError):
    """Ends a `debug` in which the answer raised nothing. It gives `%debug` a place to start."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class _Called(BaseException):
    """Stops a `drive` at its call of the answer, and carries the arguments of that call."""


def debug(answer: Any) -> None:
    """Run `answer` on the input on which it fails, forward and backward, as ordinary code.

    Its prints appear, and breakpoints and `pdb` stop in it. Afterwards `%debug` opens in it.
    If the answer passes its check, this only says so.
    """
    __tracebackhide__ = True
    if "NBGRADER_EXECUTION" in os.environ:  # nobody is there to answer a debugger
        return
    exercise = exercise_for(answer, sys._getframe(1).f_globals)
    trials, failure = _failure_now(exercise, answer)
    if failure is None:
        return notify(f"`{exercise.name}` passes its check, so there is nothing to debug.")
    report = bare_report(failure, "Running your code again, on this input:")
    if report.unwritten:
        return notify(report.headline)
    show(as_text(report), html.as_html(report))
    error = rerun(trials, answer, failure)
    if error is None:
        error = WrongResult("Your code ran to its end. Run %debug to look at its variables there.")
        error.__traceback__ = traceback_into(Tracer(trials, answer, failure), answer)
    if (shell := get_ipython()) is None:
        raise error
    shell.showtraceback((type(error), error, error.__traceback__), tb_offset=0)


def failing_input(answer: Any) -> FailingInput:
    """Return `(args, grad)`: fresh copies of the input that `answer`'s last report showed.

    Run them with `answer(*args)`, or for an op with `answer.forward(ctx, *args)`. For a model,
    `args` holds its sizes, its weights and its input. `grad` is the gradient that the check sent
    back, or a tuple of them if there were several results. It is None if none was sent.
    If there was no report and the answer passes, this says so, and gives an input that passes.
    """
    exercise = exercise_for(answer, sys._getframe(1).f_globals)
    trials, failure = _last_shown.get(exercise.name) or _failure_now(exercise, answer)
    if failure is None:
        notify(f"`{exercise.name}` passes its check, so this is an input that passes.")
    inputs = trials.inputs(Trial(failure.case if failure else trials.cases[0]))
    bound = exercise.bind(*for_learner((inputs.args, inputs.kwargs)))
    bound.apply_defaults()
    args = bound.args
    if exercise.drive and not isinstance(answer, type):
        try:
            with suppress(Exception):  # a drive may give up before it calls the answer
                exercise.drive(_stop, *args)
        except _Called as called:
            args = called.args
    upstream = failure.upstream if failure else inputs.upstream or {}
    grads = tuple(Tensor(grad.copy()) for grad in upstream.values())
    return FailingInput(args, grads[0] if len(grads) == 1 else grads or None)


def remember(trials: Trials, failure: Failure) -> None:
    _last_shown[failure.exercise.name] = trials, failure


def notify(message: str) -> None:
    show(message.replace("`", ""), html.notice(message))


def rerun(trials: Trials, answer: Any, failure: Failure) -> BaseException | None:
    """Run the failing case with no guard. Return the error that it raised in the learner's code."""
    inputs = trials.inputs(_trial_of(failure))
    run = start_call(failure.exercise, answer, inputs, invoke=call)
    try:
        with allowing_debuggers(
            failure.exercise.max_steps if failure.raised(TooManySteps) else None
        ):
            run.forward()
            if inputs.upstream is not None:
                with suppress(Exception) if failure.stage == "forward" else nullcontext():
                    run.backward()
    except (Exception, TooManySteps) as error:
        if own := _learners_part(error, namespace_of(answer)):
            return error.with_traceback(own)
    return None


def traceback_into(tracer: Tracer, answer: Any) -> TracebackType | None:
    """Return a traceback that ends where the learner's code raised, or else where it returned."""
    failure = tracer.example
    if failure.error and (own := _learners_part(failure.error, namespace_of(answer))):
        return own
    frames = [x for code, x in tracer.trace.frames.items() if code.co_name == failure.stage]
    frames = frames or list(tracer.trace.frames.values())
    return next((TracebackType(None, f, f.f_lasti, f.f_lineno) for f in frames), None)


def keep_for_post_mortem(error: BaseException) -> None:
    """Make `%debug` open where the notebook's code raised `error`, although it was caught."""
    if (shell := get_ipython()) and (own := _learners_part(error, shell.user_ns)):
        error = error.with_traceback(own)
        vars(sys).update(
            last_type=type(error), last_value=error, last_exc=error, last_traceback=own
        )


def _learners_part(error: BaseException, namespace: dict[str, Any]) -> TracebackType | None:
    """Copy its traceback without the frames of the checker, the framework and NumPy."""
    own = None
    for each in reversed(traceback_entries(error)):
        if each.tb_frame.f_globals is namespace:
            own = TracebackType(own, each.tb_frame, each.tb_lasti, each.tb_lineno)
    return own


def _failure_now(exercise: Exercise, answer: Any) -> tuple[Trials, Failure | None]:
    """Keep to the input that the last report showed, for as long as the answer fails on it."""
    if exercise.name in _last_shown:
        trials, shown = _last_shown[exercise.name]
        if failure := trials.run_trial(answer, _trial_of(shown)):
            return trials, failure
    trials = Trials(exercise, None, VISIBLE_SEED)
    evidence = trials.run_all(answer)
    return trials, telling_example(evidence) if evidence.failures else None


def _trial_of(failure: Failure) -> Trial:
    return Trial(failure.case, failure.interrupted_by, failure.repeated)


def _stop(*args: Any) -> NoReturn:
    raise _Called(*args)
