"""Turns off the statements that work only in Google Colab, such as those that mount a Drive.

Anywhere else they would raise, and an answer below them in the same cell would not be defined.
"""

import ast
import re
from collections.abc import Iterable, Iterator

from nbformat import NotebookNode

from mytorch_lite.course.notebook.statements import Import, Statement, split_cell

_MODULE = re.compile(r"\bgoogle\.colab\b|^from google import colab\b")
_FOLDER = re.compile(r"'/content\b")


def turn_off_colab(cells: Iterable[NotebookNode]) -> Iterator[NotebookNode]:
    """Put each such statement in quotes, and yield the cells that changed."""
    from_colab: set[str] = set()  # the names that those statements would have defined
    for cell in cells:
        source = cell.source
        for statement in split_cell(source):
            if _needs_colab(statement, from_colab):
                from_colab |= statement.defines
                cell.source = _quoted(statement.source, cell.source)
            else:
                from_colab -= statement.defines | statement.changes
        if cell.source != source:
            yield cell


def _needs_colab(statement: Statement, from_colab: set[str]) -> bool:
    """Judge only simple statements. An `if` or a `try` may itself test whether this is Colab."""
    if isinstance(statement.node, Import):
        return bool(_MODULE.search(ast.unparse(statement.node)))
    if not isinstance(statement.node, ast.Expr | ast.Assign):
        return False
    return bool(statement.uses & from_colab or _FOLDER.search(ast.unparse(statement.node)))


def _quoted(statement: str, source: str) -> str:
    place = rf"(^|; *){re.escape(statement)}(?= *($|;|#))"
    quoted = repr(f"Only in Colab: {statement}")
    return re.sub(place, lambda found: found[1] + quoted, source, flags=re.MULTILINE)
