"""Chooses the copy of mytorch_lite for a learner's code. A released lesson brings its own."""

from collections.abc import Sequence
from pathlib import Path

from nbformat import NotebookNode, v4

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.lesson_package import unpacked
from mytorch_lite.course.resources import IN_BROWSER, LESSON_SOURCES, PACKAGE

if IN_BROWSER:
    from mytorch_lite.course.notebook.in_process import run_in_process as run_at_home
else:
    from mytorch_lite.course.notebook.kernels.home import run_at_home

_USE_PACKAGE = """
from mytorch_lite.course.notebook.kernels.inside import use_package
use_package({!r})
"""


def run_on(package: Path | None, notebook: NotebookNode, folder: Path) -> None:
    """Run `notebook` in `folder`. If `package` is a folder, import `mytorch_lite` from there."""
    if package is None:
        return run_at_home(notebook, folder)
    given = {"nbgrader": {"grade_id": "that loads the package", "locked": True}}
    notebook.cells.insert(0, v4.new_code_cell(_USE_PACKAGE.format(str(package)), metadata=given))
    run_at_home(notebook, folder)
    del notebook.cells[0]


def package_of_lesson(folder: Path) -> Path | None:
    """Return the folder of the package that came with the lesson in `folder`, if one did."""
    try:
        return unpacked(folder)
    except ImportError as error:
        raise UserError(str(error)) from error


def fullest_package(lesson_folders: Sequence[Path]) -> Path:
    """Return the package with the most model answers. In a class, the latest lesson brings it."""
    if LESSON_SOURCES.is_dir():  # the full package
        return PACKAGE
    brought = [found / "mytorch_lite" for found in map(package_of_lesson, lesson_folders) if found]
    return max([*reversed(brought), PACKAGE], key=_open_lesson)


def _open_lesson(package: Path) -> str:
    return (package / "bundled" / "open_lesson.txt").read_text(encoding="utf-8")
