"""Reads a notebook's file as editors really save it, and writes a learner's notebook back."""

import re
import warnings
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole
from mytorch_lite.course.syllabus import LESSONS

NEW_CELL = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}

# The entries of metadata that we read, and their types.
_SECTIONS = ("nbgrader", "mytorch_lite", "kernelspec")
_TYPES: dict[str, Any] = {"tags": list, "grade_id": str, "lesson": str, "points": int | float}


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
    except (OSError, ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
        cause = error.__cause__ or error
        raise UserError(f"{path.name} cannot be read as a notebook: {cause}") from error
    except nbformat.ValidationError as error:
        raise UserError(f"{path.name} is not a whole notebook: {error.message}") from error
    return notebook


def write_notebook(path: Path, notebook: NotebookNode) -> None:
    """Write a notebook to which we have added cells. Ours have ids, so all cells need one."""
    notebook.nbformat_minor = v4.nbformat_minor
    with warnings.catch_warnings(action="ignore"):  # one for each id that it repairs
        _, notebook = nbformat.validator.normalize(notebook)
    write_whole(path, v4.writes(notebook) + "\n")


def _tidy_metadata(metadata: dict[str, Any]) -> NotebookNode:
    """Drop entries of the wrong type, such as the `null` that some editors leave."""
    return NotebookNode(
        (key, _tidy_metadata(value) if key in _SECTIONS else value)
        for key, value in metadata.items()
        if isinstance(value, dict if key in _SECTIONS else _TYPES.get(key, object))
    )


def lesson_in_name(path: Path) -> str | None:
    """Find the lesson in a file name such as "05_concat_and_split (1).ipynb"."""
    found = re.search("|".join([*LESSONS, r"^\d\d_\w+"]), path.stem)
    return found[0] if found else None
