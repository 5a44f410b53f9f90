"""Part two takes nothing from a learner who stops before it, or from an instructor's own lesson."""

import shutil

import nbformat

from mytorch_lite.cli import main
from mytorch_lite.course.authoring.build import build
from mytorch_lite.course.authoring.layout import Course, pick_lesson
from mytorch_lite.course.resources import LESSON_SOURCES
from mytorch_lite.course.syllabus import LESSONS
from tests.course.notebooks import OPS, Notebook

OWN = """\
# %% [markdown]
# # Our own softmax

# %% exercise="Softmax"
def Softmax(x):
    return "the instructor's"

# %% check="Softmax" points=1
"""


def test_part_two_counts_in_progress_only_once_it_is_begun(tmp_path, capsys):
    Notebook(OPS).solve().save(tmp_path)
    Notebook("12_offsets").save(tmp_path)
    assert main(["progress", str(tmp_path)]) == 0
    assert "6 of 6 exercises pass" in capsys.readouterr().out

    attempt = "def token_positions(cu_seqlens):\n    return cu_seqlens"
    Notebook("12_offsets").answer("token_positions", attempt).save(tmp_path)
    assert main(["progress", str(tmp_path)]) == 1
    assert "6 of 12 exercises pass" in capsys.readouterr().out


def test_a_shared_number_means_the_instructors_lesson():
    for own in ("12_adam", "12_softplus"):
        lessons = sorted([*LESSONS, own])
        assert pick_lesson("12", lessons) == own
        assert pick_lesson("12_offsets", lessons) == "12_offsets"
    assert pick_lesson("12", LESSONS) == "12_offsets"


def test_an_instructors_exercise_may_have_a_name_from_part_two(tmp_path):
    course = Course(tmp_path)
    course.lessons.mkdir(parents=True)
    course.seed_file.write_text("1")
    shutil.copy(LESSON_SOURCES / "12_offsets.py", course.lessons)
    (course.lessons / "12_own.py").write_text(OWN)
    assert build(course, ["12"]) == [course.master("12_own")]
    assert "the instructor's" in nbformat.read(course.master("12_own"), 4).cells[2].source
