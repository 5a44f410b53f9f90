"""The manual's own commands on Windows' Python, under wine, with accents and spaces in names."""

import shutil
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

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


def commands_of_the_readme():
    [block] = blocks("bat", page("README.md"))
    (_, *script), start = map(str.split, block.splitlines())
    return ["python", *script], ["cmd", "/c", *start]  # only python.org's installer brings `py`


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """Someone who has followed the README."""
    checkout = copy_checkout(tmp_path_factory.mktemp("windows") / "Zoë Müller" / "mytorch lite")
    borrow_libraries(checkout / ".venv")
    windows, (install, start) = Windows(checkout), commands_of_the_readme()
    with wine_running():
        windows.run(install, checkout)
        windows.run([*start, "--no-lab"], checkout)
        yield windows


def test_start_opens_jupyterlab_where_a_check_passes(user, tmp_path):
    _, start = commands_of_the_readme()
    with user.lab(start, user.checkout, tmp_path) as lab:
        lab.open(f"{OPS}.ipynb")
        lab.set_source("Exp", exp())
        lab.run("setup", "Exp", "check_Exp_backward")
        expect(lab.output("check_Exp_backward")).to_contain_text("Passed")
        lab.close()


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
    room.configure(*blocks("python", manual), "c.Execute.timeout = 10")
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
    add_below(works[ADA], "setup", f"print({ESSAY!r})\nwhile True: pass")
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
    user.answer("mytorch-lite grade 01", room.root, "[y/N]", "y")
    points = room.points(OPS)
    without_pow = {cell: 0 if "Pow" in cell else worth for cell, worth in points.items()}
    scores = {ADA.login: points, ZOE.login: without_pow, LUKASZ.login: points}
    assert scores_of_checks(room) == scores
    graded = str(read_notebook(room.path("autograded", OPS, ADA.login)))
    assert f"{ESSAY}\\n" in graded and "stopped at the limit of 10 seconds" in graded

    follow("marks 01 --among")
    for sheet in (room.notebooks / "marking" / OPS).iterdir():
        lms.fill_in(sheet, {student.login: ("1", "Très bien") for student in students})
    assert "left to mark: 0" in follow("marks 01 notebooks")
    assert "ada: 11 of" in follow("adjust")
    follow("feedback")

    # Windows refuses to replace a file that is read-only, as graded notebooks and feedback are.
    room.configure('c.Confinement.mode = "if_possible"')
    again = f"python -m nbgrader autograde {OPS} --notebook {OPS} --student {ADA.login} --force"
    user.run(again, room.root)
    assert scores_of_checks(room) == scores
    follow("feedback")
    with ZipFile(room.root / "feedback.zip") as zipped:
        pages = [zipped.read(name).decode() for name in zipped.namelist()]
    assert len(pages) == 3 and all("Très bien" in text and ESSAY in text for text in pages)

    user.run("mytorch-lite report 01", room.root)
    assert LUKASZ.login in (room.notebooks / "reports" / f"{OPS}.html").read_text(encoding="utf-8")
    follow("status", "grades")
    totals = [11, sum(without_pow.values()) + 1, 0.9 * (sum(points.values()) + 1)]
    uploaded = [row[5] for row in lms.read_rows(room.root / "upload.csv")[3:]]
    assert uploaded == [f"{total:.2f}" for total in totals]


def test_a_table_that_is_open_in_another_program_is_named_and_kept(user, collected):
    room, _ = collected
    (room.root / "grades.csv").write_text("old", encoding="utf-8")
    program = "from mytorch_lite.cli import main; file = open('grades.csv'); exit(main(['grades']))"
    printed = user.run(["python", "-c", program], room.root, status=1)
    assert "grades.csv: is it open, or read-only?" in printed
    assert (room.root / "grades.csv").read_text(encoding="utf-8") == "old"
    assert not list(room.root.glob("*.partial"))


def scores_of_checks(room):
    checks = room.points(OPS)
    return {login: {c: got[c] for c in checks} for login, got in room.scores(OPS).items()}
