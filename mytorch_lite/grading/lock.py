"""Lets one command at a time change a course's grades, releases and feedback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError

_BUSY = "Another command is working on this course"


@contextmanager
def course_lock(course: CourseDirectory, wait: bool = True) -> Iterator[None]:
    """Re-entrant. The system lets go of it when its process ends, however that happens."""
    lock = _lock_on(Path(course.root, ".lock").resolve(), os.getpid())
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise UserError(f"{_BUSY}. Try again when it has finished.") from None
        print(f"{_BUSY}. Waiting for it.", file=sys.stderr, flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@cache
def _lock_on(path: Path, process: int) -> BaseFileLock:
    """A fork cannot use its parent's."""
    return FileLock(path)
