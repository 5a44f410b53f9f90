"""Records what a score was made from. The score is current while none of that has changed."""

import glob
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from nbformat import NotebookNode
from nbgrader.api import Gradebook, GradeCell, MissingEntry, Notebook, TaskCell
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.blank import lesson_of
from mytorch_lite.course.notebook.cells import (
    exercise_checked_by,
    grade_id,
    is_check,
    is_run,
    is_setup,
)
from mytorch_lite.course.notebook.statements import split_cell
from mytorch_lite.course.resources import PACKAGE
from mytorch_lite.course.syllabus import MODEL_ANSWERS
from mytorch_lite.grading.course import settings_of
from mytorch_lite.grading.records.code_digest import (
    BEHIND_ALL_CHECKS,
    essence,
    imports_in,
    modules_behind,
)
from mytorch_lite.grading.releases.versions import Release, Versions, lessons_in
from mytorch_lite.grading.submission import Contents, Submission, contents_of

Provenance = dict[str, str]  # a digest for each of CHANGES, and one of the "wording"
CHANGES = {
    "submission": "the submission has changed",
    "release": "the assignment has changed",  # its code, points, seed or files
    "checks": "the installed checks have changed",
    "limits": "the limits have changed",
}


class GivenCell(NamedTuple):
    """This is a cell as the gradebook has it: with its hidden tests, and without its answer."""

    source: str
    checksum: str
    points: float | None
    is_test: bool


@dataclass(frozen=True)
class AssignmentSpec:
    """Holds all that the submissions of an assignment are graded against."""

    name: str
    cells: dict[str, dict[str, GivenCell]]  # by notebook and grade id
    lessons: dict[str, NotebookNode]  # as released: those notebooks that `build` made
    older: list[Release]  # other versions of them, which students may hold
    files: dict[Path, str]  # the others in the assignment's source folder, with their digests
    digests: Provenance
    wording: str  # a digest of the release with its prose, which changes no score

    @classmethod
    def read(cls, course: CourseDirectory, assignment: str, gradebook: Gradebook) -> Self:
        source = Submission(course, assignment).source
        try:
            notebooks = gradebook.find_assignment(assignment).notebooks
        except MissingEntry:
            raise UserError(f"the gradebook has no assignment {assignment}") from None
        cells = {notebook.name: _cells_of(notebook, gradebook) for notebook in notebooks}
        # An assignment without notebooks has only a deadline so far.
        versions = Versions(course, assignment).all() if notebooks else []
        if notebooks and not versions and lessons_in(source):
            raise UserError(
                f"submissions are rebuilt from the release of {assignment}, which is missing. "
                f"Run `mytorch-lite release {assignment}`."
            )
        current, *older = versions or [Release("", {})]
        lessons = current.notebooks
        files = contents_of(source, [*course.ignore, "*.ipynb"], trusted=True).files
        kernels = [notebook.kernelspec for notebook in notebooks]
        limits = [settings_of(course).get(name, {}) for name in ("GradingLimits", "Confinement")]
        wording = digest(current.identity, cells, kernels, by_name(files))
        scoring = {name: _what_counts(lessons.get(name), cells[name]) for name in cells}
        digests = {
            "release": digest(scoring, kernels, by_name(files)) if lessons else wording,
            "checks": _checks_digest(lessons.values()) if lessons else "",
            "limits": digest(limits, settings_of(course).Execute.get("timeout")),
        }
        return cls(assignment, cells, lessons, older, files, digests, wording)

    def provenance(self, handed_in: Contents) -> Provenance:
        submission = digest(by_name(handed_in.files), handed_in.oddities)
        return {"submission": submission, "wording": self.wording} | self.digests

    def conditions(self, handed_in: Contents) -> Provenance:
        """Return all that the run of a lesson depends on, apart from the code in its cells."""
        return self.provenance(handed_in) | {"release": digest(by_name(self.files)), "wording": ""}


def code_of(notebook: NotebookNode) -> list[object]:
    """Return what the notebook's code cells do, whatever their comments and docstrings say."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [(grade_id(cell), is_run(cell), _essence_of(cell.source)) for cell in cells]


def _essence_of(source: str) -> object:
    return essence([statement.node for statement in split_cell(source)])


def _what_counts(lesson: NotebookNode | None, cells: dict[str, GivenCell]) -> object:
    """Return what a notebook's scores depend on. In a lesson, that leaves out the wording."""
    if lesson is None:
        return cells
    tests = {name: _essence_of(cell.source) for name, cell in cells.items() if cell.is_test}
    return code_of(lesson), tests, {name: cell.points for name, cell in cells.items()}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def by_name(files: dict[Path, str]) -> dict[str, str]:
    return {path.as_posix(): content for path, content in files.items()}


def _cells_of(notebook: Notebook, gradebook: Gradebook) -> dict[str, GivenCell]:
    points: dict[str, float] = {}
    for kind in (GradeCell, TaskCell):
        query = gradebook.db.query(kind.name, kind.max_score).select_from(kind)
        points.update(query.filter(kind.notebook_id == notebook.id).all())
    return {
        cell.name: GivenCell(
            cell.source,
            cell.checksum,
            points.get(cell.name),
            is_test=cell.locked and cell.cell_type == "code" and cell.name in points,
        )
        for cell in notebook.source_cells
    }


def _checks_digest(lessons: Iterable[NotebookNode]) -> str:
    """Return a digest of the installed code that could change these lessons' verdicts."""
    modules = list(BEHIND_ALL_CHECKS)
    for lesson in lessons:
        names = map(exercise_checked_by, filter(is_check, lesson.cells))
        homes = {lesson_of(lesson), *(MODEL_ANSWERS[n].lesson for n in names if n in MODEL_ANSWERS)}
        for number in {home.partition("_")[0] for home in homes if home}:
            files = PACKAGE.glob(f"checks/exercises/lesson_{glob.escape(number)}/*.py")
            modules += [f"mytorch_lite.checks.exercises.lesson_{number}.{f.stem}" for f in files]
        for cell in filter(is_setup, lesson.cells):
            modules += [name for s in split_cell(cell.source) for name in imports_in(s.node)]
    return digest(modules_behind(modules))
