"""What a score is made from. A score is current while all of it is as it was."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from nbformat import NotebookNode
from nbgrader.api import Gradebook, GradeCell, MissingEntry, Notebook, TaskCell
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.resources import PACKAGE
from mytorch_lite.course.syllabus import MODEL_ANSWERS
from mytorch_lite.grading.course import settings_of
from mytorch_lite.grading.releases.versions import Release, Versions, lessons_in
from mytorch_lite.grading.submission import Contents, Submission, contents_of

Provenance = dict[str, str]  # a digest for each of CHANGES
CHANGES = {
    "submission": "the submission has changed",
    "release": "the assignment has changed",  # its text, points, hidden tests, seed or files
    "checks": "the installed checks have changed",
    "limits": "the limits have changed",
}
# These parts of the package decide no check's verdict.
_BESIDE_THE_POINT = {"authoring", "bundled", "cli", "grading", "learner", "widgets"}


class GivenCell(NamedTuple):
    """A cell as the gradebook has it: with its hidden tests, and without its answer."""

    source: str
    checksum: str
    points: float | None
    is_test: bool


@dataclass(frozen=True)
class AssignmentSpec:
    """What every submission of an assignment is graded against."""

    cells: dict[str, dict[str, GivenCell]]  # by notebook and grade id
    lessons: dict[str, NotebookNode]  # as released: those notebooks that `build` made
    older: list[Release]  # other versions of them, which students may hold
    files: list[Path]  # the others in the assignment's source folder
    digests: Provenance

    @classmethod
    def read(cls, course: CourseDirectory, assignment: str, gradebook: Gradebook) -> Self:
        anyone = Submission(course, assignment, ".")
        try:
            notebooks = gradebook.find_assignment(assignment).notebooks
        except MissingEntry:
            raise UserError(f"the gradebook has no assignment {assignment}") from None
        cells = {notebook.name: _cells_of(notebook, gradebook) for notebook in notebooks}
        current, *older = _released(anyone) if notebooks else [Release("", {})]  # only a due date
        identity, lessons = current.identity, current.notebooks
        files = contents_of(anyone.source, [*course.ignore, "*.ipynb"], trusted=True).files
        kernels = [notebook.kernelspec for notebook in notebooks]
        limits = [settings_of(course).get(name, {}) for name in ("GradingLimits", "Confinement")]
        digests = {
            "release": digest(identity, cells, kernels, _by_name(files)),
            "checks": _checks_digest(_lesson_numbers(lessons, cells)) if lessons else "",
            "limits": digest(limits, settings_of(course).Execute.get("timeout")),
        }
        return cls(cells, lessons, older, list(files), digests)

    def provenance(self, handed_in: Contents) -> Provenance:
        return {"submission": digest(_by_name(handed_in.files), handed_in.oddities)} | self.digests


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def _by_name(files: dict[Path, str]) -> dict[str, str]:
    return {path.as_posix(): content for path, content in files.items()}


def _released(anyone: Submission) -> list[Release]:
    """Its versions, the current one first. An assignment with no lesson has one that is empty."""
    versions = Versions(anyone.course, anyone.assignment).all()
    if not versions and lessons_in(anyone.source):
        raise UserError(
            f"submissions are rebuilt from the release of {anyone.assignment}, which is missing. "
            f"Run `mytorch-lite release {anyone.assignment}`."
        )
    return versions or [Release("", {})]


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


def _lesson_numbers(lessons: dict[str, Any], cells: dict[str, dict[str, Any]]) -> frozenset[str]:
    """Of the lessons whose exercises these notebooks have."""
    names = [name for lesson in lessons for name in cells.get(lesson, {})]
    homes = [MODEL_ANSWERS[name].lesson for name in names if name in MODEL_ANSWERS]
    return frozenset(lesson.partition("_")[0] for lesson in [*lessons, *homes])


@cache
def _checks_digest(numbers: frozenset[str]) -> str:
    """Of these lessons' checks, and of all the code that they stand on."""
    sources = {}
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).parts
        lessons = {part.removeprefix("lesson_") for part in parts[:-1] if "lesson_" in part}
        if _BESIDE_THE_POINT.isdisjoint(parts) and lessons <= numbers:
            sources["/".join(parts)] = path.read_text(encoding="utf-8")
    return digest(sources)
