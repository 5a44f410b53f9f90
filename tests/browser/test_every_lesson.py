"""Every lesson in JupyterLab at laptop width: first untouched, then answered.

With SCREENSHOTS=folder, it also saves a picture of each, light and dark, to look through.
"""

import os
import re
from pathlib import Path

import pytest

from mytorch_lite.common.syllabus import LESSONS
from mytorch_lite.learner.start import lab_environment, write_notebooks
from tests.answers.masters import answer_sources
from tests.browser.lab import LAPTOP, jupyter_lab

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
    with jupyter_lab(browser, folder, env=lab_environment()) as lab:
        yield lab


def show_whole_notebook(lab):
    lab.page.set_viewport_size({**LAPTOP, "height": 16_000})
    last = lab.page.evaluate("jupyterapp.shell.currentWidget.model.cells.length") - 1
    lab.cell(last).locator(".jp-RenderedMarkdown > *").first.wait_for()
    lab.cell(0)
    notebook = lab.notebook()
    notebook.get_by_text("Loading widget").first.wait_for(state="detached")
    lab.page.wait_for_timeout(1000)
    return notebook


def assert_nothing_is_amiss(notebook):
    assert (
        notebook.locator(
            '[data-mime-type$="stderr"]:not(:has-text("not written yet"))'
        ).all_inner_texts()
        == []
    )
    assert notebook.locator(".mt-picture, .jp-RenderedImage img").count() > 0
    assert notebook.locator(".jupyter-widgets-error-widget, mjx-merror").count() == 0
    assert notebook.locator(".jp-OutputArea-output").evaluate_all(CLIPPED) == []
    prose = " ".join(notebook.locator(".jp-RenderedMarkdown").evaluate_all(PROSE))
    assert re.findall(r".{0,20}(?:\$|\\[a-z]+|`|\*\*).{0,20}", prose) == []


def save_pictures(lab, name):
    if folder := os.environ.get("SCREENSHOTS"):
        end = lab.notebook().locator(".jp-Cell").last.bounding_box()
        clip = {"x": 0, "y": 0, "width": LAPTOP["width"], "height": end["y"] + end["height"]}
        for theme in ("dark", "light"):
            lab.set_theme(theme)
            lab.page.screenshot(path=Path(folder, f"{name}-{theme}.png"), clip=clip)


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_untouched_and_answered(lab, lesson):
    lab.open(f"{lesson}.ipynb")
    try:
        lab.run_all()
        notebook = show_whole_notebook(lab)
        assert_nothing_is_amiss(notebook)
        checks = notebook.locator('[data-mime-type$="stderr"]').count()
        assert checks > 0
        links = notebook.locator(".jp-RenderedMarkdown a:not(.jp-InternalAnchorLink)")
        targets = re.findall(
            r"(\w+)\.ipynb", " ".join(links.evaluate_all("all => all.map(a => a.href)"))
        )
        assert set(targets) <= set(LESSONS)
        assert lesson == LESSONS[-1] or targets[-1] == LESSONS[LESSONS.index(lesson) + 1]
        save_pictures(lab, f"{lesson}-untouched")

        lab.answer(answer_sources(lesson))
        lab.run_all()
        assert_nothing_is_amiss(show_whole_notebook(lab))
        assert notebook.locator(".mytorch-check", has_text="Passed.").count() == checks
        save_pictures(lab, f"{lesson}-answered")
    finally:
        lab.close()
