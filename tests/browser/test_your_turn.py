"""The "your turn" pictures of three lessons, in JupyterLab and with the keyboard alone.

With SCREENSHOTS=folder, it also saves a picture of each in both themes.
"""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.lab import jupyter_lab, learner_folder

QUIZ = "your_turn=True"


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with jupyter_lab(browser, learner_folder(tmp_path_factory.mktemp("learner"))) as lab:
        yield lab


@pytest.mark.parametrize("lesson", ["05_concat_and_split", "07_packed_sequences", "12_offsets"])
def test_a_quiz_is_answered_by_keyboard(lab, lesson):
    lab.open(f"{lesson}.ipynb")
    lab.run("import check", QUIZ)
    quiz, keys = lab.output(QUIZ).locator(".mt-live"), lab.page.keyboard
    boxes, marks = quiz.get_by_role("textbox"), quiz.locator(".mt-wrong")
    expect(quiz).to_contain_text("press Enter")
    count, cell = boxes.count(), lab.source(QUIZ)

    quiz.get_by_label("your turn").focus()
    keys.press("Tab")
    keys.type("1 2 0")  # as shortcuts, these keys would turn the cell into a heading
    expect(marks).to_have_count(0)
    keys.press("Enter")
    expect(marks.first).to_be_visible()
    expect(boxes.first).to_be_focused()

    for _ in range(count):
        keys.press("Tab")
    keys.press("Enter")  # Show the answer
    expect(quiz.locator(".mt-note", has_text="is right.")).to_have_count(count)
    expect(marks).to_have_count(0)
    keys.press("Shift+Tab")
    keys.press("Home")
    keys.type("9 ")
    keys.press("Tab")
    expect(marks.first).to_be_visible()
    if folder := os.environ.get("SCREENSHOTS"):
        for theme in ("dark", "light"):
            lab.set_theme(theme)
            lab.screenshot(Path(folder, f"{lesson}-quiz-{theme}.png"), QUIZ)
        quiz.get_by_role("button").first.focus()

    keys.press("Tab")
    keys.press("Space")  # New example
    expect(quiz.locator(".mt-note")).to_have_count(1)
    expect(boxes.first).to_have_value("")
    for _ in range(boxes.count() + 2):
        keys.press("Shift+Tab")
    keys.press("Space")  # back to exploring
    expect(quiz.get_by_label(re.compile("^(lengths|sizes)$"))).to_be_visible()
    expect(quiz.get_by_role("button")).to_have_count(0)
    assert lab.source(QUIZ) == cell
    lab.close()
