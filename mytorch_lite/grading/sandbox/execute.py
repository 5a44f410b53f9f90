"""Chooses the kernel that a submission runs on: a confined one, or the instructor's own."""

import shutil
import sys
from pathlib import Path
from typing import Any

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpec, NoSuchKernel
from nbformat import NotebookNode
from traitlets import Integer

from mytorch_lite.course.notebook.kernels.fork_server import CAN_FORK, WITH_TORCH
from mytorch_lite.course.notebook.kernels.guarded import GuardedExecute
from mytorch_lite.course.notebook.kernels.manager import ForkedKernelManager
from mytorch_lite.grading.sandbox.settings import Confinement


class ConfinedExecute(GuardedExecute):
    """Runs a notebook by nbgrader's own rules, and confined where that is possible."""

    kernel_manager_class: Any

    user = Integer(
        None,
        allow_none=True,
        help="For Gradescope without Landlock: the id of a user that the kernel runs as instead.",
    ).tag(config=True)

    server = WITH_TORCH
    shares_folder = True  # an assignment of several notebooks may pass files from one to the next

    def own_kernel(self, notebook: NotebookNode) -> str | None:
        """Return the name of the instructor's configured kernel, unless it is this Python."""
        named = notebook.metadata.get("kernelspec", {}).get("name")
        name = self.kernel_name or named or NATIVE_KERNEL_NAME
        try:
            spec = AsyncKernelManager(kernel_name=name, config=self.config).kernel_spec
        except NoSuchKernel:
            return name  # starting it will say so
        return None if spec and _is_this_python(spec) else name

    def is_confined(self, notebook: NotebookNode) -> bool:
        if self.own_kernel(notebook):
            return False
        return bool(self.user) or not Confinement(parent=self).why_not()

    def create_kernel_manager(self) -> Any:
        if self.own_kernel(self.nb) or not CAN_FORK:
            return super().create_kernel_manager()
        self.kernel_manager_class = ForkedKernelManager
        if self.is_confined(self.nb):
            from mytorch_lite.grading.sandbox.manager import ConfinedKernelManager  # needs Linux

            self.kernel_manager_class = ConfinedKernelManager
        manager: Any = super().create_kernel_manager()
        manager.server, manager.shares_folder = self.server, self.shares_folder
        manager.user = self.user
        return manager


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
