"""Assembles the browser's Python: Pyodide, and one archive with everything that it imports."""

import json
import shutil
import zipfile
from pathlib import Path

from mytorch_lite.course.generated import Files, read_files
from mytorch_lite.course.resources import ASSETS, PACKAGE
from mytorch_lite.course.site import downloads
from mytorch_lite.course.syllabus import LESSONS

_SITE_PACKAGES = "/lib/python3.14/site-packages"
_STARTUP = "from mytorch_lite.course.site.kernel import prepare\nprepare()\ndel prepare\n"
# JupyterLite's kernel looks for each of these on the network, unless Pyodide has loaded a package
# of that name. So each is an empty archive here, and its code is in the one large archive.
_KERNEL_NEEDS = ("comm", "ipykernel", "ipython", "jedi", "micropip", "piplite", "pyodide-kernel")
_ARCHIVES = {"site-packages": "site-packages.zip"} | dict.fromkeys(_KERNEL_NEEDS, "empty.zip")

PYODIDE_OPTIONS = {
    "packages": list(_ARCHIVES),
    "env": {
        "PYTHONSTARTUP": f"{_SITE_PACKAGES}/startup.py",
        # JupyterLite does not tell a kernel its notebook. This one holds `restore_work`.
        "JPY_SESSION_NAME": f"{LESSONS[0]}.ipynb",
    },
}


def write_runtime(folder: Path, bundled: Files, tools: Path, scratch: Path) -> None:
    """Write Pyodide into `folder`. The files `bundled` travel inside this package."""
    downloads.fetch_pyodide(folder)
    packages = scratch / "site-packages"
    kernel = [wheel for wheel in tools.glob("share/**/*.whl") if "widgets" not in wheel.name]
    downloads.fetch_libraries(packages, *kernel)
    _remove_what_is_never_imported(packages)
    for name, content in _our_files(bundled).items():
        (packages / name).parent.mkdir(parents=True, exist_ok=True)
        (packages / name).write_bytes(content)
    _precompile(folder, packages)
    shutil.make_archive(str(folder / "site-packages"), "zip", packages)
    zipfile.ZipFile(folder / "empty.zip", "w").close()
    _list_archives(folder / "pyodide-lock.json")


def _our_files(bundled: Files) -> Files:
    assets = read_files(ASSETS, skip=["screenshots"])
    bundled = bundled | {f"assets/{name}": content for name, content in assets.items()}
    package = read_files(PACKAGE, skip=["bundled", "cli", "grading"])
    package |= {f"bundled/{name}": content for name, content in bundled.items()}
    files = {f"mytorch_lite/{name}": content for name, content in package.items()}
    return files | {"startup.py": _STARTUP.encode()}


def _remove_what_is_never_imported(packages: Path) -> None:
    for pattern in ("bin", "share", "**/tests", "numpy/f2py", "numpy/_core/include"):
        for folder in list(packages.glob(pattern)):
            shutil.rmtree(folder)
    for pattern in ("*.pyi", "direct_url.json"):  # the second holds paths of this machine
        for file in list(packages.rglob(pattern)):
            file.unlink()


def _precompile(folder: Path, packages: Path) -> None:
    """Store the bytecode of what a kernel imports as it starts, which halves the time of that."""
    node = downloads.find_program("node")
    script = downloads.HERE / "precompile.mjs"
    downloads.run(node, script, folder, packages, _SITE_PACKAGES)


def _list_archives(lock_file: Path) -> None:
    lock = json.loads(lock_file.read_bytes())
    # With a checksum, a list that a browser has cached would refuse the next build's archive.
    common = {"version": "0", "sha256": "", "install_dir": "site", "depends": [], "imports": []}
    lock["packages"] = {
        name: {"name": name, "file_name": file, "package_type": "package", **common}
        for name, file in _ARCHIVES.items()
    }
    lock_file.write_text(json.dumps(lock), encoding="utf-8")
