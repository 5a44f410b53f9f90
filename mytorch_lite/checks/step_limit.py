"""Stops an endless loop by counting steps, so that no verdict depends on a clock.

Only the learner's code takes steps: one for each line, and `LIBRARY_CALL` for each call into the
framework or a library, however much that call goes on to do.
"""

import contextlib
import dis
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

OnCall = dict[str | None, Callable[[FrameType], None]]

MAX_STEPS = 2_000_000
LIBRARY_CALL = 20  # so that a loop of slow calls is stopped about as soon as one of plain lines

# This package and the standard library. In a browser, the standard library is a zip file.
_LIBRARIES = (Path(__file__).parents[1], Path(inspect.__file__).parent)
_JUMP_TO_ITSELF = bytes([dis.opmap["JUMP_BACKWARD"], 1])
_TURN = re.compile(r"FOR_ITER|JUMP_BACKWARD|POP_JUMP_BACKWARD_\w+")
# A loop that shows no turn for this many steps is stopped wherever it is. The number is prime, so
# that the place differs each time.
_PATIENCE = 10_007


class TooManySteps(BaseException):
    """The limit was reached. Code that catches this meets it again at its next loop or call."""


class step_limit:
    """Raise TooManySteps once the learner's code has taken `steps` steps in the `with` block.

    `on_call` has a function for some modules, by their names. It sees the frame of each of that
    module's functions as it starts, and may raise.
    """

    def __init__(self, steps: int = MAX_STEPS, on_call: OnCall | None = None) -> None:
        self._limit, self._taken = steps, 0
        self._on_call = on_call or {}
        self._follow = self._step  # made once: Python does not hold it while it runs

    def __enter__(self) -> None:
        self._block: Any = _frame_of_with_block(sys._getframe(1))
        self._before = sys.gettrace(), self._block.f_trace, self._block.f_trace_opcodes
        self._resume(self._block)

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self._end()
        if error_type is None and self._taken > self._limit:
            raise self._error()

    def _end(self) -> None:
        # After an interrupt, the garbage collector may call this while another limit is in force.
        if self._block and _limit_in_force() in (self, None):
            tracer, *of_block = self._before
            sys.settrace(tracer)
            self._block.f_trace, self._block.f_trace_opcodes = of_block
            self._block = None

    def _error(self) -> TooManySteps:
        return TooManySteps(f"still running after {self._limit:,} steps")

    def _resume(self, frame: FrameType) -> None:
        if frame is self._block or _is_learners(frame.f_code.co_filename):
            self._watch(frame)
        sys.settrace(self._enter)

    def _watch(self, frame: FrameType) -> None:
        frame.f_trace = self._follow
        if _JUMP_TO_ITSELF in frame.f_code.co_code:  # `while True: pass` starts no line in 3.11
            _trace_opcodes(frame)

    def _enter(self, frame: FrameType, event: str, arg: Any) -> None:
        try:
            if on_call := self._on_call.get(frame.f_globals.get("__name__")):
                on_call(frame)
            if _is_learners(frame.f_code.co_filename):
                # A generator is also entered to be closed, where nobody would hear an error.
                if self._taken > self._limit and not frame.f_code.co_flags & inspect.CO_GENERATOR:
                    raise self._error()
                self._watch(frame)
            elif (caller := frame.f_back) and caller.f_trace is self._follow:
                self._taken += LIBRARY_CALL
        except BaseException:
            self._outlive_error(frame)
            raise

    def _step(self, frame: FrameType, event: str, arg: Any) -> None:
        self._taken += 1
        if event == "exception":
            # An interrupt may arrive inside `__enter__` or `__exit__`, and cut either short.
            if frame is self._block and arg[0] is KeyboardInterrupt:
                self._end()
        elif self._taken > self._limit:
            if not frame.f_trace_opcodes:
                _trace_opcodes(frame)
                self._resume(frame)  # Python 3.12 looks at that flag only in `settrace`
            # In Python 3.12 and 3.13, an error from a "line" event may skip every handler.
            if event == "opcode" and frame.f_lineno and self._may_stop(frame):
                self._outlive_error(frame)
                raise self._error()

    def _may_stop(self, frame: FrameType) -> bool:
        is_overdue = (self._taken - self._limit) % _PATIENCE == 0
        return is_overdue or frame.f_lasti in _turns(frame.f_code)

    def _outlive_error(self, frame: FrameType) -> None:
        """When a tracer raises, Python stops tracing and then drops `f_trace`. Resume just then."""
        frame.f_trace = _WhenDropped(lambda: self._resume(frame))  # type: ignore[assignment]


def allow_more_steps(steps: int) -> None:
    """Raise the limit that is in force, if any, for an input that is unusually large."""
    if limit := _limit_in_force():
        limit._limit += steps


@contextlib.contextmanager
def unwatched() -> Iterator[None]:
    """Let a check's own work, which calls none of the learner's code, run at full speed."""
    if limit := _limit_in_force():
        sys.settrace(None)
    try:
        yield
    finally:
        if limit and limit._block:  # an interrupt may have ended the limit
            sys.settrace(limit._enter)


def _trace_opcodes(frame: FrameType) -> None:
    # Off first: after a profiler has run, Python may wrongly believe that it traces them already.
    frame.f_trace_opcodes = False
    frame.f_trace_opcodes = True


def _limit_in_force() -> step_limit | None:
    owner = getattr(sys.gettrace(), "__self__", None)
    return owner if isinstance(owner, step_limit) else None


def _frame_of_with_block(frame: FrameType) -> FrameType:
    """Look past context managers that wrap the limit, such as `trying`."""
    wrapping = vars(contextlib)
    while frame.f_back and (frame.f_globals is wrapping or frame.f_back.f_globals is wrapping):
        frame = frame.f_back
    return frame


@cache
def _is_learners(filename: str) -> bool:
    path = Path(filename)
    return not (
        filename.startswith("<frozen ")
        or {"site-packages", "dist-packages"} & {*path.parts}
        or any(map(path.is_relative_to, _LIBRARIES))
    )


@lru_cache
def _turns(code: CodeType) -> set[int]:
    """Return the offsets of the instructions at which a loop turns round.

    An error there leaves the loop, and on its way out each `with` and `finally` still runs.
    """
    bytecode: Any = dis.Bytecode(code)
    handled = {at for entry in bytecode.exception_entries for at in range(entry.start, entry.end)}
    instructions = [each for each in bytecode if each.opname != "EXTENDED_ARG"]
    turns = set()
    for before, turn in pairwise(instructions):
        if not _TURN.fullmatch(turn.opname):
            continue
        place = turn
        # Python 3.12 to 3.14 leave the jump that follows a condition out of the `with` or `try`
        # that is around it. Stop at the last instruction of the condition that is inside.
        if before.opname.startswith(("POP_JUMP", "NOT_TAKEN")):
            line = [i for i in instructions if i.positions.lineno == turn.positions.lineno]
            inside = [i for i in line if i.offset in handled and i.offset <= turn.offset]
            place = inside[-1] if inside else turn
        # An instruction with a large argument starts earlier, at its EXTENDED_ARG.
        turns.add(place.offset - 2 if (place.arg or 0) > 255 else place.offset)
    return turns


class _WhenDropped:
    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def __del__(self) -> None:
        self._action()
