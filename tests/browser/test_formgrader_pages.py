"""Every page of Formgrader shows the grades that `mytorch-lite grades` exports."""

import csv
import re
from datetime import datetime

import pytest
from playwright.sync_api import expect

from tests.browser.lab import jupyter_lab
from tests.grading.tiny import LESSON, Tiny

POLICY = "c.LatePolicy.share_per_day = 0.25"
# For each student: their cell in `grades`, and how their score begins on every page.
CLASS = {
    "punctual": ("4", "4 / 4"),
    "late": ("3", "3 / 4 late"),
    "unmarked": ("", "2 / 4 so far held"),
    "adjusted": ("1.5", "1.5 / 4 adjusted"),
    "excused": ("EX", "excused"),
    "changed": ("", "held"),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    tiny = Tiny(tmp_path_factory.mktemp("formgrader") / "course")
    tiny.configure("c.LatePolicy.timezone = 'Europe/Berlin'", POLICY)
    tiny.release()
    tiny.run("due", LESSON, "2025-10-03 12:00 UTC")
    for student in CLASS:
        time = f"2025-10-03 {15 if student == 'late' else 10}:00:00 UTC"
        (tiny.place(student) / "timestamp.txt").write_text(time)
    tiny.run("grade", LESSON)
    for student in CLASS.keys() - {"unmarked"}:
        tiny.mark(student, "why", 2)
    tiny.run("adjust", LESSON, "--student", "adjusted", "--points", "1.5", "--why", "<b>Copied</b>")
    tiny.run("adjust", LESSON, "--student", "excused", "--excuse", "--why", "Ill")
    tiny.place("changed", code="wrong")
    return tiny


@pytest.fixture(scope="module")
def lab(browser, course):
    with jupyter_lab(browser, course.root) as lab:
        yield lab


@pytest.fixture
def visit(lab, tmp_path):
    page = lab.page.context.new_page()

    def visit(path):
        page.goto(f"{lab.url}formgrader/{path}")
        return page

    yield visit
    page.screenshot(path=tmp_path / "page.png")
    page.close()


def notebook_id(course, student):
    with course.gradebook() as gradebook:
        return gradebook.find_submission_notebook(LESSON, LESSON, student).id


def shows(place, text):
    """The score and its labels are exactly `text`. Notes may follow."""
    expect(place).to_have_text(re.compile(rf"^\s*{re.escape(text)}(?! [a-z])"))


def row_of(page, student):
    return page.locator("tr").filter(has=page.get_by_role("gridcell", name=student, exact=True))


def test_the_export_has_these_grades(course):
    course.run("grades", status=1)
    with (course.root / "grades.csv").open(encoding="utf-8-sig") as file:
        exported = {row["student"]: row[LESSON] for row in csv.DictReader(file)}
    assert exported == {student: cell for student, (cell, _) in CLASS.items()}


def test_manage_submissions_also_after_a_click_in_the_row(visit):
    page = visit(f"manage_submissions/{LESSON}")
    for student, (_, text) in CLASS.items():
        shows(row_of(page, student).locator(".score"), text)
    expect(row_of(page, "changed")).to_contain_text("needs autograding")
    expect(row_of(page, "adjusted")).to_contain_text("<b>Copied</b>")
    for student, outcome in [("late", "Success"), ("changed", "Error")]:
        with page.expect_response(f"**/api/submission/{LESSON}/{student}"):
            row_of(page, student).locator(".glyphicon-comment").click()
        expect(page.locator(".modal.in .modal-title")).to_have_text(outcome)
        page.locator(".modal.in .modal-footer button").click()
        expect(page.locator(".modal-backdrop")).to_have_count(0)
        shows(row_of(page, student).locator(".score"), CLASS[student][1])


def test_the_list_of_a_notebooks_submissions(visit, course):
    page = visit(f"gradebook/{LESSON}/{LESSON}")
    for student, (_, text) in CLASS.items():
        row = page.locator("tr", has=page.locator(f"a[href$='{notebook_id(course, student)}']"))
        shows(row.locator(".score"), text)
        expect(row.locator(".code-score")).to_have_text("2 / 2" if "/" in text else "")


@pytest.mark.parametrize("path", ["gradebook", f"gradebook/{LESSON}"])
def test_an_average_leaves_out_what_has_no_score(visit, path):
    average = visit(path).locator("td.score, td.avg-score")
    shows(average, f"{round((4 + 3 + 2 + 1.5) / 4, 2)} / 4 so far held")
    expect(average).to_contain_text("held: 2 of 6")


def test_manage_students(visit):
    page = visit("manage_students")
    totals = ["4 / 4", "3 / 4", "2 / 4 so far held", "1.5 / 4", "0 / 0", "0 / 4 so far held"]
    for student, total in zip(CLASS, totals, strict=True):
        shows(row_of(page, student).locator(".score"), total)


@pytest.mark.parametrize("student", CLASS)
def test_a_students_own_pages(visit, course, student):
    for path in (f"manage_students/{student}", f"manage_students/{student}/{LESSON}"):
        shows(visit(path).locator("td.score"), CLASS[student][1])
    page = visit(f"submissions/{notebook_id(course, student)}/")
    shows(page.locator(".grade-banner"), CLASS[student][1])


def test_the_flags_key_works_without_mathjax(visit, course):
    page = visit(f"submissions/{notebook_id(course, 'punctual')}/")
    assert not page.evaluate("'version' in MathJax")  # the browser has no network
    for text in ("4 / 4 so far held", "4 / 4"):
        page.keyboard.press("Control+Shift+F")
        shows(page.locator(".grade-banner"), text)


def test_an_unknown_submission_gets_the_usual_error_page(visit):
    expect(visit("submissions/nonesuch/").locator("body")).to_contain_text("404")


def test_a_late_policy_that_is_removed_goes(visit, course):
    config = course.root / "nbgrader_config.py"
    before = config.read_text()
    shows(visit("manage_students/late").locator("td.score"), "3 / 4 late")
    try:
        config.write_text(before.replace(POLICY, ""))
        shows(visit("manage_students/late").locator("td.score"), "4 / 4")
        config.write_text(f"{before}\nthis is no Python")
        page = visit("manage_students/late")
        expect(page.get_by_role("alert")).to_contain_text("config.py fails")
    finally:
        config.write_text(before)


def test_release_feedback_says_when_nothing_went(visit):
    page = visit("manage_assignments")
    page.locator("tr", has_text=LESSON).locator(".glyphicon-envelope").click()
    expect(page.locator(".modal.in")).to_contain_text("Nothing was sent")
    expect(page.locator(".modal.in")).not_to_contain_text("Success")


def test_a_due_date_is_in_the_courses_zone_and_an_ambiguous_one_is_refused(visit, course):
    page = visit("manage_assignments")
    page.locator("tr", has_text=LESSON).locator(".glyphicon-pencil").click()
    expect(page.locator(".modal.in .modal-duedate")).to_have_value("2025-10-03T14:00")
    page.locator(".modal-duedate").fill("2025-10-03T14:01")
    page.locator(".modal-timezone").fill("CST")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("ambiguous")
    page.locator(".modal-timezone").fill("")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#edit-assignment-modal")).to_have_count(0)
    expect(page.locator("td.duedate")).to_have_text("2025-10-03 14:01:00 CEST")
    assert course.results()["late"].due == datetime(2025, 10, 3, 12, 1)


def test_another_course_on_the_same_server_is_left_alone(visit, course):
    other = course.root / "other"
    (other / "source" / "quiz").mkdir(parents=True)
    (other / "nbgrader_config.py").write_text(f"c.CourseDirectory.root = {str(other)!r}")
    try:
        page = visit(f"?path={other}")
        expect(page.locator("td.name")).to_have_text("quiz")
        assert "showGrade" not in page.content()
    finally:
        visit("")
    shows(visit("manage_students/late").locator("td.score"), "3 / 4 late")
