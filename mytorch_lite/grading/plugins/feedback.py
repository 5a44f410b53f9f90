"""Keeps the hidden tests out of a lesson's feedback."""

from typing import Any

from nbformat import NotebookNode, v4
from nbgrader.preprocessors import ClearHiddenTests

from mytorch_lite.authoring.master import NEXT_LESSON_ID
from mytorch_lite.notebook.cells import is_check, is_lesson

# The stock page hides the arrow that shows that a hint opens, and shows a mark after each heading.
_STYLE = "<style>summary {display: list-item; cursor: pointer} .anchor-link {display: none}</style>"


class PrepareFeedback(ClearHiddenTests):
    def preprocess(self, nb: NotebookNode, resources: Any) -> Any:
        if is_lesson(nb):
            nb.cells = [cell for cell in nb.cells if cell.id != NEXT_LESSON_ID]  # a dead link here
            for index, cell in enumerate(nb.cells):
                if is_check(cell):
                    self.preprocess_cell(cell, resources, index)
            nb.cells.append(v4.new_markdown_cell(_STYLE))
        return nb, resources
