"""How each student stands in an assignment. Every command and report derives that here."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from nbgrader.api import (
    BaseCell,
    Comment,
    Grade,
    Gradebook,
    Notebook,
    Student,
    SubmittedAssignment,
    SubmittedNotebook,
)
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.notebook.verdicts import Verdict
from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.records.inherited import inherited_provenance, inherited_receipt
from mytorch_lite.grading.records.provenance import CHANGES, AssignmentSpec, Provenance
from mytorch_lite.grading.records.receipts import Receipt, read_receipts
from mytorch_lite.grading.submission import Contents, Submission, selects, timestamp_or_none
from mytorch_lite.grading.term.deadlines import Deadlines


class State(StrEnum):
    """The first that holds."""

    MISSING = "missing"
    UNGRADED = "ungraded"
    OUT_OF_DATE = "out of date"
    FLAGGED = "flagged"
    UNMARKED = "unmarked"
    CURRENT = "current"


@dataclass
class Mark:
    """One student's result on one exercise, with all of its checks, or on one written question."""

    notebook: str
    cells: list[str] = field(default_factory=list)  # the grade ids that earn its points
    score: float = 0
    points: float = 0
    by_hand: bool = False  # no check scores it
    given: float | None = None  # by a person
    to_mark: bool = False
    comment: str = ""
    answer: str = ""  # a digest of the answer, for `set_marks`
    lapsed: list[float] = field(default_factory=list)  # for other answers, or above the points
    failures: list[Verdict] = field(default_factory=list)


@dataclass
class Result:
    """Only a result that is `graded` has marks, notes and a score: an old one is never shown."""

    submission: Submission
    state: State = State.MISSING
    why: str = ""  # it is out of date
    inherited: bool = False  # graded before receipts were kept, by checks that are not known
    timestamp: datetime | None = None  # in UTC
    due: datetime | None = None  # for this student, in UTC
    seconds_late: float = 0.0
    penalties: dict[str, float] = field(default_factory=dict)  # by nbgrader's SubmittedNotebook
    marks: dict[str, Mark] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # that no person has taken down
    stamps: dict[str, str] = field(default_factory=dict)  # of each autograded notebook

    @property
    def student(self) -> str:
        return self.submission.student

    @property
    def graded(self) -> bool:
        return self.state in (State.FLAGGED, State.UNMARKED, State.CURRENT)

    @property
    def to_grade(self) -> bool:
        return self.state in (State.UNGRADED, State.OUT_OF_DATE) or self.inherited

    @property
    def attention(self) -> list[str]:
        """What a person should know before they rely on this result."""
        if self.state is State.UNGRADED:
            return ["Not graded. `mytorch-lite grade` grades it, or prints why it cannot."]
        return [f"Out of date, since {self.why}."] if self.why else self.flags

    @property
    def to_mark(self) -> int:
        return sum(mark.to_mark for mark in self.marks.values())

    @property
    def raw_score(self) -> float:
        return sum((mark.score for mark in self.marks.values()), 0.0)

    @property
    def late_penalty(self) -> float:
        return sum(self.penalties.values(), 0.0)

    @property
    def score(self) -> float:
        return max(0.0, self.raw_score - self.late_penalty)


def read_results(course: CourseDirectory, assignment: str = "") -> list[Result]:
    """Of all whom `course` selects, in the gradebook or with a submission, in order of their id."""
    assignment = assignment or course.assignment_id
    handed_in = {each.student for each in Submission.find_all(course, assignment)}
    with open_gradebook(course) as gradebook:
        spec = AssignmentSpec.read(course, assignment, gradebook)
        book = _Book(gradebook, assignment)
        deadlines = Deadlines(course, assignment, gradebook)
    enrolled = {student for student in book.students if selects(course, student)}
    results = [
        _result(Submission(course, assignment, student), student in handed_in, spec, book)
        for student in sorted(handed_in | enrolled)
    ]
    for result in results:
        _add_lateness(result, deadlines, book)
    return results


class _Book:
    """An assignment's part of the gradebook, read in a few queries however large the class is."""

    def __init__(self, gradebook: Gradebook, assignment: str) -> None:
        query, entry = gradebook.db.query, SubmittedNotebook
        ids = [notebook.id for notebook in gradebook.find_assignment(assignment).notebooks]
        ours = entry.notebook_id.in_(ids)
        self.students = [student for [student] in query(Student.id)]
        self.receipts = read_receipts(gradebook, ours)

        self.notebooks: dict[str, list[Any]] = defaultdict(list)
        columns = (entry.id, entry.flagged, Notebook.name)
        rows = query(SubmittedAssignment.student_id, SubmittedAssignment.timestamp, *columns)
        rows = rows.select_from(entry)
        for row in (
            rows.join(entry.assignment).join(entry.notebook).filter(ours).order_by(Notebook.name)
        ):
            self.notebooks[row.student_id].append(row)

        def by_cell(kind: Any, *columns: str) -> dict[str, dict[str, Any]]:
            found: dict[str, dict[str, Any]] = defaultdict(dict)
            rows = query(kind.notebook_id, BaseCell.name, *(getattr(kind, c) for c in columns))
            for row in rows.select_from(kind).join(kind.cell).join(kind.notebook).filter(ours):
                found[row.notebook_id][row.name] = row
            return found

        self.comments = by_cell(Comment, "manual_comment")
        self.grades = by_cell(
            Grade, "auto_score", "manual_score", "extra_credit", "needs_manual_grade"
        )


def _result(submission: Submission, is_there: bool, spec: AssignmentSpec, book: _Book) -> Result:
    entries = book.notebooks.get(submission.student, [])
    stored = entries[0].timestamp if entries else None
    result = Result(
        submission, timestamp=timestamp_or_none(submission.submitted) if is_there else stored
    )
    if not entries:
        result.state = State.UNGRADED if is_there else State.MISSING
        return result

    handed_in = submission.contents() if is_there else None
    receipts = {entry: _receipt(result, entry, handed_in, spec, book) for entry in entries}
    if is_there and not any(receipts.values()):
        result.state = State.UNGRADED
        return result
    for entry, receipt in receipts.items():
        if receipt and (why := _change(submission, entry, receipt, handed_in, spec, book)):
            return Result(submission, State.OUT_OF_DATE, why, timestamp=result.timestamp)

    for entry, receipt in receipts.items():
        _add_notebook(result, entry, receipt or Receipt(), spec, book)
    if not is_there:
        result.flags.append("The submission's folder is gone, so nothing vouches for this score.")
    unflagged = State.UNMARKED if result.to_mark else State.CURRENT
    result.state = State.FLAGGED if result.flags else unflagged
    return result


def _receipt(
    result: Result, entry: Any, handed_in: Contents | None, spec: AssignmentSpec, book: _Book
) -> Receipt | None:
    submission = result.submission
    if entry.id in book.receipts or handed_in is None:
        return book.receipts.get(entry.id)
    if receipt := inherited_receipt(submission, entry.name):
        result.inherited = True
        receipt.provenance = inherited_provenance(submission, entry.name, handed_in, spec)
    elif any(e.id in book.receipts for e in book.notebooks[result.student]):
        return Receipt()  # of several notebooks, this one has not been graded
    return receipt


def _change(
    submission: Submission,
    entry: Any,
    receipt: Receipt,
    handed_in: Contents | None,
    spec: AssignmentSpec,
    book: _Book,
) -> str:
    """What has changed since the receipt was written, if anything."""
    if not receipt.provenance:
        return "its grading was not finished"
    now: Provenance = (
        spec.provenance(handed_in) if handed_in else {"release": spec.digests["release"]}
    )
    for part, digest in now.items():
        # A submission that met a limit has a note that says so.
        if receipt.provenance[part] != digest and (part != "limits" or receipt.flags):
            return CHANGES[part]
    for name, grade in book.grades[entry.id].items():
        if grade.auto_score != receipt.scores.get(name):
            return "its scores in the gradebook have changed"
        if (grade.manual_score or 0) > (spec.cells[entry.name][name].points or 0):
            return f"its mark for {name} is above the points"
    if handed_in and receipt.handed_in and entry.id in book.receipts:
        path = submission.autograded / f"{entry.name}.ipynb"
        if not path.is_file() or receipt.stamp.encode() not in path.read_bytes():
            return "its graded notebook is not there"
    return ""


def _add_notebook(
    result: Result, entry: Any, receipt: Receipt, spec: AssignmentSpec, book: _Book
) -> None:
    result.repairs += receipt.repairs
    if entry.flagged or result.inherited:
        result.flags += receipt.flags or (["Flagged in Formgrader."] if entry.flagged else [])
    if receipt.handed_in:
        result.stamps[entry.name] = receipt.stamp

    grades, comments = book.grades[entry.id], book.comments[entry.id]
    prefix = f"{entry.name}/" if len(spec.cells) > 1 else ""
    for name in [name for name in {**receipt.answers, **grades} if name in grades]:
        verdict = Verdict(**receipt.verdicts[name]) if name in receipt.verdicts else None
        exercise = verdict.exercise if verdict else name
        mark, grade = result.marks.setdefault(prefix + exercise, Mark(entry.name)), grades[name]
        mark.cells.append(name)
        mark.points += spec.cells[entry.name][name].points or 0
        mark.by_hand |= not spec.cells[entry.name][name].is_test
        if grade.manual_score is not None:
            mark.given = (mark.given or 0) + grade.manual_score
        score = grade.auto_score if grade.manual_score is None else grade.manual_score
        mark.score += 0 if score is None else score + (grade.extra_credit or 0)
        mark.to_mark |= grade.manual_score is None and (score is None or grade.needs_manual_grade)
        mark.answer = receipt.answers.get(name, "")
        aside = receipt.set_aside.get(name, {}).values()
        mark.lapsed += [given["manual_score"] for given in aside if "manual_score" in given]
        if exercise in comments:
            mark.comment = comments[exercise].manual_comment or ""
        if verdict and verdict.error:
            mark.failures.append(verdict)


def _add_lateness(result: Result, deadlines: Deadlines, book: _Book) -> None:
    result.due = deadlines.due_for(result.student)
    result.seconds_late = deadlines.seconds_late(result.student, result.timestamp)
    for entry in book.notebooks[result.student] if result.graded else []:
        score = sum(mark.score for mark in result.marks.values() if mark.notebook == entry.name)
        result.penalties[entry.id] = deadlines.penalty(result.student, score, result.seconds_late)
