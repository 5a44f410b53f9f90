"""`mytorch-lite marks`: a sheet for each written question, to mark in a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.cells import grade_id
from mytorch_lite.course.notebook.files import read_notebook
from mytorch_lite.grading.course import open_assignment, open_gradebook
from mytorch_lite.grading.lock import course_lock
from mytorch_lite.grading.records.marks import NewMark, refusal, set_marks, written_answers
from mytorch_lite.grading.records.penalties import store_penalties
from mytorch_lite.grading.records.provenance import digest
from mytorch_lite.grading.records.results import Mark, Result, read_results
from mytorch_lite.grading.records.spreadsheet import unguarded, write_csv
from mytorch_lite.grading.term.roster import Roster
from mytorch_lite.grading.term.sheet import Row, Sheet, read_number

RUBRIC = "**Rubric.**"
_COLUMNS = ("student", "answer", "mark", "comment", "key")
_CELL_LIMIT = 30_000  # a spreadsheet's cell holds 32,767 characters


def write_sheets(folder: Path, lesson: str, markers: Sequence[str], everything: bool) -> list[str]:
    """With the answers that wait for a mark, or with `everything` all of them."""
    if bad := [name for name in markers if not re.fullmatch(r"[\w.-]+", name)]:
        raise UserError(f"{bad[0]!r} cannot be part of a file's name")
    course, markers = open_assignment(folder, lesson), list(dict.fromkeys(markers)) or [""]
    home = Path(course.root, "marking", course.assignment_id)
    with course_lock(course):
        results = read_results(course)
        old = [path for path in sorted(home.glob("*.csv")) if _is_spent(path, course, results)]
        rows: dict[str, list[list[object]]] = {}
        heads: dict[str, list[list[object]]] = {}
        for result in results:
            marks = {
                q: m for q, m in result.marks.items() if m.by_hand and (everything or m.to_mark)
            }
            texts = written_answers(result) if marks else {}
            for question, mark in marks.items():
                heads[question] = heads.get(question) or _head(result, question)
                rows.setdefault(question, []).append(_row(result, question, texts[question], mark))
        for path in old:
            path.unlink()

        lines = []
        for question, answers in rows.items():
            for turn, marker in enumerate(markers):
                if share := answers[turn :: len(markers)]:
                    path = home / f"{'-'.join(filter(None, [*question.split('/'), marker]))}.csv"
                    write_csv(path, [*heads[question], [], _COLUMNS, *share], for_excel=True)
                    lines.append(f"Wrote {path}, with {len(share)} to mark.")
    lines = lines or ["No answer waits for a mark."]
    if waiting := [result.student for result in results if result.to_grade and not result.graded]:
        lines.append(f"Left out until `mytorch-lite grade` has run: {', '.join(waiting)}")
    return lines


def read_sheets(folder: Path, lesson: str, paths: Sequence[Path]) -> list[str]:
    course = open_assignment(folder, lesson)
    with course_lock(course):
        marks, faults = _changes(paths, course, read_results(course))
        if faults:
            raise UserError("\n  ".join(["no mark was set.", *faults]))
        set_marks(course, marks)
        results = read_results(course)
        store_penalties(course, results)
    left = sum(result.to_mark for result in results)
    return [f"Marks set or changed: {len(marks)}. Answers left to mark: {left}."]


def _head(result: Result, question: str) -> list[list[object]]:
    mark = result.marks[question]
    cells = read_notebook(result.submission.source / f"{mark.notebook}.ipynb").cells
    found = ((a.source, b.source) for a, b in pairwise(cells) if grade_id(b) == mark.cells[0])
    asked, model = next(found, ("", ""))
    model, _, rubric = model.partition(RUBRIC)
    return [
        ["Question", re.sub(r"^#+ .*", "", asked, flags=re.MULTILINE).strip()],
        ["Model answer", model.strip()],
        ["Rubric", re.sub(r"(?m)^- ", "• ", rubric.strip()) or "This question has none."],
        ["Points", f"{mark.points:g}"],
        ["To do", "Fill in mark, and comment if you wish. Leave student and key as they are."],
    ]


def _row(result: Result, question: str, text: str, mark: Mark) -> list[object]:
    if len(text) > _CELL_LIMIT:
        text = f"{text[:_CELL_LIMIT]} [The rest is in Formgrader.]"
    key = ":".join([question, _answer_key(result, mark), _mark_key(mark.given, mark.comment)])
    return [
        result.student,
        text,
        "" if mark.given is None else f"{mark.given:g}",
        mark.comment,
        key,
    ]


def _answer_key(result: Result, mark: Mark) -> str:
    return digest(result.submission.assignment, result.student, mark.answer)[:12]


def _mark_key(score: float | None, comment: str) -> str:
    return digest(None if score is None else f"{score:g}", comment.split())[:8]


def _is_spent(path: Path, course: CourseDirectory, results: list[Result]) -> bool:
    """A sheet is replaced only if the gradebook has all that was written in it."""
    if any(_changes([path], course, results)):
        raise UserError(f"{path} holds marks that were not read. Read it back, or move it away.")
    return True


def _changes(
    paths: Sequence[Path], course: CourseDirectory, results: list[Result]
) -> tuple[list[NewMark], list[str]]:
    with open_gradebook(course) as gradebook:
        roster = Roster(gradebook)
    by_student = {result.student: result for result in results}
    marks: dict[tuple[str, str], NewMark] = {}
    faults = []
    for place, row in _rows_in(paths):
        try:
            new = _change(row, roster, by_student)
            if new and marks.setdefault((new.student, new.question), new) != new:
                raise UserError("another row gives this answer another mark or comment")
        except UserError as error:
            faults.append(f"{place}, {row['student']}: {error}")
    return list(marks.values()), faults


def _rows_in(paths: Sequence[Path]) -> Iterator[tuple[str, Row]]:
    for path in paths:
        for row in Sheet.read(path, "a marking sheet", ("student", "mark", "key")).rows():
            yield f"{path.name}, row {row.number}", row


def _change(row: Row, roster: Roster, results: dict[str, Result]) -> NewMark | None:
    """None if the marker left the row alone, or the gradebook says the same already."""
    if len(key := row["key"].rsplit(":", 2)) != 3:
        raise UserError("its key is gone or has been changed")
    question, answer, as_written = key
    score, comment = read_number(row["mark"]), unguarded(row["comment"]).replace("\r\n", "\n")
    if _mark_key(score, comment) == as_written:
        return None
    student = roster.require(unguarded(row["student"]))
    result = results[student]
    mark = result.marks.get(question, Mark(""))
    new = NewMark(
        student,
        question,
        mark.answer if answer == _answer_key(result, mark) else "",
        score,
        comment,
    )
    if why := refusal(new, result):
        raise UserError(why)
    in_gradebook = _mark_key(mark.given, mark.comment)
    if in_gradebook == _mark_key(score, comment):
        return None
    if in_gradebook != as_written:
        given = "no mark" if mark.given is None else f"{mark.given:g}"
        raise UserError(
            f"its mark or comment has changed since the sheet was written; it has {given}"
        )
    return new
