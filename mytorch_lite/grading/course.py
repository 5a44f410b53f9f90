"""Opens the course that a command is run in: its configuration, its gradebook and its lock."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from nbgrader.api import Gradebook
from nbgrader.apps import NbGrader
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError
from traitlets.config import Config

from mytorch_lite.course.authoring.layout import Course, pick_lesson
from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.records.tables import create_missing

_BUSY = "Another command is working on this course"


def open_course(folder: Path) -> CourseDirectory:
    """Return nbgrader's view of the course around `folder`."""
    root = Course.around(folder).root
    if not (root / "nbgrader_config.py").exists():
        raise UserError(f"{root} has no nbgrader_config.py. `mytorch-lite init DIR` writes one.")
    app = NbGrader(log_level=logging.ERROR, raise_config_file_errors=True)
    with chdir(root):
        try:
            app.initialize([])
        except Exception as error:
            raise UserError(f"{root / 'nbgrader_config.py'} fails: {error!r}") from error
    return CourseDirectory(config=app.config)


def open_assignment(folder: Path, wanted: str | None) -> CourseDirectory:
    """Return the course around `folder`, with an assignment selected. None selects them all."""
    course = open_course(folder)
    if wanted is None:
        course.assignment_id = ""
        return course
    names = assignment_names(course)
    try:
        course.assignment_id = wanted if wanted in names else pick_lesson(wanted, names)
    except UserError:
        raise UserError(
            f"the gradebook has no assignment {wanted}; it has: {', '.join(names) or 'none'}. "
            "`nbgrader generate_assignment NAME` adds one."
        ) from None
    return course


def settings_of(course: CourseDirectory) -> Config:
    """Return the course's configuration. Under nbgrader's commands, only its parent has it all."""
    return (course.parent or course).config


def course_zone(course: CourseDirectory) -> str:
    """Return the name of the course's time zone, or "" if none is set."""
    return settings_of(course).LatePolicy.get("timezone", "")


def assignment_names(course: CourseDirectory) -> list[str]:
    with open_gradebook(course) as gradebook:
        return sorted(assignment.name for assignment in gradebook.assignments)


def open_gradebook(course: CourseDirectory) -> Gradebook:
    try:
        create_missing(gradebook := Gradebook(course.db_url, course.course_id))
        return gradebook
    except DatabaseError as error:
        raise UserError(
            f"the gradebook at {course.db_url} cannot be read: {error.orig}. "
            "If the file is damaged, restore it from a backup."
        ) from error


@contextmanager
def course_lock(course: CourseDirectory, wait: bool = True) -> Iterator[None]:
    """Keep other commands out of the course. A process may take this lock more than once."""
    lock = _lock_on(Path(course.root, ".lock").resolve(), os.getpid())
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise UserError(f"{_BUSY}. Try again when it has finished.") from None
        print(f"{_BUSY}. Waiting for it.", file=sys.stderr, flush=True)
        held = lock.acquire()
    with held:
        yield


@cache
def _lock_on(path: Path, process: int) -> BaseFileLock:
    """Return one lock for each process, since a fork cannot use the lock of its parent."""
    return FileLock(path)
