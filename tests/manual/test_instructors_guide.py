"""Follows the instructor's guide, command by command and edit by edit."""

import re

import pytest

from tests.grading.classroom import Classroom, find
from tests.manual.pages import blocks, page, run_commands
from tests.term.lms import read_rows

pytestmark = pytest.mark.slow

GUIDE = page("docs/instructors-guide.md")
FIRST_STEPS, CHANGES = GUIDE.split("## Changing a lesson")


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("guide") / "autograd101")
    run_commands(FIRST_STEPS, room.root.parent, room.env)
    return room


def test_from_nothing_to_grades(room):
    lesson = "07_packed_sequences"
    [row] = read_rows(room.root / "grades.csv")[1:]
    assert (row[0], row[3], row[9]) == (lesson, "ada", "0.0")
    assert set(room.scores(lesson)["ada"].values()) == {0}
    assert "1 of 1" in (room.notebooks / "reports" / f"{lesson}.html").read_text(encoding="utf-8")
    assert list((room.notebooks / "exchange" / "autograd101" / "feedback").glob("*.html"))
    assert (room.root.parent / "handout" / "pyproject.toml").exists()


def test_rewording_new_points_and_a_new_exercise(room):
    lesson = "05_concat_and_split"
    source = room.notebooks / "lessons" / f"{lesson}.py"
    text = source.read_text(encoding="utf-8")
    [edits], [exercise] = blocks("diff", CHANGES), blocks("python", CHANGES)
    for old, new in re.findall(r"^-(.*)\n\+(.*)", edits, re.MULTILINE):
        assert old in text
        text = text.replace(old, new)
    source.write_text(f"{text}\n{exercise}", encoding="utf-8")
    run_commands(CHANGES, room.root, room.env)

    release = room.read("release", lesson)
    assert release.cells[0].source.startswith("# Week 5")
    assert "cat(" not in find(release, "twice").source
    notebook = room.solved(lesson)
    room.hand_in(lesson, "right", notebook)
    find(notebook, "twice").source = "def twice(a):\n    return cat([a, a], -1)"
    room.hand_in(lesson, "wrong", notebook)
    room.run("mytorch-lite", "grade", lesson)
    scores = room.scores(lesson)
    assert (scores["right"]["check_stack"], scores["right"]["check_twice"]) == (5, 2)
    assert (scores["wrong"]["check_stack"], scores["wrong"]["check_twice"]) == (5, 0)
