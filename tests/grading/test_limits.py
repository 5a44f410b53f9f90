"""The clock, the number of jobs, and what is settled before any submission runs."""

import logging
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from nbformat import v4
from traitlets.config import Config

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.kernels.limits import GradingLimits
from mytorch_lite.course.resources import MASTERS, ROOT
from mytorch_lite.grading import readiness
from mytorch_lite.grading.jobs import default_jobs
from mytorch_lite.grading.sandbox.execute import ConfinedExecute
from mytorch_lite.grading.sandbox.settings import Confinement

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc and Landlock")


def run(folder, *sources, **settings):
    """The cells of an instructor's own notebook, once it has run."""
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources])
    executor = ConfinedExecute(log=logging.Logger("quiet"), shutdown_kernel="immediate", **settings)
    if hook := settings.get("on_cell_start"):
        hook.executor = executor
    executor.preprocess(notebook, {"metadata": {"path": str(folder)}})
    return notebook.cells


def errors(cell):
    return [output.ename for output in cell.outputs if output.output_type == "error"]


@on_linux
@pytest.mark.slow
def test_time_spent_queueing_for_a_core_is_not_counted(tmp_path):
    core = {max(os.sched_getaffinity(0))}
    with ExitStack() as stack:

        def crowd_the_kernel(**_):
            os.sched_setaffinity(crowd_the_kernel.executor.km.provisioner.pid, core)
            for _ in range(7):
                hog = subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
                stack.callback(hog.wait)
                stack.callback(hog.kill)
                os.sched_setaffinity(hog.pid, core)

        spin = "import time\nend = time.time() + 3\nwhile time.time() < end: pass\nprint('done')"
        [cell] = run(tmp_path, spin, timeout=1, on_cell_start=crowd_the_kernel)
    assert [output.get("text") for output in cell.outputs] == ["done\n"]


@pytest.mark.slow
def test_computing_sleeping_and_waiting_for_a_child_all_count(tmp_path):
    endless = [
        "while True: pass",
        "import time\nwhile True: time.sleep(0.001)",
        "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'while True: pass'])",
    ]
    *stopped, last = run(tmp_path, *endless, "print(1)", timeout=1)
    assert [errors(cell)[-1] for cell in stopped] == ["CellTimeoutError"] * 3
    assert last.outputs[0].text == "1\n"


@on_linux
@pytest.mark.slow
def test_an_instructors_own_notebooks_pass_plain_files_on(tmp_path):
    folder, secret = tmp_path / "folder", tmp_path / "secret"
    folder.mkdir()
    secret.write_text("x", encoding="utf-8")
    write = "for name in ('model.txt', 'next.ipynb', 'timestamp.txt'): open(name, 'w').write('7')"
    cells = run(folder, write, f"import os; os.symlink('{secret}', 'link')", "open('link')")
    assert [errors(cell) for cell in cells] == [[], [], ["PermissionError"]]
    assert [path.name for path in folder.iterdir()] == ["model.txt"]
    assert run(folder, "print(open('model.txt').read())")[0].outputs[0].text == "7\n"


@on_linux
def test_a_course_inside_pythons_own_folders_stays_hidden(tmp_path, monkeypatch):
    course, neighbour = tmp_path / "share" / "course", tmp_path / "share" / "fonts"
    for folder in (course / "notebooks", neighbour):
        folder.mkdir(parents=True)
    (course / "nbgrader_config.py").touch()
    (tmp_path / "share" / "link").symlink_to(course)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.syspath_prepend(course)
    settings = Confinement(config=Config(CourseDirectory={"root": str(course / "notebooks")}))
    readable, listable = ([Path(path).resolve() for path in paths] for paths in settings.visible())
    assert neighbour in readable
    assert neighbour in listable
    assert not any(course.is_relative_to(path) for path in [*readable, *listable])
    assert not any(MASTERS.is_relative_to(path) for path in readable)


@on_linux
@pytest.mark.parametrize(("quota", "jobs"), [("max", 65), ("150000", 3), ("50000", 2)])
def test_a_containers_quota_limits_the_jobs(tmp_path, monkeypatch, quota, jobs):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    (tmp_path / "cpu.max").write_text(f"{quota} 100000\n", encoding="utf-8")
    assert default_jobs(tmp_path) == jobs


def test_a_handout_refuses_to_grade(tmp_path, monkeypatch):
    monkeypatch.setattr(readiness, "LESSON_SOURCES", tmp_path / "none")
    with pytest.raises(UserError, match="is a class's handout"):
        readiness.check_grader(Config(), tmp_path)


def test_turning_confinement_off_is_announced():
    config = Config(Confinement={"mode": "off"})
    [warning] = readiness.check_grader(config, MASTERS / "07_packed_sequences")
    assert 'not confined by mytorch-lite: c.Confinement.mode is "off"' in warning


@pytest.mark.parametrize("settings", [GradingLimits, Confinement])
def test_the_manual_states_each_setting_with_its_default(settings):
    page = (ROOT / "docs" / "confinement.md").read_text(encoding="utf-8").replace('"', "'")
    for name in settings.class_traits(config=True):
        assert f"| `c.{settings.__name__}.{name}` | `{getattr(settings(), name)!r}` |" in page
