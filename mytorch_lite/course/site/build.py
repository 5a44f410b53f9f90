"""Builds the site: JupyterLite with the lessons, the browser's Python, and the front page."""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from mytorch_lite.course.authoring.layout import require_full_package
from mytorch_lite.course.generated import read_files, require_replaceable, write_files
from mytorch_lite.course.learner.start import write_notebooks
from mytorch_lite.course.resources import MASTERS, ROOT, master_path
from mytorch_lite.course.site import downloads, recordings
from mytorch_lite.course.site.front_page import front_page
from mytorch_lite.course.site.runtime import PYODIDE_OPTIONS, write_runtime

_RUNTIME = "static/pyodide"
_SETTINGS = {
    "appName": "mytorch_lite",
    "exposeAppInBrowser": True,  # for the tests and the benchmark
    "litePluginSettings": {
        "@jupyterlite/pyodide-kernel-extension:kernel": {
            "pyodideUrl": f"./{_RUNTIME}/pyodide.mjs",
            "disablePyPIFallback": True,
            "loadPyodideOptions": PYODIDE_OPTIONS,
        }
    },
    "settingsOverrides": {
        "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
        # In seconds. With the usual two minutes, closing a tab could lose an answer.
        "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 1},
    },
}


def build_site(out: Path, repository: str | None = None) -> None:
    """Write the site into `out`. The front page links to `repository`, if that is given."""
    require_full_package()
    require_replaceable(out)
    for program in ("node", "npm"):
        downloads.find_program(program)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        site, tools = scratch / "site", scratch / "tools"
        paths = write_notebooks(scratch / "files")
        lessons = {path.stem: nbformat.read(path, as_version=4) for path in paths}
        page = front_page(lessons, repository)

        print("Building JupyterLite.", flush=True)
        downloads.fetch_tools(tools)
        _build_jupyterlite(scratch, tools, site)

        print("Recording torch's results.", flush=True)
        bundled = recordings.record(lessons.values())
        # The blank lessons stand in for the masters, which only nbgrader can make blank.
        for path in paths:
            master = master_path(MASTERS, path.stem).relative_to(ROOT)
            bundled[master.as_posix()] = path.read_bytes()

        print("Building the browser's Python.", flush=True)
        write_runtime(site / _RUNTIME, bundled, tools, scratch)
        # Without .nojekyll, a site in a branch on GitHub would lose files such as _a.js.
        write_files(out, read_files(site) | {"index.html": page.encode(), ".nojekyll": b""})


def _build_jupyterlite(folder: Path, tools: Path, site: Path) -> None:
    """JupyterLite takes its settings from `folder`, and the notebooks from `files` in there."""
    settings = {"jupyter-lite-schema-version": 0, "jupyter-config-data": _SETTINGS}
    (folder / "jupyter-lite.json").write_text(json.dumps(settings), encoding="utf-8")
    extensions = tools / "share" / "jupyter" / "labextensions"
    downloads.run(
        *(sys.executable, "-m", "jupyterlite_core", "build", f"--output-dir={site}"),
        *("--apps=lab", "--no-sourcemaps", "--no-unused-shared-packages", "--ignore-sys-prefix"),
        f"--FederatedExtensionAddon.extra_labextensions_path={extensions}",
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(tools)},
    )
