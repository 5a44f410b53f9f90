"""Prepares a lesson for release."""

from typing import Any

from nbformat import NotebookNode, writes
from nbgrader.preprocessors import NbGraderPreprocessor

from mytorch_lite.notebook.cells import has_tag, is_lesson
from mytorch_lite.notebook.release import RELEASE_COPIES


class SkipSlowCells(NbGraderPreprocessor):
    """Validate runs on students' machines, without this course's config, and heeds this tag."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        if has_tag(cell, "slow") and not has_tag(cell, "skip-execution"):
            cell.metadata.tags.append("skip-execution")
        return cell, resources


class SendReleaseCopy(NbGraderPreprocessor):
    """`progress` rebuilds a student's notebook from this hidden copy, just as grading will."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> Any:
        if is_lesson(nb):
            name = f"{RELEASE_COPIES}/{resources['nbgrader']['notebook']}.ipynb"
            resources.setdefault("outputs", {})[name] = writes(nb).encode()
        return nb, resources
