"""A course folder of format 1 has no receipts. Its autograded notebooks say nearly as much."""

import nbformat
from nbformat import NotebookNode

from mytorch_lite.course.notebook.cells import grade_id, is_locked
from mytorch_lite.course.notebook.record import read_graded
from mytorch_lite.grading.preparation import prepare_lesson
from mytorch_lite.grading.records.provenance import AssignmentSpec
from mytorch_lite.grading.records.receipts import Receipt, answers_in
from mytorch_lite.grading.submission import Contents, Submission, timestamp_or_none


def inherited_receipt(submission: Submission, name: str) -> Receipt | None:
    """With no provenance."""
    graded = read_graded(submission.autograded / f"{name}.ipynb")
    return Receipt.of(graded, {}) if graded else None


def inherited_provenance(
    submission: Submission, name: str, handed_in: Contents, spec: AssignmentSpec
) -> dict[str, str]:
    """Today's provenance, but for the parts that the autograded notebook shows to have changed."""
    graded = nbformat.read(submission.autograded / f"{name}.ipynb", as_version=4)
    provenance = spec.provenance(handed_in)
    if not _has_the_cells_of(graded, spec, name):
        return provenance | {"release": ""}
    try:
        notebook = (
            prepare_lesson(submission, name, handed_in, spec)
            if name in spec.lessons
            else nbformat.read(submission.submitted / f"{name}.ipynb", as_version=4)
        )
    except (OSError, ValueError):
        return provenance | {"submission": ""}
    then, now = map(timestamp_or_none, (submission.autograded, submission.submitted))
    is_same = then == now and answers_in(notebook) == answers_in(graded)
    return provenance if is_same else provenance | {"submission": ""}


def _has_the_cells_of(graded: NotebookNode, spec: AssignmentSpec, name: str) -> bool:
    given = spec.cells[name]
    cells = {key: cell for cell in graded.cells if (key := grade_id(cell))}
    if name in spec.lessons and cells.keys() != given.keys():
        return False
    return all(
        key in given
        and given[key].points in (None, cell.metadata.nbgrader.get("points"))
        and (not is_locked(cell) or cell.source == given[key].source)
        for key, cell in cells.items()
    )
