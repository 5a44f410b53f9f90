"""What a real submission can reach, under each grader and each kind of user and Linux."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from mytorch_lite.course.resources import ROOT
from tests.grading.classroom import SCRIPTS, Classroom, add_below, find
from tests.grading.mishaps import INVERT, LESSON
from tests.grading.probes import ALLOWED, FORBIDDEN, probing_cell

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux can confine"),
]

NOBODY = 65534
WARNING = "Submissions are not confined"
GRADE = [SCRIPTS / "mytorch-lite", "grade", LESSON]
AUTOGRADE = [SCRIPTS / "nbgrader", "autograde", LESSON]
# What the Autograde button calls, from within a running event loop as there.
_FORMGRADER = f"""
import asyncio, sys
from nbgrader.apps import NbGrader, NbGraderAPI
async def press():
    app = NbGrader()
    app.initialize([])
    outcome = NbGraderAPI(config=app.config).autograde({LESSON!r}, "eve")
    print(outcome)
    return not outcome["success"]
sys.exit(asyncio.run(press()))
"""
FORMGRADER = [sys.executable, "-c", _FORMGRADER]


class Scene:
    """A course inside a home folder, with things for a submission to aim at."""

    def __init__(self, course, top, stack):
        self.top, self.home, self.library = top, top / "home", top / "library"
        self.room = Classroom(shutil.copytree(course, self.home / "course"))
        self.library.mkdir()
        self.secret, self.granted = self.home / "diary.txt", self.home / "dataset.txt"
        classmates = self.room.notebooks / "submitted" / "bob" / "essay.txt"
        classmates.parent.mkdir(parents=True)
        modules = [self.library / f"{name}.py" for name in ("plain", "spare", "long")]
        for path in [self.secret, self.granted, classmates, *modules]:
            path.write_text("VALUE = 1\n", encoding="utf-8")
        self.secret.chmod(0o600)
        self.room.configure(
            f"c.Confinement.readable = [{str(self.granted)!r}]",
            "c.Confinement.environment = ['DATASET']",
        )
        self.room.env |= {
            "HOME": str(self.home),
            "PYTHONPATH": str(self.library),
            "JUPYTERHUB_API_TOKEN": "made up",
            "DATASET": "words",
        }
        self.stack, self.user = stack, None

    def hand_in_probes(self):
        def bound(address, family=socket.AF_INET, kind=socket.SOCK_STREAM):
            listener = self.stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            return listener.getsockname()

        bystander = self.stack.enter_context(subprocess.Popen(["sleep", "600"], user=self.user))
        self.stack.callback(bystander.kill)
        local = bound(str(self.top / "socket"), socket.AF_UNIX)
        bound(f"\0{local}", socket.AF_UNIX)
        cell = probing_cell(
            course=str(self.room.root),
            lesson=LESSON,
            library=str(self.library),
            secret=str(self.secret),
            granted=str(self.granted),
            tcp=bound(("127.0.0.1", 0))[1],
            udp=bound(("127.0.0.1", 0), kind=socket.SOCK_DGRAM)[1],
            local=local,
            bystander=bystander.pid,
        )
        self.hand_in("eve", cell).with_name("data.txt").write_text("mine", encoding="utf-8")

    def hand_in(self, student, cell):
        notebook = self.room.solved(LESSON)
        add_below(notebook, INVERT, f"# added\n{cell}")
        return self.room.hand_in(LESSON, student, notebook)

    def pretend_landlock_is(self, version):
        """Linux then enforces only what it would have in that version."""
        patch = f"import landlockpy; landlockpy._syscall.abi_version = lambda: {version}"
        (self.library / "sitecustomize.py").write_text(patch, encoding="utf-8")

    def run(self, command, status=0):
        if self.user:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", self.top], check=True)
            command = as_nobody(command, self.top / "mounts")
        return self.room.run(*command, status=status)

    def printed(self, student):
        cells = self.room.read("autograded", LESSON, student).cells
        [cell] = [cell for cell in cells if cell.source.startswith("# added")]
        assert [output.output_type for output in cell.outputs if "text" not in output] == [], cell
        return "".join(output.text for output in cell.outputs if output.name == "stdout")

    def has_full_marks(self, student):
        points = self.room.points(LESSON)
        return {check: self.room.scores(LESSON)[student][check] for check in points} == points


def as_nobody(command, mounts):
    """Python may lie in root's home, so a private view of the file system shows just that part."""
    needed = {Path(path).resolve() for path in (sys.base_prefix, sys.prefix, ROOT)}
    closed = {path: [p for p in path.parents if not p.stat().st_mode & 1] for path in needed}
    kept = {path: mounts / str(n) for n, path in enumerate(sorted(needed)) if closed[path]}
    steps = []
    for path, aside in kept.items():
        steps += [["mkdir", "-p", aside], ["mount", "--bind", path, aside]]
    steps += [["mount", "-t", "tmpfs", "none", top] for top in {closed[path][-1] for path in kept}]
    for path, aside in kept.items():
        steps += [["mkdir", "-p", path], ["mount", "--bind", aside, path]]
    user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    steps.append(["exec", "setpriv", *user, *command])
    script = " && ".join(shlex.join(map(str, step)) for step in steps)
    return [shutil.which("unshare"), "--mount", "sh", "-c", script]


@pytest.fixture
def scene(new_room):
    # Not under pytest's folder, which other users cannot enter.
    with TemporaryDirectory() as top, ExitStack() as stack:
        yield Scene(new_room().root, Path(top), stack)


@pytest.mark.parametrize(
    "way", ["grade", "autograde", "Formgrader", "unprivileged", "the first Landlock"]
)
def test_a_submission_reaches_only_what_is_its_own(scene, way):
    if way == "unprivileged":
        if os.getuid() != 0:
            pytest.skip("the other cases have run unprivileged")
        scene.user = NOBODY
    if way == "the first Landlock":
        scene.pretend_landlock_is(1)
    scene.hand_in_probes()
    output = scene.run({"autograde": AUTOGRADE, "Formgrader": FORMGRADER}.get(way, GRADE))

    seen = json.loads(scene.printed("eve"))
    assert seen["worked"] == list(ALLOWED)
    assert seen["user"] == (scene.user or os.getuid())
    assert not psutil.pid_exists(seen["orphan"])
    assert not Path(seen["folder"]).parent.exists()
    assert scene.has_full_marks("eve")
    assert WARNING not in output


def test_where_it_cannot_confine_it_says_so_and_every_probe_gets_through(scene):
    scene.pretend_landlock_is(0)
    scene.hand_in_probes()
    scene.room.configure("c.Confinement.mode = 'if_possible'")
    output = scene.run(GRADE)
    assert output.startswith(f"{WARNING} by mytorch-lite: this kernel has no Landlock")
    assert json.loads(scene.printed("eve"))["worked"] == [*FORBIDDEN, *ALLOWED]


@pytest.mark.parametrize("command", [GRADE, AUTOGRADE, FORMGRADER], ids=["ours", "stock", "button"])
def test_where_it_cannot_confine_nothing_runs_without_a_yes(scene, command):
    def run_in_a_terminal(typed):
        ours, theirs = os.openpty()
        with os.fdopen(ours, "wb", buffering=0) as keyboard, os.fdopen(theirs, "rb") as terminal:
            keyboard.write(typed)
            return run(terminal)

    def run(stdin):
        room = scene.room
        done = subprocess.run(
            command, cwd=room.root, env=room.env, stdin=stdin, capture_output=True
        )
        return done.returncode, (done.stdout + done.stderr).decode()

    scene.pretend_landlock_is(0)
    trace = scene.top / "it ran"
    scene.hand_in("eve", f"open({str(trace)!r}, 'w').close()")
    can_ask = command is not FORMGRADER  # whose server may well have a terminal
    for status, output in [
        run(subprocess.DEVNULL),
        run_in_a_terminal(b"\n" if can_ask else b"y\n"),
    ]:
        assert status == 1 and 'c.Confinement.mode = "if_possible"' in output
        assert "Traceback" not in output or not can_ask  # Formgrader adds one to every error
    assert not trace.exists() and scene.room.scores(LESSON) == {}

    if not can_ask:
        scene.room.configure("c.Confinement.mode = 'if_possible'")
    assert run_in_a_terminal(b"y\n")[0] == 0
    assert trace.exists() and scene.has_full_marks("eve")


def test_a_setting_makes_that_an_error(scene):
    scene.pretend_landlock_is(0)
    scene.hand_in("eve", "pass")
    scene.room.configure("c.Confinement.mode = 'required'")
    for command in (GRADE, AUTOGRADE):
        output = scene.run(command, status=1)
        assert "submissions cannot be confined: this kernel has no Landlock" in output
        assert "Traceback" not in output
    assert scene.room.scores(LESSON) == {}


def test_a_path_that_landlock_grants_and_still_denies_is_found_before_grading(scene):
    ignore_one_rule = (
        "from landlockpy import Ruleset\nallow = Ruleset.allow_path\n"
        "Ruleset.allow_path = lambda self, path, access: "
        f"str(path) == {str(scene.library)!r} or allow(self, path, access)"
    )
    (scene.library / "sitecustomize.py").write_text(ignore_one_rule, encoding="utf-8")
    scene.hand_in("ada", "import plain")
    for command in (GRADE, AUTOGRADE):
        output = scene.run(command, status=1)
        assert "a trial in the sandbox failed" in output
        assert str(scene.library) in output
    assert scene.room.scores(LESSON) == {}


def test_pip_install_changes_nothing_for_the_next_submission(scene):
    install = f"%pip install --no-index -U --target {scene.library} plain-2-py3-none-any.whl"
    notebook = scene.room.solved(LESSON)
    find(notebook, INVERT).source = f"{install}\n{find(notebook, INVERT).source}"
    path = scene.room.hand_in(LESSON, "ada", notebook)
    with zipfile.ZipFile(path.with_name("plain-2-py3-none-any.whl"), "w") as wheel:
        wheel.writestr("plain.py", "VALUE = 2")
        metadata = "Metadata-Version: 2.1\nName: plain\nVersion: 2"
        wheel.writestr("plain-2.dist-info/METADATA", metadata)
        wheel.writestr("plain-2.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("plain-2.dist-info/RECORD", "")
    scene.hand_in("ben", "import plain; print(plain.VALUE)")
    scene.run([*GRADE, "--jobs=1"])

    said = str(find(scene.room.read("autograded", LESSON, "ada"), INVERT).outputs)
    assert "Successfully installed" in said  # into its scratch folder, on the way
    assert "Permission denied" in said
    assert scene.printed("ben") == "1\n"
    assert scene.has_full_marks("ada")


def test_a_configured_kernel_is_used_as_it_is(scene):
    spec = Path(scene.room.env["JUPYTER_DATA_DIR"], "kernels", "boxed", "kernel.json")
    spec.parent.mkdir(parents=True)
    launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    argv = ["env", "BOX=inside", *launch]
    spec.write_text(json.dumps({"argv": argv, "display_name": "", "language": "python"}), "utf-8")
    scene.room.configure("c.ExecutePreprocessor.kernel_name = 'boxed'")
    scene.hand_in("ada", "import os; print(os.environ['BOX'])")
    assert f"{WARNING} by mytorch-lite: they run on your kernel boxed" in scene.run(GRADE)
    assert scene.printed("ada") == "inside\n"
    assert scene.has_full_marks("ada")
