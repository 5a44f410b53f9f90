"""The fork server's own side. It never runs a student's code, nor reads a kernel's messages."""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import mkdtemp
from typing import NoReturn

from mytorch_lite.course.notebook.kernels import kernel_app, linux
from mytorch_lite.course.notebook.kernels.fork_server import Order


def serve(descriptor: int, folder: str, rubbish: str, preload: str) -> None:
    """Fork a process for each request, with its scratch folder in `folder`. See `ForkServer`."""
    linux.adopt_orphans()
    requests = socket.socket(fileno=descriptor)
    leases: dict[int, tuple[int, Path]] = {}  # by descriptor
    events = select.poll()
    events.register(requests, select.POLLIN)
    signal.signal(signal.SIGTERM, lambda *_: requests.shutdown(socket.SHUT_RDWR))
    try:
        _load(preload)
        while True:
            for ready, _ in events.poll():
                if ready in leases:
                    events.unregister(ready)
                    _clear_away(*leases.pop(ready))
                    os.close(ready)
                    continue
                request, lines, _, _ = socket.recv_fds(requests, 16, 3)
                if not request:
                    return
                line, *channels = lines
                leases[line] = _fork(line, channels, folder, close=[descriptor, *leases])
                events.register(line, select.POLLRDHUP)
    finally:
        for pid, scratch in leases.values():
            _clear_away(pid, scratch)
        if rubbish:
            _remove(Path(rubbish))


def _load(preload: str) -> None:
    for module in kernel_app.LOADED_ON_FIRST_USE:
        with suppress(ModuleNotFoundError):  # another version may lack one
            import_module(module)
    exec(preload, {})
    gc.freeze()  # or each fork's first collection would copy every page
    gc.enable()


def _fork(line: int, channels: list[int], folder: str, close: list[int]) -> tuple[int, Path]:
    scratch = Path(mkdtemp(prefix="mytorch-lite-", dir=folder))
    pid = os.fork()
    if pid == 0:
        for descriptor in close:
            os.close(descriptor)
        _await_order(line, channels)
    for channel in channels:
        os.close(channel)
    os.setpgid(pid, pid)
    with suppress(ConnectionError), Connection(os.dup(line)) as connection:
        connection.send((pid, scratch))
    return pid, scratch


def _clear_away(group: int, scratch: Path) -> None:
    """No process is reaped before this, so the group's id cannot have passed to another."""
    os.killpg(group, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-group, 0)
    _remove(scratch)


def _remove(folder: Path) -> None:
    # Python's rmtree gives up on folders that are nested too deeply.
    subprocess.run(["rm", "-rf", "--", folder], env={"PATH": os.defpath}, check=False)


def _await_order(line: int, channels: list[int]) -> NoReturn:
    try:
        linux.die_with_parent()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        with Connection(line) as connection:
            order = connection.recv()
        _new_kernel(order, channels)()
    finally:
        os._exit(1)


def _new_kernel(order: Order, channels: list[int]) -> Callable[[], None]:
    with os.fdopen(os.dup(sys.stderr.fileno()), "w") as terminal:  # closed before any cell runs
        os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # which leads nowhere
        try:
            os.environ.clear()
            os.environ.update(order.environment)
            os.chdir(order.folder)
            if order.confine:
                order.confine()
            return kernel_app.new_kernel(order.arguments, channels, confined=bool(order.confine))
        except BaseException:
            traceback.print_exc(file=terminal)
            raise
