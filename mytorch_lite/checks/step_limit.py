"""Stops an endless loop by counting steps, so that no verdict depends on a clock.

Only the learner's code takes steps: one for each line, and `LIBRARY_CALL` for each call into the
framework or a library, however much that goes on to do.
"""

import dis
import inspect
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

MAX_STEPS = 2_000_000
LIBRARY_CALL = 20  # so that a loop of slow calls is stopped about as soon as one of plain lines

_LIBRARIES = (Path(__file__).parents[1], Path(sysconfig.get_path("stdlib")))
_TURNS = {code for name, code in dis.opmap.items() if "JUMP_BACKWARD" in name or name == "FOR_ITER"}
_JUMP_TO_ITSELF = bytes([dis.opmap["JUMP_BACKWARD"], 1])


class TooManySteps(BaseException):
    """The limit was reached. Code that catches this meets it again at its next loop or call."""


@contextmanager
def step_limit(
    steps: int = MAX_STEPS, on_call: Callable[[FrameType], None] | None = None
) -> Iterator[None]:
    """Raise TooManySteps once the learner's code has taken `steps` steps in the block.

    `on_call` sees the frame of every Python function as it starts, and may raise.
    """
    counter = _Counter(steps, on_call)
    # The block itself may be the learner's, as under `with trying():`.
    block: Any = sys._getframe()
    while block.f_back and not _is_learners(block.f_code.co_filename):
        block = block.f_back
    debugger, before = sys.gettrace(), (block.f_trace, block.f_trace_opcodes)
    token = _current.set(counter)
    counter.resume(block)
    try:
        yield
    finally:
        block.f_trace, block.f_trace_opcodes = before
        sys.settrace(debugger)
        _current.reset(token)
    if counter.taken > counter.limit:
        raise counter.error()


def allow_more_steps(steps: int) -> None:
    """Raise the limit that is in force, if any, for an input that is unusually large."""
    if counter := _current.get():
        counter.limit += steps


@contextmanager
def unwatched() -> Iterator[None]:
    """Let a check's own work, which calls none of the learner's code, run at full speed."""
    tracer = sys.gettrace()
    sys.settrace(None)
    try:
        yield
    finally:
        sys.settrace(tracer)


@cache
def _is_learners(filename: str) -> bool:
    path = Path(filename)
    return not (
        filename.startswith("<frozen ")
        or {"site-packages", "dist-packages"} & {*path.parts}
        or any(map(path.is_relative_to, _LIBRARIES))
    )


class _Counter:
    def __init__(self, limit: int, on_call: Callable[[FrameType], None] | None) -> None:
        self.limit, self.taken = limit, 0
        self._on_call = on_call
        self._follow = self._step  # made once: Python does not hold it while it runs

    def error(self) -> TooManySteps:
        return TooManySteps(f"still running after {self.limit:,} steps")

    def resume(self, frame: FrameType) -> None:
        if _is_learners(frame.f_code.co_filename):
            self._watch(frame)
        sys.settrace(self._enter)

    def _watch(self, frame: FrameType) -> None:
        frame.f_trace = self._follow
        if _JUMP_TO_ITSELF in frame.f_code.co_code:  # `while True: pass` starts no line in 3.11
            frame.f_trace_opcodes = True

    def _enter(self, frame: FrameType, event: str, arg: Any) -> None:
        try:
            if self._on_call:
                self._on_call(frame)
            if _is_learners(frame.f_code.co_filename):
                # A generator is also entered to be closed, where nobody would hear an error.
                if self.taken > self.limit and not frame.f_code.co_flags & inspect.CO_GENERATOR:
                    raise self.error()
                self._watch(frame)
            elif frame.f_back and frame.f_back.f_trace is self._follow:
                self.taken += LIBRARY_CALL
        except BaseException:
            self._outlive_error(frame)
            raise

    def _step(self, frame: FrameType, event: str, arg: Any) -> None:
        self.taken += 1
        if self.taken <= self.limit:
            return
        # Stop where a loop turns round. No `try` inside the loop covers that place, and on the
        # way out each `with` and `finally` still runs.
        if not frame.f_trace_opcodes:
            frame.f_trace_opcodes = True
            self.resume(frame)  # Python 3.12 looks at that flag only in `settrace`
        if event in ("line", "opcode") and _is_at_a_turn(frame):
            self._outlive_error(frame)
            raise self.error()

    def _outlive_error(self, frame: FrameType) -> None:
        """When a tracer raises, Python stops tracing and then drops `f_trace`. Resume just then."""
        frame.f_trace = _WhenDropped(lambda: self.resume(frame))  # type: ignore[assignment]


class _WhenDropped:
    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def __del__(self) -> None:
        self._action()


def _is_at_a_turn(frame: FrameType) -> bool:
    if frame.f_lineno is None:  # the jump that ends a `for` may have no line for a report to show
        return False
    opcodes = frame.f_code.co_code[frame.f_lasti :: 2]
    return next(opcode for opcode in opcodes if opcode != dis.EXTENDED_ARG) in _TURNS


_current: ContextVar[_Counter | None] = ContextVar("step counter", default=None)
