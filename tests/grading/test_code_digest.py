"""An upgrade puts a grade out of date only if it could change a verdict."""

import shutil

import nbformat
import pytest

from mytorch_lite.course.resources import MASTERS, PACKAGE, master_path
from mytorch_lite.grading.records import code_digest, provenance

LESSON = nbformat.read(master_path(MASTERS, "01_tensor_ops"), 4)
CODE, WORDS = "changed = True", '# A comment.\n"""A docstring."""'


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(PACKAGE, tmp_path_factory.mktemp("copy") / "package", ignore=ignored)


@pytest.mark.parametrize(
    ("file", "addition", "counts"),
    [
        ("checks/values.py", CODE, True),
        ("checks/values.py", WORDS, False),
        ("checks/exercises/lesson_01/exp_op.py", CODE, True),
        ("checks/exercises/shared/elementwise.py", CODE, True),
        ("checks/exercises/shared/gru.py", CODE, False),
        ("checks/exercises/lesson_03/record.py", CODE, False),
        ("checks/showing/html.py", CODE, False),
        ("tensor.py", CODE, True),
        ("gpt2/model.py", CODE, False),
        ("widgets/derivative.py", CODE, False),
        ("course/notebook/rebuild.py", CODE, True),
        ("course/notebook/kernels/outputs.py", CODE, True),
        ("grading/judging/inside.py", CODE, True),
        ("course/learner/zip_format.py", CODE, False),
        ("grading/term/marks.py", CODE, False),
    ],
)
def test_what_counts_for_a_lesson(package, monkeypatch, file, addition, counts):
    for module in (code_digest, provenance):
        monkeypatch.setattr(module, "PACKAGE", package)
    assert (package / file).is_file()
    before = provenance._checks_digest([LESSON])
    with (package / file).open("a", encoding="utf-8") as source:
        source.write(f"\n{addition}\n")
    assert (provenance._checks_digest([LESSON]) != before) == counts
