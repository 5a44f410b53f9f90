"""Work that a learner saved with an earlier release still opens, and earns all that it did.

Each zip in released/ is from `save`, with every lesson answered. Add new ones; never remake one.
"""

from pathlib import Path

import pytest

from mytorch_lite.course.learner.progress import progress
from mytorch_lite.course.learner.save_and_restore import restore
from mytorch_lite.course.notebook.cells import grade_id
from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.course.resources import MASTERS, master_path


@pytest.fixture(params=["0.1.0"])
def folder(request, tmp_path):
    restore(Path(__file__).parent / "released" / f"{request.param}.zip", tmp_path)
    assert len(list(tmp_path.glob("*.ipynb"))) >= 12
    return tmp_path


def grade_ids(path):
    return set(map(grade_id, read_notebook(path).cells))


def test_every_grade_id_is_still_in_its_master(folder):
    for path in folder.glob("*.ipynb"):
        assert grade_ids(path) <= grade_ids(master_path(MASTERS, path.stem))


@pytest.mark.slow
def test_every_answer_still_passes(folder):
    results = progress(folder)
    assert sum(result.earned for result in results) >= 134
    assert [note for result in results for note in result.notes] == []
