"""Runs commands on Windows' own Python, under the wine that `make windows` sets up."""

import os
import re
import secrets
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pexpect

from mytorch_lite.course.resources import ROOT
from tests.browser.lab import address_of, chromium, lab_at
from tests.manual.pages import blocks

LIBRARIES = ROOT / ".venv" / "windows" / "python" / "Lib" / "site-packages"
PATIENCE = 600  # seconds; only a failing test waits this long

_LAB_CONFIG = """
c.ServerApp.ip, c.ServerApp.port = "127.0.0.1", 0
c.ServerApp.open_browser = c.LabApp.open_browser = False
c.LanguageServerManager.autodetect = False
c.LabApp.expose_app_in_browser = True
c.LabApp.news_url = None
c.LabApp.extension_manager = "readonly"
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
"""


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
    """A user who has activated the venv in `checkout`. No shell expands their commands."""

    def __init__(self, checkout):
        self.checkout, self.home = checkout, checkout.parent
        path = f"{windows_path(checkout / '.venv' / 'Scripts')};{os.environ['WINEPATH']}"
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
            timeout=PATIENCE,
        )
        output = done.stdout.decode("cp1252", "replace").replace("\r\n", "\n")
        assert done.returncode == status, f"{command}\n{output}"
        assert not re.search("Traceback|Warning:|WARNING \\|", output), f"{command}\n{output}"
        return output

    def answer(self, command, folder, question, typed):
        """Run a command in a terminal, and type an answer to its question."""
        with pexpect.spawn(
            f"wine {command}", cwd=folder, env=self.env, timeout=PATIENCE, encoding="utf-8"
        ) as terminal:
            terminal.expect_exact(question)
            terminal.send(f"{typed}\r")
            output = terminal.read()
        assert terminal.exitstatus == 0, output

    @contextmanager
    def lab(self, command, folder, scratch):
        """Run a command that starts JupyterLab, and open its page in Linux's Chromium."""
        (scratch / "jupyter_lab_config.py").write_text(_LAB_CONFIG, encoding="utf-8")
        token, shared = secrets.token_hex(), LIBRARIES / "share" / "jupyter"
        folders = {
            "JUPYTER_CONFIG_DIR": scratch,
            "JUPYTER_RUNTIME_DIR": scratch,
            "JUPYTER_PATH": shared,  # pip would have put these two into the venv
            "JUPYTERLAB_DIR": shared / "lab",
        }
        env = self.env | {name: windows_path(path) for name, path in folders.items()}
        server = subprocess.Popen(
            ["wine", *command],
            cwd=folder,
            env=env | {"JUPYTER_TOKEN": token},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,  # wine's Python cannot start with a file here
            stderr=subprocess.STDOUT,
        )
        with server.stdin, server.stdout, (scratch / "log").open("wb") as log:
            copier = subprocess.Popen(["cat"], stdin=server.stdout, stdout=log)
        url = address_of(server, scratch)
        with chromium() as browser, lab_at(browser, server, url, token) as lab:
            yield lab
            lab.page.request.post(f"{url}api/shutdown?token={token}")
        assert server.wait(PATIENCE) == copier.wait(PATIENCE) == 0


def commands_in(text):
    return [line for block in blocks("bash", text) for line in block.splitlines()]


def borrow_libraries(venv: Path):
    """pip under wine would take many minutes to install what the venv can see in this way."""
    site_packages = venv / "Lib" / "site-packages"
    site_packages.mkdir(parents=True)
    (site_packages / "borrowed.pth").write_text(windows_path(LIBRARIES), encoding="cp1252")
