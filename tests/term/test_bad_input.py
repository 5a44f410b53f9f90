"""An odd setting, time or file gets a clear answer, and never stops the rest of the class."""

import json
from zipfile import ZipFile

import pytest

from mytorch_lite.grading.lms.fill_in_grades import is_title_of
from tests.grading.tiny import LESSON, Work
from tests.term.lms import Student, canvas_rows, read_rows, write_rows

CLASS = [Student("ada", "Ada", "Roe", 1), Student("bob", "Bob", "Doe", 2)]


@pytest.fixture
def course(tiny):
    write_rows(tiny.root / "canvas.csv", canvas_rows(CLASS, {"90 Tiny (9)": "4"}))
    tiny.run("roster", "canvas.csv")
    tiny.run("due", LESSON, "2020-01-01 UTC")
    return tiny


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("share_per_day = 10", "should not be greater than 1"),
        ("grace_hours = '1 hour'", "expected a float"),
        ("share_per_days = 0.1", "no setting share_per_days"),
    ],
)
def test_a_wrong_late_policy_is_named(course, setting, cause):
    course.configure(f"c.LatePolicy.{setting}")
    output = course.run("grades", status=1)
    assert "nbgrader_config.py" in output and cause in output


@pytest.mark.parametrize(
    ("time", "zone"),
    [("0001-01-01 00:00:00 UTC", "America/Lima"), ("9999-12-31 23:59:59 UTC", "Asia/Tokyo")],
)
def test_a_time_at_the_end_of_the_calendar_is_no_time(course, time, zone):
    course.configure(f"c.LatePolicy.timezone = {zone!r}")
    course.place("ada")
    course.collect()
    (course.place("ada", essay="Again.") / "timestamp.txt").write_text(time)
    assert "attempt 2: from submitted/, time not known" in course.run("status", LESSON)
    assert "year" in course.run("due", LESSON, time.replace("UTC", zone), status=1)


def test_folders_that_are_nested_too_deeply_hold_only_that_grade(course):
    course.place("ada")
    course.folder("bob").mkdir(parents=True)
    with ZipFile(course.folder("bob") / "work.zip", "w") as zipped:
        zipped.writestr(f"{LESSON}.ipynb", json.dumps(course.notebook(Work())))
        zipped.writestr("a/" * 600 + "notes.txt", "")
    course.collect()
    results = course.results()
    assert results["ada"].held == "ungraded"
    assert "work.zip was not opened" in results["bob"].held


def test_a_student_whom_nbgrader_excludes_is_left_alone(course):
    course.place("bob")
    course.configure("c.CourseDirectory.student_id_exclude = 'bob'")
    course.run("grades", "--into", "canvas.csv")
    assert [row[5] for row in read_rows(course.root / "canvas-filled.csv")[3:]] == ["0.00", ""]
    course.run("grades")
    assert [row[0] for row in read_rows(course.root / "grades.csv")[1:]] == ["ada"]


def test_csv_is_never_written_under_a_workbooks_name(course):
    assert "ends in .csv" in course.run("grades", "--out", "grades.xlsx", status=1)


def test_two_times_for_one_student_are_refused(course):
    course.place("ada")
    rows = [["student", "time"], ["ada", "2019-12-13 UTC"], ["ADA", "2020-01-13 UTC"]]
    write_rows(course.root / "times.csv", rows)
    assert "row 3: " in course.run("collect", LESSON, "--sheet", "times.csv", status=1)


@pytest.mark.parametrize(
    ("title", "lesson", "expected"),
    [
        ("PS 1", "ps1", True),
        ("PS 10", "ps1", False),
        ("HW 3: 01 Tensor ops", "01_tensor_ops", True),
        ("101 Tensor ops", "01_tensor_ops", False),
    ],
)
def test_a_title_with_another_number_is_another_assignment(title, lesson, expected):
    assert is_title_of(title, lesson) is expected


def test_a_date_that_a_zip_cannot_hold_is_no_time(course):
    with ZipFile(course.root / "moodle.zip", "w") as zipped:
        zipped.writestr("Ada Roe_7_assignsubmission_file/work.ipynb", "{}")
        zipped.infolist()[0].date_time = (2020, 0, 0, 0, 0, 0)
    assert "1 handed in" in course.run("collect", LESSON, "moodle.zip")


def test_a_folder_for_no_assignment_does_not_stop_the_roster(course):
    (course.notebooks / "submitted" / "ada" / "drafts").mkdir(parents=True)
    assert "lists 2 students" in course.run("roster", "canvas.csv")
