"""Carries a learner's notebook from the version that it began as to a corrected one.

Only what the correction changed is touched. The learner's cells keep their text and their order,
so `update` and grading see the same work in the result.
"""

from collections.abc import Sequence
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import pairwise

from nbformat import NotebookNode

from mytorch_lite.course.notebook.cells import (
    grade_id,
    has_tag,
    is_answer,
    is_as_built,
    is_blank,
    is_locked,
    is_solution,
    is_written,
    is_written_answer,
)
from mytorch_lite.course.notebook.matching import find_origins
from mytorch_lite.course.notebook.read_file import NEW_CELL
from mytorch_lite.course.notebook.statements import bound_in, defined_in, split_cell, used_in


def own_version(notebook: NotebookNode, versions: Sequence[NotebookNode]) -> NotebookNode:
    """Find the version that `notebook` is most like. On a tie, take the first."""
    texts = {cell.source.strip() for cell in notebook.cells}
    names = {grade_id(cell) for cell in notebook.cells}
    has_metadata = any(names)
    names |= {name for cell in notebook.cells for name in defined_in(cell.source)}
    neighbours = set(pairwise(cell.source.strip() for cell in notebook.cells))

    def likeness(version: NotebookNode) -> tuple[int, int]:
        # Without metadata, nothing is left of a written answer's stub once it is filled in.
        cells = [cell for cell in version.cells if has_metadata or not is_written_answer(cell)]
        found = [cell.source.strip() in texts for cell in cells]
        found += [grade_id(cell) in names for cell in cells if is_solution(cell)]
        pairs = pairwise(cell.source.strip() for cell in version.cells)
        return 2 * sum(found) - len(found), len(neighbours.intersection(pairs))

    return max(versions, key=likeness)


def guess_version(notebook: NotebookNode, new: NotebookNode) -> NotebookNode:
    """Work out from its own cells what `notebook` began as, when no copy of that is left."""
    cells: dict[str, NotebookNode] = {}
    for cell, origin in zip(notebook.cells, find_origins(new.cells, notebook.cells), strict=True):
        if origin or grade_id(cell) or is_as_built(cell):
            given = deepcopy(origin or cell)
            if is_locked(given) or is_as_built(cell):
                given.source = cell.source
            elif is_solution(given) and (origin is None or is_blank(cell)):
                given.source = cell.source if is_blank(cell) else ""
            if grade_id(cell) and grade_id(cell) == grade_id(given):
                given.metadata.nbgrader = cell.metadata.nbgrader
            given.setdefault("id", grade_id(cell))
            cells.setdefault(_key(given), given)
    return NotebookNode(cells=list(cells.values()))


def corrected(notebook: NotebookNode, old: NotebookNode, new: NotebookNode) -> NotebookNode:
    if old.cells == new.cells:
        return notebook
    result = deepcopy(notebook)
    result.cells = _Correction(result.cells, old.cells, new.cells).cells
    return result


def _key(cell: NotebookNode) -> str:
    return grade_id(cell) or cell.id


def _draft_of(cell: NotebookNode, exercises: set[str]) -> str | None:
    """Name the exercise that an added cell defines. If that exercise moves, this cell moves too."""
    return min(defined_in(cell.source) & exercises, default=None)


class _Correction:
    def __init__(
        self, cells: list[NotebookNode], old: list[NotebookNode], new: list[NotebookNode]
    ) -> None:
        self._new = {_key(cell): cell for cell in new}
        origins = find_origins(old, cells)
        pairs = list(zip(cells, origins, strict=True))
        # Find the names that the learner's code uses, and that no given cell defines any more.
        own = [c for c, o in pairs if c.cell_type == "code" and not (o and c.source == o.source)]
        self._lacking = {name for cell in own for name in used_in(cell.source)}
        self._lacking -= {n for c in new if c.cell_type == "code" for n in bound_in(c.source)}
        exercises = {_key(cell) for cell in old if is_answer(cell)}
        # Each of the learner's cells has a slot: the key of the given cell that it belongs to, and
        # the cells that stand in its place after the correction.
        self._slots = [
            (_key(origin) if origin else _draft_of(cell, exercises), self._carry(cell, origin))
            for cell, origin in pairs
        ]
        self._place_new_cells([_key(cell) for cell in old], list(self._new))
        self.cells = [cell for _, slot in self._slots for cell in slot]

    def _carry(self, cell: NotebookNode, origin: NotebookNode | None) -> list[NotebookNode]:
        if origin is None:
            return [cell]
        new = self._new.get(_key(origin))
        if new is None:
            return self._work_in(cell, origin)
        is_answered = is_solution(origin) and is_solution(new) and is_written(cell, origin)
        if origin.cell_type != new.cell_type or not (is_answered or new.source == origin.source):
            return [*self._work_in(cell, origin), deepcopy(new)]
        if is_as_built(cell) and cell.id != new.id:  # the same text, but with other tags
            cell.id = new.id
            cell.metadata.tags = list(new.metadata.get("tags", []))
        # A written answer may be known only by the question above it, which may change. So it gets
        # the metadata too.
        if grade_id(new) and (grade_id(cell) or is_written_answer(new)):
            cell.metadata.update(deepcopy(new.metadata))  # such as its points
        return [cell]

    def _work_in(self, cell: NotebookNode, origin: NotebookNode) -> list[NotebookNode]:
        """Return what must be kept of a cell that is replaced or removed, in a new cell."""
        if is_written(cell, origin):
            source = cell.source
        elif cell.cell_type == "code" and not is_solution(origin):
            needed = [s.source for s in split_cell(cell.source) if s.defines & self._lacking]
            source = "\n".join(needed)
        else:
            source = ""
        if not source:
            return []
        kept = NEW_CELL[cell.cell_type](source)
        if has_tag(origin, "slow"):
            kept.metadata.tags = ["slow"]
        if cell.cell_type == "markdown" and "attachments" in cell:
            kept.attachments = cell.attachments
        return [kept]

    def _place_new_cells(self, old: list[str], new: list[str]) -> None:
        """Put each new cell where a removed one was, or else above the cell that follows it."""
        replaced: dict[str, str] = {}
        steady = set()
        for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind == "equal":
                steady |= set(new[c:d])
            else:
                gone = [key for key in old[a:b] if key not in self._new]
                replaced |= dict(zip(new[c:d][::-1], gone[::-1], strict=False))
        for position, key in reversed(list(enumerate(new))):
            if key in steady:
                continue
            moved = [slot for slot in self._slots if slot[0] == key]
            self._slots = [slot for slot in self._slots if slot[0] != key]
            keys = [slot[0] for slot in self._slots]
            places = [keys.index(k) for k in new[position + 1 :] if k in keys][:1] or [len(keys)]
            if key in replaced and replaced[key] in keys:
                places.append(keys.index(replaced[key]))
            if is_answer(self._new[key]) and not moved:  # a stub must not replace what they wrote
                places += [
                    place
                    for place, (_, slot) in enumerate(self._slots)
                    if any(key in defined_in(cell.source) for cell in slot)
                ]
            place = min(places)
            self._slots[place:place] = moved or [(key, [deepcopy(self._new[key])])]
