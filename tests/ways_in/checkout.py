"""A copy of this checkout, as a fresh clone would have it."""

import shutil
import subprocess

from mytorch_lite.course.resources import ROOT


def copy_checkout(to):
    working_files = [".git", ".venv", "my_notebooks", "__pycache__", ".*_cache", ".hypothesis"]
    shutil.copytree(ROOT, to, ignore=shutil.ignore_patterns(*working_files))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "copy"]):
        subprocess.run(["git", *command], cwd=to, check=True, capture_output=True)
    return to
