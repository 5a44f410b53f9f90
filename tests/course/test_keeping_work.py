"""Whatever a learner does between servers, no answer vanishes or gives way to a blank.

The learner here is careless. They forget to restore, work first and restore later, run `save` on
blank lessons, and let an open editor write over a restored notebook. They carry one file to the
next server: the zip that the last `save` offered.
"""

import os
import random
import shutil
from itertools import count

import nbformat
import pytest

from mytorch_lite.course.learner.archive import ARCHIVE_NAME, restore, save
from tests.course.notebooks import OPS, Notebook

START = "00_start_here"
ANSWERS = {"cube_gradient": START, "Exp": OPS, "Log": OPS, "why_ctx": OPS}


def cells_by_id(path):
    return {cell.id: cell.source for cell in nbformat.reader.reads(path.read_text("utf-8")).cells}


class Learner:
    def __init__(self, root, seed):
        self.root, self.random, self.clock = root, random.Random(seed), count(1_000_000, 10)
        self.wanted = {}  # each answer that was not rewritten -> its grade id
        self.upload = None
        self._start_server()

    def _start_server(self):
        self.folder = self.root / str(next(self.clock))
        for lesson in (START, OPS):
            self._stamp(Notebook(lesson).save(self.folder))

    def _stamp(self, path):
        # Two servers' clocks need not agree.
        os.utime(path, (next(self.clock) + self.random.choice([0, 0, -500]),) * 2)

    def _edit(self, lesson, change):
        path = self.folder / f"{lesson}.ipynb"
        notebook = nbformat.reader.reads(path.read_text("utf-8"))
        change(notebook.cells)
        path.write_text(nbformat.v4.writes(notebook), "utf-8")
        self._stamp(path)

    def answer(self):
        name, number = self.random.choice(list(ANSWERS)), next(self.clock)
        text = f"Because {number}." if name == "why_ctx" else f"def {name}():\n    return {number}"

        def write(cells):
            [cell] = [cell for cell in cells if cell.id == name]
            self.wanted.pop(cell.source, None)
            cell.source = text

        self._edit(ANSWERS[name], write)
        self.wanted[text] = name

    def scribble(self):
        cell = nbformat.v4.new_code_cell(f"1 + {next(self.clock)}")
        self._edit(self.random.choice([START, OPS]), lambda cells: cells.insert(3, cell))

    def save(self):
        self.upload = save(self.folder, self.folder, tell=str)

    def new_server(self):
        self.save()
        download = self.upload
        self._start_server()
        if self.random.random() < 0.5:
            self.save()
        name = "mytorch_work (1).zip" if (self.folder / ARCHIVE_NAME).exists() else download.name
        self.upload = self.folder / name
        shutil.copy(download, self.upload)

    def restore(self):
        if self.upload is None:
            return
        restore(self.folder / ARCHIVE_NAME, self.folder)
        for name in set(self.wanted.values()):
            text = cells_by_id(self.folder / f"{ANSWERS[name]}.ipynb")[name]
            assert text != Notebook(ANSWERS[name])[name].source, f"{name} is blank"

    def restore_and_overwrite(self):
        """An editor that still shows a blank lesson writes it over the restored one."""
        path = self.folder / f"{OPS}.ipynb"
        if cells_by_id(path) == {cell.id: cell.source for cell in Notebook(OPS).cells}:
            self.restore()
            self._stamp(Notebook(OPS).save(self.folder))

    def has_lost(self):
        texts = {text for p in self.folder.rglob("*.ipynb") for text in cells_by_id(p).values()}
        return set(self.wanted) - texts


@pytest.mark.parametrize("seed", range(int(os.environ.get("KEEPING_WORK_SEEDS", 8))))
def test_no_answer_vanishes_or_gives_way_to_a_blank(tmp_path, seed):
    learner = Learner(tmp_path, seed)
    steps = ["answer"] * 4 + ["scribble", "save", "restore", "restore_and_overwrite"]
    for step in learner.random.choices([*steps, "new_server", "new_server"], k=16):
        getattr(learner, step)()
    learner.answer()
    learner.new_server()
    learner.restore()
    assert not learner.has_lost()
