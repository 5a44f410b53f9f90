"""A real course in a folder, worked with the real commands."""

import os
import subprocess
import sys
import sysconfig
from copy import deepcopy
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook

SCRIPTS = Path(sysconfig.get_path("scripts"))


def require_exchange():
    if sys.platform == "win32":
        pytest.skip("nbgrader has no exchange on Windows")


class Classroom:
    """Commands are called by their full path, with the environment not on PATH."""

    def __init__(self, root):
        self.root = root
        self.notebooks = root / "notebooks"
        home = root.parent / "home"
        home.mkdir(exist_ok=True)
        self.env = os.environ | {
            "PATH": os.defpath,
            "IPYTHONDIR": str(home / "ipython"),
            "JUPYTER_CONFIG_DIR": str(home / "config"),
            "JUPYTER_DATA_DIR": str(home / "data"),
        }

    @classmethod
    def init(cls, root, *settings):
        room = cls(root)
        room.run("mytorch-lite", "init", root, cwd=root.parent)
        room.configure(*settings)
        return room

    def configure(self, *settings):
        with (self.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
            config.writelines(f"{setting}\n" for setting in settings)

    def start(self, program, *arguments, cwd=None, output=subprocess.PIPE):
        return subprocess.Popen(
            [SCRIPTS / program, *arguments],
            cwd=cwd or self.root,
            env=self.env,
            stdout=output,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run(self, program, *arguments, cwd=None, status=0):
        process = self.start(program, *arguments, cwd=cwd)
        output, _ = process.communicate()
        assert process.returncode == status, output
        return output

    def path(self, step, lesson, student="."):
        return self.notebooks / step / student / lesson / f"{lesson}.ipynb"

    def read(self, step, lesson, student="."):
        return nbformat.read(self.path(step, lesson, student), as_version=4)

    def solved(self, lesson):
        """The released notebook, with the model answers typed in."""
        notebook, master = self.read("release", lesson), self.read("source", lesson)
        for cell in notebook.cells:
            if cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution"):
                lines = find(master, cell.id).source.splitlines()
                cell.source = "\n".join(line for line in lines if not line.endswith(" SOLUTION"))
        return notebook

    def hand_in(self, lesson, student, notebook, timestamp="2030-01-01 10:00:00.000000 UTC"):
        path = self.path("submitted", lesson, student)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(nbformat.v4.writes_json(notebook), encoding="utf-8")
        path.with_name("timestamp.txt").write_text(timestamp, encoding="utf-8")
        return path

    def gradebook(self):
        return Gradebook(f"sqlite:///{self.notebooks / 'gradebook.db'}")

    def scores(self, lesson):
        """For each student, the automatic score of each graded cell."""
        with self.gradebook() as gradebook:
            return {
                submission.student_id: {
                    grade.name: grade.auto_score
                    for notebook in submission.notebooks
                    for grade in notebook.grades
                }
                for submission in gradebook.assignment_submissions(lesson)
            }

    def points(self, lesson):
        """What each check is worth."""
        cells = self.read("source", lesson).cells
        return {cell.id: cell.metadata.nbgrader.points for cell in cells if is_check(cell)}


def is_check(cell):
    return cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("grade")


def find(notebook, cell_id):
    return next(cell for cell in notebook.cells if cell.id == cell_id)


def written_answers(notebook):
    return [c for c in notebook.cells if c.cell_type == "markdown" and "nbgrader" in c.metadata]


def add_below(notebook, cell_id, source, **metadata):
    cell = nbformat.v4.new_code_cell(source, metadata=metadata)
    notebook.cells.insert(notebook.cells.index(find(notebook, cell_id)) + 1, cell)


def copy_of(cell, source=None):
    """As JupyterLab copies or splits a cell: the same metadata, under a new id."""
    return nbformat.from_dict(
        deepcopy(cell) | {"id": f"copy-of-{cell.id}", "source": source or cell.source}
    )


def begin_with(notebook, exercise, *lines):
    """Make these lines the first that a function's answer runs."""
    cell = find(notebook, exercise)
    head, docstring, body = cell.source.split('"""', 2)
    cell.source = '"""'.join([head, docstring, "".join(f"\n    {line}" for line in lines) + body])
