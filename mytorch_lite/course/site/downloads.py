"""Fetches what the site is made of, with pip and npm as the user has set them up."""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

from mytorch_lite.course.errors import UserError

HERE = Path(__file__).parent
# These two must match jupyterlite-pyodide-kernel in tools.txt. Its constants.py names the version.
PYODIDE = "pyodide@314.0.8"
_FOR_PYODIDE = ("--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32")

_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)


def fetch_tools(folder: Path) -> None:
    """Install JupyterLite into `folder`. In the user's environment it would alter JupyterLab."""
    _pip_install(folder, "-r", HERE / "tools.txt")


def fetch_libraries(folder: Path, *wheels: Path) -> None:
    # pip would compare each library's Requires-Python with its own Python, and not with Pyodide's.
    _pip_install(
        folder, *_FOR_PYODIDE, "--ignore-requires-python", "-r", HERE / "libraries.txt", *wheels
    )


def fetch_pyodide(folder: Path) -> None:
    folder.mkdir(parents=True)
    run("npm", "pack", PYODIDE, "--pack-destination", folder)
    [download] = folder.iterdir()
    with tarfile.open(download) as archive:
        for name in _PYODIDE_FILES:
            content = archive.extractfile(f"package/{name}")
            assert content
            (folder / name).write_bytes(content.read())
    download.unlink()


def find_program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise UserError(f"building the site needs Node.js and npm, and there is no `{name}` on PATH")


def run(program: str, *arguments: str | Path, **options: Any) -> None:
    """Run a program in silence. If it fails, raise a UserError with the end of its output."""
    command = [find_program(program), *arguments]
    done = subprocess.run(command, capture_output=True, **options)
    if done.returncode:
        output = (done.stdout + done.stderr).decode(errors="replace")
        raise UserError(f"`{' '.join(map(str, command))}` failed:\n{output[-2000:]}")


def _pip_install(folder: Path, *arguments: str | Path) -> None:
    options = ["--no-deps", "--no-compile", "--only-binary=:all:", f"--target={folder}"]
    run(sys.executable, "-m", "pip", "install", *options, *arguments)
