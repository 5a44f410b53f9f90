"""Kernels that start at once, as forks of a process that has torch loaded already. Linux only.

The process that they are forked from never runs a student's code.
"""

import asyncio
import contextvars
import ctypes
import gc
import multiprocessing
import os
import secrets
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from ipykernel.kernelapp import IPKernelApp
from jupyter_client import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner

import mytorch_lite

_PR_SET_PDEATHSIG = 1
# What a lesson and its kernel import, at once or on first use.
_MODULES = [
    "mytorch_lite.notebook.kernels.execute",
    "mytorch_lite.grading.plugins.scores",
    "mytorch_lite.checks",
    "mytorch_lite.widgets",
    "torch.fx.experimental.symbolic_shapes",  # the first backward(grad)
    "IPython.core.completerlib",
    "IPython.core.debugger",
    "ipykernel.debugger",
]


def warm_up() -> None:
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # a warning about breakpoints
    gc.disable()  # imports make little garbage, and looking for it nearly doubles their time
    for module in _MODULES:
        import_module(module)
    sys.modules["torch"].set_num_threads(1)  # the other cores have submissions of their own
    gc.freeze()  # or each fork's first collection would copy every page
    gc.enable()


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends, even by SIGKILL."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    parent = multiprocessing.parent_process()
    if parent and parent.pid != os.getppid():
        os._exit(1)


class WarmKernelManager(AsyncKernelManager):
    def __init__(self, **kwargs: Any) -> None:
        # Sockets with names of their own, since parallel kernels could pick the same TCP port.
        # A name that begins with "@" leaves no file behind.
        address = f"@mytorch-lite-{secrets.token_hex(8)}"
        super().__init__(transport="ipc", ip=address, cache_ports=False, **kwargs)
        self.provisioner = _ForkingProvisioner(kernel_spec=self.kernel_spec, parent=self)


class _ForkingProvisioner(LocalProvisioner):
    parent: Any
    process: Any

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        # An empty context, so that the kernel does not take up this process's event loop.
        self.process = multiprocessing.get_context("fork").Process(
            target=contextvars.Context().run,
            args=(_be_a_kernel, self.parent.connection_file, kwargs["cwd"]),
        )
        self.process.start()
        self.pid = self.pgid = self.process.pid
        os.setpgid(self.process.pid, self.process.pid)
        return self.connection_info

    async def poll(self) -> int | None:
        return self.process.exitcode if self.process else 0

    async def wait(self) -> int | None:
        if self.process:
            self.process.join()
        status, self.process = await self.poll(), None
        return status


def _be_a_kernel(connection_file: str, folder: str) -> None:
    die_with_parent()
    with Path(os.devnull).open("wb") as nowhere:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())
    sys.path = [entry for entry in sys.path if entry != str(Path.cwd())]
    os.chdir(folder)
    # Forks would all draw the same "random" numbers.
    np.random.seed()
    sys.modules["torch"].seed()
    mytorch_lite.manual_seed(secrets.randbits(32))
    asyncio.set_event_loop(asyncio.new_event_loop())
    IPKernelApp.launch_instance(["-f", connection_file, "--HistoryManager.hist_file=:memory:"])
