"""Ends a kernel that takes too much memory or time, whatever it is busy with."""

import time
from contextlib import suppress
from threading import Event, Thread

import psutil

from mytorch_lite.notebook.kernels.limits import GradingLimits

_SECONDS_BETWEEN_LOOKS = 0.05


class Watchdog(Thread):
    def __init__(self, pid: int, limits: GradingLimits) -> None:
        super().__init__(daemon=True)
        self.cause: str | None = None  # why it ended the kernel
        self._kernel = psutil.Process(pid)
        self._limits = limits
        self._deadline = time.monotonic() + limits.notebook_seconds
        self._dismissed = Event()

    def dismiss(self) -> None:
        self._dismissed.set()
        self.join()

    def run(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while not self._dismissed.wait(_SECONDS_BETWEEN_LOOKS):
                self.cause = self._broken_limit()
                if self.cause:
                    self._kernel.kill()
                    return

    def _broken_limit(self) -> str | None:
        if self._kernel.memory_info().rss > self._limits.memory_mb * 1e6:
            return f"The kernel passed the limit of {self._limits.memory_mb} MB of memory"
        if time.monotonic() > self._deadline:
            return f"The notebook passed the limit of {self._limits.notebook_seconds} seconds"
        return None
