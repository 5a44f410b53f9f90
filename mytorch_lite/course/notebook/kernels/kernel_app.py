"""ipykernel, as a forked process runs it."""

import logging
import secrets
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np
import zmq
from ipykernel import kernelapp

import mytorch_lite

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
    "sqlite3",
    "tornado.platform.asyncio",
    "zmq.utils.garbage",
]


class IPKernelApp(kernelapp.IPKernelApp):  # its options are named after its class
    def init_iopub(self, context: zmq.Context) -> None:
        # By default ZeroMQ drops messages when the reader falls behind, as a busy grader does.
        context.setsockopt(zmq.SNDHWM, 0)
        super().init_iopub(context)


def new_kernel(arguments: list[str], confined: bool) -> IPKernelApp:
    # Forks would all draw the same "random" numbers.
    np.random.seed()
    mytorch_lite.manual_seed(secrets.randbits(32))
    tempfile.tempdir = None  # look at TMPDIR again
    sys.argv = ["ipykernel_launcher", *arguments]
    app = IPKernelApp.instance()
    app.initialize(arguments)
    app.log.setLevel(logging.WARNING)  # or it makes a record of each message, for nobody to read
    if confined:
        shell: Any = app.shell
        shell.system = lambda command: _system(shell, command)
    return app


def _system(shell: Any, command: str) -> None:
    """`!command` and `%pip`. IPython's own needs a terminal, and would raise for lack of one."""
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
