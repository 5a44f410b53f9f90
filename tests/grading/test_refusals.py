"""Each mistake of an instructor's is refused with its cause and the way out."""

import shutil

import pytest

from mytorch_lite.cli import main
from tests.grading.mishaps import LESSON


@pytest.fixture
def room(new_room, monkeypatch):
    room = new_room()
    monkeypatch.chdir(room.root)
    return room


@pytest.fixture
def refusal(capsys):
    def refusal(*arguments):
        assert main(arguments) == 1
        return capsys.readouterr().err

    return refusal


def test_init_never_overwrites_a_course(room, refusal):
    seed = (room.notebooks / "hidden_seed.txt").read_bytes()
    assert "exists already" in refusal("init", ".")
    assert (room.notebooks / "hidden_seed.txt").read_bytes() == seed


def test_each_course_has_its_own_seed(room, tmp_path):
    assert main(["init", str(tmp_path / "other")]) == 0
    seed = (tmp_path / "other/notebooks/hidden_seed.txt").read_text(encoding="utf-8").strip()
    master = tmp_path / "other/notebooks/source" / LESSON / f"{LESSON}.ipynb"
    assert f"seed={seed}" in master.read_text(encoding="utf-8")
    assert seed not in room.path("source", LESSON).read_text(encoding="utf-8")


def test_steps_out_of_order(room, refusal):
    assert f"no assignment 05; it has: {LESSON}" in refusal("grade", "05")
    assert f"mytorch-lite collect {LESSON}" in refusal("grade", LESSON)
    room.hand_in(LESSON, "ada", room.solved(LESSON))
    assert f"mytorch-lite grade {LESSON}" in refusal("report", LESSON)
    assert "--jobs must be 1 or more" in refusal("grade", LESSON, "--jobs=0")
    shutil.rmtree(room.notebooks / "release")
    shutil.rmtree(room.notebooks / "versions")
    assert f"mytorch-lite release {LESSON}" in refusal("grade", LESSON)


def test_a_broken_or_missing_config(room, refusal):
    room.configure("c.GradingLimits.memory_mb = lots")
    assert "'lots' is not defined" in refusal("grade", LESSON)
    (room.root / "nbgrader_config.py").unlink()
    assert "has no nbgrader_config.py" in refusal("grade", LESSON)


def test_outside_a_course(tmp_path, monkeypatch, refusal):
    monkeypatch.chdir(tmp_path)
    assert "mytorch-lite init" in refusal("report", LESSON)
