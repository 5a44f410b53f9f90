"""Lets a regrade take over a submission's earlier run, if the same code would run again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from nbformat import NotebookNode

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.cells import KEY, facts_of
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.grading.records.provenance import code_of, digest

_RUN = f"{KEY}_run"  # in a graded notebook's metadata


def earlier_run(path: Path) -> NotebookNode | None:
    with suppress(UserError):
        return read_notebook(path)
    return None


def run_or_reuse(
    notebook: NotebookNode,
    conditions: object,
    earlier: NotebookNode | None,
    run: Callable[[NotebookNode], NotebookNode],
) -> NotebookNode:
    """Return the notebook with its outputs. `conditions` is all else that could change those."""
    key, notes = digest(conditions, code_of(notebook)), asdict(Notes.of(notebook))
    if earlier is None or earlier.metadata.get(_RUN, {}).get("key") != key:
        notebook = run(notebook)
        added = {kind: new[len(notes[kind]) :] for kind, new in asdict(Notes.of(notebook)).items()}
        notebook.metadata[_RUN] = {"key": key, "notes": added}
        return notebook
    for cell, old in zip(_code_cells(notebook), _code_cells(earlier), strict=True):
        cell.outputs, cell.execution_count = old.outputs, old.execution_count
        facts_of(cell).update(facts_of(old))
    notebook.metadata[_RUN] = earlier.metadata[_RUN]
    for kind, added in earlier.metadata[_RUN].notes.items():
        getattr(Notes.of(notebook), kind).extend(added)
    return notebook


def _code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]
