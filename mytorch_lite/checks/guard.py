"""Watches an answer while it runs: what it calls, what it prints, and whether it ever ends.

This guards against accidents. It is no security boundary.
"""

import inspect
import io
import linecache
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import (
    AbstractContextManager,
    ExitStack,
    nullcontext,
    redirect_stderr,
    redirect_stdout,
)
from dataclasses import dataclass
from functools import cache
from types import FrameType
from typing import Any, Self

import numpy as np

from mytorch_lite.checks import torch_stand_in
from mytorch_lite.checks.debuggers import skipping_breakpoints
from mytorch_lite.checks.declaration import Exercise
from mytorch_lite.checks.step_limit import OnCall, step_limit
from mytorch_lite.course.syllabus import MODEL_ANSWERS, answers_from

MAX_PRINTED = 1000


class OutOfBounds(BaseException):
    """The answer used what it is meant to build. `except Exception` cannot swallow this."""


class ReachedTorch(OutOfBounds):
    pass


class ReachedFramework(OutOfBounds):
    pass


@dataclass(frozen=True)
class Line:
    """A line of the learner's code."""

    function: str
    number: int
    source: str


def is_model_answer(answer: Any) -> bool:
    model = MODEL_ANSWERS.get(getattr(answer, "__name__", ""))
    return model is not None and answer is model.load()


def message_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:  # a KeyError shows its key, which may be any object of the learner's
        return ""


def namespace_of(answer: Any) -> dict[str, Any]:
    """Return the globals in which the answer was written: the learner's notebook or script."""
    members = vars(answer).values() if isinstance(answer, type) else [answer]
    functions = (inspect.unwrap(member) for member in members)
    return next((f.__globals__ for f in functions if inspect.isfunction(f)), {})


@cache
def _forbidden_in(lesson: str | None) -> dict[str | None, set[str]]:
    """Return, by module, the names of the model answers that this lesson may not use."""
    names: dict[str | None, set[str]] = {}
    for answer in answers_from(lesson) if lesson else ():
        names.setdefault(answer.module, set()).add(answer.name)
    return names


class Guard:
    """Watches one answer. In its `with` block, output is captured and breakpoints are skipped."""

    def __init__(self, exercise: Exercise, answer: Any) -> None:
        self.exercise, self.answer = exercise, answer
        self.namespace = namespace_of(answer)
        self.called: set[str] = set()  # the learner's own functions, such as "Cat.forward"
        self.met_breakpoint = False
        self._output = _FirstCharacters()
        self._trespass: OutOfBounds | None = None
        self._forbidden = _forbidden_in(None if is_model_answer(answer) else exercise.taught_in)
        watched = [*self._forbidden, self.namespace.get("__name__"), torch_stand_in.__name__]
        self._on_call_in: OnCall = dict.fromkeys(watched, self._on_call)

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            # nbgrader gives no points to a cell that writes to stderr, as a warning does.
            undo.enter_context(redirect_stdout(self._output))
            undo.enter_context(redirect_stderr(self._output))
            undo.enter_context(warnings.catch_warnings(action="default"))
            undo.enter_context(np.errstate(all="warn", under="ignore"))
            undo.enter_context(skipping_breakpoints(self._note_breakpoint))
            warnings.showwarning = self._note_warning
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._undo.close()

    @property
    def printed(self) -> str:
        return self._output.getvalue()

    def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with (
            _on_torch_call(self._refuse_torch),
            step_limit(self.exercise.max_steps, self._on_call_in),
        ):
            result = function(*args, **kwargs)
        if self._trespass:  # a bare `except:` swallowed it
            raise self._trespass
        return result

    def lines_that_raised(self, error: BaseException) -> list[Line]:
        """List the last line that ran in each of the learner's functions, outermost first."""
        lines = {}
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_globals is self.namespace:
                function = frame.f_code.co_qualname.partition(".<")[0]
                source = linecache.getline(frame.f_code.co_filename, number).strip()
                lines[function] = Line(function, number, source)
        return list(lines.values())

    def _on_call(self, frame: FrameType) -> None:
        function, namespace = frame.f_code.co_qualname, frame.f_globals
        forbidden = self._forbidden.get(namespace.get("__name__"))
        if forbidden and (name := function.partition(".")[0]) in forbidden:
            while frame.f_back and frame.f_back.f_globals is not self.namespace:
                frame = frame.f_back
            entry = frame.f_code.co_qualname if frame.f_back else function
            route = "" if entry == function else f", through `{entry}`"
            self._trespass = ReachedFramework(f"the framework's own `{name}`{route}")
            raise self._trespass
        if namespace is self.namespace:
            self.called.add(function)
        elif frame.f_code is torch_stand_in.refuse.__code__:
            self._refuse_torch(frame.f_locals["name"])

    def _refuse_torch(self, function: str) -> None:
        self._trespass = ReachedTorch(f"`{function}`")
        raise self._trespass

    def _note_breakpoint(self, *_: Any, **__: Any) -> None:
        self.met_breakpoint = True

    def _note_warning(self, message: Warning | str, category: type, *_: Any, **__: Any) -> None:
        """Note a warning with its line. A nan may first appear far above where it is seen."""
        places = (
            f" in {frame.f_code.co_qualname.partition('.<')[0]}, line {number}"
            for frame, number in traceback.walk_stack(sys._getframe())
            if frame.f_globals is self.namespace
        )
        self._output.write(f"{category.__name__}{next(places, '')}: {message}\n")


class _FirstCharacters(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: MAX_PRINTED - self.tell()])
        return len(text)


def _on_torch_call(callback: Callable[[str], None]) -> AbstractContextManager[Any]:
    """Give `callback` the name of each torch function that is called in the block."""
    return _torch_mode()(callback) if torch_stand_in.is_real_torch_loaded() else nullcontext()


@cache
def _torch_mode() -> Any:
    from torch.overrides import TorchFunctionMode, resolve_name

    class OnTorchCall(TorchFunctionMode):
        def __init__(self, callback: Callable[[str], None]) -> None:
            self._callback = callback

        def __torch_function__(self, func: Any, *_: Any, **__: Any) -> None:
            self._callback(resolve_name(func) or "torch")

    return OnTorchCall
