"""A learner on the built site. Set EVERY_LESSON=1 to run all lessons, untouched and solved."""

import os
import shutil

import nbformat
import pytest
from playwright.sync_api import expect

from mytorch_lite.cli import main
from mytorch_lite.course.learner.progress import progress
from mytorch_lite.course.notebook.cells import is_check
from mytorch_lite.course.syllabus import LESSONS
from tests.answers.masters import answer_sources
from tests.course.notebooks import OPS, PACKING, Notebook, exp
from tests.site.visitor import host, visit

pytestmark = pytest.mark.site

START, ENGINE = LESSONS[0], "03_autograd_engine"


def solve(learner, lesson):
    learner.answer(answer_sources(lesson))
    learner.run_all()
    learner.assert_every_cell_ran_without_a_traceback()
    assert learner.count_outputs("Passed.") == sum(map(bool, map(is_check, Notebook(lesson).cells)))
    learner.wait_for_autosave()


def passing(folder):
    return {e.name for lesson in progress(folder) for e in lesson.exercises if e.status == "passes"}


def test_work_survives_and_moves_to_a_local_install_and_back(browser, site, tmp_path):
    solved = {*answer_sources(ENGINE), *answer_sources(PACKING)}
    local = tmp_path / "local"
    with host(site) as server, visit(browser, server) as learner:
        for lesson in (START, ENGINE, PACKING):
            learner.follow_link_to(lesson)
            solve(learner, lesson)
        assert learner.count_outputs("batch_sizes=tensor([3, 2, 1])") == 1  # torch's own output
        expect(learner.output("packing_explorer()").locator(".mt-live svg")).to_be_visible()
        answer = learner.source("pack_sequence")

        server.folder = next_build(site, tmp_path / "next")
        learner.reload(PACKING)
        assert learner.source("pack_sequence") == answer
        learner.follow_link_to(START)
        learner.run("show_progress()", "save_work()")
        expect(learner.output("show_progress()")).to_contain_text(f"{len(solved)} of ")
        with learner.page.expect_download() as download:
            learner.output("save_work()").get_by_role("link").click()
        download.value.save_as(tmp_path / "mytorch_work.zip")

        assert main(["restore", str(tmp_path / "mytorch_work.zip"), str(local)]) == 0
        assert passing(local) == solved
        assert "Now corrected." in (local / f"{OPS}.ipynb").read_text(encoding="utf-8")
        assert main(["export", str(local)]) == 0
        assert list(local.glob("my_mytorch/answers/*07*.py"))

        Notebook(OPS).answer("Exp", exp()).save(local)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(local)
            assert main(["save"]) == 0
        with learner.page.expect_file_chooser() as chooser:
            learner.page.locator(
                '[data-command="filebrowser:upload"], [title^=Upload]'
            ).first.click()
        chooser.value.set_files((local / "mytorch_work.zip").rename(local / "mytorch_work (1).zip"))
        expect(learner.page.locator(".jp-DirListing")).to_contain_text("mytorch_work (1).zip")
        learner.set_source("# restore_work()", "from mytorch_lite.course import *\nrestore_work()")
        learner.run("import *\nrestore_work()")
        assert learner.count_outputs(f"Restored {OPS}.ipynb") == 1
        learner.open(f"{OPS}.ipynb", kernel=False)
        assert learner.source("Exp") == exp()


def next_build(site, folder):
    """Another build, in which the lessons have a correction."""
    shutil.copytree(site, folder, copy_function=shutil.copyfile)
    for path in folder.glob("files/*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        notebook.cells[0].source += "\n\nNow corrected."
        nbformat.write(notebook, path)
    return folder


def test_what_goes_wrong_is_explained_and_the_kernel_lives(browser, site):
    with host(site) as server, visit(browser, server) as learner:
        learner.follow_link_to(ENGINE)
        learner.run_all()  # it goes on past checks that fail
        learner.assert_every_cell_ran_without_a_traceback()

        def outputs_of(code):
            learner.set_source(last, code)
            learner.run(last)
            return str(learner.code_cells()[-1]["outputs"])

        last = learner.index("torch says")
        assert "torch does not run in a browser" in outputs_of("import torch\ntorch.ones(3)")
        assert "does not have matplotlib" in outputs_of("import matplotlib.pyplot as plt")
        assert "'ename': 'ZeroDivisionError'" in outputs_of("1 / 0")
        wrong = "def cube_gradient(x, grad): return x\nfrom mytorch_lite.checks import debug"
        debugged = outputs_of(f"{wrong}\ndebug(cube_gradient)")
        assert "%debug" in debugged and "ename" not in debugged  # an error would end Run All
        chain = (
            "y = Tensor(1.0, requires_grad=True)\nfor _ in range(20_000): y = y * y\ndel y\n6 * 7"
        )
        assert "42" in outputs_of(chain)

        learner.set_source(last, "while True: pass")
        learner.page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")
        learner.page.wait_for_function(
            "() => jupyterapp.shell.currentWidget.sessionContext.session.kernel.status === 'busy'"
        )
        learner.restart_kernel()
        assert "42" in outputs_of("6 * 7")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_front_page_fits_a_phone_and_links_to_every_lesson(browser, site, scheme):
    phone = {"viewport": {"width": 360, "height": 740}, "color_scheme": scheme}
    with host(site) as server, visit(browser, server, **phone) as visitor:
        page = visitor.page
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        paper = {"light": "rgb(255, 255, 255)", "dark": "rgb(17, 17, 17)"}[scheme]
        expect(page.locator("body")).to_have_css("background-color", paper)
        expect(page.locator("svg.mt-picture")).to_be_visible()
        links = page.locator(".lesson a").evaluate_all("links => links.map(link => link.search)")
        assert [link.partition("path=")[2] for link in links] == [f"{x}.ipynb" for x in LESSONS]
        assert page.evaluate("performance.getEntriesByType('resource').length") <= 1  # its icon


@pytest.mark.parametrize("lesson", LESSONS if os.environ.get("EVERY_LESSON") else [])
def test_a_lesson_runs_untouched_and_solved(browser, site, lesson):
    with host(site) as server, visit(browser, server) as learner:
        learner.follow_link_to(lesson)
        learner.run_all()
        learner.assert_every_cell_ran_without_a_traceback()
        solve(learner, lesson)
