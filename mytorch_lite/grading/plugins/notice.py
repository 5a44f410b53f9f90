"""Shows a submission's flags, repairs and remarks: at its top in Formgrader, and in a terminal."""

from html import escape

from nbformat import NotebookNode, v4

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.notes import Notes

NOTICE_ID = "grading-notes"


def add_notice(notebook: NotebookNode) -> None:
    notes = Notes.of(notebook)
    if notes.all():
        # With no blank line in it, Markdown leaves a block of HTML alone.
        items = "".join(f"<li>{escape(' '.join(note.split()))}</li>" for note in notes.all())
        kind = "warning" if notes.flags else "info"
        notice = f'<div class="alert alert-{kind}"><b>Notes from grading</b><ul>{items}</ul></div>'
        notebook.cells.insert(0, v4.new_markdown_cell(notice, id=NOTICE_ID))
        if notebook.nbformat_minor < 5:  # whose cells have no ids
            del notebook.cells[0]["id"]


def printable(line: str) -> str:
    """Replace the characters that could control a terminal, or that cannot be encoded."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in line)


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
