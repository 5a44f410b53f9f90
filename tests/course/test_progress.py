from copy import deepcopy

import pytest

from mytorch_lite.cli import main
from mytorch_lite.learner.progress import measure
from mytorch_lite.learner.progress_view import as_html, as_text
from tests.course.notebooks import CONCAT, OPS, Notebook, exp


def passing(results):
    return [e.name for result in results for e in result.exercises if e.status == "passes"]


def test_untouched_notebooks_earn_nothing_and_run_nothing(tmp_path):
    Notebook("00_start_here").save(tmp_path)
    Notebook(OPS).save(tmp_path)
    [result] = measure(tmp_path, runner=None)
    assert result.earned == 0 < result.points
    assert {exercise.status for exercise in result.exercises} == {"not written"}


def test_the_exit_status_is_zero_only_when_all_pass(tmp_path, capsys):
    Notebook(OPS).solve().save(tmp_path)
    assert main(["progress", str(tmp_path)]) == 0
    assert "6 of 6 exercises pass" in capsys.readouterr().out
    Notebook(OPS).save(tmp_path)
    assert main(["progress", str(tmp_path)]) == main(["progress", str(tmp_path / "none")]) == 1
    assert "there are no notebooks in" in capsys.readouterr().err


def test_a_wrong_backward_keeps_the_points_for_forward(tmp_path, runner):
    notebook = Notebook(OPS).answer("Exp", exp(backward="ctx.out"))
    notebook.save(tmp_path)
    results = measure(tmp_path, runner)
    result = results[0].exercises[0]
    assert result.earned == notebook["check_Exp_forward"].metadata.nbgrader.points
    assert f"fails: {result.reason}" in as_text(results) and result.reason


def duplicated(notebook):
    stub = deepcopy(Notebook(OPS)["Exp"])
    notebook.cells.insert(notebook.cells.index(notebook["Exp"]), stub)


def split(notebook):
    notebook.answer("Exp", "import math").add(exp(), above="check_Exp_forward")


def deleted(notebook):
    for cell_id in ("setup", "check_Exp_forward", "check_Exp_backward"):
        notebook.cells.remove(notebook[cell_id])


def reversed_order(notebook):
    notebook.cells.reverse()


def helpers_and_magics(notebook):
    notebook.answer("Exp", "%%time\n" + exp("power(a.data)"))
    notebook.add("%matplotlib inline\n!echo hello\n%time base = np.e", above="Exp")
    notebook.add("def power(x):\n    print('x')\n    return np.array(base**x)", above="Exp")


def import_in_an_example(notebook):
    notebook["example"].source += "\nfrom numpy import exp as e\nwhile True: pass"
    notebook.answer("Exp", exp("e(a.data)"))


def own_check_and_a_reused_name(notebook):
    notebook.add("def check(*args): assert False", above="Exp").add("from math import exp as Exp")


def stripped(notebook):
    notebook.strip_metadata()


def windows_line_ends(notebook):
    for cell in notebook.cells:
        cell.source = cell.source.replace("\n", "\r\n")


@pytest.mark.parametrize(
    "mishap",
    [
        duplicated,
        split,
        deleted,
        reversed_order,
        helpers_and_magics,
        import_in_an_example,
        own_check_and_a_reused_name,
        stripped,
        windows_line_ends,
    ],
)
def test_what_learners_do_to_cells_changes_nothing(tmp_path, runner, mishap):
    notebook = Notebook(OPS).answer("Exp", exp())
    mishap(notebook)
    path = notebook.save(tmp_path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    [result] = measure(tmp_path, runner)
    assert (passing([result]), result.notes) == (["Exp"], [])
    assert result.points == sum(
        c.metadata.nbgrader.points for c in Notebook(OPS).cells if c.id.startswith("check_")
    )


def test_the_last_definition_counts_and_ours_does_not(tmp_path, runner):
    notebook = Notebook(OPS).solve("Exp", "Tanh").add(exp("-a.data"))
    notebook.answer("Log", "from mytorch_lite.nn.functional import Log").save(tmp_path)
    assert passing(measure(tmp_path, runner)) == ["Tanh"]


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("1 / 0", "`1 / 0` raised ZeroDivisionError"),
        ("def broken(:", "does not run"),
        ("input()", "EOFError"),
        ("import sys; sys.exit()", "SystemExit"),
        ("import os; os._exit(0)", "`os._exit(0)` ended Python"),
        ("while True:\n    pass", "`while True:` was stopped"),
        ("from mytorch_lite.course import *\nshow_progress()", "cannot run inside a notebook"),
    ],
)
def test_a_bad_cell_is_reported_and_stops_nothing(tmp_path, runner, monkeypatch, code, note):
    if "while" in code:
        ask = runner.ask
        hurried = {"seconds": 0.5}
        monkeypatch.setattr(runner, "ask", lambda *a, **k: ask(*a, **hurried if code in a else k))
    Notebook(OPS).solve("Exp", "Log").add(code, above="Log").save(tmp_path)
    Notebook(CONCAT).solve("Cat").save(tmp_path)
    results = measure(tmp_path, runner)
    assert passing(results) == ["Exp", "Log", "Cat"]
    assert len(results[0].notes) == 1 and note in results[0].notes[0]


def test_an_answer_that_ends_python_fails_alone(tmp_path, runner):
    notebook = Notebook(OPS).solve("Log").answer("Exp", exp("__import__('os')._exit(1)"))
    notebook.save(tmp_path)
    results = measure(tmp_path, runner)
    assert (passing(results), results[0].exercises[0].reason) == (["Log"], "it ended Python")


def test_no_notebook_affects_the_next(tmp_path, runner):
    Notebook(OPS).solve("Exp").add("secret = 1; Tensor.__init__ = None").save(tmp_path)
    Notebook(CONCAT).solve("Cat").add("secret").save(tmp_path)
    (tmp_path / "torch.py").write_text("raise SystemExit", encoding="utf-8")
    results = measure(tmp_path, runner)
    assert passing(results) == ["Cat"]
    assert "NameError" in results[1].notes[0]


@pytest.mark.parametrize("text", ['{"cells": [', "", "[]", '{"nbformat": 4}', "\udcff"])
def test_a_broken_file_is_reported_and_stops_nothing(tmp_path, runner, text):
    (tmp_path / f"{OPS}.ipynb").write_text(text, encoding="utf-8", errors="surrogateescape")
    Notebook(CONCAT).save(tmp_path)
    broken, whole = measure(tmp_path, runner)
    assert not broken.passes and f"{OPS}.ipynb" in broken.notes[0]
    assert whole.exercises


def test_of_two_copies_the_one_with_work_counts(tmp_path, runner):
    Notebook(OPS).solve("Exp").save(tmp_path, f"{OPS} (1).ipynb")
    Notebook(OPS).save(tmp_path)
    assert passing(measure(tmp_path, runner)) == ["Exp"]
    Notebook(OPS).solve("Log").save(tmp_path)
    results = measure(tmp_path, runner)
    assert passing(results) == ["Log"]
    assert results[0].notes == [f"{OPS}.ipynb counts; {OPS} (1).ipynb holds work too"]


@pytest.mark.parametrize("strip", [False, True])
def test_a_class_has_a_folder_for_each_lesson_and_no_masters(tmp_path, runner, strip):
    notebook = Notebook(OPS).solve("Exp")
    notebook["check_Exp_forward"].metadata.nbgrader.update(points=10)
    notebook["check_Exp_backward"].metadata.nbgrader.update(points=20)
    (notebook.strip_metadata() if strip else notebook).save(tmp_path / OPS)
    [result] = measure(tmp_path, runner, masters=tmp_path / "none")
    assert (passing([result]), result.earned) == (["Exp"], 2 if strip else 30)


def test_a_learners_text_stays_text_in_the_table(tmp_path, runner):
    code = "raise ValueError('<script>')"
    Notebook(OPS).solve("Exp").add(code).save(tmp_path)
    html = as_html(measure(tmp_path, runner))
    assert "&lt;script&gt;" in html and "<script>" not in html
