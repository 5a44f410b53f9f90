"""Installed from a wheel or a git URL, far from the checkout, every command works."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from mytorch_lite.course.syllabus import LESSONS
from tests.ways_in.checkout import copy_checkout

pytestmark = pytest.mark.slow

LESSON = "05_concat_and_split"
CAPSTONE = """
import nbformat, nbclient
notebook = nbformat.read("course/notebooks/source/11_capstone/11_capstone.ipynb", 4)
nbclient.NotebookClient(notebook, force_raise_errors=True, skip_cells_with_tag="slow").execute()
"""


def wheel_of(checkout):
    # By way of the sdist, so that it is tested too.
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", checkout], check=True)
    return next(checkout.glob("dist/*.whl"))


def git_url_of(checkout):
    return f"git+{checkout.as_uri()}"


@pytest.fixture(params=[wheel_of, git_url_of])
def run(request, tmp_path):
    """Runs a command of a new environment, which borrows this one's dependencies."""
    prefix, work = tmp_path / "env", tmp_path / "work"
    work.mkdir()
    venv.create(prefix)
    paths = sysconfig.get_paths("venv", {"base": prefix})
    # This does not follow the .pth file through which our own environment finds the checkout.
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    path = os.pathsep.join([paths["scripts"], sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "JUPYTER_PATH": str(Path(sys.prefix, "share", "jupyter"))}

    def run(program, *arguments, within="", status=0):
        command = [shutil.which(program, path=paths["scripts"]), *arguments]
        done = subprocess.run(command, cwd=work / within, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    checkout = copy_checkout(tmp_path / "checkout")
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    run("python", "-m", "pip", "install", *options, request.param(checkout))
    shutil.rmtree(checkout)
    assert run("python", "-c", "import mytorch_lite as m; print(m.__file__)").startswith(
        str(prefix)
    )
    return run


def test_a_learner_and_an_instructor_get_everything(run, tmp_path):
    work = tmp_path / "work"
    run("mytorch-lite", "start", "--no-lab")
    assert [path.stem for path in sorted(work.glob("my_notebooks/*.ipynb"))] == list(LESSONS)

    run("mytorch-lite", "init", "course")
    answered = work / "course/notebooks/source" / LESSON / f"{LESSON}.ipynb"
    shutil.copy(answered, work / "my_notebooks")
    assert "Cat" in run("mytorch-lite", "progress", status=1)
    assert "Cat" in run("mytorch-lite", "export", "--out", ".")
    joined = "from my_mytorch import Tensor, cat; print(cat([Tensor([1]), Tensor([2])]).tolist())"
    assert run("python", "-c", joined) == "[1, 2]\n"

    run("mytorch-lite", "handout", "--lesson", "05", "--out", "handout")
    assert "waits for you" in (work / "handout/mytorch_lite/ops/concat.py").read_text("utf-8")

    run("python", "-m", "nbgrader", "generate_assignment", LESSON, within="course")
    shutil.copytree(answered.parent, work / "course/notebooks/submitted/s1" / LESSON)
    run("mytorch-lite", "grade", LESSON, within="course")
    graded = work / "course/notebooks/autograded/s1" / LESSON / answered.name
    assert "Passed." in graded.read_text("utf-8")

    run("python", "-c", CAPSTONE)
