"""Prepares a graded notebook for the page on which Formgrader shows it."""

from contextlib import suppress
from html import escape

from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode, v4

from mytorch_lite.course.notebook.cells import facts_of, is_as_built, is_locked, is_solution
from mytorch_lite.course.notebook.notes import Notes

NOTICE_ID = "grading-notes"


def add_notice(notebook: NotebookNode) -> None:
    """Put the notes from grading in a cell at the top."""
    notes = Notes.of(notebook)
    if notes.all():
        # With no blank line in it, Markdown leaves a block of HTML alone.
        items = "".join(f"<li>{escape(' '.join(note.split()))}</li>" for note in notes.all())
        kind = "warning" if notes.flags else "info"
        notice = f'<div class="alert alert-{kind}"><b>Notes from grading</b><ul>{items}</ul></div>'
        notebook.cells.insert(0, v4.new_markdown_cell(notice, id=NOTICE_ID))
        if notebook.nbformat_minor < 5:  # whose cells have no ids
            del notebook.cells[0]["id"]


def is_students_prose(cell: NotebookNode) -> bool:
    is_given = is_locked(cell) or (is_as_built(cell) and not is_solution(cell))
    return cell.cell_type == "markdown" and not is_given


def as_typed(cell: NotebookNode) -> str:
    return facts_of(cell).get("typed", cell.source)


def escape_unsafe_prose(notebook: NotebookNode) -> None:
    """Turn into plain text each cell with HTML or a missing attachment, which break the page."""
    for cell in filter(is_students_prose, notebook.cells):
        if not _is_plain_markdown(cell):
            facts_of(cell).typed = cell.source
            # With no blank line in it, Markdown leaves a block of HTML alone.
            text = escape(cell.source).replace("\n", "&#10;")
            cell.source = f'<div style="white-space:pre-wrap">{text}</div>'


def _is_plain_markdown(cell: NotebookNode) -> bool:
    def render(as_text: bool) -> str:
        renderer = IPythonRenderer(escape=as_text, attachments=cell.get("attachments"))
        return MarkdownWithMath(renderer=renderer).render(cell.source)

    with suppress(Exception):
        return render(as_text=True) == render(as_text=False)
    return False
