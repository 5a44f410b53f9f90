"""Runs learners' code in another process, which may crash or hang without harm."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

from mytorch_lite.common.errors import UserError

_INSIDE_WORKER = "MYTORCH_LITE_WORKER"


class WorkerLost(UserError):
    """The process is gone, with all that had been run in it. The next request starts another."""


class Runner:
    """Use with `contextlib.closing`. No process starts before the first request."""

    def __init__(self) -> None:
        if _INSIDE_WORKER in os.environ:
            raise UserError(
                "progress and export cannot run inside a notebook that they are running"
            )
        self._process: subprocess.Popen[str] | None = None

    def ask(self, request: str, *arguments: str | None, seconds: float = 120) -> str | None:
        """Call a method of `worker.Worker`, and return its result."""
        process = self._process = self._process or _start_worker()
        assert process.stdin and process.stdout
        late = threading.Event()

        def give_up() -> None:
            late.set()
            _kill(process)

        timer = threading.Timer(seconds, give_up)
        timer.start()
        try:
            print(json.dumps([request, *arguments]), file=process.stdin, flush=True)
            reply = process.stdout.readline()
        except OSError:
            reply = ""
        finally:
            timer.cancel()
        if reply:
            return json.loads(reply)
        self.close()
        raise WorkerLost(f"was stopped after {seconds:g} s" if late.is_set() else "ended Python")

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                _kill(self._process)
            self._process = None


def _start_worker() -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "mytorch_lite.learner.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {_INSIDE_WORKER: "1", "MPLBACKEND": "agg"},
    )


def _kill(process: subprocess.Popen[str]) -> None:
    """End the worker, and whatever a cell started with `!`."""
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
    process.kill()
