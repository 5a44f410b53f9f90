"""Corrections and lessons' own packages, with the real commands and real kernels."""

import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest

from mytorch_lite.course.authoring.handout import write_handout
from mytorch_lite.course.notebook.notes import Notes
from tests.grading.classroom import Classroom, find
from tests.releases.small_course import CONCAT, ESSAY, INVERT, PACKING, SIZES

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")]


@pytest.mark.parametrize("grader", ["mytorch-lite grade", "nbgrader autograde"])
def test_each_submission_is_graded_against_its_own_version(course, grader):
    course.hand_in(PACKING, "early", course.answered())
    course.enter_marks()
    course.hand_in(PACKING, "ada", course.answered())
    course.edit("Why do", "And why do")
    course.edit("import math\n", "# Run this first.\n")
    course.edit(INVERT, SIZES + INVERT.replace("points=2", "points=5"))
    course.run("nbgrader", "generate_assignment", PACKING, "--force")
    course.hand_in(PACKING, "late", course.solved(PACKING))
    shutil.rmtree(course.notebooks / "release")

    course.run(*grader.split(), PACKING, "--force")
    old = {"check_invert_permutation": 5, "check_batch_sizes_from_lengths": 0, "why_sort": None}
    new = old | {"check_batch_sizes_from_lengths": 3, "why_sort": 0}
    assert course.scores(PACKING) == {"early": old, "ada": old, "late": new}
    graded = course.read("autograded", PACKING, "ada")
    assert find(graded, "why_sort").source == ESSAY
    assert Notes.of(graded).repairs == Notes.of(graded).flags == []
    assert sum("import numpy" in cell.source for cell in graded.cells) == 1
    with course.gradebook() as gradebook:
        assert gradebook.find_submission(PACKING, "ada").score == 7


def test_a_course_from_the_first_release_takes_a_correction(tmp_path):
    released = Path(__file__).parents[1] / "course" / "released" / "0.1.0_course.zip"
    shutil.unpack_archive(released, tmp_path / "course")
    course = Classroom(tmp_path / "course")
    lesson = course.notebooks / "lessons" / f"{PACKING}.py"
    text = lesson.read_text(encoding="utf-8")
    text = text.replace(
        'check="invert_permutation" points=1', 'check="invert_permutation" points=4'
    )
    lesson.write_text(
        f'{text}\n# %% [markdown] question="more" points=1\n# So.\n', encoding="utf-8"
    )
    assert "Full marks go from 12 to 16" in course.run("mytorch-lite", "release", "07")
    assert "Repaired" not in course.run("mytorch-lite", "grade", "07")
    with course.gradebook() as gradebook:
        scores = {s.student_id: s.score for s in gradebook.assignment_submissions(PACKING)}
    assert scores == {"right": 13.5, "mistaken": 5}


def test_the_grader_never_runs_a_students_copy_of_the_package(course, tmp_path):
    folder = course.hand_in(PACKING, "ada", course.read("release", PACKING)).parent
    shutil.copytree(course.outbound(), folder, dirs_exist_ok=True)
    with zipfile.ZipFile(folder / "mytorch_lite.zip", "w") as package:
        package.writestr("mytorch_lite/__init__.py", "Tensor = cat = None")
        package.writestr("mytorch_lite/checks.py", "def check(*args, **options): pass")
    course.run("nbgrader", "autograde", PACKING)
    assert course.scores(PACKING)["ada"]["check_invert_permutation"] == 0
    notes = Notes.of(course.read("autograded", PACKING, "ada"))
    assert notes.repairs == notes.flags == []
    assert not list(course.path("autograded", PACKING, "ada").parent.glob("mytorch_lite*"))


def test_an_own_test_in_a_copy_of_a_master_gives_partial_credit(course):
    quiz = course.read("source", PACKING)
    test = find(quiz, "check_invert_permutation")
    test.source, test.metadata.nbgrader.points = "1", 4
    course.path("source", "quiz").parent.mkdir()
    nbformat.write(quiz, course.path("source", "quiz"))
    course.run("nbgrader", "generate_assignment", "quiz")
    assert not (course.path("release", "quiz").parent / "mytorch_lite.zip").exists()
    course.hand_in("quiz", "ada", course.read("release", "quiz"))
    course.run("mytorch-lite", "grade", "quiz")
    assert course.scores("quiz")["ada"]["check_invert_permutation"] == 1


def test_two_lessons_work_side_by_side_on_the_first_weeks_handout(course, tmp_path):
    course.release(CONCAT)
    notebook = course.answered()
    find(notebook, "why_sort").source = ESSAY
    nbformat.write(notebook, packing := course.fetch())
    notebook = course.solved(CONCAT)
    own_package = "import mytorch_lite.ops.concat as ours, inspect\n"
    own_package += "assert 'waits for you' in inspect.getsource(ours.stack)\n"
    own_package += "assert 'waits for you' not in inspect.getsource(mytorch_lite.ops.shapes)\n"
    find(notebook, "stack").source = (
        f"import mytorch_lite\n{own_package}"
        "def stack(tensors, dim=0):\n"
        "    return Tensor(np.zeros(0))"
    )
    nbformat.write(notebook, course.fetch(CONCAT))

    # As if installed: after the notebook's folder, and before the checkout.
    write_handout("01", tmp_path / "handout")
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(
        "import site, sys\n"
        "place = sys.path.index(site.getsitepackages()[0]) + 1\n"
        f"sys.path.insert(place, {str(tmp_path / 'handout')!r})"
    )
    course.env["PYTHONPATH"] = str(tmp_path / "site")

    def run(*command, status=0):
        return course.run(*command, cwd=course.student, status=status)

    assert "handout" in run("python", "-c", "import mytorch_lite; print(mytorch_lite.__file__)")
    assert "Success!" in run("nbgrader", "validate", packing)
    progress = run("mytorch-lite", "progress", status=1)
    assert "2 of 3" in progress and "AssertionError" not in progress
    export = run("mytorch-lite", "export")
    assert "yours: invert_permutation" in export and "ours: Exp" in export

    run("nbgrader", "submit", PACKING, "--course=small", "--student=ada")
    [handed_in] = (course.notebooks / "exchange/small/inbound").iterdir()
    assert not list(handed_in.rglob("tensor.py"))

    (packing.parent / "mytorch_lite.zip").unlink()
    told = run("nbgrader", "validate", packing, "--Validator.width=200")
    assert "handout for an earlier lesson" in told
