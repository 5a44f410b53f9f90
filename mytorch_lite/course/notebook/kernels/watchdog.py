"""Interrupts a cell that takes too long, and ends a kernel that passes a limit."""

import asyncio
import math
from contextlib import suppress
from threading import Event, Lock, Thread, get_native_id
from typing import Any

import psutil
from nbclient.util import ensure_async

from mytorch_lite.course.notebook.kernels import usage
from mytorch_lite.course.notebook.kernels.limits import GradingLimits

SECONDS_TO_RESPOND = 10  # to an interrupt, or the cell's own limit if that is less

_SECONDS_BETWEEN_LOOKS = 0.1


class Watchdog(Thread):
    """Watches one kernel, by a `usage.Clock`. Create it in the thread that runs the notebook."""

    def __init__(self, manager: Any, limits: GradingLimits | None) -> None:
        super().__init__(daemon=True)
        self.cause: str | None = None  # why it ended the kernel
        self._manager, self._limits = manager, limits
        self._is_confined = hasattr(manager, "limit_passed")  # which has limits of its own
        self._pid = getattr(manager.provisioner, "pid", None)  # a remote kernel has none
        self._clock = usage.Clock(self._processes(), get_native_id())
        self._interrupt_at = self._end_at = math.inf
        self._interrupted = False
        self._lock, self._dismissed = Lock(), Event()

    def begin_cell(self, seconds: float | None, may_interrupt: bool) -> None:
        with self._lock:
            seconds = seconds if seconds and seconds > 0 else math.inf
            self._interrupt_at = self._end_at = self._clock.seconds + seconds
            if may_interrupt:
                self._end_at += min(seconds, SECONDS_TO_RESPOND)

    def end_cell(self) -> bool:
        """Stop the cell's clock, and return whether the cell was interrupted."""
        with self._lock:
            self._interrupt_at = self._end_at = math.inf
            interrupted, self._interrupted = self._interrupted, False
            return interrupted

    def dismiss(self) -> None:
        self._dismissed.set()
        self.join()

    def run(self) -> None:
        while not self.cause and not self._dismissed.wait(_SECONDS_BETWEEN_LOOKS):
            processes = self._processes()
            # Not the time that has really passed: this thread may have had to queue as well.
            self._clock.advance(processes, _SECONDS_BETWEEN_LOOKS)
            too_much = self._broken_limit(processes)
            with self._lock, suppress(ProcessLookupError):
                is_stuck = self._clock.seconds > self._end_at
                self.cause = too_much or ("The kernel stopped responding" if is_stuck else None)
                if self.cause:
                    asyncio.run(self._manager.provisioner.kill())
                elif self._clock.seconds > self._interrupt_at and not self._interrupted:
                    self._interrupted = True
                    asyncio.run(ensure_async(self._manager.interrupt_kernel()))

    def _processes(self) -> list[psutil.Process]:
        if not self._pid:
            return []
        return (usage.group_of if self._is_confined else usage.descendants_of)(self._pid)

    def _broken_limit(self, processes: list[psutil.Process]) -> str | None:
        if self._is_confined and (limit := self._manager.limit_passed(processes)):
            return f"The kernel passed the limit of {limit}"
        if self._limits:
            if usage.memory_bytes(processes) > self._limits.memory_mb * 1e6:
                return f"The kernel passed the limit of {self._limits.memory_mb} MB of memory"
            if self._clock.seconds > self._limits.notebook_seconds:
                return f"The notebook passed the limit of {self._limits.notebook_seconds} seconds"
        return None
