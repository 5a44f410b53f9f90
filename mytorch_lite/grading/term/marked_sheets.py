"""Reads what TAs typed in marking sheets. A row is known by its key, wherever it stands."""

import re
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.marking_sheets import COLUMNS, LABELS, answer_key, mark_key, shortened
from mytorch_lite.grading.plugins.export import unguarded
from mytorch_lite.grading.records.marks import NewMark, refusal, written_answers
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.records.roster import Roster, plain_key
from mytorch_lite.grading.spreadsheets import Row, Sheet, read_number


class MarkedSheets:
    """Whatever was typed in the sheets is in `marks`, in `faults` or in `unread`."""

    def __init__(self, paths: Sequence[Path], course: CourseDirectory, results: list[Result]):
        self.marks: dict[tuple[str, str], NewMark] = {}  # those that the gradebook lacks
        self.faults: list[str] = []
        self.unread: list[str] = []  # text that is neither a mark nor a comment
        with open_gradebook(course) as gradebook:
            self._roster = Roster(gradebook)
        self._by_student = {result.student: result for result in results}
        self._by_key = {(q, answer_key(r, q)): r for r in results for q in r.marks}
        for path in paths:
            sheet = Sheet.read(path, "a marking sheet", ("mark", "key"))
            if _has_notes_on_cells(path):
                self.unread.append(f"{path.name}: the notes that are attached to its cells")
            self.unread += [f"{path.name}: the worksheet {name}" for name in sheet.other_worksheets]
            for row in sheet.all_rows():
                where = f"{path.name}, row {row.number}"
                try:
                    self._read(sheet, row, where)
                except UserError as error:
                    self.faults.append(f"{where}, {row['student']}: {error}")

    def _read(self, sheet: Sheet, row: Row, where: str) -> None:
        key = re.fullmatch(r"(.+):(\w{12}):(\w{8})", unguarded(row["key"]))
        if not key:
            if self._students_in(row) and (row["mark"] or row["comment"]):
                raise UserError("its key is gone or has been changed")
            texts = [row[place] for place in row.filled]
            if len(texts) > 2 or not {*texts} & {*LABELS}:
                self.unread.append(f"{where}, which has no key: {'; '.join(texts)[:80]}")
            return
        known = {sheet.place_of(column) for column in COLUMNS if sheet.has(column)}
        if others := [row[place] for place in row.filled if place not in known]:
            raise UserError(
                f"{others[0][:40]!r} is in a column that is not read. "
                "Move it to the column named comment, or delete it."
            )
        question, answer, as_written = key.groups()
        result = self._by_key.get((question, answer))
        if result and (added := _words(row["answer"]) - _words_of_answer(result, question)):
            self.unread.append(
                f"{where}, typed in the answer's cell: {' '.join(sorted(added))[:80]}"
            )
        new = self._new_mark(sheet, row, result, question, as_written)
        if new and self.marks.setdefault((new.student, question), new) != new:
            raise UserError("another row gives this answer another mark or comment")

    def _new_mark(
        self, sheet: Sheet, row: Row, result: Result | None, question: str, as_written: str
    ) -> NewMark | None:
        """Return None if the TA left the row alone, or if the gradebook says the same already."""
        score, comment = read_number(row["mark"]), unguarded(row["comment"]).replace("\r\n", "\n")
        if mark_key(score, comment) == as_written:
            return None
        named = self._students_in(row)
        if result is None:
            if any(self._by_student[student].to_grade for student in named):
                raise UserError("the submission is out of date. Run `mytorch-lite grade` first.")
            raise UserError("the answer has changed since, or the sheet is for another lesson")
        if named and result.student not in named:
            raise UserError(f"the key is {result.student}'s. Was one column sorted alone?")
        mark = result.marks[question]
        if not sheet.has("comment") or _is_as_saved(comment, mark.comment):
            comment = mark.comment
        new = NewMark(result.student, question, mark.answer, score, comment)
        if why := refusal(new, result):
            raise UserError(why)
        in_gradebook = mark_key(mark.given, mark.comment)
        if in_gradebook == mark_key(score, comment):
            return None
        if in_gradebook != as_written:
            given = "no mark" if mark.given is None else f"{mark.given:g}"
            raise UserError(
                f"the answer was marked after this sheet was written, and it has {given}. "
                "To change that, use Formgrader or a new sheet from `marks --all`."
            )
        return new

    def _students_in(self, row: Row) -> set[str]:
        return self._roster.matches(unguarded(row["student"])) & self._by_student.keys()


def _is_as_saved(cell: str, comment: str) -> bool:
    """Tell whether `cell` is only what Excel makes of `comment` when it saves CSV."""
    in_windows_1252 = comment.encode("cp1252", errors="replace").decode("cp1252")
    is_number = comment.isdigit() and plain_key(comment) == cell
    return cell.split() == in_windows_1252.split() or is_number


def _words_of_answer(result: Result, question: str) -> set[str]:
    return _words(shortened(written_answers(result).get(question, "")))


def _words(text: str) -> set[str]:
    """Find the words that any encoding keeps. Excel's #NAME? or 2-Feb gives none."""
    return set(re.findall(r"[a-z]{3,}", text))


def _has_notes_on_cells(path: Path) -> bool:
    """The workbook reader does not return these, so we can only say that they are there."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as book:
        if "content.xml" in book.namelist():
            return b"<office:annotation" in book.read("content.xml")
        return any(name.startswith("xl/comments") for name in book.namelist())
