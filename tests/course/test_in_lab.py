"""`start` itself, and lesson 00's cells, in a real browser."""

import json
import os
import subprocess
import sys
import sysconfig
import zipfile

import psutil
import pytest

from mytorch_lite.course.learner.save_and_restore import save
from tests.browser.conftest import browser  # noqa: F401
from tests.browser.lab import LAPTOP, PATIENCE, Lab
from tests.course.notebooks import CONCAT, OPS, Notebook, exp
from tests.waiting import wait_until

pytestmark = pytest.mark.slow

START = "00_start_here"

# The user's own config: it keeps the test offline, and must survive `start`.
CONFIG = {
    "ServerApp": {"ip": "127.0.0.1", "port": 0, "open_browser": False},
    "LabApp": {
        "expose_app_in_browser": True,
        "open_browser": False,
        "extension_manager": "readonly",
    },
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    Notebook(OPS).solve("Log", "ReLU").answer("Exp", exp(backward="ctx.out")).save(home / "work")
    Notebook(CONCAT).solve().save(home / "work")
    (home / "config").mkdir()
    (home / "config" / "jupyter_lab_config.json").write_text(json.dumps(CONFIG), encoding="utf-8")
    return home


@pytest.fixture(scope="module")
def lab(browser, home):  # noqa: F811
    folders = {"CONFIG_DIR": "config", "DATA_DIR": "data", "RUNTIME_DIR": "runtime"}
    env = os.environ | {f"JUPYTER_{name}": str(home / folder) for name, folder in folders.items()}
    command = [sys.executable, "-m", "mytorch_lite.cli", "start", "work"]
    with (home / "log").open("wb") as log:
        server = psutil.Popen(command, cwd=home, env=env, stdout=log, stderr=subprocess.STDOUT)
    try:
        listening = "runtime/jpserver-*-open.html"
        wait_until(lambda: any(home.glob(listening)) or server.poll() is not None, PATIENCE)
        assert server.poll() is None
        info = json.loads(next(home.glob("runtime/jpserver-*.json")).read_text(encoding="utf-8"))
        with browser.new_context(viewport=LAPTOP) as context:
            context.set_default_timeout(PATIENCE * 1000)
            page = context.new_page()
            page.goto(f"{info['url']}?token={info['token']}")
            page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
            yield Lab(page, info["url"], server)
    finally:
        server.terminate()
        server.wait(PATIENCE)


def test_lab_opens_on_the_first_notebook_with_nothing_meant_for_a_class(lab, home):
    assert lab.page.evaluate("jupyterapp.shell.currentWidget.context.path") == "00_start_here.ipynb"
    assert "Nbgrader" not in lab.page.locator("#jp-MainMenu").inner_text()
    assert lab.page.locator(".jp-Dialog").count() == 0
    assert lab.page.request.get(f"{lab.url}formgrader").status == 404
    assert [path.name for path in (home / "config").glob("*.json")] == ["jupyter_lab_config.json"]


def test_progress_shows_in_the_notebook(lab):
    lab.run("setup", "show_progress()")
    table = lab.output("show_progress()")
    table.get_by_text("8 of ").wait_for()
    assert "✓ Log" in table.inner_text() and "✗ Exp" in table.inner_text()


def test_the_link_downloads_the_work(lab):
    lab.run("setup", "save_work()")
    with lab.page.expect_download() as download:
        lab.output("save_work()").get_by_role("link").click()
    assert download.value.suggested_filename == "mytorch_work.zip"
    with zipfile.ZipFile(download.value.path()) as zipped:
        assert f"{OPS}.ipynb" in zipped.namelist()


def test_saving_the_notebook_that_restored_asks_nothing_and_loses_nothing(lab, home):
    warm_up = Notebook(START).solve().save(home / "yesterday")
    save(warm_up.parent, home).rename(home / "work" / "mytorch_work (1).zip")
    lab.set_source("restore_work(", lab.source("restore_work(").replace("# restore", "restore"))
    lab.run("setup", "restore_work(")
    lab.output("restore_work(").get_by_text(f"{START}_restored.ipynb").wait_for()
    lab.page.keyboard.press("Control+s")
    lab.page.wait_for_function(
        """() => document.querySelector('.jp-Dialog')
            || !jupyterapp.shell.currentWidget.context.model.dirty"""
    )
    assert lab.page.locator(".jp-Dialog").count() == 0
    assert "_restored" in (home / "work" / f"{START}.ipynb").read_text(encoding="utf-8")
    assert (home / "work" / f"{START}_restored.ipynb").read_bytes() == warm_up.read_bytes()


def test_the_terminal_finds_the_command_though_lab_has_no_tty(lab, home):
    lab.page.evaluate(
        """async line => {
            const terminal = await jupyterapp.serviceManager.terminals.startNew()
            terminal.send({type: 'stdin', content: [line]}) }""",
        f"command -v mytorch-lite > {home}/finding; mv {home}/finding {home}/found\r",
    )
    wait_until((home / "found").exists, PATIENCE)
    assert (home / "found").read_text().strip() == f"{sysconfig.get_path('scripts')}/mytorch-lite"


def test_the_last_cell_leads_to_the_next_lesson(lab):
    lab.cell("**Next:**").get_by_role("link").click()
    opened = f"jupyterapp.shell.currentWidget.context.path === '{OPS}.ipynb'"
    assert lab.page.wait_for_function(f"() => {opened}")
