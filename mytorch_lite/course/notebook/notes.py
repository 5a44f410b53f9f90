"""Keeps the notes from reading and running a notebook, in that notebook's metadata."""

from dataclasses import dataclass, fields
from typing import Self

from nbformat import NotebookNode

_KEY = "mytorch_lite_grading"


@dataclass
class Notes:
    """These lists are part of the notebook, so appending to one changes the notebook."""

    repairs: list[str]  # what was put right, and needs no person
    flags: list[str]  # what an instructor should look at
    remarks: list[str]  # what may surprise the learner

    @classmethod
    def of(cls, notebook: NotebookNode) -> Self:
        stored = notebook.metadata.setdefault(_KEY, NotebookNode())
        return cls(*(stored.setdefault(field.name, []) for field in fields(cls)))

    def all(self) -> list[str]:
        return [*self.flags, *self.repairs, *self.remarks]
