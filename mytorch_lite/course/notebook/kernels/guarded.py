"""nbgrader's Execute, on a confined kernel and with a clock that load does not advance."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpec, NoSuchKernel
from nbclient.util import run_sync
from nbformat import NotebookNode
from nbgrader.preprocessors import Execute

from mytorch_lite.course.notebook.kernels.confinement import Confinement
from mytorch_lite.course.notebook.kernels.fork_server import CAN_FORK
from mytorch_lite.course.notebook.kernels.limits import GradingLimits
from mytorch_lite.course.notebook.kernels.watchdog import Watchdog

_FOR_EVER = 10**9
_KILLED = -9  # the exit code after SIGKILL


class GuardedExecute(Execute):
    """Scores by nbgrader's own rules. An instructor's own notebooks run under it as it is."""

    timeout: Any
    timeout_func: Any
    kernel_manager_class: Any

    limits: GradingLimits | None = None
    kernel_environment: dict[str, str] = {}  # noqa: RUF012
    # Whether the kernel's copy of the folder has its notebooks, and what it writes is kept.
    shares_folder = True
    _is_confined = False

    def own_kernel(self, notebook: NotebookNode) -> str | None:
        """The name of the kernel that the instructor has configured, unless it is this Python."""
        name = self._kernel_name(notebook)
        try:
            spec = AsyncKernelManager(kernel_name=name, config=self.config).kernel_spec
        except NoSuchKernel:
            return name  # starting it will say so
        return None if spec and _is_this_python(spec) else name

    def create_kernel_manager(self) -> Any:
        is_ours = not self.own_kernel(self.nb)
        self._is_confined = is_ours and not Confinement(parent=self).why_not()
        if is_ours and CAN_FORK:
            from mytorch_lite.course.notebook.kernels.warm import (
                ConfinedKernelManager,
                WarmKernelManager,
            )

            self.kernel_manager_class = (
                ConfinedKernelManager if self._is_confined else WarmKernelManager
            )
        manager: Any = super().create_kernel_manager()
        manager.shares_folder = self.shares_folder
        return manager

    @contextmanager
    def setup_kernel(self, **kwargs: Any) -> Iterator[None]:
        # The watchdog keeps the time, in place of nbclient, whose clock is the wall's.
        self.seconds, self._seconds_for = self.timeout, self.timeout_func
        self.timeout = self.timeout_func = None
        self.iopub_timeout = _FOR_EVER
        kwargs["env"] = {**kwargs.get("env", os.environ), **self.kernel_environment}
        try:
            with super().setup_kernel(**kwargs):
                self.watchdog = Watchdog(self.km, self.limits, self._is_confined)
                self.watchdog.start()
                try:
                    yield
                finally:
                    self.watchdog.dismiss()
        finally:
            self.timeout, self.timeout_func = self.seconds, self._seconds_for

    def seconds_for(self, cell: NotebookNode) -> int | None:
        return self._seconds_for(cell) if self._seconds_for else self.seconds

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        if cell.cell_type != "code":
            return cell, resources
        self.watchdog.begin_cell(self.seconds_for(cell), self.interrupt_on_timeout)
        try:
            return super().preprocess_cell(cell, resources, index)
        finally:
            self.watchdog.end_cell()

    def on_cell_executed(self, **kwargs: Any) -> None:
        reply = kwargs["execute_reply"]["content"]
        if self.watchdog.end_cell() and self.error_on_timeout:
            reply.update(self.error_on_timeout, status="error")
        self.take_reply(kwargs["cell"], reply)

    def was_killed_from_outside(self) -> bool:
        """As Linux does to some process when the whole machine is out of memory."""
        manager: Any = self.km
        return not self.watchdog.cause and run_sync(manager.provisioner.poll)() == _KILLED

    def take_reply(self, cell: NotebookNode, reply: dict[str, Any]) -> None:
        super().on_cell_executed(cell=cell, execute_reply={"content": reply})

    def _kernel_name(self, notebook: NotebookNode) -> str:
        named = notebook.metadata.get("kernelspec", {}).get("name")
        return self.kernel_name or named or NATIVE_KERNEL_NAME


def _is_this_python(spec: KernelSpec) -> bool:
    """Whether a fork of this environment's ipykernel does all that the kernelspec asks for."""
    if not spec.argv or "kernel_provisioner" in spec.metadata:
        return False
    program, *arguments = [word for word in spec.argv if word != "-Xfrozen_modules=off"]
    # jupyter_client reads these names as the Python that it runs in.
    names = {"python", "python3", f"python3.{sys.version_info.minor}"}
    found, ours = Path(shutil.which(program) or program), Path(sys.executable)
    is_ours = found.parent.resolve() == ours.parent.resolve() and found.resolve() == ours.resolve()
    launches = arguments[:3] in (["-m", f"ipykernel{end}", "-f"] for end in ("", "_launcher"))
    return (program in names or is_ours) and launches
