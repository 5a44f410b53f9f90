from copy import deepcopy

import pytest

from mytorch_lite.cli import main
from mytorch_lite.course import show_progress
from mytorch_lite.course.learner.progress import progress
from mytorch_lite.course.learner.progress_view import as_html, as_text
from tests.course.notebooks import CONCAT, OPS, PACKING, Notebook, exp


def passing(results):
    return [e.name for result in results for e in result.exercises if e.status == "passes"]


def test_untouched_notebooks_earn_nothing_and_run_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("mytorch_lite.course.learner.progress.run_on", None)
    Notebook("00_start_here").save(tmp_path)
    Notebook(OPS).save(tmp_path)
    [result] = progress(tmp_path)
    assert result.earned == 0 < result.points
    assert {exercise.status for exercise in result.exercises} == {"not written"}


def test_the_exit_status_is_zero_only_when_all_pass(tmp_path, capsys):
    Notebook(OPS).solve().save(tmp_path)
    assert main(["progress", str(tmp_path)]) == 0
    assert "6 of 6 exercises pass" in capsys.readouterr().out
    Notebook(OPS).save(tmp_path)
    assert main(["progress", str(tmp_path)]) == main(["progress", str(tmp_path / "none")]) == 1
    assert "there are no notebooks in" in capsys.readouterr().err


def test_a_wrong_backward_keeps_the_points_for_forward(tmp_path):
    notebook = Notebook(OPS).answer("Exp", exp(backward="ctx.out"))
    notebook.save(tmp_path)
    results = progress(tmp_path)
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
    notebook["example"].source += "\nfrom numpy import exp as e"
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
def test_what_learners_do_to_cells_changes_nothing(tmp_path, mishap):
    notebook = Notebook(OPS).answer("Exp", exp())
    mishap(notebook)
    path = notebook.save(tmp_path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    [result] = progress(tmp_path)
    assert (passing([result]), result.notes) == (["Exp"], [])
    assert result.points == sum(
        c.metadata.nbgrader.points for c in Notebook(OPS).cells if c.id.startswith("check_")
    )


def test_the_last_definition_counts_and_ours_does_not(tmp_path):
    notebook = Notebook(OPS).solve("Exp", "Tanh").add(exp("-a.data"))
    notebook.answer("Log", "from mytorch_lite.nn.functional import Log").save(tmp_path)
    assert passing(progress(tmp_path)) == ["Tanh"]


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("x = 1\n1 / 0", "stopped at `1 / 0` with ZeroDivisionError"),
        ("%%time\nx = 1\n1 / 0", "stopped at `1 / 0` with ZeroDivisionError"),
        ("def broken(:", "stopped with SyntaxError"),
        ("input()", "stopped at `input()`"),
        ("exit()", "stopped at `exit()` with SystemExit"),
        ("from mytorch_lite.course import *\nshow_progress()", "cannot run inside a notebook"),
    ],
)
def test_a_bad_cell_is_reported_and_stops_nothing(tmp_path, code, note):
    Notebook(OPS).solve("Exp", "Log").add(code, above="Log").save(tmp_path)
    results = progress(tmp_path)
    assert passing(results) == ["Exp", "Log"]
    assert len(results[0].notes) == 1 and note in results[0].notes[0]


def test_an_answer_that_ends_python_costs_what_it_costs_in_grading(tmp_path):
    notebook = Notebook(OPS).solve("Exp", "Tanh")
    notebook.answer("Log", exp("__import__('os')._exit(1)").replace("Exp", "Log")).save(tmp_path)
    [result] = progress(tmp_path)
    assert passing([result]) == ["Exp"]
    assert result.notes == [
        "The kernel died in check_Log_forward. The checks from there on earn 0."
    ]


def number_of(notebook, text):
    return next(number for number, cell in enumerate(notebook.cells, 1) if text in cell.source)


def test_a_helper_that_is_mended_below_its_check_is_pointed_out(tmp_path):
    notebook = Notebook(OPS).answer("Exp", exp("power(a.data)"))
    notebook.add("def power(x): return -x", above="Exp").add("def power(x): return np.exp(x)")
    notebook.save(tmp_path)
    [result] = progress(tmp_path)
    assert result.earned == 0
    assert result.notes == [
        f"The check of Exp uses the `power` of cell {number_of(notebook, 'return -x')}. The one in "
        f"cell {len(notebook.cells)} comes after it. If that is the right one, move it up."
    ]


def test_a_blank_copy_below_the_answer_is_pointed_out(tmp_path):
    notebook = Notebook(OPS).solve("Exp").add(Notebook(OPS)["Exp"].source)
    notebook.save(tmp_path)
    [result] = progress(tmp_path)
    written = number_of(notebook, "class Exp")
    assert result.notes == [
        f"The check uses the `Exp` of cell {len(notebook.cells)}, not that of cell {written}."
    ]


def test_input_above_an_answer_is_named_as_the_cause(tmp_path):
    Notebook(OPS).answer("Exp", "name = input()\n" + exp()).save(tmp_path)
    [result] = progress(tmp_path)
    [note] = result.notes
    assert "stopped at `name = input()`" in note and note.endswith("So it never defined Exp.")


def test_a_notebook_counts_for_the_lesson_that_it_holds(tmp_path):
    Notebook(OPS).solve("Exp").save(tmp_path, f"{PACKING}.ipynb")
    Notebook(CONCAT).solve("Cat").strip_metadata().save(tmp_path, "homework.ipynb")
    results = progress(tmp_path)
    assert passing(results) == ["Exp", "Cat"]
    assert results[2].notes[0] == f"{PACKING}.ipynb holds lesson {OPS}, not {PACKING}."


def test_show_progress_shows_the_same(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    show_progress()
    assert "There are no saved lessons in" in capsys.readouterr().out
    Notebook(OPS).save(tmp_path)
    show_progress()
    assert capsys.readouterr().out == as_text(progress(tmp_path)) + "\n"


def test_no_notebook_affects_the_next(tmp_path):
    Notebook(OPS).solve("Exp").add("secret = 1; Tensor.__init__ = None").save(tmp_path)
    Notebook(CONCAT).solve("Cat").add("secret").save(tmp_path)
    (tmp_path / "torch.py").write_text("raise SystemExit", encoding="utf-8")
    results = progress(tmp_path)
    assert passing(results) == ["Exp", "Cat"]
    assert "NameError" in results[1].notes[0]


@pytest.mark.parametrize("text", ['{"cells": [', "", "[]", '{"nbformat": 4}', "\udcff"])
def test_a_broken_file_is_reported_and_stops_nothing(tmp_path, text):
    (tmp_path / f"{OPS}.ipynb").write_text(text, encoding="utf-8", errors="surrogateescape")
    Notebook(CONCAT).save(tmp_path)
    broken, whole = progress(tmp_path)
    assert not broken.passes and f"{OPS}.ipynb" in broken.notes[0]
    assert whole.exercises


def test_of_two_copies_the_one_with_work_counts(tmp_path):
    Notebook(OPS).solve("Exp").save(tmp_path, f"{OPS} (1).ipynb")
    Notebook(OPS).save(tmp_path)
    assert passing(progress(tmp_path)) == ["Exp"]
    Notebook(OPS).solve("Log").save(tmp_path)
    results = progress(tmp_path)
    assert passing(results) == ["Log"]
    assert results[0].notes == [
        f"{OPS}.ipynb is graded, but there is other work in {OPS} (1).ipynb."
    ]


@pytest.mark.parametrize("strip", [False, True])
def test_a_class_has_a_folder_for_each_lesson_and_no_masters(tmp_path, strip):
    notebook = Notebook(OPS).solve("Exp")
    notebook["check_Exp_forward"].metadata.nbgrader.update(points=10)
    notebook["check_Exp_backward"].metadata.nbgrader.update(points=20)
    (notebook.strip_metadata() if strip else notebook).save(tmp_path / OPS)
    [result] = progress(tmp_path, masters=tmp_path / "none")
    assert (passing([result]), result.earned) == (["Exp"], 2 if strip else 30)


def test_a_learners_text_stays_text_in_the_table(tmp_path):
    code = "raise ValueError('<script>')"
    Notebook(OPS).solve("Exp").add(code).save(tmp_path)
    html = as_html(progress(tmp_path))
    assert "&lt;script&gt;" in html and "<script>" not in html


@pytest.mark.parametrize("entry", [{"points": None}, {"points": "one"}, {"grade_id": ["Exp"]}])
def test_metadata_of_the_wrong_type_is_ignored(tmp_path, entry):
    notebook = Notebook(OPS)
    notebook["check_Exp"].metadata.nbgrader.update(entry)
    notebook.save(tmp_path)
    assert progress(tmp_path)[0].points == 12
