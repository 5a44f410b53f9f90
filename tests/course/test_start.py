import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from mytorch_lite.cli import main
from mytorch_lite.course import definitions
from mytorch_lite.course.authoring.layout import Course
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.learner.folder import learner_folder
from mytorch_lite.course.learner.start import write_notebooks
from mytorch_lite.course.notebook.written_work import work_in
from mytorch_lite.course.resources import MASTERS, ROOT
from mytorch_lite.course.syllabus import LESSONS


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start") / "mes leçons"
    assert main(["start", str(folder), "--no-lab"]) == 0
    return folder


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_notebook_holds_no_answer_and_no_hidden_test(started, lesson):
    path = started / f"{lesson}.ipynb"
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not re.search(f"SOLUTION|HIDDEN|{Course(ROOT).seed()}", path.read_text(encoding="utf-8"))
    assert not work_in(path)
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution"):
            assert definitions.is_stub(definitions.find(cell.source, cell.id))


def test_a_written_question_has_a_blank_and_then_its_model_answer_folded(started):
    master = nbformat.read(Course(ROOT).master(LESSONS[1]), 4).cells
    model = next(c for c in master if c.cell_type == "markdown" and "nbgrader" in c.metadata)
    cells = nbformat.read(started / f"{LESSONS[1]}.ipynb", 4).cells
    blank, folded = cells[[cell.id for cell in cells].index(model.id) :][:2]
    assert blank.source == "YOUR ANSWER HERE"
    assert folded.source.startswith("<details>") and model.source in folded.source


@pytest.mark.parametrize("position", range(len(LESSONS) - 1))
def test_each_lesson_links_to_the_next_in_both_layouts(started, position):
    flat = [started / f"{lesson}.ipynb" for lesson in LESSONS]
    for paths in (flat, [Course(ROOT).master(lesson) for lesson in LESSONS]):
        link = re.search(r"\]\((.+)\)", nbformat.read(paths[position], 4).cells[-1].source)[1]
        assert (paths[position].parent / link).resolve() == paths[position + 1].resolve()


def test_after_an_upgrade_new_lessons_are_added_and_work_is_left_alone(tmp_path):
    masters, folder = tmp_path / "masters", tmp_path / "mine"
    shutil.copytree(MASTERS / LESSONS[0], masters / LESSONS[0])
    [first] = write_notebooks(folder, masters)
    first.write_bytes(b"my work")
    shutil.copytree(MASTERS / LESSONS[1], masters / LESSONS[1])
    assert write_notebooks(folder, masters) == [folder / f"{LESSONS[1]}.ipynb"]
    assert first.read_bytes() == b"my work"


def test_what_start_cannot_do_it_says(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="is a file"):
        write_notebooks(tmp_path / "file")
    with pytest.raises(UserError, match="handout"):
        write_notebooks(tmp_path / "mine", masters=tmp_path / "none")


@pytest.mark.parametrize(
    ("notebook", "cwd", "expected"),
    [
        ("other.ipynb", ".", "my_notebooks"),
        ("my_notebooks/01_a.ipynb", ".", "my_notebooks"),
        ("my_notebooks/01_a.ipynb", "my_notebooks", "my_notebooks"),
        ("01_a/01_a.ipynb", ".", "."),
        ("01_a/01_a.ipynb", "01_a", "."),
    ],
)
def test_the_default_folder(tmp_path, monkeypatch, notebook, cwd, expected):
    (tmp_path / notebook).parent.mkdir(exist_ok=True)
    (tmp_path / notebook).touch()
    monkeypatch.chdir(tmp_path / cwd)
    assert learner_folder().resolve() == (tmp_path / expected).resolve()


def test_help_loads_nothing_heavy():
    code = "import sys, mytorch_lite.cli as cli; cli.main(['--help']); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8")
    loaded = output.splitlines()[-1].split()
    assert not {"torch", "nbformat", "nbgrader", "IPython"} & {*loaded}
