"""Stops an endless loop by counting steps, so that no verdict depends on a clock."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

MAX_STEPS = 2_000_000


class TooManySteps(BaseException):
    """Not an Exception, so that an `except Exception` inside the loop cannot swallow it."""


@contextmanager
def step_limit(
    steps: int = MAX_STEPS, on_call: Callable[[FrameType], None] | None = None
) -> Iterator[None]:
    """Raise TooManySteps once the functions called in the block have run `steps` lines.

    `on_call` sees the frame of every Python function as it starts.
    """
    taken = 0

    def count(frame: FrameType, event: str, arg: Any) -> Any:
        nonlocal taken
        if event == "line":
            taken += 1
            if taken > steps:
                raise TooManySteps(f"still running after {steps:,} lines of Python")
        elif event == "call" and on_call is not None:
            on_call(frame)
        return count

    debugger = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(debugger)
