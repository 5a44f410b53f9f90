"""Turns a student's folder into the lesson that is run."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from nbformat import NotebookNode

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import delete_file
from mytorch_lite.course.lesson_package import ARCHIVE, LOADER
from mytorch_lite.course.notebook.cells import grade_id, is_locked
from mytorch_lite.course.notebook.choose_file import choose
from mytorch_lite.course.notebook.kernels.limits import GradingLimits
from mytorch_lite.grading.course import settings_of
from mytorch_lite.grading.records.provenance import AssignmentSpec
from mytorch_lite.grading.submission import Contents, Submission


def prepare_lesson(
    submission: Submission, name: str, handed_in: Contents, spec: AssignmentSpec
) -> NotebookNode:
    """Return the released lesson, with the student's work and the hidden tests in it."""
    others = {f"{other}.ipynb" for other in spec.cells if other != name}
    paths = [
        submission.submitted / path
        for path in handed_in.files
        if path.suffix == ".ipynb" and path.name not in others and not _is_hidden(path)
    ]
    max_mb = GradingLimits(config=settings_of(submission.course)).notebook_mb
    expected = submission.submitted / f"{name}.ipynb"
    older = [release.notebooks[name] for release in spec.older if name in release.notebooks]
    notebook = choose(expected, paths, spec.lessons[name], max_mb, older).notebook
    return with_hidden_tests(notebook, name, spec)


def with_hidden_tests(notebook: NotebookNode, name: str, spec: AssignmentSpec) -> NotebookNode:
    """Give the notebook's graded cells the text and the points that the gradebook has for them."""
    cells = {key: cell for cell in notebook.cells if (key := grade_id(cell))}
    if differing := cells.keys() ^ spec.cells[name].keys():
        raise UserError(
            f"the gradebook and the release of {name} disagree on {', '.join(sorted(differing))}. "
            f"Run `mytorch-lite release {spec.name}`."
        )
    for key, cell in cells.items():
        given = spec.cells[name][key]
        cell.metadata.nbgrader.checksum = given.checksum
        if given.points is not None:
            cell.metadata.nbgrader.points = given.points
        if is_locked(cell):
            cell.source = given.source
    return notebook


def copy_files(submission: Submission, handed_in: Contents, given: Iterable[Path]) -> None:
    """Copy the student's files to `autograded/`, and the course's `given` files over them."""
    sources = {
        path: submission.submitted
        for path in handed_in.files
        # The package that went out with the lesson may have been changed since.
        if path.suffix != ".ipynb" and path.as_posix() not in (LOADER, ARCHIVE)
    }
    for path, source in (sources | dict.fromkeys(given, submission.source)).items():
        (copy := submission.autograded / path).parent.mkdir(parents=True, exist_ok=True)
        delete_file(copy)
        shutil.copy(source / path, copy)


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)
