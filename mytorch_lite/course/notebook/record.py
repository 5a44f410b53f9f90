"""Keeps the notes from reading and running a notebook, in that notebook's metadata."""

from dataclasses import dataclass, fields

from nbformat import NotebookNode

_KEY = "mytorch_lite_grading"


@dataclass
class Record:
    """A view of a notebook's record: appending to its lists changes the notebook."""

    repairs: list[str]  # put right, with no need for a person
    flags: list[str]  # for a person to look at
    remarks: list[str]  # for the learner: what may surprise them

    @classmethod
    def of(cls, notebook: NotebookNode) -> "Record":
        stored = notebook.metadata.setdefault(_KEY, NotebookNode())
        return cls(*(stored.setdefault(field.name, []) for field in fields(cls)))
