"""A receipt says what one notebook's scores were made from, and what grading found.

Receipts have a table in the gradebook, and are written in the same transaction as the scores. So
the two agree even after a crash, and after the gradebook has been restored from a backup.
"""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Gradebook, SubmittedNotebook
from nbgrader.utils import determine_grade, is_grade, is_solution, is_task

from mytorch_lite.course.notebook.cells import (
    exercise_checked_by,
    grade_id,
    is_blank,
    is_check,
    is_lesson,
    is_locked,
)
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.verdicts import verdict_of
from mytorch_lite.grading.records.provenance import Provenance, digest
from mytorch_lite.grading.records.tables import RECEIPTS

_PROVENANCE = "basis"  # its key in a stored receipt


@dataclass
class Receipt:
    """A receipt is stored as JSON. The keys of its dicts are grade ids, in the notebook's order."""

    provenance: Provenance = field(default_factory=dict)  # empty if it is not known
    handed_in: bool = True
    scores: dict[str, float | None] = field(default_factory=dict)  # automatic ones
    verdicts: dict[str, dict[str, Any]] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # a digest of what a person would mark
    flags: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    stamp: str = ""  # also written into the autograded notebook that goes with this receipt
    # Marks and comments that were given for other answers: by grade id, answer and column.
    set_aside: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)

    @classmethod
    def of(cls, graded: NotebookNode, provenance: Provenance) -> "Receipt":
        notes = Notes.of(graded)
        receipt = cls(provenance, flags=list(notes.flags), repairs=list(notes.repairs))
        texts = answers_in(graded)
        for cell in graded.cells:
            if (name := grade_id(cell)) is None:
                continue
            if is_grade(cell):
                receipt.scores[name] = determine_grade(cell)[0]
            if is_check(cell):
                verdict = asdict(verdict_of(cell))
                receipt.verdicts[name] = (
                    verdict if is_lesson(graded) else verdict | {"exercise": name}
                )
                # A score that is given by hand holds only for this code and this verdict.
                code = texts.get(exercise_checked_by(cell), _code_above(cell, graded, texts))
                receipt.answers[name] = digest(code, _share(receipt.scores[name], cell))
            elif is_task(cell):
                receipt.answers[name] = digest([c.source for c in graded.cells if not is_locked(c)])
            elif name in texts:
                receipt.answers[name] = texts[name]
        receipt.stamp = digest(provenance, receipt.scores)
        return receipt


def answers_in(notebook: NotebookNode) -> dict[str, str]:
    """Return a digest of each answer. It ignores trailing space, and all blank ones are alike."""
    return {
        name: digest(
            [] if is_blank(cell) else [line.rstrip() for line in cell.source.strip().splitlines()],
            cell.get("attachments") or {},
        )
        for cell in notebook.cells
        if (name := grade_id(cell)) and is_solution(cell)
    }


def _code_above(test: NotebookNode, notebook: NotebookNode, texts: dict[str, str]) -> list[str]:
    """Return the answers that run before an instructor's own test. It may use any of them."""
    above = notebook.cells[: notebook.cells.index(test)]
    names = [grade_id(cell) for cell in above if cell.cell_type == "code"]
    return [texts[name] for name in names if name in texts]


def _share(score: float | None, check: NotebookNode) -> str:
    return "none" if not score else "all" if score >= check.metadata.nbgrader.points else "some"


def read_receipts(gradebook: Gradebook, *conditions: Any) -> dict[str, Receipt]:
    """Return the receipts that meet the conditions, by the id of their SubmittedNotebook."""
    query = gradebook.db.query(RECEIPTS).join(
        SubmittedNotebook, SubmittedNotebook.id == RECEIPTS.c.submitted_notebook_id
    )
    stored = {key: json.loads(text) for key, text in query.filter(*conditions)}
    return {key: Receipt(fields.pop(_PROVENANCE), **fields) for key, fields in stored.items()}


def write_receipt(gradebook: Gradebook, entry: SubmittedNotebook, receipt: Receipt) -> None:
    """Replace a notebook's receipt. The caller commits."""
    gradebook.db.execute(RECEIPTS.delete().where(RECEIPTS.c.submitted_notebook_id == entry.id))
    fields = asdict(receipt)
    fields[_PROVENANCE] = fields.pop("provenance")
    gradebook.db.execute(RECEIPTS.insert().values((entry.id, json.dumps(fields))))
