"""Reads a notebook's file as editors really save it, and finds the lesson in a file's name."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.syllabus import LESSONS

NEW_CELL = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook, and make its line ends plain. Raise a UserError if that fails."""
    try:
        # nbformat.read would also complain of harmless faults, such as a duplicated cell's id.
        notebook = nbformat.convert(nbformat.reader.reads(path.read_text(encoding="utf-8-sig")), 4)
        notebook.metadata = _tidy_metadata(notebook.metadata)
        for cell in notebook.cells:
            # JSON can hold half of an emoji, which UTF-8 cannot.
            cell.source = cell.source.encode(errors="replace").decode().replace("\r\n", "\n")
            cell.metadata = _tidy_metadata(cell.metadata)
            if cell.cell_type not in NEW_CELL or not isinstance(cell.get("id", ""), str):
                raise ValueError("a cell has an unknown type or id")
    except (OSError, ValueError, LookupError, AttributeError, TypeError) as error:
        cause = error.__cause__ or error
        raise UserError(f"{path.name} cannot be read as a notebook: {cause}") from error
    except nbformat.ValidationError as error:
        raise UserError(f"{path.name} is not a whole notebook: {error.message}") from error
    return notebook


def _tidy_metadata(metadata: NotebookNode) -> NotebookNode:
    """Drop entries of the wrong type, such as the `null` that some editors leave."""
    types = {"nbgrader": dict, "mytorch_lite": dict, "kernelspec": dict, "tags": list}
    return NotebookNode({k: v for k, v in metadata.items() if isinstance(v, types.get(k, object))})


def lesson_in_name(path: Path) -> str | None:
    """Find the lesson in a file name such as "05_concat_and_split (1).ipynb"."""
    found = re.search("|".join([*LESSONS, r"^\d\d_\w+"]), path.stem)
    return found[0] if found else None
