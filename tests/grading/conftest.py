import shutil

import pytest

from tests.grading.classroom import Classroom
from tests.grading.mishaps import LESSON
from tests.grading.tiny import Tiny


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


@pytest.fixture(scope="session")
def released_tiny(tmp_path_factory):
    original = Tiny(tmp_path_factory.mktemp("tiny") / "course")
    original.release()
    return original


@pytest.fixture
def tiny(released_tiny, tmp_path):
    """A course whose one tiny lesson has been released."""
    return Tiny(shutil.copytree(released_tiny.root, tmp_path / "course"))
