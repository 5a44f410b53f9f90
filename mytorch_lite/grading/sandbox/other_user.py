"""Keeps a kernel from the grader's files by their permissions alone. It needs root."""

import os
from pathlib import Path

from mytorch_lite.course.notebook.kernels import linux


def become(user: int, scratch: Path) -> None:
    """Give the scratch folder to the user, and go on as that user for good."""
    for path in [scratch, *scratch.rglob("*")]:
        os.chown(path, user, user, follow_symlinks=False)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    linux.die_with_parent()  # a change of user cancels that
