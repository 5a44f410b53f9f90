"""A course of one tiny lesson, worked with the real commands inside the test's own process."""

import csv
import io
import json
import logging
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

import nbformat
from nbgrader.apps.api import NbGraderAPI
from nbgrader.auth import Authenticator
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.exchange import ExchangeFactory
from nbgrader.utils import capture_log

from mytorch_lite.cli import main
from mytorch_lite.grading.course import open_assignment, open_course, open_gradebook
from mytorch_lite.grading.plugins.export import SafeCsvExport
from mytorch_lite.grading.records.read_results import read_results
from tests.grading.classroom import find, require_exchange

LESSON = "90_tiny"
CODE = {
    "right": "def twice(a):\n    return a + a",
    "right too": "def twice(a):\n    return a * 2",
    "wrong": "def twice(a):\n    return a * a",
    "wrong too": "def twice(a):\n    return a * 3",
}
_CONFIG = """\
from mytorch_lite.grading import configure

c = get_config()
configure(c, __file__, course_id="tiny")
c.ExchangeCollect.check_owner = False
"""
_SOURCE = '''\
# %% [markdown]
# # Twice
#
# Write $y = 2a$.

# %% tags=["setup"]
from mytorch_lite import Tensor
from mytorch_lite.checks import Case, Exercise, check, declare

declare(Exercise("twice", lambda a: 2 * a, lambda rng: [Case(Tensor(rng.normal(size=2)))]))


# %% exercise="twice"
def twice(a):
    """Twice `a`."""
    return 2 * a


# %% check="twice" points={twice}

# %% [markdown]
# {question}

# %% [markdown] question="why" points={why}
# Because of the model answer.
'''
_EXTRA = """
# %% [markdown]
# And how?

# %% [markdown] question="how" points=1
# Like this.
"""


@dataclass(frozen=True)
class Lesson:
    twice: int = 2
    why: int = 2
    question: str = "Why?"
    extra: bool = False
    seed: int = 123456789


@dataclass(frozen=True)
class Work:
    code: str = "right"
    essay: str = "Because."
    name: str = f"{LESSON}.ipynb"


class Tiny:
    def __init__(self, root, lesson=None):
        self.root, self.notebooks, self.lesson = root, root / "notebooks", lesson or Lesson()
        (self.notebooks / "lessons").mkdir(parents=True, exist_ok=True)
        (root / "nbgrader_config.py").write_text(_CONFIG, encoding="utf-8")

    def configure(self, *settings):
        with (self.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
            config.writelines(f"{setting}\n" for setting in settings)

    def run(self, *arguments, status=0):
        """A `mytorch-lite` command. Returns what it printed."""
        with chdir(self.root), redirect_stdout(io.StringIO()) as out, redirect_stderr(out):
            assert status in (main(arguments), None), out.getvalue()
        return out.getvalue()

    def course(self):
        return open_assignment(self.root, LESSON)

    def gradebook(self):
        return open_gradebook(open_course(self.root))

    def formgrader(self):
        course = open_course(self.root)
        return NbGraderAPI(course, config=course.config, log=logging.Logger("formgrader"))

    def stock(self, step, student="*", **options):
        """What `nbgrader STEP` runs. Returns its `success` and its `log`."""
        course = self.course()
        course.student_id = student
        options |= {"config": course.config, "log": logging.Logger(step)}
        if converter := {"autograde": Autograde, "generate_feedback": GenerateFeedback}.get(step):
            return capture_log(converter(coursedir=course, **options))
        require_exchange()
        exchange = getattr(ExchangeFactory(config=course.config), step)
        return capture_log(exchange(course, Authenticator(), **options))

    def release(self, **changes):
        self.lesson = lesson = replace(self.lesson, **changes)
        text = _SOURCE.format(**vars(lesson)) + _EXTRA * lesson.extra
        (self.notebooks / "lessons" / f"{LESSON}.py").write_text(text, encoding="utf-8")
        (self.notebooks / "hidden_seed.txt").write_text(f"{lesson.seed}\n", encoding="utf-8")
        return self.run("release", LESSON, "--yes")

    def notebook(self, work):
        """The current release, with this work in it."""
        notebook = nbformat.read(self.notebooks / "release" / LESSON / f"{LESSON}.ipynb", 4)
        find(notebook, "twice").source = CODE.get(work.code, work.code)
        find(notebook, "why").source = work.essay or find(notebook, "why").source
        return notebook

    def folder(self, student, step="submitted"):
        return self.notebooks / step / student / LESSON

    def place(self, student, **work):
        """Put a submission in the course by hand, with no timestamp."""
        return self._write(self.folder(student), Work(**work))

    def submit(self, student, **work):
        """Hand in through the exchange, from the student's own folder."""
        self._write(self._home(student)["assignment_dir"] + f"/{LESSON}", Work(**work))
        done = self.stock("submit", student, **self._home(student))
        assert done["success"], done["error"]

    def collect(self, **options):
        done = self.stock("collect", **options or {"update": True})
        assert done["success"], done["error"]
        return done["log"]

    def fetch_feedback(self, student):
        """The pages for the student's latest submission, by name."""
        self.stock("fetch_feedback", student, **self._home(student))
        home = Path(self._home(student)["assignment_dir"])
        latest = max((home / "cache" / "tiny").iterdir()).name.rpartition("+")[2]
        pages = (home / LESSON / "feedback" / latest).glob("*.html")
        return {page.name: page.read_text(encoding="utf-8") for page in pages}

    def mark(self, student, cell, score, comment=None):
        """As Formgrader's handlers do."""
        with self.gradebook() as gradebook:
            grade = gradebook.find_grade(cell, LESSON, LESSON, student)
            grade.manual_score = score
            grade.needs_manual_grade = score is None and grade.auto_score is None
            answer = cell.removeprefix("check_")
            gradebook.find_comment(answer, LESSON, LESSON, student).manual_comment = comment
            gradebook.db.commit()

    def stored(self, student):
        """By cell: its automatic score, its manual one, and whether Formgrader lists it to mark."""
        with self.gradebook() as gradebook:
            grades = gradebook.find_submission_notebook(LESSON, LESSON, student).grades
            return {g.name: (g.auto_score, g.manual_score, g.needs_manual_grade) for g in grades}

    def results(self):
        return {result.student: result for result in read_results(self.course())}

    def report(self):
        self.run("report", LESSON)
        return _rows(self.notebooks / "reports" / f"{LESSON}.csv", "student")

    def export(self):
        path, config = self.root / "grades.csv", self.course().config
        with self.gradebook() as gradebook:
            SafeCsvExport(config=config, to=str(path)).export(gradebook)
        return _rows(path, "student_id")

    def _home(self, student):
        home = self.root.parent / f"{self.root.name}-{student.encode().hex()}"
        return {"assignment_dir": str(home), "cache": str(home / "cache")}

    def _write(self, folder, work):
        folder = self.root / folder
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.glob("*.ipynb"):
            old.unlink()
        (folder / work.name).parent.mkdir(exist_ok=True)
        text = json.dumps(self.notebook(work))
        (folder / work.name).write_text(text, encoding="utf-8")
        return folder


def _rows(path, key):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}
