import json
import shutil
from pathlib import Path

import nbformat
import pytest

from mytorch_lite.cli import main
from mytorch_lite.course.authoring.build import build
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.learner.save_and_restore import restore
from mytorch_lite.course.learner.start import write_notebooks
from mytorch_lite.course.learner.update import update
from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.course.notebook.written_work import work_in
from tests.course.notebooks import OPS, Notebook
from tests.grading.classroom import find
from tests.releases.small_course import ESSAY, INVERSE, INVERT, PACKING, SIZES


def correct(course):
    course.edit("Why do", "And why do")
    course.edit(INVERT, SIZES + INVERT.replace("points=2", "points=5"))
    course.edit("import math\n\n", "")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_corrected_with_work(path):
    notebook, work = nbformat.read(path, 4), work_in(path)
    nbformat.validate(notebook)
    assert work.answers == {"invert_permutation": INVERSE, "why_sort": ESSAY}
    assert work.other == {"import math"}
    texts = [cell.source for cell in notebook.cells]
    assert texts.index("And why do we sort?") + 1 == texts.index(ESSAY)
    assert "Why do we sort?" not in texts
    assert find(notebook, "check_invert_permutation").metadata.nbgrader.points == 5
    assert find(notebook, "check_batch_sizes_from_lengths")


@pytest.fixture
def fetched(course):
    path = course.fetch()
    nbformat.write(course.answered(), path)
    return path


@pytest.mark.parametrize("has_copy", [True, False])
def test_a_student_gets_the_correction_and_keeps_their_work(course, fetched, has_copy, capsys):
    before = fetched.read_bytes()
    if not has_copy:
        shutil.rmtree(fetched.parent / ".released")
    (fetched.parent / "mytorch_lite.zip").write_text("damaged")
    correct(course)
    course.release()
    assert main(["update", str(course.student)]) == 0
    assert (course.student / "set_aside" / PACKING / fetched.name).read_bytes() == before
    for name in (f".released/{fetched.name}", "mytorch_lite.zip"):
        assert (fetched.parent / name).read_bytes() == (course.outbound() / name).read_bytes()
    assert_corrected_with_work(fetched)

    once = files_in(course.student)
    assert update(course.student) and files_in(course.student) == once
    assert capsys.readouterr().out.endswith("Your notebooks are up to date.\n")

    fetched.write_bytes(before)  # as an editor does that was open all along
    assert update(course.student)
    assert_corrected_with_work(fetched)


def test_with_no_exchange_a_student_names_the_new_folder(course, fetched, capsys):
    (course.path("source", PACKING).parent / "words.txt").write_text("new")
    (fetched.parent / "words.txt").write_text("mine")
    correct(course)
    course.release()
    sent = shutil.move(course.outbound(), course.root.parent / "download")
    before = files_in(course.student)
    assert not update(course.student) and "--from" in capsys.readouterr().out
    assert files_in(course.student) == before
    with pytest.raises(UserError, match="holds no corrected lesson"):
        update(course.student, fetched.parent)
    assert main(["update", str(course.student), "--from", str(sent)]) == 0
    assert_corrected_with_work(fetched)
    assert (fetched.parent / "words.txt").read_text() == "new"
    assert (course.student / "set_aside" / PACKING / "words.txt").read_text() == "mine"


def test_a_self_learner_follows_the_installed_lessons(course, tmp_path):
    folder, masters = tmp_path / "alone", course.authored.masters
    write_notebooks(folder, masters)
    path, before = folder / f"{PACKING}.ipynb", files_in(folder)
    assert update(folder, masters=masters) and files_in(folder) == before
    notebook = read_notebook(path)
    find(notebook, "invert_permutation").source = INVERSE
    find(notebook, "why_sort").source = ESSAY
    nbformat.write(notebook, path)
    correct(course)
    build(course.authored)
    assert update(folder, masters=masters)
    texts = [cell.source for cell in read_notebook(path).cells]
    assert {INVERSE, ESSAY, "And why do we sort?", "import math"} <= {*texts}
    assert "Why do we sort?" not in texts


def test_a_reworded_task_is_shown_above_an_answer(course, tmp_path):
    task = '\n# %% exercise="f"\ndef f(x):\n    """Twice."""\n    return 2 * x\n'
    task += '# %% check="f" points=1\n'
    course.edit(INVERT, task)
    course.release()
    notebook = read_notebook(path := course.fetch())
    answer = find(notebook, "f").source = 'def f(x):\n    """Twice."""\n    return x + x'
    nbformat.write(notebook, path)
    course.edit("Twice.", "Twice, as floats.")
    course.release()
    for _ in range(2):
        assert update(course.student)
        cells = read_notebook(path).cells
        [place] = [i for i, cell in enumerate(cells) if "as floats" in cell.source]
        assert cells[place + 1].source == answer


def test_work_saved_with_the_first_release_is_brought_up_to_date(tmp_path):
    restore(Path(__file__).parents[1] / "course" / "released" / "0.1.0.zip", tmp_path / "old")
    new = {path.name: read_notebook(path) for path in write_notebooks(tmp_path / "new")}
    answers = {path: work_in(path).answers for path in (tmp_path / "old").glob("*.ipynb")}
    assert update(tmp_path / "old")
    for path, before in answers.items():
        assert work_in(path).answers == before
        ids = [cell.id for cell in new[path.name].cells]
        assert [cell.id for cell in read_notebook(path).cells if cell.id in ids] == ids
    once = files_in(tmp_path / "old")
    assert update(tmp_path / "old") and files_in(tmp_path / "old") == once


def test_a_learners_own_notebook_is_not_made_a_lesson(tmp_path):
    cell = nbformat.v4.new_code_cell("def split(text):\n    return text.split()")
    for name in ("ideas.ipynb", "05_concat_and_split notes.ipynb"):
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / name)
    before = files_in(tmp_path)
    assert update(tmp_path) and files_in(tmp_path) == before


def test_a_notebook_from_an_editor_that_keeps_no_ids_or_metadata_stays_valid(tmp_path):
    notebook = Notebook(OPS).solve("Exp").strip_metadata()
    del notebook.cells[-1]
    notebook.node.nbformat_minor = 4
    for cell in notebook.cells:
        del cell["id"]
    path = notebook.save(tmp_path)
    assert update(tmp_path)
    written = json.loads(path.read_bytes())
    assert len(written["cells"]) == len(Notebook(OPS).cells)
    assert list(nbformat.validator.iter_validate(written)) == []
