from datetime import datetime

from nbgrader.apps.api import NbGraderAPI

from mytorch_lite.grading.course import open_course
from tests.grading.mishaps import LESSON
from tests.term.lms import fill_in, read_rows
from tests.term.students import DUE, POLICY, ZOE


def zoes_score_everywhere(room, run):
    run("grades", status=1)
    run("report", LESSON)
    run("feedback", LESSON)
    course = open_course(room.root)
    formgrader = NbGraderAPI(course, config=course.config).get_submissions(LESSON)
    with room.gradebook() as gradebook:
        entry = gradebook.find_submission(LESSON, ZOE.login)
        scores = {entry.score - entry.late_submission_penalty}
    scores.add(next(row["score"] for row in formgrader if row["student"] == ZOE.login))
    for path, column in [("grades.csv", LESSON), (f"notebooks/reports/{LESSON}.csv", "score")]:
        header, *rows = read_rows(room.root / path)
        scores.add(next(float(row[header.index(column)]) for row in rows if row[0] == ZOE.login))
    [score] = {round(score, 2) for score in scores}
    page = room.path("feedback", LESSON, ZOE.login).with_suffix(".html").read_text(encoding="utf-8")
    assert f"{score:g} of 12" in page
    return score


def mark_zoe(room, run, points):
    run("marks", LESSON, "--all", "--csv")
    sheet = room.notebooks / "marking" / LESSON / "why_sort.csv"
    run("marks", LESSON, fill_in(sheet, {ZOE.login: points}))


def test_the_penalty_follows_the_dates_and_the_score(room, run):
    room.configure(*POLICY)
    shown = run("due", "7", "3 October 2025", "2pm")
    assert "Friday 03 October 2025 at 14:00:00 CEST, which is 2025-10-03 12:00 UTC" in shown
    mark_zoe(room, run, "2")
    assert zoes_score_everywhere(room, run) == 9.6
    assert f"1 late: {ZOE.login}" in run("status")
    run("due", LESSON, "2025-10-04 12:30 UTC", "--student", ZOE.number)
    assert zoes_score_everywhere(room, run) == 12
    run("due", LESSON, "none", "--student", "417")
    mark_zoe(room, run, "0")
    assert zoes_score_everywhere(room, run) == 8
    run("due", LESSON, "2025-09-30 UTC")
    assert zoes_score_everywhere(room, run) == 0


def test_nbgraders_late_zero_stays_zero_and_its_extension_lifts_it(room, run):
    room.configure("c.LateSubmissionPlugin.penalty_method = 'zero'")
    run("due", LESSON, DUE)
    mark_zoe(room, run, "1")
    assert zoes_score_everywhere(room, run) == 0
    with room.gradebook() as gradebook:
        gradebook.grant_extension(LESSON, ZOE.login, days=2)
    mark_zoe(room, run, "1")
    assert zoes_score_everywhere(room, run) == 11


def test_nbgraders_own_commands_follow_the_policy(room, run):
    room.configure(*POLICY)
    run("due", LESSON, DUE)
    mark_zoe(room, run, "2")
    room.run("nbgrader", "generate_feedback", LESSON)
    room.run("nbgrader", "export")
    page = room.path("feedback", LESSON, ZOE.login).with_suffix(".html")
    assert "9.6 of 12" in page.read_text(encoding="utf-8")
    [row] = [row for row in read_rows(room.root / "grades.csv") if row[3] == ZOE.login]
    assert row[7:10] == ["12.0", "2.4", "9.6"]


def test_nbgraders_own_command_reads_a_zone_rightly(room):
    room.run("nbgrader", "db", "assignment", "add", LESSON, "--duedate=2025-10-03 17:00:00 -0400")
    with room.gradebook() as gradebook:
        assert gradebook.find_assignment(LESSON).duedate == datetime(2025, 10, 3, 21)


def test_dates_can_be_set_before_a_lesson_is_out(room, run):
    run("due", "9", "2999-01-01 UTC")
    run("due", "9", "2999-01-08 UTC", "--student", "ADA")
    assert "eve is not on the roster" in run("due", "9", DUE, "--student", "eve", status=1)
    assert "Next: mytorch-lite release 09_recurrent" in run("status")
