"""Starts a kernel that works in a copy of the notebook's folder, and reaches little else."""

import os
from functools import partial
from pathlib import Path

import psutil

from mytorch_lite.course.notebook.kernels import usage
from mytorch_lite.course.notebook.kernels.fork_server import Order, harmless_environment
from mytorch_lite.course.notebook.kernels.manager import ForkedKernelManager
from mytorch_lite.grading.sandbox.landlock import Sandbox
from mytorch_lite.grading.sandbox.other_user import become
from mytorch_lite.grading.sandbox.scratch import HOME, WORK, bring_back, bytes_under, furnish
from mytorch_lite.grading.sandbox.settings import Confinement

MOST_THREADS = 256  # each process has at least one

_PLACES_TO_WRITE = ["HOME", "TMPDIR", "IPYTHONDIR", "MPLCONFIGDIR"]


class ConfinedKernelManager(ForkedKernelManager):
    # If so, the copy has the folder's notebooks, and the files that the kernel writes are kept.
    shares_folder = False
    user: int | None = None  # if set, the kernel runs as this user, in place of Landlock

    def order(self, arguments: list[str], folder: Path, environment: dict[str, str]) -> Order:
        settings, scratch = Confinement(parent=self), self.lease.scratch
        self._folder, self._scratch_mb = folder, settings.scratch_mb
        furnish(scratch, folder, with_notebooks=self.shares_folder)
        self._given_bytes = bytes_under(scratch)
        places = dict.fromkeys(_PLACES_TO_WRITE, str(scratch / HOME))
        # What the kernelspec adds is the instructor's wish, like the names in the settings.
        names = ["NBGRADER_*", *settings.environment]
        added = {name: text for name, text in environment.items() if text != os.environ.get(name)}
        offline = {"PIP_NO_INDEX": "1"}  # or pip would keep trying
        environment = harmless_environment(*names) | added | places | offline
        if self.user:
            return Order(
                arguments, scratch / WORK, environment, partial(become, self.user, scratch)
            )
        readable, listable = settings.visible(self.server.package)
        sandbox = Sandbox(readable, listable, scratch, settings.scratch_mb * 10**6)
        return Order(arguments, scratch / WORK, environment, sandbox.enter)

    def limit_passed(self, processes: list[psutil.Process]) -> str | None:
        """Return the limit that the kernel's processes have passed, if there is one."""
        if len(usage.threads_of(processes)) > MOST_THREADS:
            return f"{MOST_THREADS} processes and threads"
        written = bytes_under(self.lease.scratch) - self._given_bytes
        if written + usage.deleted_bytes(processes) > self._scratch_mb * 1e6:
            return f"{self._scratch_mb} MB of files"
        return None

    def clear_away(self) -> None:
        try:
            if self.shares_folder and not self.lease.connection.closed:
                usage.end_group(self.lease.pid)  # or it could swap a file for a link while we copy
                bring_back(self.lease.scratch, self._folder)
        finally:
            super().clear_away()
