"""Puts set-up and check cells where they can work. The learner's cells keep their order."""

import builtins
from collections.abc import Iterable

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
    providers = _providers(cells)
    # From the bottom up, so that checks which move to the same place stay in order.
    for check in filter(is_check, reversed(given)):
        last_needed = max(map(cells.index, _needed_by(check, providers)), default=0)
        if last_needed > cells.index(check):
            cells.remove(check)
            cells.insert(last_needed, check)
            moved.append(check)
    return moved


def _providers(cells: list[NotebookNode]) -> dict[str, NotebookNode]:
    """Map each name to the cell that defines it first, or last if it is the name of an answer."""
    providers: dict[str, NotebookNode] = {}
    for cell in filter(is_run, reversed(cells)):
        providers |= dict.fromkeys(bound_in(cell.source) - vars(builtins).keys(), cell)
    answers = [cell for cell in cells if is_answer(cell)]
    exercises = {grade_id(cell) for cell in answers}
    for cell in answers:
        providers |= dict.fromkeys(defined_in(cell.source) & exercises, cell)
    return providers


def _needed_by(check: NotebookNode, providers: dict[str, NotebookNode]) -> Iterable[NotebookNode]:
    """Follow names from the check to its answer, and on to the answers and helpers that it uses."""
    needed: dict[str, NotebookNode] = {}
    names = used_in(check.source)
    while names:
        if (cell := providers.get(names.pop())) and cell.id not in needed:
            needed[cell.id] = cell
            if not is_setup(cell):
                names |= used_in(cell.source)
    return needed.values()
