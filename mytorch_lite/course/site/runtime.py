"""Assembles the browser's Python: Pyodide, and one archive with everything that it imports."""

import hashlib
import json
import shutil
import zipfile
from pathlib import Path

from mytorch_lite.course.generated import Files, read_files
from mytorch_lite.course.resources import ASSETS, PACKAGE
from mytorch_lite.course.site import downloads
from mytorch_lite.course.syllabus import LESSONS

_SITE_PACKAGES = "/lib/python3.14/site-packages"
_LOCK_FILE = "pyodide-lock.json"
_STARTUP = "from mytorch_lite.course.site.kernel import prepare\nprepare()\ndel prepare\n"
# JupyterLite's kernel looks for each of these on the network, unless Pyodide has loaded a package
# of that name. So each is an empty archive here, and its code is in the one large archive.
_KERNEL_NEEDS = ("comm", "ipykernel", "ipython", "jedi", "micropip", "piplite", "pyodide-kernel")

PYODIDE_OPTIONS = {
    "packages": ["site-packages", *_KERNEL_NEEDS],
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
    archive = Path(shutil.make_archive(str(packages), "zip", packages))
    zipfile.ZipFile(scratch / "empty.zip", "w").close()
    archives = {"site-packages": archive} | dict.fromkeys(_KERNEL_NEEDS, scratch / "empty.zip")
    lock = json.loads((folder / _LOCK_FILE).read_bytes())
    lock["packages"] = {name: _publish(name, file, folder) for name, file in archives.items()}
    (folder / _LOCK_FILE).write_text(json.dumps(lock), encoding="utf-8")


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


def _publish(name: str, archive: Path, folder: Path) -> dict[str, object]:
    """Copy an archive into `folder`, and return its entry for Pyodide's lock file."""
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    file_name = f"{archive.stem}-{checksum[:12]}.zip"  # or a browser may keep the last build's
    shutil.copyfile(archive, folder / file_name)
    plain = {"version": "0", "install_dir": "site", "depends": [], "imports": []}
    return {"name": name, "file_name": file_name, "sha256": checksum, **plain}
