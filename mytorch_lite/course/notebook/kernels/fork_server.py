"""Asks a server for new processes that have their libraries loaded already. Linux only.

The server is a new program with a bare environment, so its forks know nothing that the grader
knows.
"""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import gettempdir
from threading import Lock

from mytorch_lite.course.resources import PACKAGE

# macOS has fork, but its system libraries are not safe to use after one.
CAN_FORK = sys.platform == "linux" and hasattr(os, "fork")

_HARMLESS = ["PATH", "HOME", "USER", "LANG", "LC_*", "TZ", "PYTHON*", "LD_LIBRARY_PATH", "MPL*"]
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_SERVE = """
import gc, sys
_, requests, folder, rubbish, preload, *sys.path = sys.argv
gc.disable()  # imports make little garbage, and looking for it nearly doubles their time
sys.modules["debugpy"] = None  # ipykernel does without a debugger
from mytorch_lite.course.notebook.kernels.forking import serve
serve(int(requests), folder, rubbish, preload)
"""
_LONGEST_FOLDER = 60  # a socket's whole path has at most 107 bytes


@dataclass(frozen=True)
class Order:
    """What a new process needs in order to become a kernel."""

    arguments: list[str]
    folder: Path
    environment: dict[str, str]
    confine: Callable[[], None] | None = None


@dataclass
class Lease:
    """A new process and its scratch folder. Both last until `end`, or until this process ends."""

    pid: int  # and the id of its process group
    scratch: Path
    connection: Connection
    channels: list[socket.socket]  # of a light kernel

    def end(self) -> None:
        for channel in self.channels:
            channel.close()
        with self.connection, suppress(OSError, EOFError):
            with socket.socket(fileno=os.dup(self.connection.fileno())) as line:
                line.shutdown(socket.SHUT_WR)
            self.connection.recv()  # the server hangs up once it has cleared all away
        if self.scratch.exists():  # the server has been killed
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            shutil.rmtree(self.scratch, ignore_errors=True)


class ForkServer:
    """Runs the code `preload` once, and then forks on request. Forks of this process share it.

    `package` is a temporary folder with another `mytorch_lite` in it. The server runs on that one,
    and removes the folder when it ends, even if this process has been killed. Such a server's
    kernels are light ones.
    """

    def __init__(self, preload: str, package: Path | None = None) -> None:
        self.package = package
        self._preload = preload
        self._requests: socket.socket | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = Lock()

    def start(self) -> socket.socket:
        """Start the server unless it is running, and return the socket that leads to it."""
        with self._starting:
            if self._requests and _is_open(self._requests):
                return self._requests
            package = [str(self.package)] if self.package else []
            # Several workers may each replace a server that was killed, and share the folder.
            rubbish = "" if self._process else "".join(package)
            self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            arguments = [str(theirs.fileno()), scratch_root(), rubbish, self._preload]
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _SERVE, *arguments, *package, *import_path()],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    cwd="/",
                    env=harmless_environment(),
                    start_new_session=True,  # Ctrl+C must leave it time to clear up
                )
            atexit.register(self.stop)
            return self._requests

    def stop(self) -> None:
        if self._process and self._requests:
            self._process.terminate()
            self._process.wait()
            self._requests.close()
            self._requests = None

    def lease(self) -> Lease:
        """Return a new process, which waits to be sent an `Order`."""
        (line, *channels), theirs = zip(*(socket.socketpair() for _ in range(3)), strict=True)
        socket.send_fds(self.start(), [b"fork"], [each.fileno() for each in theirs])
        for each in theirs:
            each.close()
        connection = Connection(line.detach())
        try:
            pid, scratch = connection.recv()
        except (EOFError, ConnectionError):
            raise ChildProcessError("the process that starts kernels has ended") from None
        return Lease(pid, scratch, connection, channels)


# It serves a learner at home, and an assignment that is no lesson.
WITH_TORCH = ForkServer("import mytorch_lite.course.notebook.kernels.preload_torch")


def scratch_root() -> str:
    """Return the folder in which kernels get their own folders."""
    is_too_long = CAN_FORK and len(os.fsencode(gettempdir())) > _LONGEST_FOLDER
    return "/tmp" if is_too_long else gettempdir()


def harmless_environment(*also: str) -> dict[str, str]:
    """Return the variables that Python needs. The rest may hold a token, as on a JupyterHub."""
    patterns = [*_HARMLESS, *also]
    names = [name for name in os.environ if any(fnmatchcase(name, each) for each in patterns)]
    return _ONE_THREAD | {name: os.environ[name] for name in names}


def import_path() -> list[str]:
    """Return `sys.path` without this program's own folders, where a stray torch.py may lie."""
    incidental = {Path.cwd(), Path(sys.argv[0]).resolve().parent} - {PACKAGE.parent}
    paths = dict.fromkeys(Path(entry).resolve() for entry in sys.path)
    return [str(path) for path in paths if path not in incidental]


def _is_open(line: socket.socket) -> bool:
    try:
        return bool(line.recv(1, socket.MSG_DONTWAIT))
    except BlockingIOError:
        return True
    except ConnectionError:
        return False
