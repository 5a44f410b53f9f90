"""Asks for processes that have torch loaded already, from a server that forks them. Linux only.

The server is a new program with a bare environment, so a kernel inherits nothing that the
grader knows, but for the calls of `check` that it is about to be sent in any case. This module is
quick to import: the server can load while its caller does.
"""

import atexit
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import gettempdir
from threading import Lock
from typing import TYPE_CHECKING

from mytorch_lite.course.resources import PACKAGE

if TYPE_CHECKING:
    from mytorch_lite.course.notebook.kernels.sandbox import Sandbox

# macOS has fork, but its system libraries are not safe to use after one.
CAN_FORK = sys.platform == "linux" and hasattr(os, "fork")

_HARMLESS = ["PATH", "HOME", "USER", "LANG", "LC_*", "TZ", "PYTHON*", "LD_LIBRARY_PATH", "MPL*"]
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_SERVE = """
import gc, sys
_, requests, folder, *sys.path = sys.argv
gc.disable()  # imports make little garbage, and looking for it nearly doubles their time
import mytorch_lite.course.notebook.kernels.preload
from mytorch_lite.course.notebook.kernels.forking import serve
serve(int(requests), folder)
"""
LONGEST_REQUEST = 65536
_LONGEST_FOLDER = 60  # a socket's whole path has at most 107 bytes

_requests: socket.socket | None = None  # forks of this process share it, and so the server
_starting = Lock()


@dataclass(frozen=True)
class Order:
    """What a new process needs in order to become a kernel."""

    arguments: list[str]
    folder: Path
    environment: dict[str, str]
    sandbox: "Sandbox | None"


@dataclass
class Lease:
    """A new process and its scratch folder. Both last until `end`, or until this process ends."""

    pid: int  # and the id of its process group
    scratch: Path
    connection: Connection

    def end(self) -> None:
        with self.connection, suppress(OSError, EOFError):
            with socket.socket(fileno=os.dup(self.connection.fileno())) as line:
                line.shutdown(socket.SHUT_WR)
            self.connection.recv()  # the server hangs up once it has cleared all away
        if self.scratch.exists():  # the server has been killed
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            shutil.rmtree(self.scratch, ignore_errors=True)


def start() -> None:
    """Start the server unless it runs. It ends when this process and its forks have."""
    global _requests
    with _starting:
        if _requests and _is_open(_requests):
            return
        _requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        folder = gettempdir() if len(os.fsencode(gettempdir())) <= _LONGEST_FOLDER else "/tmp"
        with theirs:
            server = subprocess.Popen(
                [sys.executable, "-c", _SERVE, str(theirs.fileno()), folder, *import_path()],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=harmless_environment(),
                start_new_session=True,  # Ctrl+C must leave it time to clear up
            )
        atexit.register(server.wait)
        atexit.register(server.terminate)


def prepare(calls: list[tuple[str, str | None, int]]) -> None:
    """Have the server prepare these calls of `check`: each an exercise, a part and a seed."""
    start()
    assert _requests
    if len(message := json.dumps(calls).encode()) <= LONGEST_REQUEST:
        _requests.send(message)


def lease() -> Lease:
    """A process that waits to be sent a `Order`."""
    start()
    assert _requests
    ours, theirs = socket.socketpair()
    with theirs:
        socket.send_fds(_requests, [b"fork"], [theirs.fileno()])
    connection = Connection(ours.detach())
    try:
        pid, scratch = connection.recv()
    except (EOFError, ConnectionError):
        raise ChildProcessError("the process that starts kernels has ended") from None
    return Lease(pid, scratch, connection)


def harmless_environment(*also: str) -> dict[str, str]:
    """The variables that Python needs. The rest may hold a token, as on a JupyterHub."""
    patterns = [*_HARMLESS, *also]
    names = [name for name in os.environ if any(fnmatchcase(name, each) for each in patterns)]
    return _ONE_THREAD | {name: os.environ[name] for name in names}


def import_path() -> list[str]:
    """`sys.path` without this program's own folders, where a stray torch.py may lie."""
    incidental = {Path.cwd(), Path(sys.argv[0]).resolve().parent} - {PACKAGE.parent}
    return [str(path) for entry in sys.path if (path := Path(entry).resolve()) not in incidental]


def _is_open(line: socket.socket) -> bool:
    try:
        return bool(line.recv(1, socket.MSG_DONTWAIT))
    except BlockingIOError:
        return True
    except ConnectionError:
        return False
