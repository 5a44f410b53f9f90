"""Every lesson in JupyterLab at laptop width: first untouched, then answered.

With SCREENSHOTS=folder, it also saves pictures of each to look through; THEME=dark and WIDTH=768
change them. Cells that train or grade have tests of their own.
"""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mytorch_lite.course.learner.start import lab_environment, write_notebooks
from mytorch_lite.course.syllabus import LESSONS
from tests.answers.masters import answer_sources
from tests.browser.lab import LAPTOP, expect_nothing, jupyter_lab

EVERY_CELL_AT_ONCE = {"notebook-extension/tracker": {"windowingMode": "none"}}
CLIPPED = (
    """outputs => outputs.filter(o => o.scrollWidth > o.clientWidth + 2).map(o => o.innerText)"""
)
PROSE = """blocks => blocks.map(block => {
    const copy = block.cloneNode(true);
    copy.querySelectorAll('code, mjx-container').forEach(part => part.remove());
    return copy.textContent })"""


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learner")
    write_notebooks(folder)
    with jupyter_lab(browser, folder, env=lab_environment(), settings=EVERY_CELL_AT_ONCE) as lab:
        yield lab


def assert_nothing_is_amiss(lab):
    notebook, pictures = lab.notebook(), lab.count_outputs("mt-hint")
    expect(notebook.locator(".mt-hint")).to_have_count(pictures)
    expect(notebook.locator(".mt-live")).to_have_count(pictures)
    expect(notebook.locator(".jp-RenderedMarkdown", has_text="$$")).to_have_count(0)
    errors = notebook.locator('[data-mime-type$="stderr"]')
    expect(errors.filter(has_not_text="not written yet")).to_have_count(0)
    expect(notebook.locator(".mt-picture, .jp-RenderedImage img").first).to_be_attached()
    expect_nothing(lambda: raw_markup(notebook))
    expect_nothing(lambda: notebook.locator(".jp-OutputArea-output").evaluate_all(CLIPPED))
    assert notebook.locator(".jupyter-widgets-error-widget, mjx-merror").count() == 0


def raw_markup(notebook):
    prose = " ".join(notebook.locator(".jp-RenderedMarkdown").evaluate_all(PROSE))
    return re.findall(r".{0,20}(?:\$|\\[a-z]+|`|\*\*).{0,20}", prose)


def save_pictures(lab, name):
    """The whole notebook, a screenful at a time."""
    folder = os.environ.get("SCREENSHOTS")
    if not folder:
        return
    lab.set_theme(os.environ.get("THEME", "light"))
    lab.page.set_viewport_size({"width": int(os.environ.get("WIDTH", 1366)), "height": 1280})
    page = lab.notebook().locator(".jp-WindowedPanel-outer")
    end = "page => page.querySelector('.jp-WindowedPanel-viewport').scrollHeight"
    for number, top in enumerate(range(0, page.evaluate(end), 1130)):
        page.evaluate("(page, top) => page.scrollTo(0, top)", top)
        page.screenshot(path=Path(folder, f"{name}-{number}.png"))
    lab.page.set_viewport_size(LAPTOP)


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_untouched_and_answered(lab, lesson):
    lab.open(f"{lesson}.ipynb")
    try:
        lab.empty_slow_cells()
        lab.run_all()
        notebook = lab.notebook()
        assert_nothing_is_amiss(lab)
        checks = lab.count_outputs('"output_type": "error"')
        assert checks > 0
        links = notebook.locator(".jp-RenderedMarkdown a:not(.jp-InternalAnchorLink)")
        targets = re.findall(
            r"(\w+)\.ipynb", " ".join(links.evaluate_all("all => all.map(a => a.href)"))
        )
        assert set(targets) <= set(LESSONS)
        assert lesson == LESSONS[-1] or targets[-1] == LESSONS[LESSONS.index(lesson) + 1]

        lab.answer(answer_sources(lesson))
        lab.run_all()
        assert_nothing_is_amiss(lab)
        expect(notebook.locator(".mytorch-check", has_text="Passed.")).to_have_count(checks)
        save_pictures(lab, lesson)
    finally:
        lab.close()
