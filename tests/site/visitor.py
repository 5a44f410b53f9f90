"""A static host on loopback, and someone who visits the site on it."""

import json
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.browser.lab import LAPTOP, PATIENCE, Lab

SUBFOLDER = "/some/course/"
# The browser and JupyterLab do without these. The last two are folders that `restore_work` makes,
# of which JupyterLite asks whether the site has files for them too.
PROBES = ("/favicon.ico", "/api/resolvePath", "/Untitled%20Folder/all.json", "/set_aside/all.json")


@contextmanager
def host(folder):
    """Serve `folder` from a subfolder. Set the server's `folder` to publish another build."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            self.directory = str(server.folder)
            inside = path.removeprefix(SUBFOLDER) if path.startswith(SUBFOLDER) else "missing"
            return super().translate_path(f"/{inside}")

        def log_request(self, code, size=None):
            if code == 404 and not any(probe in self.path for probe in PROBES):
                server.missing.append(self.path)

        def log_error(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.missing = folder, []
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.url = server.origin + SUBFOLDER
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def visit(browser, server, **options):
    """Open the front page in a new profile. In the end, no request may have left the host."""
    requests = []
    with browser.new_context(
        **{"viewport": LAPTOP, "reduced_motion": "reduce", **options}
    ) as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.goto(server.url)
        yield Visitor(page, server.url, server)
    assert requests
    assert [
        url for url in requests if not url.removeprefix("blob:").startswith(server.origin)
    ] == []
    assert not server.missing, server.missing


class Visitor(Lab):
    def follow_link_to(self, lesson):
        self.page.goto(self.url)
        self.page.locator(f'.lesson a[href$="{lesson}.ipynb"]').click()
        self._wait_for(lesson)

    def reload(self, lesson):
        self.page.reload()
        self._wait_for(lesson)

    def wait_for_autosave(self):
        self.page.wait_for_function("() => !jupyterapp.shell.currentWidget.context.model.dirty")

    def code_cells(self):
        cells = self.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON().cells")
        return [cell for cell in cells if cell["cell_type"] == "code"]

    def assert_every_cell_ran_without_a_traceback(self):
        cells = self.code_cells()
        outputs = [output for cell in cells for output in cell["outputs"]]
        assert [json.dumps(o)[-1500:] for o in outputs if o["output_type"] == "error"] == []
        assert [cell["source"] for cell in cells if not cell["execution_count"]] == []
        assert self.count_outputs("This example stopped") == 0
        assert self.count_outputs("To run this code, use Binder") == 0

    def _wait_for(self, lesson):
        self.page.wait_for_function(
            "path => window.jupyterapp?.shell.currentWidget?.context?.path === path",
            arg=f"{lesson}.ipynb",
        )
        self._wait_for_kernel()
