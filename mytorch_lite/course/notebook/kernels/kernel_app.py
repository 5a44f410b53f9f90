"""Turns a forked process into a kernel."""

import logging
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import zmq
from ipykernel import kernelapp
from IPython import get_ipython

import mytorch_lite
from mytorch_lite.course.notebook.kernels import light_kernel

# The fork server loads these, or each kernel would.
LOADED_ON_FIRST_USE = [
    "mytorch_lite.course.notebook.kernels.inside",
    "IPython.core.completerlib",
    "IPython.core.debugger",
    "IPython.core.logger",
    "IPython.core.oinspect",
    "IPython.extensions.storemagic",
    "ipykernel.debugger",
    "faulthandler",
    "importlib.readers",
    "numpy.ma",
    "sqlite3",
    "tornado.platform.asyncio",
    "zmq.utils.garbage",
]


class IPKernelApp(kernelapp.IPKernelApp):  # its options are named after its class
    def init_iopub(self, context: zmq.Context) -> None:
        # By default ZeroMQ drops messages when the reader falls behind, as a busy grader does.
        context.setsockopt(zmq.SNDHWM, 0)
        super().init_iopub(context)


def new_kernel(arguments: list[str], channels: list[int], confined: bool) -> Callable[[], None]:
    """Set the kernel up, and return the function that runs it."""
    # Forks would all draw the same "random" numbers.
    np.random.seed()
    mytorch_lite.manual_seed(secrets.randbits(32))
    tempfile.tempdir = None  # look at TMPDIR again
    sys.argv = ["ipykernel_launcher", *arguments]
    start: Callable[[], None] = partial(light_kernel.serve, channels)
    if not get_ipython():  # the server has built no light kernel
        app = IPKernelApp.instance()
        app.initialize(arguments)
        app.log.setLevel(logging.WARNING)  # or it makes a record of each message, for nobody
        start = app.start
    if confined:
        shell: Any = get_ipython()
        shell.system = lambda command: _system(shell, command)
    return start


def _system(shell: Any, command: str) -> None:
    """Run `!command` or `%pip`. IPython's own way needs a terminal, and a sandbox has none."""
    with subprocess.Popen(
        shell.var_expand(command, depth=2),
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        try:
            sys.stdout.writelines(process.stdout or [])
        except KeyboardInterrupt:
            process.kill()
            raise
    shell.user_ns["_exit_code"] = process.returncode
