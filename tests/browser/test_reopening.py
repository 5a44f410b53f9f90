"""Lesson 00, followed to the letter: on one server, after its restart, and on another."""

import io
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect

from mytorch_lite.widgets import index_explorer
from tests.browser.lab import jupyter_lab, learner_folder
from tests.widgets.reading import message

START, LESSON = "00_start_here.ipynb", "04_shapes_and_indexing.ipynb"
PICTURES = {START: "packing_explorer()", LESSON: "index_explorer()"}
HINT = "This is a saved picture. To get its controls back, choose Run > Run All Cells."
WORDS = {  # all the text that belongs beside each still picture
    PICTURES[START]: HINT,
    PICTURES[LESSON]: f"{message(index_explorer().html)} {HINT}",
}


def edit(lab, cell, old, new):
    source = lab.source(cell)
    assert old in source
    lab.set_source(cell, source.replace(old, new))


def assert_live(output):
    expect(output.locator(".mt-picture")).to_be_visible()
    expect(output.locator("img")).to_be_hidden()
    assert HINT not in output.inner_text()


def assert_still(lab, cell, themes=("light",)):
    for theme in themes:
        lab.set_theme(theme)
        output = lab.output(cell)
        image = output.locator("img")
        expect(image).to_be_visible()
        expect(output).to_have_text(WORDS[cell], use_inner_text=True)
        shades = Image.open(io.BytesIO(image.screenshot())).convert("L")
        assert (shades.getpixel((3, 40)) > 128) == (theme == "light")
        darkest, lightest = shades.getextrema()
        assert lightest - darkest > 200


@pytest.fixture(scope="module")
def first_day(browser, tmp_path_factory):
    """The learner's folder and Jupyter's, once the first server has stopped."""
    folder, jupyter = learner_folder(tmp_path_factory.mktemp("first")), tmp_path_factory.mktemp("j")
    with jupyter_lab(browser, folder, env={"JUPYTER_DATA_DIR": str(jupyter)}) as lab:
        lab.open(LESSON)
        lab.set_source("Slice", lab.source("Slice") + "\n# my work")
        lab.run_all()
        lab.cell("why_add").get_by_text("YOUR ANSWER HERE").last.click()
        for key in ("Enter", "ControlOrMeta+a", *"add", "Shift+Enter"):
            lab.page.keyboard.press(key)
        assert lab.source("why_add") == "add"
        assert_live(lab.output(PICTURES[LESSON]))
        lab.command("docmanager:save")
        lab.restart_kernel()
        assert_still(lab, PICTURES[LESSON])
        lab.close()

        lab.open(START)
        edit(lab, "cube_gradient", "raise NotImplementedError()", "return 3 * x**2")
        lab.run("import check", "cube_gradient", "check_cube_gradient")
        expect(lab.output("check_cube_gradient")).to_contain_text("Likely mistake")
        edit(lab, "cube_gradient", "    return", "    print('got', x, grad)\n    return")
        lab.run("cube_gradient", "debug(")
        expect(lab.output("debug(")).to_contain_text("got [")
        edit(lab, "cube_gradient", "return 3", "return grad * 3")
        lab.run("cube_gradient", "check_cube_gradient", PICTURES[START])
        expect(lab.output("check_cube_gradient")).to_contain_text("Passed")
        assert_live(lab.output(PICTURES[START]))
        lab.command("docmanager:save")
        lab.run("save_work()")
        with lab.page.expect_download() as download:
            lab.output("save_work()").get_by_role("link").click()
        download.value.save_as(folder.parent / "mytorch_work.zip")
        lab.command("docmanager:save")
    return folder, jupyter


def test_after_a_restart_the_pictures_show_and_the_instructions_work(browser, first_day):
    folder, jupyter = first_day
    with jupyter_lab(browser, folder, env={"JUPYTER_DATA_DIR": str(jupyter)}) as lab:
        lab.open(LESSON, kernel=False)
        assert lab.is_trusted(PICTURES[LESSON])
        assert_still(lab, PICTURES[LESSON])
        lab.open(START)
        assert lab.is_trusted(PICTURES[START])
        assert_still(lab, PICTURES[START], ("dark", "light"))
        lab.run("show_progress()")
        expect(lab.output("show_progress()")).to_contain_text("exercises pass")
        lab.set_source("show_progress()", "")  # once is enough: it starts kernels of its own
        lab.run_all()
        assert_live(lab.output(PICTURES[START]))
        expect(lab.notebook().locator('[data-mime-type$="stderr"]')).to_have_count(0)


def test_restored_on_a_new_server_the_pictures_show_untrusted(browser, first_day, tmp_path):
    folder = learner_folder(tmp_path)
    shutil.copy(first_day[0].parent / "mytorch_work.zip", folder)
    with jupyter_lab(browser, folder) as lab:
        lab.open(START)
        edit(lab, "restore_work(", "# restore_work(", "restore_work(")
        lab.run("restore_work(")
        expect(lab.output("restore_work(")).to_contain_text(LESSON)
        lab.open(LESSON)
        assert "# my work" in lab.source("Slice")
        assert not lab.is_trusted(PICTURES[LESSON])
        assert_still(lab, PICTURES[LESSON], ("dark", "light"))
        lab.run_all()
        assert_live(lab.output(PICTURES[LESSON]))
