"""The course in a browser: `python -m benchmarks.site [FOLDER]`. Without FOLDER, it builds one."""

import gzip
import shutil
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import nbformat
from playwright.sync_api import Browser, Page, sync_playwright

from mytorch_lite.course.notebook.cells import is_answer, is_check, is_setup
from mytorch_lite.course.resources import MASTERS, master_path
from mytorch_lite.course.site.build import build_site
from mytorch_lite.course.syllabus import LESSONS

VISITS = 5
PANEL = "window.jupyterapp?.shell.currentWidget"
KERNEL = f"{PANEL}?.sessionContext?.session?.kernel"
TRAIN = "from mytorch_lite.capstone import train\ntrain(collate, StressModel, training_step)"


class CountingHandler(SimpleHTTPRequestHandler):
    fetched: set[Path] = set()  # noqa: RUF012

    def log_request(self, code: object = "-", size: object = "-") -> None:
        path = Path(self.translate_path(self.path))
        if path.exists():
            self.fetched.add(path / "index.html" if path.is_dir() else path)


def code_of(lesson: str, kind: Callable[[nbformat.NotebookNode], object]) -> list[str]:
    cells = nbformat.read(master_path(MASTERS, lesson), as_version=4).cells
    return [cell.source.partition("### BEGIN HIDDEN")[0] for cell in cells if kind(cell)]


def first_visit(browser: Browser, url: str) -> tuple[Page, float]:
    """From a click on the front page's link, in a new profile, to the first check's verdict."""
    page = browser.new_context().new_page()
    page.set_default_timeout(300_000)
    page.goto(url)
    start = time.perf_counter()
    page.get_by_text("Start the first lesson").click()
    page.wait_for_function(f"() => {KERNEL}")
    page.evaluate(
        f"""async answer => {{
            const panel = {PANEL}, cells = [...panel.model.cells];
            const place = id => cells.findIndex(cell => cell.id === id);
            cells[place('cube_gradient')].sharedModel.setSource(answer);
            panel.content.activeCellIndex = place('check_cube_gradient') + 1;
            await jupyterapp.commands.execute('notebook:run-all-above');
        }}""",
        code_of(LESSONS[0], is_answer)[0],
    )
    page.get_by_text("is right on all").wait_for(state="attached")
    return page, time.perf_counter() - start


def seconds_for(page: Page, code: str) -> float:
    status, milliseconds = page.evaluate(
        f"""async code => {{
            const start = performance.now(), future = {KERNEL}.requestExecute({{code}});
            let failed = false;
            future.onIOPub = message => {{ failed ||= message.content.name === 'stderr' }};
            const reply = await future.done;
            return [failed ? 'failed' : reply.content.status, performance.now() - start];
        }}""",
        code,
    )
    assert status == "ok", code
    return milliseconds / 1000


def measure(site: Path) -> list[tuple[str, float, float, str]]:
    handler = partial(CountingHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        starts, checks = [], []
        for _ in range(VISITS):
            for context in browser.contexts:
                context.close()
            page, seconds = first_visit(browser, f"http://127.0.0.1:{server.server_port}/")
            starts.append(seconds)
        fetched = sum(len(gzip.compress(path.read_bytes(), 6)) for path in CountingHandler.fetched)
        for lesson in LESSONS[1:]:
            for code in code_of(lesson, lambda cell: is_setup(cell) or is_answer(cell)):
                seconds_for(page, code)
            checks += [seconds_for(page, code) for code in code_of(lesson, is_check)]
            if lesson == "11_capstone":
                training = seconds_for(page, TRAIN)
        browser.close()
        server.shutdown()
    return [
        (f"from the link to the first verdict, median of {VISITS}", median(starts), 15, "s"),
        ("fetched by then, with gzip", fetched / 1e6, 25, "MB"),
        (f"a passing check, median of {len(checks)}", median(checks), 0.3, "s"),
        ("one training of the capstone", training, 90, "s"),
    ]


def main() -> bool:
    with TemporaryDirectory() as scratch:
        if not sys.argv[1:]:
            build_site(Path(scratch))
        rows = measure(Path(*sys.argv[1:] or [scratch]))
    print("| in Chromium | measured | target, at most |\n|---|---|---|")
    for name, value, target, unit in rows:
        print(f"| {name} | {value:.2f} {unit} | {target} {unit}{': MISSED' * (value > target)} |")
    return any(value > target for _, value, target, _ in rows)


if __name__ == "__main__":
    sys.exit(main())
