"""Reads the manual's code blocks, and runs its commands as a reader would."""

import os
import re
import shutil
import subprocess

import pytest

from mytorch_lite.course.resources import ROOT
from tests.grading.classroom import SCRIPTS


def page(path):
    return (ROOT / path).read_text(encoding="utf-8")


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_commands(text, folder, env=os.environ):
    """Run the `bash` blocks of `text` in one shell, and return what they print."""
    if not shutil.which("bash"):
        pytest.skip("the manual's commands need bash")
    script = "".join(blocks("bash", text))
    assert script
    env = env | {"PATH": os.pathsep.join([str(SCRIPTS), os.environ["PATH"]])}
    done = subprocess.run(
        ["bash", "-exc", script], cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
