"""Tries the sandbox before grading. On some mounts, Landlock accepts a rule and still denies."""

import logging
from tempfile import TemporaryDirectory

from nbformat import v4
from traitlets.config import Config

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.kernels.fork_server import ForkServer
from mytorch_lite.grading.sandbox.execute import ConfinedExecute
from mytorch_lite.grading.sandbox.settings import Confinement

_INESSENTIAL = ("/dev/", "/etc", "/proc/", "/sys/")  # containers mount files of their own there
# Landlock does not govern `access`, so that tells what could be read without it.
_TRIAL = """
import os, numpy

def a_file_in(path):
    if os.path.isdir(path):
        os.listdir(path)
    below = (f"{{folder}}/{{name}}" for folder, _, names in os.walk(path) for name in names)
    files = below if os.path.isdir(path) else [path]
    return next((f for f in files if os.access(f, os.R_OK) and not os.path.islink(f)), os.devnull)

open("trial", "w").close()
open(os.__file__).close(), open(numpy.__file__).close()
for path in {paths!r}:
    if os.access(path, os.R_OK):
        open(a_file_in(path), "rb").close()
"""


def try_sandbox(config: Config, server: ForkServer) -> None:
    """Raise unless a confined kernel can start, write, and read each path that it is granted."""
    readable, _ = Confinement(config=config).visible(server.package)
    paths = sorted(path for path in readable if not path.startswith(_INESSENTIAL))
    notebook = v4.new_notebook(cells=[cell := v4.new_code_cell(_TRIAL.format(paths=paths))])
    executor = ConfinedExecute(config=config, log=logging.Logger("quiet", logging.CRITICAL))
    if not executor.is_confined(notebook):
        return
    executor.server, executor.shutdown_kernel, executor.timeout = server, "immediate", None
    try:
        with TemporaryDirectory() as folder:
            executor.preprocess(notebook, {"metadata": {"path": folder}})
        problems = [output.evalue for output in cell.outputs if output.output_type == "error"]
    except RuntimeError as error:  # the kernel died
        problems = [str(error)]
    if problems:
        raise UserError(
            f"nothing was graded, because a trial in the sandbox failed: {problems[0]}. Right work "
            "would lose points. This happens on drives that are shared with Windows or with "
            "Docker's host. Keep Python, its packages and TMPDIR on one of Linux's own disks."
        )
