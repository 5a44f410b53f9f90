"""Brings the records of an earlier version up to date, once for each assignment.

Format 1 has no receipts, so we make them from its autograded notebooks. Format 2 keeps one
submission for each student, and moves those that a download replaced to `superseded/`.
Scores that were current stay current, although today's checks are not the ones that gave them.
"""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader.api import SubmittedNotebook

from mytorch_lite.course.notebook.cells import facts_of, grade_id, is_locked
from mytorch_lite.course.notebook.verdicts import error_in
from mytorch_lite.grading.course import course_lock
from mytorch_lite.grading.lms.unpack_download import participant_in
from mytorch_lite.grading.preparation import prepare_lesson
from mytorch_lite.grading.records import attempts
from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.attempts import CANVAS, MIGRATED, MOODLE, WORKSHEET, Attempt
from mytorch_lite.grading.records.provenance import AssignmentSpec, Provenance, digest
from mytorch_lite.grading.records.receipts import Receipt, answers_in, read_receipts, write_receipt
from mytorch_lite.grading.records.tables import FORMATS, OLD_DOWNLOADS
from mytorch_lite.grading.submission import Submission, timestamp_or_none

FORMAT = 3


def migrate(records: Records) -> None:
    """Migrate an assignment, unless that is done. A migration that is cut short is done again."""
    if records.rows(FORMATS):
        return
    with course_lock(records.course):
        gradebook, spec = records.gradebook, records.spec
        entries = gradebook.assignment_submissions(records.lesson)
        graded, downloads = {entry.student_id for entry in entries}, records.rows(OLD_DOWNLOADS)
        for own in records.submissions():
            if own.submitted.is_dir() and (own.student in downloads or own.student in graded):
                with suppress(OSError):  # what cannot be copied stays where it is
                    _keep_attempts(own, downloads.get(own.student))
        receipts = read_receipts(gradebook)
        for entry in entries:
            submission = records.submission(entry.student_id)
            for notebook in entry.notebooks:
                if receipt := receipts.get(notebook.id):
                    write_receipt(gradebook, notebook, _from_format_2(receipt, spec))
                elif receipt := _from_format_1(submission, notebook, spec):
                    write_receipt(gradebook, notebook, receipt)
        records.write(FORMATS, "", number=FORMAT)
        records.commit()


def _keep_attempts(own: Submission, download: Any) -> None:
    if attempts.read_attempts(own) and not attempts.is_placed_by_hand(own, own.contents()):
        return
    superseded = Path(own.course.root, "superseded", own.student, own.assignment)
    for folder in sorted(superseded.glob("earlier*"), key=lambda path: (len(path.name), path)):
        earlier = replace(Attempt.by_hand(folder), source=MIGRATED, arrived_by=datetime.min)
        attempts.keep(own, folder, earlier)
    attempt = replace(Attempt.by_hand(own.submitted), source=MIGRATED)
    if download:
        attempt.source = MOODLE if participant_in(download.prefix) else CANVAS
        attempt.prefix = download.prefix
        if attempt.source == MOODLE and attempt.time:
            attempt.times = {WORKSHEET: attempt.time}
    if not attempt.time and not (download and download.may_be_late):
        attempt.is_late_in_lms = False  # it has counted as on time
    attempts.keep(own, own.submitted, attempt)
    attempts.note_as_kept(own, own.contents())


def _from_format_2(receipt: Receipt, spec: AssignmentSpec) -> Receipt:
    if receipt.stamp or not receipt.provenance:
        return receipt
    stamp = digest(receipt.provenance, receipt.scores)
    new = {"checks": spec.digests["checks"], "wording": receipt.provenance["release"]}
    if new["wording"] == spec.wording:  # format 2's digest of the release included its prose
        new["release"] = spec.digests["release"]
    return replace(receipt, provenance=receipt.provenance | new, stamp=stamp)


def _from_format_1(
    submission: Submission, entry: SubmittedNotebook, spec: AssignmentSpec
) -> Receipt | None:
    try:
        graded = nbformat.read(submission.autograded / f"{entry.name}.ipynb", as_version=4)
    except (FileNotFoundError, ValueError):
        return None
    if not graded.metadata.get("mytorch_lite_grading", {}).get("graded"):  # it was cut short
        return None
    for cell in graded.cells:
        if (error := error_in(cell)) and error.ename == "CheckFailed":
            facts_of(cell).failure = _failure_in(error.evalue)
    receipt = Receipt.of(graded, _provenance_of(graded, submission, entry.name, spec))
    entry.flagged = bool(entry.flagged or receipt.flags)
    return replace(receipt, stamp="")  # its notebook has no stamp


def _failure_in(report: str) -> dict[str, object]:
    headline = report.partition("\n")[0]
    *_, mistake = [None, *re.findall("^(?:Likely mistake|Seen): (.+)$", report, re.MULTILINE)]
    return {"headline": headline, "mistake": mistake, "unwritten": "not written yet" in headline}


def _provenance_of(
    graded: NotebookNode, submission: Submission, name: str, spec: AssignmentSpec
) -> Provenance:
    """Return today's provenance, without the parts that the autograded notebook contradicts."""
    handed_in = submission.contents()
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
