"""Writes a notebook's scores to the gradebook, and keeps each mark with its answer."""

from typing import Any

from nbformat import NotebookNode
from nbgrader.api import BaseCell, Comment, Grade, Gradebook, SubmittedNotebook
from nbgrader.utils import compute_checksum, is_solution

from mytorch_lite.course.notebook.cells import grade_id
from mytorch_lite.grading.records.provenance import GivenCell
from mytorch_lite.grading.records.receipts import Receipt, write_receipt

GIVEN_BY_HAND = {Grade: ("manual_score", "extra_credit"), Comment: ("manual_comment",)}


def save_scores(
    gradebook: Gradebook,
    entry: SubmittedNotebook,
    cells: dict[str, GivenCell],
    graded: NotebookNode,
    old: Receipt | None,
    new: Receipt,
) -> None:
    """Save in one transaction, so that a killed grader leaves all old scores or all new ones."""
    write_receipt(gradebook, entry, new)  # locks the gradebook before we move any mark
    new.set_aside = old.set_aside if old else {}
    untouched = {
        grade_id(cell)
        for cell in graded.cells
        if is_solution(cell) and cell.metadata.nbgrader.get("checksum") == compute_checksum(cell)
    }
    for name, comment in _rows(gradebook, Comment, entry):
        _follow_answer(comment, name, old, new)
        comment.auto_comment = "No response." if name in untouched else None

    for name, grade in _rows(gradebook, Grade, entry):
        points = cells[name].points or 0
        was_in_doubt = grade.needs_manual_grade and grade.auto_score is not None
        was_marked = grade.manual_score is not None
        _follow_answer(grade, name, old, new)
        if grade.manual_score is not None and grade.manual_score > points:
            _set_aside(grade, "manual_score", new, name, new.answers.get(name, ""))
        grade.auto_score = new.scores.get(name)
        # A person looks again at a check that still fails, if their score for it was set aside.
        in_doubt = name in new.verdicts and (was_marked or was_in_doubt)
        grade.needs_manual_grade = grade.manual_score is None and (
            grade.auto_score is None or (in_doubt and grade.auto_score < points)
        )

    # We use Formgrader's own flag, so that a person can clear it there.
    if not old or not old.provenance or old.flags != new.flags:
        entry.flagged = bool(new.flags or (entry.flagged and not (old and old.flags)))
    write_receipt(gradebook, entry, new)
    gradebook.db.commit()


def _rows(gradebook: Gradebook, kind: Any, entry: SubmittedNotebook) -> list[tuple[str, Any]]:
    query = gradebook.db.query(BaseCell.name, kind).join(kind, kind.cell_id == BaseCell.id)
    return query.filter(kind.notebook_id == entry.id).populate_existing().all()


def _follow_answer(row: Grade | Comment, name: str, old: Receipt | None, new: Receipt) -> None:
    """Set aside what was given for the old answer, and bring back what the new one was given."""
    now = new.answers.get(name, "")
    before = old.answers.get(name, "") if old else now
    for column in GIVEN_BY_HAND[type(row)]:
        _set_aside(row, column, new, name, before)
        answers = new.set_aside.get(name, {})
        setattr(row, column, answers.get(now, {}).pop(column, None))
        if answers.get(now) == {}:
            del answers[now]
        if not answers:
            new.set_aside.pop(name, None)


def _set_aside(row: Any, column: str, receipt: Receipt, name: str, answer: str) -> None:
    if (value := getattr(row, column)) is not None:
        receipt.set_aside.setdefault(name, {}).setdefault(answer, {})[column] = value
        setattr(row, column, None)
