"""Keeps debuggers out while a check tries its cases, and lets them into a run for the learner."""

import bdb
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from mytorch_lite.checks.step_limit import step_limit


def debugger_is_attached() -> bool:
    """Say whether a debugger waits for breakpoints. JupyterLab's is debugpy."""
    debugpy = sys.modules.get("debugpy")
    return debugpy.is_client_connected() if debugpy else sys.gettrace() is not None


@contextmanager
def allowing_debuggers(max_steps: int | None) -> Iterator[None]:
    """Let every kind of breakpoint stop in the block. With no debugger, also limit its steps."""
    if debugger_is_attached():  # the step limit is a tracer, and would displace the debugger's
        yield
        return
    # Jupyter gives `breakpoint()` to debugpy, which ignores it unless it is attached.
    hook, sys.breakpointhook = sys.breakpointhook, sys.__breakpointhook__
    try:
        with step_limit(max_steps) if max_steps else nullcontext():
            yield
    finally:
        sys.breakpointhook = hook


@contextmanager
def skipping_breakpoints(on_skip: Callable[..., Any]) -> Iterator[None]:
    """Skip breakpoints, since a debugger would stop on every case, with its prompt hidden."""
    with ExitStack() as undo:
        for owner, name in [(sys, "breakpointhook"), (bdb.Bdb, "set_trace")]:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, on_skip)
        if sys.version_info >= (3, 12):  # debugpy is no tracer there, so no step limit displaces it
            register, tool = sys.monitoring.register_callback, sys.monitoring.DEBUGGER_ID
            for event in (sys.monitoring.events.LINE, sys.monitoring.events.JUMP):
                undo.callback(register, tool, event, register(tool, event, None))
        yield
