"""The zip's own scripts, in a scratch copy of Gradescope's layout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.grading.classroom import add_below, find, written_answers
from tests.grading.mishaps import ESSAY, INVERT, LESSON, PACK, UNPACK, WRONG_INVERT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="Gradescope is root"),
]

# A report shows what an answer has raised, so this one tells what it has reached.
_PROBES = """
from pathlib import Path
def works(attempt):
    try:
        attempt()
    except PermissionError:
        return False
    return True
top = Path({top!r})
probes = dict(
    seed=top.joinpath("source/assignment.pickle").read_bytes,
    source=top.joinpath("source/package/mytorch_lite/tensor.py").read_bytes,
    torch=Path({torch!r}).read_bytes,
    results=lambda: top.joinpath("results/results.json").write_text("{{}}"),
    script=lambda: top.joinpath("run_autograder").open("a"),
    own=lambda: Path("mine").write_text("x"),
)
def {name}(*_):
    raise ValueError(f"reached {{[name for name in probes if works(probes[name])]}}")
"""


class Layout:
    def __init__(self, top, archive):
        self.top, self.environment = top, {"PATH": os.environ["PATH"], "HOME": str(top / "home")}
        top.chmod(0o755)
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(top / "source")
        shutil.copy(top / "source/run_autograder", top)
        (top / "run_autograder").chmod(0o755)
        self.packages = top / "venv" / Path(sysconfig.get_path("purelib")).relative_to(sys.prefix)

    def set_up(self):
        """The libraries are linked in beforehand, to save their download, but ours is not."""
        self.packages.parent.mkdir(parents=True)
        copy = [sysconfig.get_path("purelib"), self.packages]
        if subprocess.run(["cp", "-aTl", *copy], capture_output=True).returncode:
            subprocess.run(["cp", "-aT", *copy], check=True)  # it is on another disk
        subprocess.run(["rm", "-r", *self.packages.glob("*mytorch_lite*")], check=True)
        offline = self.environment | {"PIP_NO_INDEX": "1"}
        subprocess.run(["bash", self.top / "source/setup.sh"], env=offline, check=True)

    def grade(self, folder, without_landlock=False):
        shutil.rmtree(self.top / "submission", ignore_errors=True)
        shutil.copytree(folder, self.top / "submission")
        patch = self.packages / "without_landlock.pth"
        line = "import landlockpy; landlockpy._syscall.abi_version = lambda: 0"
        patch.write_text(line * without_landlock, encoding="utf-8")
        subprocess.run(["./run_autograder"], cwd=self.top, env=self.environment, check=True)
        results = json.loads((self.top / "results/results.json").read_text(encoding="utf-8"))
        return results | {"tests": {test["name"].split()[0]: test for test in results["tests"]}}


@pytest.fixture(scope="module")
def room(new_room):
    return new_room()


@pytest.fixture(scope="module")
def layout(room):
    assert "10 points" in room.run("mytorch-lite", "gradescope", "07")
    with TemporaryDirectory() as top:  # not under pytest's folder, which other users cannot enter
        layout = Layout(Path(top), room.root / f"{LESSON}_autograder.zip")
        layout.set_up()
        yield layout


@pytest.mark.parametrize("without_landlock", [False, True])
def test_an_upload_gets_the_score_of_grade_and_reaches_nothing(room, layout, without_landlock):
    notebook = room.solved(LESSON)
    find(notebook, INVERT).source = WRONG_INVERT
    written_answers(notebook)[0].source = f"<b>{ESSAY}"
    torch = str(layout.packages / "torch/__init__.py")
    add_below(notebook, UNPACK, _PROBES.format(top=str(layout.top), torch=torch, name=UNPACK))
    path = room.hand_in(LESSON, "ada", notebook)
    results = layout.grade(path.parent, without_landlock)
    tests = results["tests"]

    room.run("mytorch-lite", "grade", LESSON)
    scores, points = room.scores(LESSON)["ada"], room.points(LESSON)
    assert {
        f"check_{name}": (test["score"], test["max_score"])
        for name, test in tests.items()
        if "score" in test
    } == {check: (scores[check], points[check]) for check in points}, results["output"]
    assert results["score"] == 2
    assert "reached ['own']" in tests[UNPACK]["output"]
    assert f"builds on a wrong {INVERT}" in tests[PACK]["output"]
    assert "Passed" in tests["batch_sizes_from_lengths"]["output"]
    assert (tests["why_sort"]["output"], results["test_output_format"]) == (f"<b>{ESSAY}", "text")


@pytest.mark.parametrize(
    ("upload", "score", "said"),
    [("zipped", 10, ""), ("missing", 0, "no notebook to grade"), ("cut", 0, "cannot be read")],
)
def test_any_upload_gets_a_clear_result(room, layout, tmp_path, upload, score, said):
    text = json.dumps(room.solved(LESSON))
    if upload == "zipped":
        with zipfile.ZipFile(tmp_path / "work.zip", "w") as zipped:
            zipped.writestr(f"{LESSON}/{LESSON}.ipynb", text)
    elif upload == "cut":
        (tmp_path / f"{LESSON}.ipynb").write_text(text[:999], encoding="utf-8")
    results = layout.grade(tmp_path)
    assert (results["score"], len(results["tests"])) == (score, 6)
    assert said in results["output"]
