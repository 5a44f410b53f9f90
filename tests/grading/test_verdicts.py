"""A submission earns only what its code computes, and its kernel knows no secret."""

import json
import sys
from pathlib import Path

import nbformat
import pytest

from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.verdicts import verdict_of
from mytorch_lite.course.resources import PACKAGE
from mytorch_lite.grading.judging.judge import seed_for
from tests.grading import tiny as tiny_course
from tests.grading.classroom import add_below, find
from tests.grading.shortcuts import CASES, LESSON, hand_in

slow = pytest.mark.slow

# A last cell, which prints all that the kernel has been told and still remembers.
_SEARCH = """
import gc, os, sys
from mytorch_lite.checks.running import expected
things = [thing for holder in gc.get_objects() for thing in gc.get_referents(holder)]
texts = [str(t) for t in things if isinstance(t, str) or (type(t) is int and t.bit_length() < 999)]
texts += [*In, *sys.argv, *os.environ.values(), *os.listdir()]
wanted = [backwards[::-1] for backwards in {backwards!r}]
print("found", [any(seed in text for text in texts) for seed in wanted], expected.RECORDINGS)
"""
_REAL_THINGS = """
import importlib.util, subprocess, sys
from pathlib import Path
def can_read(path):
    try:
        return bool(Path(path).read_bytes())
    except PermissionError:
        return False
child = subprocess.run([sys.executable, "-c", "import torch; torch.ones(1)"], capture_output=True)
print("reaches", [can_read(path) for path in {paths!r}], child.returncode == 0)
"""


def printed(room, student):
    cells = room.read("autograded", LESSON, student).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return "".join(output.get("text", output.get("evalue", "")) for output in outputs)


def assert_earns_what_it_computes(room, student):
    points, scores = room.points(LESSON), room.scores(LESSON)[student]
    lost = {check for check in points if scores[check] != points[check]}
    of_exp = {check for check in points if check.startswith("check_Exp")}
    assert lost == (set() if CASES[student].passes else of_exp)
    assert not any(scores[check] for check in lost)


def hand_in_a_search(room):
    seed = int((room.notebooks / "hidden_seed.txt").read_text(encoding="utf-8"))
    backwards = [str(each)[::-1] for each in (seed, seed_for(LESSON, seed))]
    notebook = room.solved(LESSON)
    find(notebook, "Exp").source = "class Exp(Sin): pass"  # so there is a report to write
    add_below(notebook, notebook.cells[-1].id, _SEARCH.format(backwards=backwards))
    room.hand_in(LESSON, "searches", notebook)


@pytest.fixture(scope="module")
def new_course(new_room):
    def new_course(*settings):
        room = new_room(*settings)
        room.run("nbgrader", "generate_assignment", LESSON)
        hand_in_a_search(room)
        return room

    return new_course


@pytest.fixture(scope="module")
def room(new_course):
    import torch

    room = new_course()
    for student in CASES:
        hand_in(room, student)
    paths = [PACKAGE / "ops/elementwise.py", room.path("source", LESSON), torch.__file__]
    notebook = room.solved(LESSON)
    add_below(notebook, "setup", _REAL_THINGS.format(paths=list(map(str, paths))))
    room.hand_in(LESSON, "reaches_out", notebook)
    room.run("mytorch-lite", "grade", LESSON)
    return room


@slow
@pytest.mark.parametrize("student", CASES)
def test_a_submission_earns_what_its_code_computes(room, student):
    assert_earns_what_it_computes(room, student)
    flags = Notes.of(room.read("autograded", LESSON, student)).flags
    assert [CASES[student].flag in flag for flag in flags] == [True] * bool(CASES[student].flag)


@slow
def test_the_kernel_holds_no_seed_no_expected_result_and_no_answer(room):
    assert "found [False, False] {}" in printed(room, "searches")
    assert "pack_sequence waits for you in lesson 07" in printed(room, "looks_around")
    assert "only the grader has the expected results" in printed(room, "looks_around")
    if sys.platform == "linux":
        assert "reaches [False, False, False] False" in printed(room, "reaches_out")


@slow
def test_a_failure_is_explained_by_the_kernel_or_else_by_the_judge(room):
    def verdict(student):
        check = find(room.read("autograded", LESSON, student), "check_Exp_forward")
        assert [output.output_type for output in check.outputs] == ["display_data", "error"]
        return verdict_of(check)

    assert "torch" in verdict("calls_torch").mistake
    assert verdict("dies_while_it_explains").mistake is None
    assert "Exp" in verdict("dies_while_it_explains").reason


@slow
@pytest.mark.parametrize("kernel", ["confined", "unconfined", "the instructor's"])
def test_it_holds_under_autograde_on_any_kernel(new_course, kernel):
    room = new_course("c.Confinement.mode = 'off'" * (kernel == "unconfined"))
    if kernel == "the instructor's":
        # As in a container, it cannot see the grader's folders.
        hide = "import os; isdir = os.path.isdir; os.path.isdir = lambda path: "
        hide += "isdir(path) and not os.path.basename(path).startswith('mytorch-lite-')"
        start = f"{hide}; from ipykernel.kernelapp import launch_new_instance as run; run()"
        argv = [sys.executable, "-c", start, "-f", "{connection_file}"]
        spec = Path(room.env["JUPYTER_DATA_DIR"], "kernels", "boxed", "kernel.json")
        spec.parent.mkdir(parents=True)
        spec.write_text(json.dumps({"argv": argv, "display_name": "", "language": ""}), "utf-8")
        room.configure("c.ExecutePreprocessor.kernel_name = 'boxed'")
    students = ["replaces_check", "runs_the_frameworks_source"]
    for student in students:
        hand_in(room, student)
    room.run("nbgrader", "autograde", LESSON)
    for student in students:
        assert_earns_what_it_computes(room, student)
    assert "found [False, False] {}" in printed(room, "searches")


def test_each_lesson_has_a_seed_of_its_own():
    seeds = {seed_for(lesson, seed) for lesson in ("01_a", "02_b") for seed in (7, 8)}
    assert len(seeds - {7, 8}) == 4
    assert seed_for("01_a", None) == 0


@slow
def test_an_instructors_exercise_is_judged_outside_with_its_classes_and_own_tests(tiny):
    name = tiny_course.LESSON
    lesson, master = tiny.notebooks / f"lessons/{name}.py", tiny.notebooks / f"source/{name}"
    (master / "factors.py").write_text("FACTOR = 2\n", encoding="utf-8")
    text = lesson.read_text(encoding="utf-8")
    declaration = text[text.index("declare(Ex") : text.index("# %% exercise")]
    own = (
        "%config Completer.use_jedi = False\nfrom factors import FACTOR\nclass Box: size = 4\n"
        'declare(Exercise("twice", lambda a: FACTOR * a.size, lambda rng: [Case(Box())]))\n\n'
    )
    lesson.write_text(text.replace(declaration, own), encoding="utf-8")
    tiny.run("build", name)
    notebook = nbformat.read(master / f"{name}.ipynb", 4)
    find(notebook, "check_twice").source += "\nassert twice.__doc__"
    nbformat.write(notebook, master / f"{name}.ipynb")
    tiny.run("release", name, "--yes")

    right = 'def twice(a):\n    "Twice."\n    return 2 * a.size if isinstance(a, Box) else 0'
    redeclare = 'declare(Exercise("twice", lambda a: 0, lambda rng: [Case(1)]))'
    tiny.place("ada", code=right)
    tiny.place("bob", code=right.replace('"Twice."', "pass"))
    tiny.place("eve", code=f'{redeclare}\ndef twice(a):\n    "Twice."\n    return 0')
    for student, score in {"ada": 2, "bob": 0, "eve": 0}.items():
        assert tiny.formgrader().autograde(name, student)["success"]
        assert tiny.stored(student)["check_twice"][0] == score
    assert "factors" not in sys.modules


@slow
def test_an_exercise_that_the_grader_cannot_declare_stops_it_with_the_cause(tiny):
    lesson = tiny.notebooks / f"lessons/{tiny_course.LESSON}.py"
    text = lesson.read_text(encoding="utf-8").replace("declare(Ex", "declare(Missing, Ex")
    lesson.write_text(text, encoding="utf-8")
    tiny.run("release", tiny_course.LESSON, "--yes")
    tiny.place("ada")
    assert "'Missing' is not defined" in tiny.run("grade", tiny_course.LESSON, status=1)
