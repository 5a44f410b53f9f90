"""Prepares a lesson for release."""

from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor

from mytorch_lite.notebook.cells import has_tag


class SkipSlowCells(NbGraderPreprocessor):
    """Validate runs on students' machines, without this course's config, and heeds this tag."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        if has_tag(cell, "slow") and not has_tag(cell, "skip-execution"):
            cell.metadata.tags.append("skip-execution")
        return cell, resources
