"""Follows the learner's guide on one server, and carries the work to another."""

import shutil

import pytest

from tests.course.notebooks import OPS, Notebook, exp
from tests.manual.pages import page, run_commands

pytestmark = pytest.mark.slow

START, FIRST_SERVER = page("docs/learners-guide.md").split("## See what passes")
FIRST_SERVER, NEXT_SERVER = FIRST_SERVER.split("On the next server")


def test_start_progress_export_save_and_restore(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for server in (old, new):
        server.mkdir()
        run_commands(START, server)
    work = Notebook(OPS).answer("Exp", exp()).save(old / "my_notebooks")

    assert "There is more to do." in run_commands(FIRST_SERVER, old)
    assert (old / "my_notebooks" / "my_mytorch" / "tensor.py").exists()
    [answers] = old.glob("my_notebooks/my_mytorch/answers/*01*.py")
    assert "ctx.out.copy()" in answers.read_text(encoding="utf-8")

    shutil.copy(old / "mytorch_work.zip", new)
    run_commands(NEXT_SERVER, new)
    assert (new / work.relative_to(old)).read_bytes() == work.read_bytes()
