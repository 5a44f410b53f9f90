"""The page's whole lesson is built, released and graded in a new course."""

import pytest

from tests.grading.classroom import Classroom, find
from tests.manual.pages import blocks, page, run_commands

pytestmark = pytest.mark.slow

PAGE = page("docs/writing-a-lesson.md")
LESSON = "20_softplus"


def test_the_example_lesson_grades_a_right_and_a_wrong_answer(tmp_path):
    room = Classroom.init(tmp_path / "course")
    [source] = blocks("python", PAGE)
    (room.notebooks / "lessons" / f"{LESSON}.py").write_text(source, encoding="utf-8")
    run_commands(PAGE, room.root, room.env)
    room.run("nbgrader", "generate_assignment", LESSON)

    notebook = room.solved(LESSON)
    room.hand_in(LESSON, "right", notebook)
    answer = find(notebook, "Softplus")
    answer.source = answer.source.replace("np.logaddexp(0, a.data)", "np.log(1 + np.exp(a.data))")
    room.hand_in(LESSON, "wrong", notebook)
    room.run("mytorch-lite", "grade", LESSON)

    scores = room.scores(LESSON)
    assert room.points(LESSON).items() <= scores["right"].items()
    assert scores["wrong"]["check_Softplus_forward"] == 0
    failed = find(room.read("autograded", LESSON, "wrong"), "check_Softplus_forward")
    assert "Likely mistake: overflow" in str(failed.outputs)
