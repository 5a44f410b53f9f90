"""Whatever a learner does between servers, no answer vanishes or gives way to a blank.

The learner here is careless. They forget to restore, work first and restore later, run `save` on
blank lessons, and let an open editor write over a restored notebook. They carry one file to the
next server: the zip that the last `save` offered. HISTORIES=N runs more histories.
"""

import os
import shutil
import sys
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import nbformat
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from mytorch_lite.course.learner.save_and_restore import ARCHIVE_NAME, restore, save
from tests.course.notebooks import OPS, Notebook

START = "00_start_here"
ANSWERS = {"cube_gradient": START, "Exp": OPS, "Log": OPS, "why_ctx": OPS}
CLOCK_ERRORS = st.sampled_from([0, -500])  # two servers' clocks need not agree


def cells_by_id(path):
    return {cell.id: cell.source for cell in nbformat.reader.reads(path.read_text("utf-8")).cells}


class CarelessLearner(RuleBasedStateMachine):
    def __init__(self, scratch):
        super().__init__()
        self.scratch, self.clock = scratch, count(1_000_000, 10)
        self.wanted = {}  # each answer that was not rewritten -> its grade id
        self.has_a_zip = False
        self._start_server(0)

    def _start_server(self, clock_error):
        self.folder, self.clock_error = Path(mkdtemp(dir=self.scratch)), clock_error
        for lesson in (START, OPS):
            self._stamp(Notebook(lesson).save(self.folder))

    def _stamp(self, path):
        os.utime(path, (next(self.clock) + self.clock_error,) * 2)

    def _edit(self, lesson, change):
        path = self.folder / f"{lesson}.ipynb"
        notebook = nbformat.reader.reads(path.read_text("utf-8"))
        change(notebook.cells)
        path.write_text(nbformat.v4.writes(notebook), "utf-8")
        self._stamp(path)

    @rule(name=st.sampled_from(list(ANSWERS)))
    def answer(self, name):
        number = next(self.clock)
        text = f"Because {number}." if name == "why_ctx" else f"def {name}():\n    return {number}"

        def write(cells):
            [cell] = [cell for cell in cells if cell.id == name]
            self.wanted.pop(cell.source, None)
            cell.source = text

        self._edit(ANSWERS[name], write)
        self.wanted[text] = name

    @rule(lesson=st.sampled_from([START, OPS]))
    def add_a_cell(self, lesson):
        cell = nbformat.v4.new_code_cell(f"1 + {next(self.clock)}")
        self._edit(lesson, lambda cells: cells.insert(3, cell))

    @rule()
    def save(self):
        self.download, self.has_a_zip = save(self.folder, self.folder), True

    @precondition(lambda self: self.wanted)
    @rule(clock_error=CLOCK_ERRORS, saves_blanks_first=st.booleans())
    def move_to_a_new_server(self, clock_error, saves_blanks_first):
        self.save()
        upload = self.download
        self._start_server(clock_error)
        if saves_blanks_first:
            self.save()
        name = "mytorch_work (1).zip" if saves_blanks_first else upload.name
        shutil.copy(upload, self.folder / name)

    @precondition(lambda self: self.has_a_zip)
    @rule(editor_writes_back=st.booleans())
    def restore(self, editor_writes_back):
        """An editor that still shows a blank lesson may write it over the restored one."""
        blank = {cell.id: cell.source for cell in Notebook(OPS).cells}
        was_blank = cells_by_id(self.folder / f"{OPS}.ipynb") == blank
        restore(self.folder / ARCHIVE_NAME, self.folder)
        for name in set(self.wanted.values()):
            text = cells_by_id(self.folder / f"{ANSWERS[name]}.ipynb")[name]
            assert text != Notebook(ANSWERS[name])[name].source, f"{name} is blank"
        if was_blank and editor_writes_back:
            self._stamp(Notebook(OPS).save(self.folder))

    def teardown(self):
        """In the end, one zip on a new server brings every answer back."""
        if sys.exception() or not self.wanted:
            return
        self.move_to_a_new_server(0, saves_blanks_first=False)
        self.restore(editor_writes_back=False)
        texts = {text for p in self.folder.rglob("*.ipynb") for text in cells_by_id(p).values()}
        assert set(self.wanted) <= texts


def test_no_answer_vanishes_or_gives_way_to_a_blank(tmp_path):
    chosen = settings(
        max_examples=int(os.environ.get("HISTORIES", 20)),
        stateful_step_count=16,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(1)(lambda: CarelessLearner(tmp_path)), settings=chosen)
