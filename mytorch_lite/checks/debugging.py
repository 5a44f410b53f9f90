"""Hands a learner the input on which their answer failed."""

import sys
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from mytorch_lite import Tensor
from mytorch_lite.checks.exercises import exercise_for
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.running.copies import for_learner
from mytorch_lite.course.errors import UserError

_last_shown: dict[str, Failure] = {}


class FailingInput(NamedTuple):
    args: tuple[Any, ...]
    grad: Tensor | tuple[Tensor, ...] | None


class _Called(BaseException):
    """Stops a `drive` at its call of the answer, and carries the arguments of that call."""


def remember(failure: Failure) -> None:
    _last_shown[failure.exercise.name] = failure


def failing_input(answer: Any) -> FailingInput:
    """Return `(args, grad)`: fresh copies of the input that `answer`'s last report showed.

    Run them with `answer(*args)`, or for an op with `answer.forward(ctx, *args)`. For a model,
    `args` holds its sizes, its weights and its input. `grad` is the gradient that the check sent
    back, or a tuple of them if there were several results. It is None if none was sent.
    """
    exercise = exercise_for(answer, sys._getframe(1).f_globals)
    if exercise.name not in _last_shown:
        raise UserError(f"No check of {exercise.name} has failed yet, so there is no such input.")
    failure = _last_shown[exercise.name]
    bound = exercise.bind(*for_learner((failure.case.args, failure.case.kwargs)))
    bound.apply_defaults()
    args = bound.args
    if exercise.drive and not isinstance(answer, type):
        try:
            with suppress(Exception):  # a drive may give up before it calls the answer
                exercise.drive(_stop, *args)
        except _Called as call:
            args = call.args
    grads = tuple(Tensor(grad.copy()) for grad in failure.upstream.values())
    return FailingInput(args, grads[0] if len(grads) == 1 else grads or None)


def _stop(*args: Any) -> NoReturn:
    raise _Called(*args)
