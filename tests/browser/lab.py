"""Real JupyterLab, on loopback, in the Chromium found on PATH.

    with chromium() as browser, jupyter_lab(browser, folder) as lab:
        lab.open("07_packed_sequences.ipynb")
        lab.run_all()
        lab.set_source("pack_sequence", "def pack_sequence(sequences): ...")
        lab.run("pack_sequence", "check_pack_sequence")
        lab.set_theme("dark")
        lab.screenshot("diagnosis.png", "check_pack_sequence")

A cell is named by its index, by its grade id, or by a piece of its source.
"""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
import psutil
from playwright.sync_api import expect, sync_playwright

from mytorch_lite.course.learner.start import write_notebooks
from tests.waiting import wait_until

LAPTOP = {"width": 1366, "height": 768}
PATIENCE = 180  # seconds; only a failing test waits this long
expect.set_options(timeout=PATIENCE * 1000)

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
_SERVER_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--expose-app-in-browser",
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port=0",
    "--LanguageServerManager.autodetect=False",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
_PANEL = "jupyterapp.shell.currentWidget"


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


def learner_folder(folder):
    """`folder`, with the untouched lessons in it."""
    write_notebooks(folder)
    return folder


@contextmanager
def chromium():
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        env = {**os.environ, "FONTCONFIG_FILE": _fixed_fonts(Path(scratch))}
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=_OFFLINE, env=env
        )
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def jupyter_lab(
    browser, folder, *, options=(), env=None, settings=None, scale=1, python=sys.executable
):
    """Serve `folder` with settings of its own, and yield a Lab showing the launcher.

    `options` go on the server's command line, `env` adds to its environment, `settings` are
    JupyterLab's own by plug-in, and `scale` is the number of screenshot pixels to a CSS pixel.
    """
    with (
        _server(python, folder, options, env or {}, settings or {}) as (server, url, token),
        lab_at(browser, server, url, token, scale) as lab,
    ):
        yield lab


@contextmanager
def lab_at(browser, server, url, token, scale=1):
    """Open the page of a server that is already running."""
    with browser.new_context(
        viewport=LAPTOP, reduced_motion="reduce", device_scale_factor=scale
    ) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.goto(f"{url}lab?token={token}")
        page.wait_for_function("() => window.jupyterapp?.restored.then(() => true)")
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        yield Lab(page, url, server)


class Lab:
    """The steps that a user takes; `page` is Playwright's, for everything else."""

    def __init__(self, page, url, server):
        self.page = page
        self.url = url
        self.server = server

    def command(self, name, **arguments):
        """Execute one of JupyterLab's commands, and wait for it to end."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def open(self, path, kernel=True):
        """Open a notebook, given relative to the served folder, and wait for its kernel."""
        preference = {} if kernel else {"shouldStart": False, "canStart": False}
        self.command("docmanager:open", path=str(path), kernelPreference=preference)
        self.page.wait_for_function(f"path => {_PANEL}?.context?.path === path", arg=str(path))
        self.page.evaluate(f"{_PANEL}.context.ready")
        if kernel:
            self._wait_for_kernel()

    def restart_kernel(self):
        self.page.evaluate(f"{_PANEL}.sessionContext.restartKernel()")

    def is_trusted(self, cell):
        return self.page.evaluate(f"i => {_PANEL}.model.cells.get(i).trusted", self.index(cell))

    def source(self, cell):
        script = f"i => {_PANEL}.model.cells.get(i).sharedModel.source"
        return self.page.evaluate(script, self.index(cell))

    def index(self, cell):
        if isinstance(cell, int):
            return cell
        cells = self.page.evaluate(
            f"""() => [...{_PANEL}.model.cells].map(cell =>
                [cell.getMetadata('nbgrader')?.grade_id, cell.type, cell.sharedModel.source])"""
        )
        by_id = [i for i, (grade_id, _, _) in enumerate(cells) if grade_id == cell]
        by_code = [i for i, (_, kind, text) in enumerate(cells) if kind == "code" and cell in text]
        by_text = [i for i, (_, _, text) in enumerate(cells) if cell in text]
        assert by_id or by_text, f"no cell has the grade id or the text {cell!r}"
        return (by_id or by_code or by_text)[0]

    def cell(self, cell):
        """Scroll to a cell, and return a locator for it."""
        index = self.index(cell)
        self.page.evaluate(f"i => {_PANEL}.content.scrollToItem(i, 'start')", index)
        return self.notebook().locator(f'.jp-Cell[data-windowed-list-index="{index}"]')

    def notebook(self):
        """A locator for the notebook in front."""
        panel = self.page.evaluate(f"{_PANEL}.id")
        return self.page.locator(f'[id="{panel}"]')

    def close(self):
        """Close the notebook unsaved, and end its kernel."""
        self.page.evaluate(
            f"""async () => {{ const panel = {_PANEL};
                await panel.sessionContext.shutdown(); panel.dispose() }}"""
        )

    def answer(self, sources):
        for name, source in sources.items():
            self.set_source(name, re.sub(r" *### (BEGIN|END) SOLUTION\n?", "", source))

    def output(self, cell):
        return self.cell(cell).locator(".jp-Cell-outputArea")

    def count_outputs(self, text):
        """Those that hold `text`, in the notebook's model. The page draws them a little later."""
        script = f"{_PANEL}.model.toJSON().cells.flatMap(cell => cell.outputs ?? [])"
        return sum(text in json.dumps(output) for output in self.page.evaluate(script))

    def set_source(self, cell, source):
        script = f"([i, source]) => {_PANEL}.model.cells.get(i).sharedModel.setSource(source)"
        self.page.evaluate(script, [self.index(cell), source])

    def run(self, *cells):
        for cell in cells:
            self._select(cell)
            self.command("notebook:run-cell")
        self._wait_for_kernel()

    @contextmanager
    def running(self, cell):
        """Start a cell that stops in a debugger, yield its output, and then wait for its end."""
        self.page.evaluate(f"i => {_PANEL}.model.cells.get(i).outputs.clear()", self.index(cell))
        expect(self.output(cell)).to_have_text("")
        self._select(cell)
        self.page.evaluate(
            """() => { window.ended = false;
                jupyterapp.commands.execute('notebook:run-cell').finally(() => ended = true) }"""
        )
        yield self.output(cell)
        self.page.wait_for_function("() => ended")
        # An answered prompt stays for half a second, and then moves the focus.
        expect(self.page.locator(".jp-Stdin-input")).to_have_count(0)

    def add_cell(self, source, below):
        script = f"""([i, source]) =>
            {{ {_PANEL}.model.sharedModel.insertCell(i + 1, {{cell_type: 'code', source}}) }}"""
        self.page.evaluate(script, [self.index(below), source])

    def empty_slow_cells(self):
        """All but those that plot, which are part of the page's look."""
        self.page.evaluate(
            f"""() => [...{_PANEL}.model.cells]
                .filter(cell => cell.getMetadata('tags')?.includes('slow'))
                .filter(cell => !cell.sharedModel.source.includes('line_plot'))
                .forEach(cell => cell.sharedModel.setSource(''))"""
        )

    def run_all(self):
        self.command("notebook:run-all-cells")
        self._wait_for_kernel()

    def set_theme(self, theme):
        """Switch to the "light" or the "dark" theme."""
        name = f"JupyterLab {theme.title()}"
        if self.page.locator("body").get_attribute("data-jp-theme-name") == name:
            return
        self.command("apputils:change-theme", theme=name)
        self.page.locator(f'body[data-jp-theme-name="{name}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def screenshot(self, path, cell=None):
        """Save a picture of the window, or of one cell's whole output, however tall."""
        if cell is None:
            self.page.screenshot(path=path)
            return
        height = self.cell(cell).bounding_box()["height"]
        self.page.set_viewport_size({**LAPTOP, "height": LAPTOP["height"] + round(height)})
        self.output(cell).screenshot(path=path)
        self.page.set_viewport_size(LAPTOP)

    def _select(self, cell):
        script = f"i => {{ {_PANEL}.content.deselectAll(); {_PANEL}.content.activeCellIndex = i }}"
        self.page.evaluate(script, self.index(cell))

    def _wait_for_kernel(self):
        """Run All returns at the first failing check, and a kernel is idle between two cells.

        So join the kernel's queue: the reply comes after every output of the cells before it.
        """
        kernel = f"{_PANEL}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"() => {kernel}?.status === 'idle'")
        self.page.wait_for_function(
            f"() => {kernel}.requestExecute({{code: '', silent: true}}).done.then(() => true)"
        )


def expect_nothing(find):
    """For what `expect` cannot ask: the page draws later than the kernel ends, so ask again."""
    wait_until(find, PATIENCE, holds=lambda found: found == [])


def lit(picture):
    """The labels of the cells that are lit up within a locator."""
    return picture.locator(".mt-cell").evaluate_all(
        """cells => cells
            .filter(cell => getComputedStyle(cell.firstChild).strokeWidth === '2px')
            .map(cell => cell.textContent)"""
    )


@contextmanager
def _server(python, folder, options, env, settings):
    with TemporaryDirectory() as scratch:
        home, token = Path(scratch), secrets.token_hex()
        environment = {
            **os.environ,
            "PATH": os.pathsep.join([str(Path(python).parent), os.environ["PATH"]]),
            "IPYTHONDIR": str(home / "ipython"),
            "JUPYTER_CONFIG_DIR": str(home / "config"),
            "JUPYTER_DATA_DIR": str(home / "data"),
            "JUPYTERLAB_SETTINGS_DIR": str(_quiet_settings(home / "settings", settings)),
            "JUPYTER_TOKEN": token,
            **env,
            "JUPYTER_RUNTIME_DIR": str(home),
        }
        command = [python, "-m", "jupyterlab", *_SERVER_OPTIONS, *options]
        with (home / "log").open("wb") as log:
            server = psutil.Popen(
                command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT
            )
        try:
            yield server, address_of(server, home), token
        finally:
            _stop(server)


def _fixed_fonts(folder):
    """Write a fontconfig file with matplotlib's fonts alone: installed ones would move the text."""
    families = {
        "monospace": "DejaVu Sans Mono",
        "serif": "DejaVu Serif",
        **dict.fromkeys(["sans", "sans-serif", "system-ui"], "DejaVu Sans"),
    }
    aliases = "".join(
        f"<alias><family>{name}</family><prefer><family>{font}</family></prefer></alias>"
        for name, font in families.items()
    )
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    # Full hinting would round each letter's width to whole pixels.
    hinting = '<match><edit name="hintstyle"><const>hintslight</const></edit></match>'
    file = folder / "fonts.conf"
    file.write_text(
        f"<fontconfig><dir>{fonts}</dir><cachedir>{folder}</cachedir>{aliases}{hinting}</fontconfig>",
        encoding="utf-8",
    )
    return str(file)


def _quiet_settings(folder, more):
    settings = {
        "apputils-extension/notification": {"fetchNews": "false"},  # its offer covers a corner
        # A blinking cursor is drawn again and again, with no GPU.
        "codemirror-extension/plugin": {"defaultConfig": {"cursorBlinkRate": 0}},
    }
    for plugin, values in (settings | more).items():
        file = folder / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values), encoding="utf-8")
    return folder


def address_of(server, home):
    """The server picks a free port, and writes its address down once it listens."""
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        if any(home.glob("jpserver-*-open.html")):  # written after the file that we read
            [info] = home.glob("jpserver-*.json")
            return json.loads(info.read_text(encoding="utf-8"))["url"]
        time.sleep(0.1)
    raise RuntimeError("JupyterLab did not start:\n" + (home / "log").read_text(encoding="utf-8"))


def _stop(server):
    if server.poll() is not None:
        return
    kernels = server.children(recursive=True)
    server.terminate()
    _, stubborn = psutil.wait_procs([server, *kernels], timeout=15)
    for process in stubborn:
        process.kill()
