"""Installs the course into .venv, beside this file. Add --dev for the tests' packages too.

Any Python 3 can run this file, so that one which is too old gets a clear message.
"""

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

TESTED_TORCH = "2.13.0"
OLDEST_TORCH = "2.4.1"  # as in pyproject.toml

NO_TORCH = """\
The course needs torch {oldest} or newer, and there is none for Python {python} on {system}.
- If this Python is very new, install the one before it, and run this again with that.
- On Windows for ARM, or with a 32-bit Python, install Python for x64.
- On a Mac with an Intel processor, try conda, as the README shows.
- Binder and the browser edition need no install. The README shows both."""


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(
            f"The course needs Python 3.11 or newer, and this is {platform.python_version()}. "
            "Run this again with a newer one, as in: make start PYTHON=python3.12"
        )
    is_new = not VENV.exists()
    try:
        run(sys.executable, "-m", "venv", VENV)
        torch = choose_torch()
    except BaseException:
        if is_new:  # or the next try, with another Python, would still use this one
            shutil.rmtree(VENV, ignore_errors=True)
        raise
    project = ".[dev]" if "--dev" in sys.argv else "."
    # On Windows, Python 3.11 misreads the accents in the path of an editable install.
    editable = [] if sys.platform == "win32" and not str(ROOT).isascii() else ["--editable"]
    run(PYTHON, "-m", "pip", "install", torch, *editable, project)
    print("Installed. To begin, run:", PYTHON.relative_to(ROOT).with_name("mytorch-lite"), "start")


def choose_torch() -> str:
    """Ask for the version that we test with. If it has no wheel here, let pip take the newest."""
    versions = versions_of("torch")
    if numbers(TESTED_TORCH) in versions:
        return f"torch=={TESTED_TORCH}"
    if any(version >= numbers(OLDEST_TORCH) for version in versions):
        print(f"torch {TESTED_TORCH} has no wheel for this system, so another version is used.")
        return "torch"
    if not versions and not versions_of("pip"):
        sys.exit("pip cannot reach its package index. Check your network, and run this again.")
    system = platform.platform(terse=True) + " " + platform.machine()
    sys.exit(NO_TORCH.format(oldest=OLDEST_TORCH, python=platform.python_version(), system=system))


def versions_of(package: str) -> list:
    """List the versions that have a wheel for this Python and this system."""
    command = [PYTHON, "-m", "pip", "index", "versions", "--only-binary=:all:", package]
    printed = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    listed = re.search(r"Available versions: (.*)", printed)
    return [numbers(version) for version in listed[1].split(", ")] if listed else []


def numbers(version: str) -> list:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def run(*command: object) -> None:
    if subprocess.run([str(word) for word in command], cwd=ROOT).returncode:
        sys.exit("The course was not installed. The cause is above.")


if __name__ == "__main__":
    main()
