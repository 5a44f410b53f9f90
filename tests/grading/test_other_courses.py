"""A plain nbgrader course behaves as ever, in a process that has one of our courses open."""

import logging
from datetime import datetime

import nbformat
import pytest
from nbgrader import utils
from nbgrader.apps import NbGraderAPI
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback
from traitlets.config import Config

from tests.grading.tiny import LESSON


@pytest.fixture
def other(tiny, tmp_path):
    tiny.configure("c.LatePolicy.timezone = 'Asia/Tokyo'")
    tiny.formgrader()
    config = Config()
    config.CourseDirectory.root = str(tmp_path / "other")
    config.Exchange.root = str(tmp_path / "exchange")
    (tmp_path / "other" / "source" / "quiz").mkdir(parents=True)
    nbformat.write(nbformat.v4.new_notebook(), tmp_path / "other/source/quiz/quiz.ipynb")
    return NbGraderAPI(config=config, log=logging.Logger("other"))


def test_it_keeps_nbgraders_classes(other):
    assert type(other) is NbGraderAPI
    assert other.generate_assignment("quiz")["success"]
    for kind in (GenerateAssignment, Autograde, GenerateFeedback):
        converter = kind(coursedir=other.coursedir, parent=other)
        utils.capture_log(converter)
        assert type(converter) is kind
    assert "grade" not in other.get_assignment("quiz")


def test_it_keeps_nbgraders_reading_of_timestamps(other, tmp_path):
    folder = tmp_path / "other" / "submitted" / "ada" / "quiz"
    folder.mkdir(parents=True)
    (folder / "timestamp.txt").write_text("03/04/2026")  # which we take for ambiguous
    assert other.get_submitted_timestamp("quiz", "ada") == datetime(2026, 3, 4)
    assert other.coursedir.get_existing_timestamp(str(folder)) == datetime(2026, 3, 4)
    assert utils.parse_utc.__module__ == "nbgrader.utils"


def test_only_our_course_reads_a_due_date_in_its_zone(other, tiny):
    for opened, name, hour in [(other.gradebook, "quiz", 17), (tiny.gradebook(), LESSON, 8)]:
        with opened as gradebook:
            stored = gradebook.update_or_create_assignment(name, duedate="2026-03-04 17:00")
            assert stored.duedate == datetime(2026, 3, 4, hour)
