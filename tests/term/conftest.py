import shutil

import pytest

from mytorch_lite.cli import main
from tests.grading.classroom import Classroom, find, written_answers
from tests.grading.conftest import new_room, released_tiny, tiny  # noqa: F401 (fixtures)
from tests.grading.mishaps import INVERT, LESSON, WRONG_INVERT
from tests.term.lms import canvas_rows, write_rows
from tests.term.students import ADA, ESSAYS, SAM, STUDENTS, ZOE


def pytest_itemcollected(item):
    if "graded_once" in item.fixturenames:  # grading that class takes each worker half a minute
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def graded_once(new_room):  # noqa: F811
    """Ada is right and on time, Zoë right and 25 hours late, one Sam half right, one missing."""
    room = new_room()
    write_rows(
        room.root / "canvas.csv", canvas_rows(STUDENTS, {"07 Packed sequences (7)": "12.00"})
    )
    room.run("mytorch-lite", "roster", "canvas.csv")
    for student in (ADA, ZOE, SAM):
        notebook = room.solved(LESSON)
        written_answers(notebook)[0].source = ESSAYS[student.login]
        if student is SAM:
            find(notebook, INVERT).source = WRONG_INVERT
        time = "2025-10-04 13:00:00 UTC" if student is ZOE else "2025-10-03 09:00:00 UTC"
        room.hand_in(LESSON, student.login, notebook, time)
    room.run("mytorch-lite", "grade", LESSON)
    return room


@pytest.fixture
def room(graded_once, tmp_path, monkeypatch):
    room = Classroom(shutil.copytree(graded_once.root, tmp_path / "course"))
    monkeypatch.chdir(room.root)
    return room


@pytest.fixture
def run(room, capsys):
    def run(*arguments, status=0):
        found = main(list(map(str, arguments)))
        printed = "".join(capsys.readouterr())
        assert found == status, printed
        return printed

    return run
