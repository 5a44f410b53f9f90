"""A lesson goes out, comes back and is marked on a real hub. `make hub` runs these."""

import csv
import io
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.lab import chromium
from tests.grading.classroom import Classroom, add_below, find, written_answers
from tests.grading.mishaps import ESSAY, INVERT, LESSON, WRONG_INVERT
from tests.hub.hub import COURSE, MANUAL, PASSWORD, PATIENCE, URL, Person, call, running_hub
from tests.manual.pages import blocks

pytestmark = pytest.mark.hub

FOLDER, NOTEBOOK = Path("/srv") / COURSE, f"{LESSON}/{LESSON}.ipynb"
PEEK = f"print('the seed is', open('{FOLDER}/notebooks/hidden_seed.txt').read())"


def work(student):
    """Ada is right. Bob has a mistake that costs 5 of the 10 automatic points, and is curious."""
    notebook = Classroom(FOLDER).solved(LESSON)
    written_answers(notebook)[0].source = ESSAY
    if student == "bob":
        find(notebook, INVERT).source = WRONG_INVERT
        add_below(notebook, "setup", PEEK)
    return notebook


def hand_in(student):
    student.run(f"nbgrader fetch_assignment {LESSON}")
    student.save(NOTEBOOK, work(student.login))
    student.run(f"nbgrader submit {LESSON}")


def reword(instructor):
    instructor.run(f"sed -i 's/^# # Packed/# # Week 7: packed/' notebooks/lessons/{LESSON}.py")


def collect_and_grade(instructor):
    output = instructor.run(f"mytorch-lite collect {LESSON}; mytorch-lite grade {LESSON}")
    assert "Graded 2 of 2" in output and "not recognized" not in output


def submission_of(ta, student):
    [notebook] = ta.call(
        "GET", f"formgrader/api/student_notebook_submissions/{student}/{LESSON}"
    ).json()
    return notebook["id"]


def mark(ta, student, points):
    grades = ta.call("GET", f"formgrader/api/grades?submission_id={submission_of(ta, student)}")
    [grade] = [grade for grade in grades.json() if grade["name"] == "why_sort"]
    ta.call("PUT", f"formgrader/api/grade/{grade['id']}", manual_score=points).raise_for_status()


def scores(instructor):
    sheet = instructor.run("nbgrader export 2>/dev/null; cat grades.csv")
    return {row["student_id"]: float(row["score"]) for row in csv.DictReader(io.StringIO(sheet))}


def feedback_of(student):
    return student.run(f"nbgrader fetch_feedback {LESSON}; cat {LESSON}/feedback/*/*.html")


def assert_bobs_feedback_explains_and_gives_nothing_away(bob):
    page, seed = feedback_of(bob), (FOLDER / "notebooks" / "hidden_seed.txt").read_text().strip()
    assert INVERT in page and "PermissionError" in page and seed not in page


def log_in(browser, login, path):
    page = browser.new_context().new_page()
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(f"{URL}/hub/login?next={path}")
    page.get_by_label("Username").fill(login)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    return page


def test_with_a_shared_folder_and_a_browser(tmp_path):
    with running_hub("--hub /srv/nbgrader/exchange"), chromium() as browser:
        instructor, ta = Person("instructor", is_staff=True), Person("ta", is_staff=True)
        ada, bob = Person("ada"), Person("bob")
        assert [each.run("id -un") for each in (ta, ada, bob)] == ["course", "ada", "bob"]
        instructor.run(f"mytorch-lite release {LESSON}")

        lab = log_in(browser, "ada", "/user/ada/lab")
        lab.get_by_role("menuitem", name="Nbgrader").click()
        expect(lab.get_by_role("menuitem", name="Formgrader")).to_have_count(0)
        lab.get_by_role("menuitem", name="Assignment List").click()
        lab.locator("#released_assignments_list").get_by_role("button", name="Fetch").click()
        submit = lab.locator("#fetched_assignments_list").get_by_role("button", name="Submit")
        expect(submit).to_be_visible()
        ada.save(NOTEBOOK, work("ada"))
        submit.click()
        submitted = lab.locator("#submitted_assignments_list")
        expect(submitted).to_contain_text(LESSON)
        hand_in(bob)
        reword(instructor)
        instructor.run(f"mytorch-lite release {LESSON} --yes")
        updated = bob.run(f"mytorch-lite update; cat {NOTEBOOK}")
        assert "Week 7" in updated and ESSAY in updated
        collect_and_grade(instructor)

        exchange = f"/srv/nbgrader/exchange/{COURSE}"
        for private in (FOLDER, f"{exchange}/inbound", "/home/ada"):
            assert "Permission denied" in bob.run(f"ls {private}", fails=True)
        for server in (instructor.server, ada.server):
            assert call("GET", f"{server}/api/contents", bob.token).status_code == 403

        marking = f"/services/{COURSE}/formgrader/submissions/{submission_of(ta, 'ada')}/"
        formgrader = log_in(browser, "ta", marking)
        with formgrader.expect_response(lambda response: response.request.method == "PUT"):
            formgrader.locator(".nbgrader_cell", has_text=ESSAY).locator(".full-credit").click()
        formgrader.screenshot(path=tmp_path / "marking.png")
        mark(ta, "bob", 0.5)
        instructor.run(f"mytorch-lite feedback {LESSON}")
        assert scores(instructor) == {"ada": 12, "bob": 5.5}

        lab.locator("#refresh_assignments_list").click()
        submitted.get_by_role("button", name="Fetch Feedback").click()
        expect(submitted).to_contain_text("view feedback")
        lab.screenshot(path=tmp_path / "assignments.png")
        assert "Permission denied" in bob.run(f"ls {exchange}/feedback", fails=True)
        assert_bobs_feedback_explains_and_gives_nothing_away(bob)


def test_with_ngshare():
    with running_hub(f"--hub {URL}/services/ngshare"):
        instructor, ta = Person("instructor", is_staff=True), Person("ta", is_staff=True)
        ada, bob = Person("ada"), Person("bob")
        rows = r"student_id,first_name,last_name,email\nada,Ada,A,\nbob,Bob,B,\n"
        instructor.run(f"printf '{rows}' > class.csv\n{blocks('sh', MANUAL)[1]}")
        listening = {c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN"}
        assert listening == {"127.0.0.1"}

        instructor.run(f"mytorch-lite release {LESSON}")
        for student in (ada, bob):
            hand_in(student)
        adas = f"{URL}/services/ngshare/submission/{COURSE}/{LESSON}/ada"
        assert call("GET", adas, bob.token).status_code == 403
        reword(instructor)
        assert "for grading alone" in instructor.run(f"mytorch-lite release {LESSON} --yes")
        collect_and_grade(instructor)
        mark(ta, "ada", 2)
        mark(ta, "bob", 0.5)
        instructor.run(f"mytorch-lite feedback {LESSON}")
        assert scores(instructor) == {"ada": 12, "bob": 5.5}
        assert ESSAY in feedback_of(ada)
        assert_bobs_feedback_explains_and_gives_nothing_away(bob)
        assert not any(Path("/srv/nbgrader/exchange").iterdir())
