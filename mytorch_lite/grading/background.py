"""Gives a second core work while grading is prepared, which would otherwise keep only one busy."""

import os
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from multiprocessing import current_process, get_context
from multiprocessing.connection import wait
from tempfile import TemporaryFile
from typing import Generic, TypeVar

from mytorch_lite.course.notebook.kernels.fork_server import CAN_FORK

Result = TypeVar("Result")


class Background(Generic[Result]):
    """Calls a function in a fork. This process and its later forks can all wait for the result.

    `set_up` runs first, in the fork alone. Where no fork can be made, the function is called at
    once. If the fork fails, `result` calls the function again, and so raises its error.
    """

    def __init__(
        self, function: Callable[[], Result], set_up: Callable[[], None] = lambda: None
    ) -> None:
        self._function, self._set_up = function, set_up
        if _may_fork():
            self._file = TemporaryFile()  # noqa: SIM115
            self._fork = get_context("fork").Process(target=self._run, daemon=True)
            self._fork.start()
        else:
            self._result = function()

    def result(self) -> Result:
        return self._result

    @cached_property
    def _result(self) -> Result:
        wait([self._fork.sentinel])
        with self._file, suppress(EOFError, pickle.UnpicklingError):
            file = self._file.fileno()  # forks share its position, so read without moving that
            return pickle.loads(os.pread(file, os.fstat(file).st_size, 0))
        return self._function()

    def _run(self) -> None:
        with self._file, suppress(BaseException):  # also Ctrl+C, which the parent reports
            self._set_up()
            pickle.dump(self._function(), self._file)


def _may_fork() -> bool:
    """Tell whether to fork. Another thread might hold a lock, and a daemon may have no children."""
    return CAN_FORK and threading.active_count() == 1 and not current_process().daemon
