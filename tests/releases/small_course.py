"""A real course with two short lessons, and a student's folder beside it."""

import shutil

import nbformat

from mytorch_lite.course.authoring.build import build
from mytorch_lite.course.authoring.layout import Course
from mytorch_lite.grading.releases.release import release
from tests.grading.classroom import Classroom, find, require_exchange

CONCAT, PACKING = "05_concat_and_split", "07_packed_sequences"
SETUP = """# %% tags=["setup"]
import math

import numpy as np

from mytorch_lite import Tensor, cat
from mytorch_lite.checks import check
from mytorch_lite.validation import *
"""
INVERT = """
# %% exercise="invert_permutation"

# %% check="invert_permutation" points=2
"""
SIZES = """
# %% exercise="batch_sizes_from_lengths"

# %% check="batch_sizes_from_lengths" points=3
"""
QUESTION = """
# %% [markdown]
# Why do we sort?

# %% [markdown] question="why_sort" points=2
# So that each step is a prefix.
"""
LESSONS = {
    CONCAT: "# %% [markdown]\n# # Joining\n\n"
    + SETUP
    + '\n# %% exercise="stack"\n\n# %% check="stack" points=1\n',
    PACKING: "# %% [markdown]\n# # Packing\n\n" + SETUP + "\n# %%\nsize = 3\n" + INVERT + QUESTION,
}
# It needs lesson 05's `cat`, and an import of the set-up cell's.
INVERSE = """def invert_permutation(permutation):
    cat([Tensor.ones(1)]), math.pi
    return np.argsort(np.asarray(permutation))"""
ESSAY = "Then the sequences that go on are the first rows."


class SmallCourse(Classroom):
    def __init__(self, root):
        super().__init__(root)
        self.authored = Course(root)
        self.student = root.parent / "student"
        self.student.mkdir()
        exchange = f"c.Exchange.root = {str(self.notebooks / 'exchange')!r}\n"
        (self.student / "nbgrader_config.py").write_text(exchange)

    def write(self):
        self.authored.lessons.mkdir(parents=True)
        self.authored.seed_file.write_text("987654321")
        for name, text in LESSONS.items():
            (self.authored.lessons / f"{name}.py").write_text(text)
        self.configure(
            "from mytorch_lite.grading import configure",
            "c = get_config()",
            "configure(c, __file__, course_id='small')",
        )
        build(self.authored)

    def edit(self, old, new, lesson=PACKING):
        path = self.authored.lessons / f"{lesson}.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def edit_master(self, cell_id, change):
        master = self.read("source", PACKING)
        change(find(master, cell_id))
        nbformat.write(master, self.path("source", PACKING))

    def release(self, lesson=PACKING, **options):
        return release(self.root, lesson, **options)

    def outbound(self, lesson=PACKING):
        require_exchange()
        return self.notebooks / "exchange" / "small" / "outbound" / lesson

    def sent(self, lesson=PACKING):
        return (self.outbound(lesson) / f"{lesson}.ipynb").read_text()

    def fetch(self, lesson=PACKING):
        return shutil.copytree(self.outbound(lesson), self.student / lesson) / f"{lesson}.ipynb"

    def answered(self):
        """With the written answer in a new cell, between the question and its blank."""
        notebook = self.read("release", PACKING)
        find(notebook, "invert_permutation").source = INVERSE
        place = notebook.cells.index(find(notebook, "why_sort"))
        notebook.cells.insert(place, nbformat.v4.new_markdown_cell(ESSAY))
        return notebook

    def enter_marks(self):
        """A submission in the gradebook, with no need to run it."""
        with self.gradebook() as gradebook:
            gradebook.add_student("ada")
            [notebook] = gradebook.add_submission(PACKING, "ada").notebooks
            for grade in notebook.grades:
                grade.auto_score, grade.manual_score = (
                    (None, 2) if "why" in grade.name else (2, None)
                )
            gradebook.find_comment("why_sort", PACKING, PACKING, "ada").manual_comment = "Yes."
            gradebook.db.commit()

    def state(self):
        """All that a release may change."""
        files = [path for path in self.notebooks.rglob("*") if path.is_file()]
        return {path: path.read_bytes() for path in files if "lock" not in path.name}
