"""Writes the sheets in which TAs mark written answers, and reads what they typed there.

A row is known by its key, wherever it has been sorted to. The key has three parts: the question,
a digest of the student and their answer, and a digest of the mark and comment that we wrote.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import nbformat
from xlsxwriter import Workbook

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing
from mytorch_lite.course.notebook.cells import grade_id
from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.grading.formgrader.graded_notebook import as_typed
from mytorch_lite.grading.records.provenance import digest
from mytorch_lite.grading.records.result import Mark, Result
from mytorch_lite.grading.records.roster import Roster, plain_key
from mytorch_lite.grading.spreadsheets import Row, Sheet, read_number, unguarded, write_csv

RUBRIC = "**Rubric.**"
LABELS = ("Question", "Model answer", "Rubric", "Points", "To do")  # of the rows above the header
COLUMNS = {"student": 16, "answer": 90, "mark": 8, "comment": 45, "key": 12}  # with their widths
_GIVEN = ("manual_score", "manual_comment")  # the gradebook's names for a mark and a comment
_CELL_LIMIT = 30_000  # a spreadsheet's cell holds 32,767 characters


def write_sheet(path: Path, question: str, results: Sequence[Result]) -> None:
    """Write these students' answers to one question, as CSV or as a workbook."""
    rows = [*_head(results[0], question), [], list(COLUMNS), *(_row(r, question) for r in results)]
    if path.suffix == ".csv":
        write_csv(path, rows, for_excel=True)
    else:
        _write_workbook(path, rows)


class MarkedSheets:
    """Reads sheets. Whatever was typed in them ends up in `marks`, in `faults` or in `unread`."""

    def __init__(self, paths: Sequence[Path], roster: Roster, results: list[Result]) -> None:
        # Each mark and comment that the gradebook lacks, by student and question.
        self.marks: dict[tuple[str, str], tuple[float | None, str]] = {}
        self.faults: list[str] = []
        self.unread: list[str] = []  # text that is neither a mark nor a comment
        self._roster = roster
        self.results = {result.student: result for result in results}
        written = [(r, q, mark) for r in results for q, mark in r.marks.items() if mark.by_hand]
        self._by_key = {(q, _answer_key(r, mark.answer)): r for r, q, mark in written}
        # The marks that the gradebook keeps for answers which do not count now.
        self._set_aside = {
            (q, _answer_key(r, answer)): _mark_key(*map(given.get, _GIVEN))
            for r, q, mark in written
            for answer, given in mark.set_aside.items()
        }
        for path in paths:
            sheet = Sheet.read(path, "a marking sheet", ("mark", "key"))
            if _has_notes_on_cells(path):
                self.unread.append(f"{path.name}: the notes that are attached to its cells")
            self.unread += [f"{path.name}: the worksheet {name}" for name in sheet.other_worksheets]
            for row in sheet.all_rows():
                where = f"{path.name}, row {row.number}"
                try:
                    self._read(row, where)
                except UserError as error:
                    self.faults.append(f"{where}, {row['student']}: {error}")

    def _read(self, row: Row, where: str) -> None:
        named = self._roster.matches(unguarded(row["student"])) & self.results.keys()
        if not (key := re.fullmatch(r"(.+):(\w{12}):(\w{8})", unguarded(row["key"]))):
            if named and (row["mark"] or row["comment"]):
                raise UserError("its key is gone or has been changed")
            texts = [row[place] for place in row.filled]
            if len(texts) > 2 or not {*texts} & {*LABELS}:
                self.unread.append(f"{where}, which has no key: {'; '.join(texts)[:80]}")
            return
        known = set(map(row.sheet.place_of, COLUMNS))
        if others := [row[place] for place in row.filled if place not in known]:
            advice = "Move it to the column named comment, or delete it."
            raise UserError(f"{others[0][:40]!r} is in a column that is not read. {advice}")
        question, answer, as_written = key.groups()
        result = self._by_key.get((question, answer))
        if result and (added := _words(row["answer"]) - _words(_answer_text(result, question))):
            typed = " ".join(sorted(added))
            self.unread.append(f"{where}, typed in the answer's cell: {typed[:80]}")

        score, comment = read_number(row["mark"]), unguarded(row["comment"]).replace("\r\n", "\n")
        if _mark_key(score, comment) == as_written:  # the TA left the row alone
            return
        if result is None:
            if _mark_key(score, comment) == self._set_aside.get((question, answer)):  # read before
                return
            if any(self.results[student].to_grade for student in named):
                raise UserError("the submission is out of date. Run `mytorch-lite grade` first.")
            raise UserError("the answer has changed since, or the sheet is for another lesson")
        if named and result.student not in named:
            raise UserError(f"the key is {result.student}'s. Was one column sorted alone?")
        mark = result.marks[question]
        if not row.sheet.has("comment") or _is_as_saved(comment, mark.comment):
            comment = mark.comment
        if _is_new(mark, score, comment, as_written):
            first = self.marks.setdefault((result.student, question), (score, comment))
            if first != (score, comment):
                raise UserError("another row gives this answer another mark or comment")


def _is_new(mark: Mark, score: float | None, comment: str, as_written: str) -> bool:
    """Say whether the gradebook lacks what the TA typed. Raise an error if it cannot take it."""
    if score is not None and not 0 <= score <= mark.points:
        raise UserError(f"{score:g} is not between 0 and {mark.points:g}")
    in_gradebook, typed = _mark_key(mark.given, mark.comment), _mark_key(score, comment)
    if in_gradebook not in (typed, as_written):
        given = "no mark" if mark.given is None else f"{mark.given:g}"
        raise UserError(
            f"the answer was marked after this sheet was written, and it has {given}. "
            "To change that, use Formgrader or a new sheet from `marks --all`."
        )
    return in_gradebook != typed


def _answer_key(result: Result, answer: str) -> str:
    return digest(result.submission.assignment, result.student, answer)[:12]


def _mark_key(score: float | None, comment: str | None) -> str:
    return digest(None if score is None else f"{score:g}", (comment or "").split())[:8]


def _answer_text(result: Result, question: str) -> str:
    mark = result.marks[question]
    path = result.submission.autograded / f"{mark.notebook}.ipynb"
    cells = nbformat.read(path, as_version=4).cells if mark.notebook in result.stamps else []
    text = next((as_typed(cell) for cell in cells if grade_id(cell) == mark.cells[0]), "")
    return text[:_CELL_LIMIT] + (" [The rest is in Formgrader.]" if text[_CELL_LIMIT:] else "")


def _head(result: Result, question: str) -> list[list[str]]:
    mark = result.marks[question]
    cells = read_notebook(result.submission.source / f"{mark.notebook}.ipynb").cells
    found = ((a.source, b.source) for a, b in pairwise(cells) if grade_id(b) == mark.cells[0])
    asked, model = next(found, ("", ""))
    model, _, rubric = model.partition(RUBRIC)
    texts = [
        re.sub(r"^#+ .*", "", asked, flags=re.MULTILINE).strip(),
        model.strip(),
        re.sub(r"(?m)^- ", "• ", rubric.strip()) or "This question has none.",
        f"{mark.points:g}",
        "Fill in mark, and comment if you wish. You may sort the rows. Do not change the key.",
    ]
    return [[label, text] for label, text in zip(LABELS, texts, strict=True)]


def _row(result: Result, question: str) -> list[str]:
    mark = result.marks[question]
    key = f"{question}:{_answer_key(result, mark.answer)}:{_mark_key(mark.given, mark.comment)}"
    given = "" if mark.given is None else f"{mark.given:g}"
    return [result.student, _answer_text(result, question), given, mark.comment, key]


def _write_workbook(path: Path, rows: list[list[str]]) -> None:
    """Give every cell the text format, so that no spreadsheet turns what is typed into a date."""
    header_at = rows.index(list(COLUMNS))
    with replacing(path) as draft, draft.open("wb") as file, Workbook(file) as book:
        style = {"num_format": "@", "text_wrap": True, "valign": "top"}
        plain, bold = book.add_format(style), book.add_format(style | {"bold": True})
        page = book.add_worksheet("marks")
        for column, width in enumerate(COLUMNS.values()):
            page.set_column(column, column, width, plain)
        for number, row in enumerate(rows):
            for column, text in enumerate(row):
                is_title = number == header_at or (number < header_at and column == 0)
                if text:
                    page.write_string(number, column, text, bold if is_title else plain)
        page.autofilter(header_at, 0, len(rows) - 1, len(COLUMNS) - 1)


def _is_as_saved(cell: str, comment: str) -> bool:
    """Say whether `cell` is `comment`, changed only by Excel when it saved the sheet as CSV."""
    in_windows_1252 = comment.encode("cp1252", errors="replace").decode("cp1252")
    is_number = comment.isdigit() and plain_key(comment) == cell
    return cell.split() == in_windows_1252.split() or is_number


def _words(text: str) -> set[str]:
    """Find the plain lower-case words. No encoding changes them, and Excel adds none."""
    return set(re.findall(r"[a-z]{3,}", text))


def _has_notes_on_cells(path: Path) -> bool:
    """Say whether any cell has a note. The library that reads workbooks leaves notes out."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as book:
        if "content.xml" in book.namelist():
            return b"<office:annotation" in book.read("content.xml")
        return any(name.startswith("xl/comments") for name in book.namelist())
