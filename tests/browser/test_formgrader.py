"""An instructor in Formgrader and a student in Assignment List, in one JupyterLab."""

import nbformat
from nbgrader.utils import get_username
from playwright.sync_api import expect

from tests.browser.lab import PATIENCE, jupyter_lab
from tests.grading.classroom import Classroom, find, written_answers
from tests.grading.mishaps import ESSAY, INVERT, LESSON, PACK, WRONG_INVERT

expect.set_options(timeout=PATIENCE * 1000)


def press(page, icon, row=LESSON):
    """Press a button in a row of Formgrader, and close the dialog that says it worked."""
    page.locator("tr", has_text=row).locator(f".glyphicon-{icon}").click()
    expect(page.locator(".modal.in .modal-title")).to_have_text("Success")
    page.locator(".modal.in .modal-footer button").click()
    expect(page.locator(".modal-backdrop")).to_have_count(0)


def test_a_lesson_goes_out_comes_back_and_is_marked(browser, tmp_path):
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
        with formgrader.expect_response(lambda response: response.request.method == "PUT"):
            formgrader.locator(".nbgrader_cell", has_text=ESSAY).locator(".full-credit").click()
        formgrader.screenshot(path=tmp_path / "marking.png")

    points = room.points(LESSON)
    automatic = sum(points.values()) - points[f"check_{INVERT}"] - points[f"check_{PACK}"]
    with room.gradebook() as gradebook:
        score = gradebook.find_submission(LESSON, get_username()).score
    assert score == automatic + essay.metadata.nbgrader.points
