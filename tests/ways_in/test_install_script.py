"""`install.py` picks a torch for the system, or says why there is none.

Real pip reads a folder of empty wheels here. tests/ways_in/test_windows.py runs the whole script.
"""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import install
from mytorch_lite.course.resources import ROOT

OTHER_SYSTEM = "cp27-cp27m-win32"


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Let pip see only these wheels."""
    index = tmp_path / "index"
    index.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", index.as_uri())
    monkeypatch.setattr(install, "PYTHON", Path(sys.executable))

    def offer(*wheels):
        for wheel in wheels:
            (index / f"{wheel}{'-py3-none-any' * (wheel.count('-') == 1)}.whl").touch()

    return offer


@pytest.mark.parametrize(
    ("wheels", "chosen"),
    [
        (["torch-2.16.0", "torch-2.13.0+cpu"], "torch==2.13.0"),
        ([f"torch-2.13.0-{OTHER_SYSTEM}", "torch-2.11.0"], "torch"),
    ],
)
def test_the_tested_torch_is_taken_where_it_has_a_wheel(offer, wheels, chosen):
    offer(*wheels)
    assert install.choose_torch() == chosen


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wheels", "message"),
    [
        (["pip-25.0", "torch-2.2.2"], "needs torch 2.4.1 or newer, and there is none for Python"),
        (["pip-25.0", f"torch-2.13.0-{OTHER_SYSTEM}"], "there is none for Python"),
        ([], "cannot reach its package index"),
    ],
)
def test_with_no_torch_it_says_why_and_leaves_nothing(offer, tmp_path, wheels, message):
    offer(*wheels)
    script = shutil.copy(ROOT / "install.py", tmp_path)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 1
    assert message in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_the_oldest_torch_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert f"torch>={install.OLDEST_TORCH},<3" in project["dependencies"]
