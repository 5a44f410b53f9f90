"""Lessons on Colab's package versions, with only the files that a student uploads.

`make colab` creates that environment. Nothing of ours is installed in it.
"""

import json

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from mytorch_lite.course.authoring.handout import package_for_a_lesson
from mytorch_lite.course.notebook.blank import learner_notebook
from mytorch_lite.course.resources import MASTERS, ROOT, master_path
from mytorch_lite.course.syllabus import LESSONS
from tests.grading.classroom import find
from tests.grading.mishaps import INVERT, LESSON, WRONG_INVERT

pytestmark = pytest.mark.colab

PYTHON = ROOT / ".venv" / "colab" / "bin" / "python"


@pytest.fixture
def content(tmp_path, monkeypatch):
    """The folder in which Colab's kernel runs."""
    spec = tmp_path / "kernels" / "colab" / "kernel.json"
    spec.parent.mkdir(parents=True)
    argv = [str(PYTHON), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": argv, "display_name": "", "language": "python"}), "utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("PYDEVD_DISABLE_FILE_VALIDATION", "1")
    (tmp_path / "content").mkdir()
    return tmp_path / "content"


def upload(lesson, content):
    for name, data in package_for_a_lesson(lesson).items():
        (content / name).write_bytes(data)


def client_for(notebook, content, **options):
    resources = {"metadata": {"path": content}}
    return NotebookClient(notebook, kernel_name="colab", resources=resources, **options)


def outputs_of(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_solved_lesson_passes_and_draws_its_pictures(content, lesson):
    upload(lesson, content)
    notebook = nbformat.read(master_path(MASTERS, lesson), 4)
    # The first lesson's slow cells look for notebooks. The others' train and download.
    skipped = "none" if lesson == LESSONS[0] else "slow"
    client_for(notebook, content, force_raise_errors=True, skip_cells_with_tag=skipped).execute()

    assert [output for output in outputs_of(notebook) if output.get("name") == "stderr"] == []
    assert "Passed." in str(outputs_of(notebook))
    assert "This example stopped" not in str(outputs_of(notebook))
    for cell in notebook.cells:
        if "picture" in cell.metadata.get("tags", []):
            assert "data:image/svg+xml" in str(cell.outputs) or "image/png" in str(cell.outputs)


def test_a_wrong_answer_gets_its_report(content):
    upload(LESSON, content)
    notebook = nbformat.read(master_path(MASTERS, LESSON), 4)
    find(notebook, INVERT).source = WRONG_INVERT
    client_for(notebook, content, skip_cells_with_tag="slow").execute()

    report, error = find(notebook, f"check_{INVERT}").outputs
    assert "Likely mistake" in report.data["text/html"]
    assert error.traceback == [f"{INVERT} does not pass yet."]


def test_without_the_package_the_first_cell_says_what_to_do_and_that_works(content):
    notebook = learner_notebook(master_path(MASTERS, LESSON))
    client = client_for(notebook, content)
    with client.setup_kernel():
        with pytest.raises(CellExecutionError, match="upload the lesson's mytorch_lite"):
            for index, cell in enumerate(notebook.cells):
                client.execute_cell(cell, index)
        assert cell is next(cell for cell in notebook.cells if cell.cell_type == "code")

        upload(LESSON, content)
        client.execute_cell(cell, index)
        client.execute_cell(find(notebook, "setup"), index + 1)
    assert outputs_of(notebook) == []
