"""Lays out a lesson's feedback page: how each exercise went, and then the notebook."""

import re

from markupsafe import Markup
from nbformat import NotebookNode
from nbgrader.preprocessors import ClearHiddenTests

from mytorch_lite.course.notebook.cells import (
    NEXT_LESSON_ID,
    grade_id,
    is_blank,
    is_check,
    is_solution,
)
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.verdicts import error_in, one_line
from mytorch_lite.grading.course import settings_of
from mytorch_lite.grading.feedback import markup
from mytorch_lite.grading.formgrader.graded_notebook import NOTICE_ID, as_typed, is_students_prose
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.templates import render


def lesson_page(graded: NotebookNode, name: str, result: Result) -> str:
    marks = {k.removeprefix(f"{name}/"): m for k, m in result.marks.items() if m.notebook == name}
    answers = {grade_id(cell): cell for cell in graded.cells if is_solution(cell)}
    hidden_tests = ClearHiddenTests(config=settings_of(result.submission.course))
    for cell in filter(is_check, graded.cells):
        hidden_tests.preprocess_cell(cell, {}, 0)
    cells = [cell for cell in graded.cells if cell.id not in (NOTICE_ID, NEXT_LESSON_ID)]
    return render(
        "feedback/page.html.j2",
        name=name,
        result=result,
        marks=marks,
        blank={key for key, cell in answers.items() if is_blank(cell)},
        broken={key: cause for key, cell in answers.items() if (cause := _syntax_error(cell))},
        notes=Notes.of(graded).all(),
        cells=[(grade_id(c), is_solution(c), _body(c, result), _outputs(c)) for c in cells],
        markdown=markup.markdown,
    )


def _syntax_error(answer: NotebookNode) -> str:
    """Describe the answer's syntax error, if any. Its check sees only an undefined name."""
    error = error_in(answer)
    if not error or error.ename not in ("SyntaxError", "IndentationError", "TabError"):
        return ""
    return re.sub(r" \([^()]*, (line \d+)\)$", r", in \1", one_line(error))


def _body(cell: NotebookNode, result: Result) -> Markup:
    if cell.cell_type == "code":
        return markup.code(cell.source)
    if cell.cell_type == "raw":
        return markup.plain(cell.source)
    folder = None if is_students_prose(cell) else result.submission.source
    return markup.markdown(as_typed(cell), cell.get("attachments"), folder)


def _outputs(cell: NotebookNode) -> list[Markup]:
    outputs = cell.get("outputs", [])
    shown = []
    for output in outputs:
        if not (is_check(cell) and output.output_type == "error"):
            shown.append(markup.output(output))
        elif output.ename != "CheckFailed":  # its traceback would show a hidden test
            shown.append(markup.plain(one_line(output), "error"))
        elif len(outputs) == 1:  # else the report above it says the same
            shown.append(markup.plain(output.evalue, "error"))
    return [each for each in shown if each]
