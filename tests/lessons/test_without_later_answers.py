"""Each lesson works in full on its handout, which stubs its own answers and all later ones."""

import nbformat
import pytest
from nbclient import NotebookClient

from mytorch_lite.course.authoring.handout import write_handout
from mytorch_lite.course.resources import MASTERS
from mytorch_lite.course.syllabus import LESSONS

pytestmark = pytest.mark.slow

WHERE = "import mytorch_lite; print(mytorch_lite.__file__)"


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_answered_lesson_runs_on_its_handout(lesson, tmp_path, monkeypatch):
    handout = tmp_path / "handout"
    write_handout(lesson, handout)
    monkeypatch.setenv("PYTHONPATH", str(handout))
    notebook = nbformat.read(MASTERS / lesson / f"{lesson}.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(WHERE))

    NotebookClient(
        notebook,
        force_raise_errors=True,  # also in the checks, which are tagged so that Run All goes on
        skip_cells_with_tag="slow",
        resources={"metadata": {"path": tmp_path}},
    ).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs[-1].text.startswith(str(handout))
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = str(outputs)
    assert "Passed." in shown
    for trouble in ("not written", "This example", "waits for you"):
        assert trouble not in shown
