"""Opens the course that a command is run in, with its nbgrader configuration."""

import logging
from contextlib import chdir
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.apps import NbGrader
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError
from traitlets.config import Config

from mytorch_lite.course.authoring.layout import Course, pick_lesson
from mytorch_lite.course.errors import UserError


def open_course(folder: Path) -> CourseDirectory:
    """nbgrader's view of the course around `folder`."""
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


def open_assignment(folder: Path, wanted: str) -> CourseDirectory:
    """The course around `folder`, with an assignment selected."""
    course = open_course(folder)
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
    """nbgrader's own commands make their `course` first, and read the configuration afterwards."""
    return (course.parent or course).config


def assignment_names(course: CourseDirectory) -> list[str]:
    with open_gradebook(course) as gradebook:
        return sorted(assignment.name for assignment in gradebook.assignments)


def open_gradebook(course: CourseDirectory) -> Gradebook:
    try:
        return Gradebook(course.db_url, course.course_id)
    except DatabaseError as error:
        raise UserError(
            f"the gradebook at {course.db_url} cannot be read: {error.orig}. "
            "If the file is damaged, restore it from a backup."
        ) from error
