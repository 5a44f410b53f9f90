"""Puts set-up and check cells where they can work. The learner's cells keep their order."""

import builtins

from nbformat import NotebookNode

from mytorch_lite.course.notebook.cells import grade_id, is_answer, is_check, is_run, is_setup
from mytorch_lite.course.notebook.statements import bound_in, defined_in, used_in


def put_in_order(cells: list[NotebookNode], release: list[NotebookNode]) -> list[NotebookNode]:
    """Reorder `cells` in place, and return those that had to move."""
    by_id = {cell.id: cell for cell in cells}
    given = [by_id[cell.id] for cell in release if cell.id in by_id]
    moved = []
    for place, setup in enumerate(given):
        if not is_setup(setup):
            continue
        first_below = min(cells.index(cell) for cell in given[place:] if cell.cell_type == "code")
        if first_below < cells.index(setup):
            after_its_prose = cells.index(given[place - 1]) + 1 if place else 0
            cells.remove(setup)
            cells.insert(min(first_below, after_its_prose), setup)
            moved.append(setup)
    # From the bottom up, so that checks which move to the same place stay in order.
    for check in filter(is_check, reversed(given)):
        last_needed = _last_cell_needed_by(check, cells)
        if last_needed > cells.index(check):
            cells.remove(check)
            cells.insert(last_needed, check)
            moved.append(check)
    return moved


def _last_cell_needed_by(check: NotebookNode, cells: list[NotebookNode]) -> int:
    """Follow names from the check to its answer, and on to the answers and helpers that it uses."""
    providers: dict[str, int] = {}
    for position, cell in enumerate(cells):
        if is_run(cell):
            for name in bound_in(cell.source) - vars(builtins).keys():
                providers.setdefault(name, position)
    # A helper counts from its first definition, but an answer only from its last.
    answers = {i: cell for i, cell in enumerate(cells) if is_answer(cell)}
    exercises = {grade_id(cell) for cell in answers.values()}
    for position, cell in answers.items():
        providers |= dict.fromkeys(defined_in(cell.source) & exercises, position)

    needed: set[int] = set()
    names = used_in(check.source)
    while names:
        found = providers.get(names.pop())
        if found is not None and found not in needed:
            needed.add(found)
            if not is_setup(cells[found]):
                names |= used_in(cells[found].source)
    return max(needed, default=0)
