"""`mytorch-lite grade` over time: killed, run again, and given new submissions."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import psutil
import pytest

from tests.grading.classroom import add_below, begin_with, find, written_answers
from tests.grading.mishaps import ESSAY, HANG, INVERT, LESSON, PACK, WRONG_INVERT
from tests.grading.tiny import CODE
from tests.waiting import wait_until

pytestmark = pytest.mark.slow

LATER = "2030-01-02 10:00:00.000000 UTC"
PATIENCE = 900  # seconds; only a failing test waits this long


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def earned(room, student):
    scores = room.scores(LESSON)[student]
    return {check: scores[check] for check in room.points(LESSON)}


@pytest.fixture
def scratches():
    with TemporaryDirectory() as folder:  # pytest's own are too long a path for a socket
        yield Path(folder)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a job finishes its submission")
def test_a_killed_run_leaves_nothing_behind_and_the_next_finishes(new_room, tmp_path, scratches):
    room, go_on = new_room("c.Execute.timeout = None"), tmp_path / "go_on"
    room.env["TMPDIR"] = str(scratches)
    for student in "abc":
        notebook = room.solved(LESSON)
        if student == "b":
            start = "import os, time; os.system('sleep 600 & echo $! > pid; mv pid orphan')"
            wait = f"while not os.path.exists({str(go_on)!r}): time.sleep(0.1)"
            add_below(notebook, PACK, f"{start}\n{wait}")
        room.hand_in(LESSON, student, notebook)

    with room.start("mytorch-lite", "grade", LESSON, "--jobs=1") as grader:
        try:
            wait_until(lambda: any(scratches.glob("*/work/orphan")), PATIENCE)
            orphan = int(next(scratches.glob("*/work/orphan")).read_text(encoding="utf-8"))
            children = psutil.Process(grader.pid).children
            # A worker, the fork server, a kernel and what that has started.
            wait_until(
                lambda: sum(not has_ended(c) for c in children(recursive=True)) == 4, PATIENCE
            )
            descendants = children(recursive=True)
        finally:
            grader.kill()
    assert orphan in [process.pid for process in descendants]
    wait_until(lambda: all(map(has_ended, descendants)), PATIENCE)
    assert list(scratches.iterdir()) == []
    assert earned(room, "a") == room.points(LESSON)
    assert set(earned(room, "b").values()) == {None}

    go_on.touch()
    assert "Graded 2 of 3" in room.run("mytorch-lite", "grade", LESSON)
    assert all(earned(room, student) == room.points(LESSON) for student in "abc")


def test_a_regrade_keeps_manual_grades_and_comments(new_room):
    room = new_room("c.LateSubmissionPlugin.penalty_method = 'zero'")
    notebook = room.solved(LESSON)
    essay = written_answers(notebook)[0]
    essay.source = ESSAY
    for student in ("ada", "bob"):
        room.hand_in(LESSON, student, notebook)
    assert "mark by hand in Formgrader: 2" in room.run("mytorch-lite", "grade", LESSON)
    where = (essay.id, LESSON, LESSON, "ada")
    with room.gradebook() as gradebook:
        gradebook.find_grade(*where).manual_score = 0.5
        gradebook.find_comment(*where).manual_comment = "Half right."
        # Both of her attempts are late, so the newer one counts.
        gradebook.update_or_create_assignment(LESSON, duedate="2020-01-01 12:00:00 UTC")

    begin_with(notebook, INVERT, "import os; os._exit(0)")
    room.hand_in(LESSON, "ada", notebook, LATER)
    assert "Graded 1 of 2" in room.run("mytorch-lite", "grade", LESSON)
    assert earned(room, "ada")[f"check_{PACK}"] == 0  # not the score of the first submission
    assert "Graded 2 of 2" in room.run("mytorch-lite", "grade", LESSON, "--force")
    with room.gradebook() as gradebook:
        assert gradebook.find_grade(*where).score == 0.5
        assert gradebook.find_comment(*where).comment == "Half right."
        late = gradebook.find_submission(LESSON, "ada")
        assert late.late_submission_penalty == late.score > 0


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for the fork server")
def test_what_the_system_kills_is_left_for_the_next_run(new_room, scratches):
    room = new_room("c.Execute.timeout = None")
    room.env["TMPDIR"] = str(scratches)
    for student in "abc":
        notebook = room.solved(LESSON)
        if student != "c":
            mark = f"import os; os.mkdir(f'{student}.{{os.getpid()}}.{{os.getppid()}}')"
            add_below(notebook, PACK, f"{mark}\n{HANG}")
        room.hand_in(LESSON, student, notebook)

    with room.start("mytorch-lite", "grade", LESSON, "--jobs=1") as grader:
        for student, kernel_or_server in [("a", 1), ("b", 2)]:
            pattern = f"*/work/{student}.*"
            wait_until(lambda pattern=pattern: any(scratches.glob(pattern)), PATIENCE)
            pid = next(scratches.glob(pattern)).name.split(".")[kernel_or_server]
            psutil.Process(int(pid)).kill()
        output, _ = grader.communicate()
    for student in "ab":
        assert f"{student}: not graded: its kernel was killed" in output
        assert set(earned(room, student).values()) == {None}
    assert earned(room, "c") == room.points(LESSON)
    assert list(scratches.iterdir()) == []


def test_submissions_share_nothing_and_none_outlasts_its_time(new_room):
    room = new_room("c.GradingLimits.notebook_seconds = 6")
    for student in ("a", "b"):
        notebook = room.solved(LESSON)
        draw = "import random; print(np.random.rand(), random.random(), Tensor.randn(1).item())"
        add_below(notebook, "setup", f"{draw}\nprint(hasattr(np, 'mark')); np.mark = 1")
        if student == "a":
            add_below(notebook, f"check_{PACK}", "import time; time.sleep(1e6)")
        room.hand_in(LESSON, student, notebook)
    output = room.run("mytorch-lite", "grade", LESSON, "--jobs=1")

    def printed_by(student):
        cells = room.read("autograded", LESSON, student).cells
        [cell] = [cell for cell in cells if "np.mark" in cell.source]
        return "".join(output.text for output in cell.outputs).split()

    (*first, _), (*second, marked) = printed_by("a"), printed_by("b")
    assert len({*first, *second}) == 6
    assert marked == "False"
    assert "a: The notebook passed the limit of 6 seconds" in output
    assert earned(room, "b") == room.points(LESSON)


def test_without_fork_it_uses_ordinary_kernels(new_room):
    room = new_room("def hook(**_): print('hooked')", "c.Autograde.post_convert_hook = hook")
    room.configure("c.Confinement.mode = 'if_possible'")
    notebook = room.solved(LESSON)
    find(notebook, INVERT).source = WRONG_INVERT
    room.hand_in(LESSON, "ada", notebook)
    script = "import os, sys; from mytorch_lite import cli, grading; import nbgrader; del os.fork"
    command = [sys.executable, "-c", f"{script}; sys.exit(cli.main(['grade', '07']))"]
    output = room.run(*command)
    assert "not confined by mytorch-lite: confinement needs Linux" in output
    assert "hooked" in output
    lost = {check for check, score in earned(room, "ada").items() if score == 0}
    assert lost == {f"check_{INVERT}", f"check_{PACK}"}


def test_an_ordinary_assignment_is_graded_by_nbgraders_own_rules(new_room):
    def cell(source, grade_id, **nbgrader):
        plain = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
        metadata = {"nbgrader": plain | nbgrader | {"grade_id": grade_id}}
        return nbformat.v4.new_code_cell(source, id=grade_id, metadata=metadata)

    room = new_room()
    partial_credit = cell("x / 2", "test", grade=True, locked=True, points=4)
    master = nbformat.v4.new_notebook(
        cells=[cell("x = 8", "answer", solution=True), partial_credit]
    )
    master.metadata.kernelspec = {"name": "python3", "display_name": "Python", "language": "python"}
    room.path("source", "quiz").parent.mkdir()
    nbformat.write(master, room.path("source", "quiz"))
    room.run("nbgrader", "generate_assignment", "quiz")
    notebook = room.read("release", "quiz")
    find(notebook, "answer").source = "x = 3"
    for student in ("ada", "bob", "cut"):
        path = room.hand_in("quiz", student, notebook)
    path.write_text("{", encoding="utf-8")

    room.run("nbgrader", "autograde", "quiz", "--student=ada")
    output = room.run("mytorch-lite", "grade", "quiz", status=1)
    assert "Graded 1 of 3" in output
    assert "cut: Not graded" in output
    assert room.scores("quiz") == {
        "ada": {"test": 1.5},
        "bob": {"test": 1.5},
        "cut": {"test": None},
    }


@pytest.mark.skipif(sys.platform != "linux", reason="a worker ends itself with SIGKILL")
def test_a_worker_that_is_killed_costs_no_other_submission(tiny):
    tiny.configure(
        "import os",
        "def hook(notebooks, **_): '/b/' in notebooks[0] and os.kill(os.getpid(), 9)",
        "c.Autograde.pre_convert_hook = hook",
    )
    for student in "abcd":
        tiny.place(student, code=f"%cd .\n{CODE['right']}")
    output = tiny.run("grade", "90", "--jobs=2", status=1)
    assert "b: not graded: the process that graded it was killed" in output
    assert [result.raw_score for result in tiny.results().values()] == [2, 0, 2, 2]
