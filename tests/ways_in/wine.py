"""Runs commands on Windows' own Python, under the wine that `make windows` sets up."""

import os
import re
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

from mytorch_lite.course.resources import ROOT
from tests.manual.pages import blocks

LIBRARIES = ROOT / ".venv" / "windows" / "python" / "Lib" / "site-packages"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@contextmanager
def wine_running():
    """Otherwise each command would start wine's services, which keep its output open."""
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    subprocess.run(["wineserver", "--wait"], check=True)
    with subprocess.Popen(["wineserver", "--foreground", "--persistent"], **quiet):
        try:
            subprocess.run(["wine", "wineboot"], check=True, **quiet)
            yield
        finally:
            subprocess.run(["wineserver", "--kill"])  # and every process of this prefix


class Windows:
    """A user whose `venv` is activated. No shell stands between them and a command."""

    def __init__(self, venv):
        path = f"{windows_path(venv / 'Scripts')};{os.environ['WINEPATH']}"
        kept = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        self.env = kept | {"WINEPATH": path, "PYTHONFAULTHANDLER": "1"}

    def run(self, command, folder, status=0):
        """`command` is a list of words, or a line of the manual."""
        words = shlex.split(command, comments=True) if isinstance(command, str) else command
        done = subprocess.run(
            ["wine", *words],
            cwd=folder,
            env=self.env,
            input=b"",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=240,  # a process that crashes inside wine may never end
        )
        output = done.stdout.decode("cp1252", "replace").replace("\r\n", "\n")
        assert done.returncode == status, f"{command}\n{output}"
        assert not re.search("Traceback|Warning:|WARNING \\|", output), f"{command}\n{output}"
        return output


def commands_in(text):
    return [line for block in blocks("bash", text) for line in block.splitlines()]


def borrow_libraries(venv: Path):
    """pip under wine would take many minutes to install what the venv can see in this way."""
    site_packages = venv / "Lib" / "site-packages"
    site_packages.mkdir(parents=True)
    (site_packages / "borrowed.pth").write_text(windows_path(LIBRARIES), encoding="cp1252")
