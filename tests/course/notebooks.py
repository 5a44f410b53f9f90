"""Makes and edits learners' notebooks, as a learner would in an editor."""

from copy import deepcopy
from functools import cache

import nbformat
from nbformat.v4 import new_code_cell

from mytorch_lite.course.notebook.blank import learner_notebook
from mytorch_lite.course.resources import MASTERS, master_path

OPS, CONCAT, PACKING = "01_tensor_ops", "05_concat_and_split", "07_packed_sequences"

EXP = """class Exp(Function):
    @staticmethod
    def forward(ctx, a):
        ctx.out = {forward}
        return Tensor(ctx.out.copy())

    @staticmethod
    def backward(ctx, grad):
        return Tensor({backward})
"""


def exp(forward="np.exp(a.data)", backward="grad.data * ctx.out"):
    return EXP.format(forward=forward, backward=backward)


@cache
def _read(lesson):
    master = master_path(MASTERS, lesson)
    return learner_notebook(master), nbformat.read(master, as_version=4)


class Notebook:
    """An untouched lesson. Its cells are named by their ids."""

    def __init__(self, lesson):
        self.lesson = lesson
        self.node, self._master = deepcopy(_read(lesson))
        self.cells = self.node.cells

    def __getitem__(self, cell_id):
        return next(cell for cell in self.cells if cell.id.startswith(cell_id))

    def answer(self, name, source):
        self[name].source = source
        return self

    def solve(self, *names):
        """Fill in the model answers to these exercises, or to all."""
        for cell in self._master.cells:
            is_answer = cell.metadata.get("nbgrader", {}).get("solution")
            if is_answer and (cell.id in names or not names):
                self[cell.id].source = cell.source
        return self

    def add(self, source, above=None):
        position = self.cells.index(self[above]) if above else len(self.cells)
        self.cells.insert(position, new_code_cell(source))
        return self

    def strip_metadata(self):
        self.node.metadata = {}
        for number, cell in enumerate(self.cells):
            cell.metadata, cell.id = {}, str(number)
        return self

    def save(self, folder, name=None):
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / (name or f"{self.lesson}.ipynb")
        path.write_text(nbformat.v4.writes(self.node), encoding="utf-8")
        return path
