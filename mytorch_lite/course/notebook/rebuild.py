"""Rebuilds a submission from the released notebook, with the learner's work moved in.

Only the text of the learner's cells is taken. So a change to their outputs, metadata, tags or
kernel cannot change a score.
"""

from copy import deepcopy
from itertools import pairwise

from nbformat import NotebookNode, from_dict, v4

from mytorch_lite.course.notebook.cells import (
    KEY,
    facts_of,
    grade_id,
    has_tag,
    is_answer,
    is_as_built,
    is_locked,
    is_written,
    is_written_answer,
    name_of,
)
from mytorch_lite.course.notebook.colab import turn_off_colab
from mytorch_lite.course.notebook.matching import find_origins
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.order import put_in_order
from mytorch_lite.course.notebook.read_file import NEW_CELL
from mytorch_lite.course.notebook.statements import bound_in, defined_in
from mytorch_lite.course.notebook.stray_answers import typed_beside

_EMPTY = {kind: new() for kind, new in NEW_CELL.items()}  # `new` is slow, since it validates


def rebuild(release: NotebookNode, submitted: NotebookNode) -> NotebookNode:
    return _Rebuilder(release, submitted).notebook


class _Rebuilder:
    def __init__(self, release: NotebookNode, submitted: NotebookNode) -> None:
        self.notebook = v4.new_notebook(metadata=deepcopy(release.metadata))
        self._placed: dict[str, NotebookNode] = {}
        self._taken_ids = {cell.id for cell in release.cells}
        self._repaired: dict[str, list[str]] = {}  # what was done -> to which cells

        origins = find_origins(release.cells, submitted.cells)
        for number, (cell, origin) in enumerate(zip(submitted.cells, origins, strict=True), 1):
            taken = len(self.notebook.cells)
            self._take(cell, origin)
            for new in self.notebook.cells[taken:]:
                facts_of(new).number = cell.metadata.get(KEY, {}).get("number", number)
        self._restore_missing(release.cells)
        self._take_stray_answers(release.cells)
        for cell in turn_off_colab(c for c in self._code() if not is_locked(c)):
            self._note("Left out what works only in Colab, from", cell)
        self._note_redefinitions()
        for cell in put_in_order(self.notebook.cells, release.cells):
            self._note("Moved back into place", cell)

        repairs = Notes.of(self.notebook).repairs
        repairs += [f"{what}: {', '.join(names)}." for what, names in self._repaired.items()]
        kernel = submitted.metadata.get("kernelspec", {}).get("name")
        if kernel and kernel != release.metadata.get("kernelspec", {}).get("name"):
            repairs.append(f"Ran on the course's kernel, in place of {kernel}.")

    def _take(self, cell: NotebookNode, origin: NotebookNode | None) -> None:
        if origin is None:
            self._add(cell)
        elif grade_id(origin) is None:
            self._add(cell, origin)
        else:
            if grade_id(cell) != grade_id(origin):
                self._note("Recognised without nbgrader's metadata", origin)
            if cell.cell_type != origin.cell_type:
                self._note("Restored the cell type of", origin)
            if has_tag(cell, "skip-execution") or has_tag(cell, "slow"):
                self._note("Ignored a tag that would skip", origin)
            if is_locked(origin):
                self._take_locked(cell, origin)
            else:
                self._take_answer(cell, origin)

    def _take_locked(self, cell: NotebookNode, origin: NotebookNode) -> None:
        if cell.source.strip() != origin.source.strip():
            self._note("Restored the text of", origin)
            if bound_in(cell.source):  # perhaps an import or a helper that an answer needs
                self._add(cell)
        if origin.id in self._placed:
            self._note("Left out a second copy of", origin)
        else:
            self._place(origin)

    def _take_answer(self, cell: NotebookNode, stub: NotebookNode) -> None:
        answer = self._placed.get(stub.id) or self._place(stub)
        if not is_written(cell, stub) or cell.source == answer.source:
            return
        if is_written(answer, stub):
            self._note("Joined the pieces of", stub)
            answer.source += "\n\n" + cell.source
        else:
            answer.source = cell.source
        if is_written_answer(stub) and "attachments" in cell:
            answer.setdefault("attachments", NotebookNode()).update(cell.attachments)

    def _add(self, cell: NotebookNode, origin: NotebookNode | None = None) -> None:
        """Keep a cell that is the learner's to edit: prose, an example, or one that they added."""
        added = from_dict(_EMPTY[cell.cell_type])
        added.source, added.id = cell.source, f"added-{len(self.notebook.cells)}"
        if has_tag(cell, "slow") or (origin and has_tag(origin, "slow")):
            added.metadata.tags = ["slow"]
        if cell.cell_type == "markdown" and "attachments" in cell:
            added.attachments = cell.attachments
        if origin and origin.id not in self._placed:
            added.id = origin.id
            self._placed[origin.id] = added
        elif is_as_built(cell) and cell.id not in self._taken_ids:  # from another version
            added.id = cell.id
        self._taken_ids.add(added.id)
        self.notebook.cells.append(added)

    def _place(self, origin: NotebookNode, position: int | None = None) -> NotebookNode:
        cells = self.notebook.cells
        self._placed[origin.id] = cell = deepcopy(origin)
        cells.insert(len(cells) if position is None else position, cell)
        return cell

    def _restore_missing(self, release: list[NotebookNode]) -> None:
        bound = {name for cell in self._code() for name in bound_in(cell.source)}
        position = 0
        for origin in release:
            if origin.id not in self._placed and (grade_id(origin) or has_tag(origin, "picture")):
                cell = self._place(origin, position)
                self._note("Restored the missing cell", cell)
                if is_answer(origin) and grade_id(origin) in bound:
                    cell.source = f"# {grade_id(origin)} is defined in another cell."
            if origin.id in self._placed:
                position = self.notebook.cells.index(self._placed[origin.id]) + 1

    def _take_stray_answers(self, release: list[NotebookNode]) -> None:
        """Copy answers that were typed beside their cells. The originals stay: some are code."""
        given = {cell.id for cell in release}
        for question, stub in pairwise(release):
            if not is_written_answer(stub) or is_written(answer := self._placed[stub.id], stub):
                continue
            if text := typed_beside(answer, question, self.notebook.cells, given):
                answer.source = text
                self._note("Took what was typed next to it as the answer to", stub)

    def _note_redefinitions(self) -> None:
        for answer in filter(is_answer, self.notebook.cells):
            if sum(grade_id(answer) in defined_in(cell.source) for cell in self._code()) > 1:
                self._note("Graded the last of several definitions of", answer)

    def _code(self) -> list[NotebookNode]:
        return [cell for cell in self.notebook.cells if cell.cell_type == "code"]

    def _note(self, what: str, cell: NotebookNode) -> None:
        names = self._repaired.setdefault(what, [])
        if (name := name_of(cell)) not in names:
            names.append(name)
