import shutil

import pytest

from tests.grading.classroom import Classroom
from tests.grading.mishaps import LESSON


@pytest.fixture(scope="session")
def new_room(tmp_path_factory):
    """Makes copies of one new course in which lesson 07 has been generated."""
    original = Classroom.init(tmp_path_factory.mktemp("original") / "my course")
    original.run("nbgrader", "generate_assignment", LESSON)

    def new_room(*settings):
        room = Classroom(shutil.copytree(original.root, tmp_path_factory.mktemp("room") / "course"))
        room.configure(*settings)
        return room

    return new_room
