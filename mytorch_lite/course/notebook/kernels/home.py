"""Runs a notebook on the learner's own machine, as grading would."""

import logging
import os
from pathlib import Path
from typing import Any

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.kernels.execute import ExecuteLesson
from mytorch_lite.course.notebook.kernels.fork_server import CAN_FORK
from mytorch_lite.course.notebook.kernels.manager import ForkedKernelManager


class _ThisPython(AsyncKernelManager):
    """The user's "python3" kernel may belong to another environment."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **kwargs)


def run_at_home(notebook: NotebookNode, folder: Path) -> None:
    if "NBGRADER_EXECUTION" in os.environ:
        raise UserError("progress and export cannot run inside a notebook that is being checked")
    ExecuteLesson(
        kernel_manager_class=_unconfined_manager(),
        kernel_name="python3",
        log=logging.Logger("quiet", logging.CRITICAL),  # the notebook's record says what happened
    ).preprocess(notebook, {"metadata": {"path": str(folder.resolve())}})


def _unconfined_manager() -> type[AsyncKernelManager]:
    if not CAN_FORK:
        return _ThisPython
    return type("_ThisPythonForked", (_ThisPython, ForkedKernelManager), {})
