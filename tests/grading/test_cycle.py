"""Every lesson goes round nbgrader's whole cycle, with the stock commands alone."""

import csv
import re

import nbformat
import pytest

from mytorch_lite.course.syllabus import LESSONS
from tests.grading.classroom import find, is_check, written_answers

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def room(new_room):
    room = new_room()
    room.run("nbgrader", "generate_assignment", "*", "--force")
    return room


@pytest.fixture(scope="module")
def graded(room):
    for lesson in LESSONS:
        room.hand_in(lesson, "model", room.solved(lesson))
        room.hand_in(lesson, "untouched", room.read("release", lesson))
    room.run("nbgrader", "autograde", "*")
    return room


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_release_holds_no_answer_and_no_hidden_test(room, lesson):
    text = room.path("release", lesson).read_text(encoding="utf-8")
    assert (room.notebooks / "hidden_seed.txt").read_text(encoding="utf-8").strip() not in text
    assert not re.search("BEGIN (HIDDEN TESTS|SOLUTION)", text)
    release = room.read("release", lesson)
    answers = [
        c
        for c in room.read("source", lesson).cells
        if c.metadata.get("nbgrader", {}).get("solution")
    ]
    assert answers
    for answer in answers:
        released = find(release, answer.id).source
        solutions = re.findall(r"BEGIN SOLUTION\n(.*?)\n *### END", answer.source, re.DOTALL)
        if answer.cell_type == "markdown":
            assert released == "YOUR ANSWER HERE"
        else:
            assert released.count("raise NotImplementedError()") == len(solutions) > 0
            assert not any(solution in released for solution in solutions)
    for cell in release.cells:
        tags = cell.metadata.get("tags", [])
        assert ("raises-exception" in tags) == bool(is_check(cell))
        assert ("skip-execution" in tags) == ("slow" in tags)


@pytest.mark.parametrize("lesson", LESSONS)
def test_model_answers_earn_every_point_and_untouched_none(graded, lesson):
    points, scores = graded.points(lesson), graded.scores(lesson)
    assert {check: scores["model"][check] for check in points} == points
    assert set(scores["untouched"].values()) == {0}
    for student in scores:
        notebook = graded.read("autograded", lesson, student)
        assert notebook.cells[0].id != "grading-notes", notebook.cells[0].source
        for cell in notebook.cells:
            if "slow" in cell.metadata.get("tags", []):
                assert cell.execution_count is None


def test_the_exchange_carries_a_lesson_there_and_back(new_room, tmp_path):
    room, lesson = new_room(), "05_concat_and_split"
    (tmp_path / "nbgrader_config.py").write_text(
        f"c.CourseDirectory.course_id = 'my_course'\n"
        f"c.Exchange.root = {str(room.notebooks / 'exchange')!r}\n"
        f"c.CourseDirectory.student_id = 'ada'\n",
        encoding="utf-8",
    )
    room.run("nbgrader", "generate_assignment", lesson)
    room.run("nbgrader", "release_assignment", lesson)
    room.run("nbgrader", "fetch_assignment", lesson, cwd=tmp_path)
    fetched = tmp_path / lesson / f"{lesson}.ipynb"
    assert fetched.read_bytes() == room.path("release", lesson).read_bytes()

    notebook = room.solved(lesson)
    find(notebook, "stack").source = "def stack(tensors, dim=0):\n    return cat(tensors, dim)"
    written_answers(notebook)[0].source = "One Split has one backward."
    nbformat.write(notebook, fetched)
    validation = room.run("nbgrader", "validate", fetched, cwd=tmp_path)
    assert "VALIDATION FAILED ON 1 CELL" in validation
    assert "Likely mistake" in validation

    room.run("nbgrader", "submit", lesson, cwd=tmp_path)
    room.run("nbgrader", "collect", lesson)
    for step in ("autograde", "generate_feedback", "release_feedback"):
        room.run("nbgrader", step, lesson, "--student=ada")
    room.run("nbgrader", "fetch_feedback", lesson, cwd=tmp_path)
    [feedback] = (tmp_path / lesson / "feedback").glob("*/*.html")
    assert "Likely mistake" in feedback.read_text(encoding="utf-8")

    export = "nbgrader", "export", f"--assignment={lesson}", "--student=ada"
    assert "left blank (unmarked): ada" in room.run(*export)
    room.run(
        "mytorch-lite", "adjust", lesson, "--student=ada", "--accept", "--why=No essay counts."
    )
    room.run(*export)
    with (room.root / "grades.csv").open(encoding="utf-8") as file:
        [row] = csv.DictReader(file)
    points = room.points(lesson)
    assert float(row["score"]) == sum(points.values()) - points["check_stack"]
