"""An instructor in Formgrader and a student in Assignment List, in one JupyterLab."""

import shutil

import nbformat
from nbgrader.utils import get_username
from playwright.sync_api import expect

from mytorch_lite.course.resources import ROOT
from tests.browser.lab import jupyter_lab
from tests.grading.classroom import Classroom, find, written_answers
from tests.grading.mishaps import ESSAY, INVERT, LESSON, PACK, WRONG_INVERT


def press(page, icon, row=LESSON):
    """Press a button in a row of Formgrader, and close the dialog that says it worked."""
    page.locator("tr", has_text=row).locator(f".glyphicon-{icon}").click()
    expect(page.locator(".modal.in .modal-title")).to_have_text("Success")
    page.locator(".modal.in .modal-footer button").click()
    expect(page.locator(".modal-backdrop")).to_have_count(0)


def test_a_lesson_goes_out_is_marked_corrected_and_regraded(browser, tmp_path):
    room = Classroom.init(tmp_path / "course")
    with jupyter_lab(browser, room.root) as lab:
        formgrader = lab.page.context.new_page()
        formgrader.goto(f"{lab.url}formgrader")
        press(formgrader, "education")
        press(formgrader, "cloud-upload")
        expect(formgrader.locator("tr", has_text=LESSON)).to_contain_text("released")

        student = lab.page
        lab.command("nbgrader:open-assignment-list")
        student.locator("#released_assignments_list").get_by_role("button", name="Fetch").click()
        fetched = student.locator("#fetched_assignments_list")
        fetched.get_by_text(LESSON).first.click()
        notebook = room.solved(LESSON)
        find(notebook, INVERT).source = WRONG_INVERT
        essay = written_answers(notebook)[0]
        essay.source = ESSAY
        nbformat.write(notebook, room.root / LESSON / f"{LESSON}.ipynb")

        fetched.get_by_role("button", name="Validate").click()
        dialog = student.locator(".jp-Dialog")
        expect(dialog).to_contain_text("Likely mistake")
        student.screenshot(path=tmp_path / "validate.png")
        dialog.get_by_role("button", name="Ok").click()
        fetched.get_by_role("button", name="Submit").click()
        expect(student.locator("#submitted_assignments_list")).to_contain_text(LESSON)

        press(formgrader, "cloud-download")
        formgrader.goto(f"{lab.url}formgrader/manage_submissions/{LESSON}")
        press(formgrader, "flash", row=get_username())

        with room.gradebook() as gradebook:
            submission = gradebook.find_submission_notebook(LESSON, LESSON, get_username()).id
        formgrader.goto(f"{lab.url}formgrader/submissions/{submission}/?index=0")
        expect(formgrader.get_by_text(ESSAY)).to_be_visible()
        expect(formgrader.get_by_text("Likely mistake").first).to_be_visible()
        formgrader.wait_for_function("window.formgrader?.grades?.loaded")  # or the button is dead
        with formgrader.expect_response(lambda response: response.request.method == "PUT"):
            formgrader.locator(".nbgrader_cell", has_text=ESSAY).locator(".full-credit").click()
        formgrader.screenshot(path=tmp_path / "marking.png")

        points = room.points(LESSON)
        automatic = sum(points.values()) - points[f"check_{INVERT}"] - points[f"check_{PACK}"]
        marked = automatic + essay.metadata.nbgrader.points
        assert score_and_whether_to_mark(room) == (marked, False)

        # The correction: new words, and two more points for an exercise that was right.
        source = room.notebooks / "lessons" / f"{LESSON}.py"
        worth = points["check_unpack_sequence"]
        marker = 'check="unpack_sequence" points={}'
        text = source.read_text(encoding="utf-8").replace("# # Packed", "# # Week 7: packed")
        source.write_text(text.replace(marker.format(worth), marker.format(worth + 2)), "utf-8")
        formgrader.goto(f"{lab.url}formgrader")
        press(formgrader, "education")
        formgrader.goto(f"{lab.url}formgrader/manage_submissions/{LESSON}")
        row = formgrader.locator("tr", has_text=get_username())
        expect(row).to_contain_text("needs autograding")
        press(formgrader, "flash", row=get_username())
        expect(row.locator(".status .label")).to_have_text("graded")
        assert score_and_whether_to_mark(room) == (marked + 2, False)

        press(formgrader, "comment", row=get_username())
        press(formgrader, "envelope", row=get_username())
        student.locator("#refresh_assignments_list").click()
        student.get_by_role("button", name="Fetch Feedback").click()
        expect(student.get_by_text("view feedback")).to_be_visible()
        [page] = (room.root / LESSON / "feedback").glob("*/*.html")
        lab.command("docmanager:open", path=str(page.relative_to(room.root)))
        feedback = student.frame_locator(".jp-HTMLViewer iframe")
        expect(feedback.locator(".total")).to_contain_text(f"{marked + 2:g} of")
        expect(feedback.locator("tr", has_text=INVERT).first).to_contain_text("Likely mistake")
        expect(feedback.locator("main h1")).to_contain_text("Week 7")
        expect(feedback.locator("main math:visible").first).to_be_visible()
        picture = feedback.locator(".output img").first
        assert picture.bounding_box()["height"] > 100
        student.screenshot(path=tmp_path / "feedback.png")


def score_and_whether_to_mark(room):
    with room.gradebook() as gradebook:
        submission = gradebook.find_submission(LESSON, get_username())
        return submission.score, submission.needs_manual_grade


def test_the_report_and_the_feedback_fit_a_phone(browser, tmp_path):
    room = Classroom(tmp_path / "course")
    shutil.unpack_archive(ROOT / "tests/course/released/0.1.0_course.zip", room.root)
    room.run("mytorch-lite", "report", "07")
    room.run("mytorch-lite", "feedback", "07")
    pages = [f"reports/{LESSON}.html", f"feedback/mistaken/{LESSON}/{LESSON}.html"]
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        phone = context.new_page()
        for page in pages:
            phone.goto((room.notebooks / page).as_uri())
            assert phone.evaluate("document.documentElement.scrollWidth") == 360
            name = phone.locator("th code", has_text="lengths_from_batch_sizes").first
            assert name.evaluate("name => name.getClientRects().length") == 1  # on one line
