"""A course that was begun with commit 0126f5a goes on with today's code. Never remake its archive.

released/0126f5a_course.tar.xz was made with that commit's own commands. To keep it small, the other
lessons, hub/ and the lesson's mytorch_lite.zip were deleted. Its people are made up. It holds:

tiny/      a course of one lesson, with a late policy of 25% a day. All work came by the exchange.
    ada was right and on time, and then wrong and late. Her first attempt counts, and is marked.
    zoe is right, marked and one day late.
    sam is right and has an extension. The workbook with his mark is not read yet.
    kim is wrong, and was given 3 points with `adjust`.
exported/  what that commit exported at that point
"""

import tarfile
from datetime import datetime
from pathlib import Path

import pytest

from tests.grading.tiny import LESSON, Tiny
from tests.term.lms import read_rows


@pytest.fixture
def course(tmp_path):
    with tarfile.open(Path(__file__).parent / "released" / "0126f5a_course.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    config = (tmp_path / "tiny" / "nbgrader_config.py").read_bytes()
    course = Tiny(tmp_path / "tiny")
    (course.root / "nbgrader_config.py").write_bytes(config)  # Tiny has written its own
    return course


def test_it_opens_whole_and_gives_the_same_grades(course):
    results = course.results()
    assert [len(result.attempts) for result in results.values()] == [2, 1, 1, 1]
    assert [student for student, result in results.items() if result.seconds_late] == ["zoe"]
    assert results["ada"].attempt.number == 1
    assert results["sam"].due == datetime(2027, 1, 15, 16)
    assert (results["kim"].grade, results["kim"].decision.why) == (3, "Examined orally.")

    # Today's checks may differ from that commit's, and then the scores are out of date.
    assert "0 new or changed" in course.run("collect", LESSON)
    course.run("grade", LESSON, "--jobs=1")
    course.run("grades", status=1)
    before = read_rows(course.root.with_name("exported") / "grades.csv")
    assert read_rows(course.root / "grades.csv") == before
    assert course.results()["ada"].marks["why"].comment == "Say why, café."

    assert "Marks set or changed: 1." in course.run("marks", LESSON, f"notebooks/marking/{LESSON}")
    assert course.results()["sam"].grade == 3
