"""Kernels that start at once, as forks of a process that has torch loaded already. Linux only.

The process that they are forked from never runs a student's code.
"""

import asyncio
import contextvars
import ctypes
import multiprocessing
import os
import secrets
import signal
import sys
from multiprocessing import forkserver
from pathlib import Path
from threading import Thread
from typing import Any
from unittest.mock import patch

import numpy as np
from ipykernel.kernelapp import IPKernelApp
from jupyter_client import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner

import mytorch_lite

_PR_SET_PDEATHSIG = 1
_PRELOAD = "mytorch_lite.notebook.kernels.preload"

# macOS has fork, but its system libraries are not safe to use after one.
CAN_FORK = sys.platform == "linux" and hasattr(os, "fork")


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends, even by SIGKILL."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    parent = multiprocessing.parent_process()
    if parent and not parent.is_alive():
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
        arguments = (self.parent.connection_file, kwargs["cwd"], kwargs["env"])
        self.process = _warm_context().Process(target=_be_a_kernel, args=arguments)
        self.process.start()
        self.pid = self.pgid = self.process.pid
        return self.connection_info

    async def poll(self) -> int | None:
        return self.process.exitcode if self.process else 0

    async def wait(self) -> int | None:
        if self.process:
            self.process.join()
        status, self.process = await self.poll(), None
        return status


def _warm_context() -> Any:
    """Fork this process if it is warm. Else keep a server that is, while this one lives."""
    if _PRELOAD in sys.modules:
        return multiprocessing.get_context("fork")
    forkserver.set_forkserver_preload([_PRELOAD])
    with patch.dict(os.environ, PYTHONSAFEPATH="1"):  # the server must not import a stray torch.py
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def _be_a_kernel(connection_file: str, folder: str, environment: dict[str, str]) -> None:
    os.setpgid(0, 0)
    die_with_parent()
    Thread(target=_end_with_requester, daemon=True).start()
    os.environ.update(environment)
    with Path(os.devnull).open("wb") as nowhere:
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
    sys.path = [entry for entry in sys.path if entry != str(Path.cwd())]
    os.chdir(folder)
    # Forks would all draw the same "random" numbers.
    np.random.seed()
    sys.modules["torch"].seed()
    mytorch_lite.manual_seed(secrets.randbits(32))
    # An empty context, so that the kernel does not take up its parent's event loop.
    contextvars.Context().run(_serve, connection_file)


def _end_with_requester() -> None:
    """A fork server outlives whoever asked it for this kernel."""
    if requester := multiprocessing.parent_process():
        requester.join()
        os._exit(1)


def _serve(connection_file: str) -> None:
    asyncio.set_event_loop(asyncio.new_event_loop())
    IPKernelApp.launch_instance(["-f", connection_file, "--HistoryManager.hist_file=:memory:"])
