"""Lays out a marking sheet, and writes it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from xlsxwriter import Workbook

from mytorch_lite.course.files import replacing
from mytorch_lite.course.notebook.cells import grade_id
from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.grading.plugins.export import write_csv
from mytorch_lite.grading.records.provenance import digest
from mytorch_lite.grading.records.result import Result

RUBRIC = "**Rubric.**"
LABELS = ("Question", "Model answer", "Rubric", "Points", "To do")  # of the rows above the header
COLUMNS = {"student": 16, "answer": 90, "mark": 8, "comment": 45, "key": 12}  # with their widths
_CELL_LIMIT = 30_000  # a spreadsheet's cell holds 32,767 characters


class Answer(NamedTuple):
    result: Result
    question: str
    text: str


def write_sheet(path: Path, answers: Sequence[Answer]) -> None:
    """Write answers to one question, as CSV or as a workbook."""
    rows = [*_head(answers[0].result, answers[0].question), [], list(COLUMNS), *map(_row, answers)]
    if path.suffix == ".csv":
        write_csv(path, rows, for_excel=True)
    else:
        _write_workbook(path, rows)


def answer_key(result: Result, question: str) -> str:
    """This part of a row's key says whose answer it is, and changes when the answer does."""
    return digest(result.submission.assignment, result.student, result.marks[question].answer)[:12]


def mark_key(score: float | None, comment: str) -> str:
    """This part of a row's key tells whether the mark or the comment was edited."""
    return digest(None if score is None else f"{score:g}", comment.split())[:8]


def shortened(text: str) -> str:
    return (
        text if len(text) <= _CELL_LIMIT else f"{text[:_CELL_LIMIT]} [The rest is in Formgrader.]"
    )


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


def _row(answer: Answer) -> list[str]:
    result, question, text = answer
    mark = result.marks[question]
    key = ":".join([question, answer_key(result, question), mark_key(mark.given, mark.comment)])
    given = "" if mark.given is None else f"{mark.given:g}"
    return [result.student, shortened(text), given, mark.comment, key]


def _write_workbook(path: Path, rows: list[list[str]]) -> None:
    """Every cell has the text format, so that no spreadsheet turns what is typed into a date."""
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
