"""What grading has to say about a submission. It travels in the autograded notebook's metadata."""

from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

_KEY = "mytorch_lite_grading"


@dataclass
class Record:
    """A view of a notebook's record: appending to its lists changes the notebook."""

    repairs: list[str]  # put right, with no need for a person
    flags: list[str]  # for a person to look at

    @classmethod
    def of(cls, notebook: NotebookNode) -> "Record":
        stored = notebook.metadata.setdefault(_KEY, NotebookNode(repairs=[], flags=[]))
        return cls(stored.setdefault("repairs", []), stored.setdefault("flags", []))


def mark_graded(notebook: NotebookNode) -> None:
    notebook.metadata.setdefault(_KEY, NotebookNode())["graded"] = True


def read_graded(path: Path) -> NotebookNode | None:
    """An autograded notebook, unless its grading never began or was cut short."""
    try:
        notebook = nbformat.read(path, as_version=4)
    except (FileNotFoundError, ValueError):
        return None
    return notebook if notebook.metadata.get(_KEY, {}).get("graded") else None
