"""Whatever a learner does to a notebook, `progress`, `export` and both graders agree on it."""

import random
import re
import shutil
from copy import deepcopy

import nbformat
import pytest

from mytorch_lite.course.learner.export import export
from mytorch_lite.course.learner.progress import progress
from mytorch_lite.course.notebook.choose_file import choose
from mytorch_lite.course.notebook.read_file import NEW_CELL
from tests.grading.classroom import add_below, begin_with, find
from tests.grading.mishaps import ALL, INVERT, LESSON, PACK, UNPACK, WRONG_INVERT

SCRATCH = [
    "def helper(): return True",
    "def helper(): return False",
    "helper = 3",
    "from torch.nn.utils.rnn import PackedSequence",
    f"from torch.nn.utils.rnn import {PACK}",
    "np = None",
    "check = print",
    WRONG_INVERT,
    "exit()",
    "input()\ndef helper(): return True",
    "def broken(:",
    "%time 1 + 1",
]
FILE_NAMES = [f"{LESSON} (1).ipynb", "Untitled.ipynb", "homework/final.ipynb"]


def anywhere(rng, cells):
    return rng.randrange(len(cells) + 1)


def code_cell(rng, cells):
    return rng.choice([place for place, cell in enumerate(cells) if cell.cell_type == "code"])


def add(rng, cells):
    cells.insert(anywhere(rng, cells), NEW_CELL["code"](rng.choice(SCRATCH)))


def rebind_at_the_end(rng, cells):
    cells.append(NEW_CELL["code"](rng.choice(SCRATCH)))


def copy(rng, cells):
    cells.insert(anywhere(rng, cells), deepcopy(cells[code_cell(rng, cells)]))


def move(rng, cells):
    cell = cells.pop(code_cell(rng, cells))
    cells.insert(anywhere(rng, cells), cell)


def delete(rng, cells):
    del cells[code_cell(rng, cells)]


def retype(rng, cells):
    old = cells[place := code_cell(rng, cells)]
    new = NEW_CELL[rng.choice(["markdown", "raw"])](old.source, id=old.id, metadata=old.metadata)
    cells[place] = new


def strip_metadata(rng, cells):
    for cell in cells if rng.random() < 0.5 else rng.sample(cells, 10):
        cell.metadata, cell.id = {}, f"{rng.getrandbits(32):x}"


def live(room, seed, tmp_path):
    """A student fetches the lesson, solves it, makes a mess of it and hands the folder in."""
    rng, notebook = random.Random(seed), room.solved(LESSON)
    add_below(notebook, "setup", SCRATCH[0])
    begin_with(notebook, rng.choice([INVERT, PACK, UNPACK]), "assert helper()")
    deeds = [add, add, rebind_at_the_end, copy, move, delete, retype, strip_metadata]
    for deed in rng.choices(deeds, k=rng.randint(3, 10)):
        deed(rng, notebook.cells)
    if rng.random() < 0.3:
        notebook.metadata = {}
    home = tmp_path / str(seed)
    folder = shutil.copytree(room.path("release", LESSON).parent, home / LESSON)
    path = folder / f"{LESSON}.ipynb"
    if rng.random() < 0.4:
        path.unlink()
        path = folder / rng.choice(FILE_NAMES)
        path.parent.mkdir(exist_ok=True)
    path.write_text(nbformat.v4.writes_json(notebook), encoding="utf-8")
    return home, path


@pytest.fixture(scope="module")
def room(new_room):
    """Its points are not the package's, so home must go by the course's release."""
    room = new_room()
    lesson = room.notebooks / "lessons" / f"{LESSON}.py"
    text = lesson.read_text(encoding="utf-8").replace(f'"{PACK}" points=4', f'"{PACK}" points=7')
    lesson.write_text(text, encoding="utf-8")
    room.run("mytorch-lite", "build", LESSON)
    room.run("nbgrader", "generate_assignment", LESSON, "--force")
    assert find(room.read("release", LESSON), f"check_{PACK}").metadata.nbgrader.points == 7
    return room


def code_of(notebook):
    return [(c.source, c.metadata.get("nbgrader")) for c in notebook.cells if "outputs" in c]


@pytest.mark.parametrize("seed", range(100, 140))
def test_home_and_grading_would_run_the_same_cells(room, seed, tmp_path, monkeypatch):
    monkeypatch.setattr("mytorch_lite.course.learner.progress.run_on", lambda *_: None)
    home, path = live(room, seed, tmp_path)
    [result] = progress(home)
    graded = choose(path, [path], room.read("release", LESSON), max_mb=1).notebook
    assert code_of(result.notebook) == code_of(graded)


@pytest.mark.slow
def test_every_exercise_gets_the_same_points_and_the_export_holds_those_that_pass(room, tmp_path):
    at_home = {}
    for seed in range(12):
        home, _ = live(room, seed, tmp_path)
        [result] = progress(home)
        at_home[str(seed)] = {f"check_{e.name}": e.earned for e in result.exercises}
        shutil.copytree(home / LESSON, room.path("submitted", LESSON, str(seed)).parent)

        export(home, home)
        module = (home / "my_mytorch" / "nn" / "packing.py").read_text(encoding="utf-8")
        exported = re.findall(r"import (\w+)  # yours", module)
        assert set(exported) == {e.name for e in result.exercises if e.status == "passes"}, seed
    assert len({str(points) for points in at_home.values()}) >= 4  # the mess is no harmless one

    for grader in [("mytorch-lite", "grade"), ("nbgrader", "autograde")]:
        room.run(*grader, LESSON, "--force")
        graded = {
            student: {f"check_{name}": scores[f"check_{name}"] for name in ALL}
            for student, scores in room.scores(LESSON).items()
        }
        assert graded == at_home, grader
        with room.gradebook() as gradebook:
            for student in graded:
                gradebook.remove_submission(LESSON, student)
