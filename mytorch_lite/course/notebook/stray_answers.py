"""Finds a written answer that was typed beside its own cell, so that a marker sees it."""

import re
from collections.abc import Iterator
from itertools import takewhile

from nbformat import NotebookNode

from mytorch_lite.course.notebook.cells import grade_id, is_as_built, is_blank


def typed_beside(
    answer: NotebookNode, question: NotebookNode, cells: list[NotebookNode], given: set[str]
) -> str:
    """Return what was typed in the question's cell, and in the learner's cells next to it.

    `given` holds the ids of the released cells. The search stops at those.
    """

    def is_near(cell: NotebookNode) -> bool:
        is_given = cell.id in given or is_as_built(cell)
        return not grade_id(cell) and (cell.id == question.id or not is_given)

    place = cells.index(answer)
    above = [*takewhile(is_near, reversed(cells[:place]))][::-1]
    while above and above[0].cell_type == "code":  # it belongs to the exercise before the question
        del above[0]
    near = [*above, *takewhile(is_near, cells[place + 1 :])]
    return "\n\n".join(filter(None, _texts(near, question)))


def _texts(cells: list[NotebookNode], question: NotebookNode) -> Iterator[str]:
    for cell in cells:
        text = "" if is_blank(cell) else cell.source
        if cell.cell_type == "code":
            text = re.sub(r"(?m)^# ?", "", text)  # Markdown would show a comment as a heading
        else:
            for line in question.source.splitlines():
                text = text.replace(line, "", 1)
        yield text.strip()
