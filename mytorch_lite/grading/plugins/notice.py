"""Shows a submission's flags, repairs and remarks at its top, in Formgrader and in the feedback."""

from html import escape

from nbformat import NotebookNode, v4

from mytorch_lite.notebook.record import Record


def add_notice(notebook: NotebookNode) -> None:
    record = Record.of(notebook)
    if notes := [*record.flags, *record.repairs, *record.remarks]:
        # With no blank line in it, Markdown leaves a block of HTML alone.
        items = "".join(f"<li>{escape(' '.join(note.split()))}</li>" for note in notes)
        kind = "warning" if record.flags else "info"
        notice = f'<div class="alert alert-{kind}"><b>Notes from grading</b><ul>{items}</ul></div>'
        notebook.cells.insert(0, v4.new_markdown_cell(notice, id="grading-notes"))
