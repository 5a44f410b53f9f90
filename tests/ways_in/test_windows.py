"""The manual's own commands on Windows' Python, under wine, with accents and spaces in names."""

import shutil
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from mytorch_lite.course.notebook.read_file import read_notebook
from tests.course.notebooks import OPS, Notebook, exp
from tests.grading.classroom import Classroom, add_below, find, written_answers
from tests.manual.pages import blocks, page
from tests.term import lms
from tests.ways_in.checkout import copy_checkout
from tests.ways_in.wine import Windows, borrow_libraries, commands_in, wine_running

pytestmark = pytest.mark.windows

ADA = lms.Student("ada", "Ada", "King", 101)
ZOE = lms.Student("zoë d", "Zoë", "de la Cruz", 102)
LUKASZ = lms.Student("łukasz", "Łukasz", "Żak", 103)  # Windows-1252 lacks these letters
ESSAY = "Naïve: ∂L/∂x needs it."


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """Someone who has followed the README."""
    home = tmp_path_factory.mktemp("windows") / "Zoë Müller"
    checkout = copy_checkout(home / "mytorch lite")
    borrow_libraries(checkout / ".venv")
    windows = Windows(checkout / ".venv")
    [readme] = blocks("bat", page("README.md"))
    (_, *script), start = map(str.split, readme.splitlines())
    with wine_running():
        windows.run(["python", *script], checkout)  # only python.org's installer brings `py`
        windows.run(["cmd", "/c", *start, "--no-lab"], checkout)
        yield SimpleNamespace(home=home, checkout=checkout, run=windows.run)


@pytest.fixture(scope="module")
def work(user):
    wrong = "class Log(Function):\n    def forward(ctx, a):\n        while True: pass"
    notebook = Notebook(OPS).answer("Exp", f"# {ESSAY}\n{exp()}").answer("Log", wrong)
    notebook.cells.remove(notebook["check_Tanh"])  # for `update` to bring back
    return notebook.save(user.checkout / "my_notebooks")


def test_update_save_and_restore(user, work):
    old, new = user.checkout, user.home / "autre côté"
    (old / "my_notebooks" / "mes idées.txt").write_text(ESSAY, encoding="utf-8")

    assert f"Updated {OPS}.ipynb" in user.run("mytorch-lite update", old)
    user.run("mytorch-lite save", old)
    new.mkdir()
    shutil.copy(old / "mytorch_work.zip", new)
    user.run("mytorch-lite restore mytorch_work.zip", new)
    for name in (work.name, "mes idées.txt"):
        assert (new / "my_notebooks" / name).read_bytes() == work.with_name(name).read_bytes()


def test_progress_and_export(user, work):
    old = user.checkout
    printed = user.run("mytorch-lite progress", old, status=1)
    verdicts = {words[0]: words[2] for words in map(str.split, printed.splitlines()) if words[2:]}
    assert (verdicts["Exp"], verdicts["Log"]) == ("passes", "fails:")

    assert "yours: Exp" in user.run("mytorch-lite export", old)
    program = "import my_mytorch as m; print(m.Tensor([0.0]).exp().tolist())"
    assert user.run(["python", "-c", program], old / "my_notebooks") == "[1.0]\n"


@pytest.fixture(scope="module")
def collected(user):
    """A course after `collect`, and a function that follows the manual in it."""
    manual = page("docs/a-term.md")
    user.run(["mytorch-lite", "init", "cours d'été"], user.home)
    room = Classroom(user.home / "cours d'été")
    room.configure(*blocks("python", manual))
    students, column = [ADA, ZOE, LUKASZ], {"01 Tensor ops (7)": ""}
    lms.write_rows(room.root / "canvas.csv", lms.canvas_rows(students, column))
    commands = commands_in(manual)
    assert not any(wildcard in "".join(commands) for wildcard in "*?[")

    def follow(*verbs, status=0):
        """Run the manual's commands that begin with these words."""
        chosen = [c for c in commands if c.removeprefix("mytorch-lite ").startswith(verbs)]
        assert chosen
        return "".join(user.run(command, room.root, status) for command in chosen)

    follow("roster")
    assert rf"cours d'été\notebooks\release\{OPS}" in follow("release")
    follow("due")
    user.run("mytorch-lite handout --lesson 00 --out ../handout", room.root)

    works = {student: room.solved(OPS) for student in students}
    for notebook in works.values():
        written_answers(notebook)[0].source = ESSAY
    find(works[ZOE], "Pow").source = find(room.read("release", OPS), "Pow").source
    add_below(works[ADA], "setup", f"print({ESSAY!r})")
    files = {lms.canvas_name(s, f"{OPS} (é).ipynb", s is LUKASZ): nb for s, nb in works.items()}
    lms.write_zip(room.root / "submissions.zip", files)
    times = [["student", "time"], [LUKASZ.login, "2025-09-13 09:00 UTC"]]  # 12 hours late
    lms.write_rows(room.root / "times.csv", times)
    follow("collect")
    return room, follow


def test_a_class_from_init_to_the_question_before_grading(collected):
    room, follow = collected
    assert len(list(room.notebooks.glob(f"submitted/*/{OPS}"))) == 3
    assert "nothing was graded" in follow("grade ", status=1)
    assert room.scores(OPS) == {}


def test_a_class_from_grade_to_grades(user, collected):
    (room, follow), students = collected, [ADA, ZOE, LUKASZ]
    room.configure('c.Confinement.mode = "if_possible"')
    assert "Graded 3 of 3" in user.run("mytorch-lite grade 01 --jobs 1", room.root)
    assert ESSAY in str(read_notebook(room.path("autograded", OPS, ADA.login)))

    follow("marks 01 --among")
    for sheet in (room.notebooks / "marking" / OPS).iterdir():
        lms.fill_in(sheet, {student.login: ("1", "Très bien") for student in students})
    assert "left to mark: 0" in follow("marks 01 notebooks")
    follow("feedback")
    # Windows refuses to replace a file that is open or read-only, as the graded notebooks are.
    user.run(["mytorch-lite", "grade", "01", "--force", "--student", ZOE.login], room.root)
    follow("feedback")
    with ZipFile(room.root / "feedback.zip") as zipped:
        pages = [zipped.read(name).decode() for name in zipped.namelist()]
    assert len(pages) == 3 and all("Très bien" in text and ESSAY in text for text in pages)
    user.run("mytorch-lite report 01", room.root)
    follow("status", "grades")

    points = room.points(OPS)
    full, of_pow = sum(points.values()) + 1, sum(p for c, p in points.items() if "Pow" in c)
    uploaded = [row[5] for row in lms.read_rows(room.root / "upload.csv")[3:]]
    assert uploaded == [f"{score:.2f}" for score in (full, full - of_pow, 0.9 * full)]
