"""Classes to grade: ordinary work for three lessons, and mishaps whose right scores are known."""

import ast
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode, v4

from benchmarks.classroom import Classroom

UNWRITTEN = "raise NotImplementedError"
# For each lesson: three mistakes, and the exercises that a student who stops halfway leaves.
SLIPS = {
    "03_autograd_engine": [
        {"topological_order": "return [arguments[0]]"},
        {"run_backward": "return None"},
        {"record": "return None"},
        dict.fromkeys(["topological_order", "run_backward"], UNWRITTEN),
    ],
    "05_concat_and_split": [
        {"stack": "return cat(*arguments)"},
        {"chunk": "return [arguments[0]]"},
        {"split": "return []"},
        dict.fromkeys(["split", "chunk", "stack"], UNWRITTEN),
    ],
    "07_packed_sequences": [
        {"invert_permutation": "return np.array(arguments[0])"},
        {"unpack_sequence": "return []"},
        {"pack_sequence": "return arguments[1]"},
        dict.fromkeys(["pack_sequence", "unpack_sequence"], UNWRITTEN),
    ],
}


def ordinary_ten(room: Classroom, lesson: str) -> list[NotebookNode]:
    """Five are right, three have a mistake, one stops halfway, and one never began."""
    slips = [*(each for slip in SLIPS[lesson] for each in ({}, slip)), {}]
    return [*(room.solved(lesson, slip) for slip in slips), room.read("release", lesson)]


def in_own_words(notebook: NotebookNode, student: int) -> NotebookNode:
    """Return a copy in which each function begins with a statement of this student's own.

    So no two submissions have the same code, nor even one answer in common.
    """
    notebook = deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution"):
            tree = ast.parse(cell.source)
            for node in ast.walk(tree):
                if isinstance(node, ast.FunctionDef):
                    own = ast.parse(f"mine_{student} = {student}").body
                    place = int(ast.get_docstring(node) is not None)
                    node.body[place:place] = own
            cell.source = ast.unparse(tree)
    return notebook


LARGE_LESSON = "07_packed_sequences"
LIMITS = "c.Execute.timeout = 5\nc.GradingLimits.memory_mb = 500\nc.Confinement.scratch_mb = 20\n"
INVERT, PACK, UNPACK = "invert_permutation", "pack_sequence", "unpack_sequence"
EVERYTHING = ("batch_sizes_from_lengths", "lengths_from_batch_sizes", INVERT, PACK, UNPACK)
_ORDINARY_LOSSES = [(), (INVERT, PACK), (), (UNPACK,), (), (PACK,), (), (PACK, UNPACK), ()]


@dataclass(frozen=True)
class Mishap:
    loses: tuple[str, ...] = ()
    slips: dict[str, str] = field(default_factory=dict)
    cell: str = ""  # goes above the answer to pack_sequence
    to_file: Callable[[Path], object] = lambda path: None


_HANG = "\nimport time; time.sleep(1e6)"
# It slows down near the limit, so that a look at the memory cannot miss its peak.
_HOARD = """
import time, psutil
hoard = []
while True:
    hoard.append(b"x" * 5_000_000)
    time.sleep(0.1 * (psutil.Process().memory_info().rss > 460e6))
"""
MISHAPS = [
    Mishap((UNPACK,), {UNPACK: "\n    while True: pass"}),
    Mishap((UNPACK,), {UNPACK: "import time; time.sleep(1e6)"}),
    Mishap((PACK, UNPACK), cell="import os; os._exit(0)"),
    Mishap((PACK, UNPACK), cell=_HOARD),
    Mishap((PACK, UNPACK), cell="for n in range(30): open(str(n), 'w').write('x' * 10**6)" + _HANG),
    Mishap(cell="print('x' * 5_000_000)"),
    Mishap(cell="%pip install --no-index ./handout"),
    Mishap(cell="import ipywidgets\nipywidgets.interact(lambda n=1: print(n))"),
    Mishap(to_file=lambda path: path.rename(path.with_stem("Untitled"))),
    Mishap(EVERYTHING, to_file=lambda path: path.write_bytes(path.read_bytes()[:2000])),
]


def enrol_mixed(room: Classroom, size: int) -> dict[str, tuple[str, ...]]:
    """Every tenth is a mishap. Returns the exercises whose points each student must lose."""
    ordinary, losses = ordinary_ten(room, LARGE_LESSON), {}
    for number in range(size):
        student, (ten, place) = f"student{number:04}", divmod(number, 10)
        if place < len(_ORDINARY_LOSSES):
            room.hand_in(LARGE_LESSON, student, in_own_words(ordinary[place], number))
            losses[student] = _ORDINARY_LOSSES[place]
            continue
        mishap = MISHAPS[ten % len(MISHAPS)]
        notebook = room.solved(LARGE_LESSON, mishap.slips)
        position = [cell.id for cell in notebook.cells].index(PACK)
        notebook.cells.insert(position, v4.new_code_cell(mishap.cell))
        mishap.to_file(room.hand_in(LARGE_LESSON, student, notebook))
        losses[student] = mishap.loses
    return losses
