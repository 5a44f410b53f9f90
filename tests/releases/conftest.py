import shutil

import pytest

from tests.releases.small_course import SmallCourse


def _at_home(course, monkeypatch):
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, course.env[name])
    return course


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        course = _at_home(SmallCourse(tmp_path_factory.mktemp("small") / "course"), monkeypatch)
        course.write()
        course.release()
    return course.root


@pytest.fixture
def course(original, tmp_path, monkeypatch):
    """Its lesson 07 is released."""
    return _at_home(SmallCourse(shutil.copytree(original, tmp_path / "my course")), monkeypatch)
