"""Calls a learner's answer for a picture, even if it is unwritten, raises or never ends."""

import copy
import io
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any

from mytorch_lite.checks.debuggers import skipping_breakpoints
from mytorch_lite.checks.step_limit import TooManySteps, step_limit
from mytorch_lite.widgets.toolkit.controls import shortened
from mytorch_lite.widgets.toolkit.page import note

STEPS = 200_000  # pictures have tiny inputs, and a slider should not stick on an endless loop


@dataclass(frozen=True)
class Attempt:
    """Holds the `value` that an answer returned, or a `problem` such as "is not written yet"."""

    value: Any = None
    problem: str | None = None
    unwritten: bool = False

    def note(self, name: str) -> str:
        """Return the problem as a note. An answer that is only unwritten gets no red warning."""
        if self.problem is None:
            return ""
        if self.unwritten:
            return note(
                f"Your `{name}` {self.problem}. Write it and run its cell, and it appears here."
            )
        return note(f"Your `{name}` {self.problem}.", "bad")


def attempt(answer: Callable[..., Any], *args: Any, **kwargs: Any) -> Attempt:
    """Call `answer` on copies of the arguments. Hide its output, and limit its steps.

    Breakpoints are skipped. The result may be of any type, so code that reads it can fail too.
    Put that code in one function with the call, and attempt that function.
    """
    args, kwargs = copy.deepcopy((args, kwargs))
    hidden = io.StringIO()
    try:
        with (
            redirect_stdout(hidden),
            redirect_stderr(hidden),
            warnings.catch_warnings(action="ignore"),
            skipping_breakpoints(lambda *_, **__: None),
            step_limit(STEPS),
        ):
            return Attempt(answer(*args, **kwargs))
    except NotImplementedError:
        return Attempt(problem="is not written yet", unwritten=True)
    except TooManySteps:
        return Attempt(problem="did not finish: look for a loop that never ends")
    except (Exception, SystemExit) as error:
        reason = f"{type(error).__name__}: {error}".rstrip(":. ")
        return Attempt(problem=f"raised {shortened(reason, 300)}")
