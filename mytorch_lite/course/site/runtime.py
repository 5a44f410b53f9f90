"""Assembles the browser's Python: Pyodide, and one archive with everything that it imports."""

import hashlib
import json
import shutil
import zipfile
from pathlib import Path

from mytorch_lite.course.authoring.handout import package_files
from mytorch_lite.course.files import write_whole
from mytorch_lite.course.generated import Files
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
    """Write Pyodide into `folder`. The files `bundled` are put into its copy of this package."""
    downloads.fetch_pyodide(folder)
    packages = scratch / "site-packages"
    kernel = [wheel for wheel in tools.glob("share/**/*.whl") if "widgets" not in wheel.name]
    downloads.fetch_libraries(packages, *kernel)
    _remove_what_is_never_imported(packages)
    ours = package_files("cli", "grading") | {f"bundled/{n}": c for n, c in bundled.items()}
    for name, content in ours.items():
        write_whole(packages / "mytorch_lite" / name, content)
    write_whole(packages / "startup.py", _STARTUP)
    # Store the bytecode of what a kernel imports as it starts. That halves the time of a start.
    downloads.run("node", downloads.HERE / "precompile.mjs", folder, packages, _SITE_PACKAGES)
    archive = Path(shutil.make_archive(str(packages), "zip", packages))
    zipfile.ZipFile(scratch / "empty.zip", "w").close()
    archives = {"site-packages": archive} | dict.fromkeys(_KERNEL_NEEDS, scratch / "empty.zip")
    lock = json.loads((folder / _LOCK_FILE).read_bytes())
    lock["packages"] = {name: _publish(name, file, folder) for name, file in archives.items()}
    (folder / _LOCK_FILE).write_text(json.dumps(lock), encoding="utf-8")


def _remove_what_is_never_imported(packages: Path) -> None:
    for pattern in ("bin", "share", "**/tests", "numpy/f2py", "numpy/_core/include"):
        for folder in list(packages.glob(pattern)):
            shutil.rmtree(folder)
    for pattern in ("*.pyi", "direct_url.json"):  # the second holds paths of this machine
        for file in list(packages.rglob(pattern)):
            file.unlink()


def _publish(name: str, archive: Path, folder: Path) -> dict[str, object]:
    """Copy an archive into `folder`, and return its entry for Pyodide's lock file."""
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    file_name = f"{archive.stem}-{checksum[:12]}.zip"  # so that no browser reuses an older file
    shutil.copyfile(archive, folder / file_name)
    plain = {"version": "0", "install_dir": "site", "depends": [], "imports": []}
    return {"name": name, "file_name": file_name, "sha256": checksum, **plain}
