import os
import subprocess
import sys
import zipfile

import pytest

from mytorch_lite.cli import main
from mytorch_lite.course import definitions
from mytorch_lite.course.resources import ROOT
from mytorch_lite.course.syllabus import LESSONS, MODEL_ANSWERS
from tests.course.notebooks import CONCAT, Notebook

pytestmark = pytest.mark.slow


def wheel_of(project, folder, *options):
    """Without options, `build` makes an sdist, and the wheel from that."""
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, *options]
    subprocess.run([*command, project], check=True, capture_output=True)
    [wheel] = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as zipped:
        zipped.extractall(folder / "site")
    return folder / "site"


def run_with(site, *arguments):
    env = os.environ | {"PYTHONPATH": str(site)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=env, cwd=site.parent, capture_output=True, encoding="utf-8")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return wheel_of(ROOT, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def handout(installed, tmp_path_factory):
    """Written by the installed package, and itself installed."""
    folder = tmp_path_factory.mktemp("handout")
    for lesson in ("09", "05"):
        arguments = ["handout", "--lesson", lesson, "--out", folder / "project"]
        assert run_with(installed, "-m", "mytorch_lite.cli", *arguments).stderr == ""
    assert "## In Colab" in (folder / "project" / "README.md").read_text(encoding="utf-8")
    return wheel_of(folder / "project", folder, "--wheel")


def test_lessons_and_data_travel_in_the_wheel(installed, tmp_path):
    code = "from mytorch_lite.course.resources import *; print(ASSETS, LESSON_SOURCES, sep='\\n')"
    assets, lessons = run_with(installed, "-c", code).stdout.splitlines()
    assert assets.startswith(str(installed))
    assert {path.name for path in installed.glob("*/bundled/assets/*")} == {"alice", "cmudict"}
    assert lessons.startswith(str(installed))
    assert [path.stem for path in sorted(installed.rglob("lessons/*.py"))] == list(LESSONS)
    assert (
        installed / "mytorch_lite/course/learner/jupyter_config/labconfig/page_config.json"
    ).exists()
    run_with(installed, "-m", "mytorch_lite.cli", "start", tmp_path, "--no-lab")
    assert [path.stem for path in sorted(tmp_path.iterdir())] == list(LESSONS)


def test_a_handout_holds_no_lesson_and_only_earlier_answers(handout):
    assert not [
        p for p in handout.rglob("*") if p.suffix in (".ipynb", ".pyc") or p.stem in LESSONS
    ]
    assert list(handout.rglob("cmudict/train.csv")) and list(handout.rglob("licenses/LICENSE"))
    for name, answer in MODEL_ANSWERS.items():
        path = handout / "mytorch_lite" / definitions.file_of(answer.module)
        definition = definitions.find(path.read_text(encoding="utf-8"), name)
        assert definitions.is_stub(definition) == (answer.lesson >= CONCAT), name


def test_a_stub_names_its_lesson(handout):
    error = run_with(handout, "-c", "from mytorch_lite import *; cat([Tensor.ones(1)])").stderr
    assert f"NotImplementedError: cat waits for you in lesson {CONCAT}" in error


def test_the_open_lesson_passes_and_exports_on_a_handout(handout, tmp_path):
    Notebook(CONCAT).solve().save(tmp_path / CONCAT)
    listing = run_with(handout, "-m", "mytorch_lite.cli", "export", tmp_path).stdout
    assert "yours: Cat, cat, Split, split, chunk, stack" in listing
    assert "not in this handout: batch_sizes_from_lengths" in listing


def test_a_wrong_lesson_or_a_used_folder_is_refused(tmp_path, capsys):
    (tmp_path / "mine.txt").touch()
    assert main(["handout", "--lesson", "99", "--out", str(tmp_path / "new")]) == 1
    assert main(["handout", "--lesson", "5", "--out", str(tmp_path)]) == 1
    errors = capsys.readouterr().err
    assert "there is no lesson 99" in errors and "did not write it" in errors
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
