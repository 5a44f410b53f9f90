"""Tells which statements of a notebook have run, and which of them each check has seen."""

from dataclasses import replace

from nbformat import NotebookNode

from mytorch_lite.course.notebook.cells import exercise_checked_by, facts_of, is_check, is_run
from mytorch_lite.course.notebook.statements import Statement, needed_for, split_cell


class ExecutedCode:
    """Holds the code of a rebuilt notebook after its run. `Statement.cell` indexes `cells`."""

    def __init__(self, notebook: NotebookNode) -> None:
        self.cells = notebook.cells
        self.statements = [
            replace(statement, cell=place)
            for place, cell in enumerate(self.cells)
            if is_run(cell) and not is_check(cell)
            for statement in split_cell(cell.source)
        ]
        self._checks = {exercise_checked_by(c): i for i, c in enumerate(self.cells) if is_check(c)}

    def has_run(self, statement: Statement) -> bool:
        """Tell whether the statement ran to its end. An error skips the rest of its cell."""
        stopped_at = facts_of(self.cells[statement.cell]).get("stopped_at")
        return stopped_at is None or (statement.node.end_lineno or 0) < stopped_at

    def is_above_check(self, statement: Statement, exercise: str) -> bool:
        return statement.cell < self._checks[exercise]

    def needed_by(self, exercise: str, statements: list[Statement]) -> list[Statement]:
        """Return those of `statements` that make the answer which the exercise's check gets."""
        return needed_for([exercise], [s for s in statements if self.is_above_check(s, exercise)])
