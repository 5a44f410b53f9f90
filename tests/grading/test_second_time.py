"""What is out of date is known, and a mark stays with the answer that it was given for."""

import shutil
import subprocess
import sys

import nbformat
import pytest

from mytorch_lite.grading.course import course_lock
from mytorch_lite.grading.records.result import State
from mytorch_lite.grading.spreadsheets import Sheet
from tests.grading.classroom import find
from tests.grading.tiny import CODE, LESSON

pytestmark = pytest.mark.slow


def grade(tiny, *options):
    return tiny.run("grade", LESSON, *options)


def test_a_file_replaced_by_hand_is_regraded_and_no_other(tiny):
    for student in ("ada", "bob"):
        tiny.place(student, code="wrong")
    assert "Graded 2 of 2" in grade(tiny)
    assert "Graded 0 of 2" in grade(tiny)

    tiny.place("ada", code="right")
    assert [result.why for result in tiny.results().values()] == ["the submission has changed", ""]
    assert "out of date" in tiny.run("status")
    listed = tiny.formgrader().get_submissions(LESSON)
    assert {row["student"]: row["autograded"] for row in listed} == {"ada": False, "bob": True}

    assert "Graded 1 of 2" in grade(tiny)
    assert tiny.results()["ada"].score == 2


def test_one_student_can_be_graded_alone(tiny):
    for student in ("Zoë [2]", "bob"):
        tiny.place(student)
    assert "Graded 1 of 1" in grade(tiny, "--student", "Zoë [2]")
    assert tiny.results()["bob"].state is State.UNGRADED
    assert "eve has not handed in" in tiny.run("grade", LESSON, "--student=eve", status=1)


@pytest.mark.parametrize("change", [{"twice": 5}, {"seed": 7}, {"question": "Why so?"}])
def test_a_correction_keeps_marks_and_a_rewording_keeps_the_score_too(tiny, change):
    tiny.place("ada")
    grade(tiny)
    tiny.mark("ada", "why", 1, "Half.")
    tiny.release(**change)
    assert tiny.results()["ada"].state is (
        State.CURRENT if "question" in change else State.OUT_OF_DATE
    )
    assert "Graded 1 of 1" in grade(tiny)
    assert "Graded 0 of 1" in grade(tiny)
    result = tiny.results()["ada"]
    assert (result.held, result.score) == ("", tiny.lesson.twice + 1)
    assert result.marks["why"].comment == "Half."


def test_a_change_of_points_or_of_wording_runs_nothing_again(tiny):
    def printed():
        graded = nbformat.read(tiny.folder("ada", "autograded") / f"{LESSON}.ipynb", 4)
        return find(graded, "twice").outputs[0].text

    tiny.configure("c.GradingLimits.output_kb = 1")
    code = "import os; print(os.urandom(8).hex(), flush=True); print('x' * 2000)"
    tiny.place("ada", code=f"{code}\n{CODE['right']}")
    grade(tiny)
    first, repairs = printed(), tiny.results()["ada"].repairs
    tiny.release(twice=5, question="Why so?")
    grade(tiny)
    assert (printed(), tiny.results()["ada"].raw_score) == (first, 5)
    assert tiny.results()["ada"].repairs == repairs != []
    grade(tiny, "--force")
    assert (second := printed()) != first
    tiny.release(seed=7)
    grade(tiny)
    assert printed() != second


def test_nor_does_it_run_a_late_students_other_attempts_again(tiny):
    def printed_by(number):
        tiny.run("adjust", LESSON, "--student=ada", f"--attempt={number}", "--why=To look.")
        grade(tiny)
        tiny.run("adjust", LESSON, "--student=ada", "--undo")
        graded = nbformat.read(tiny.folder("ada", "autograded") / f"{LESSON}.ipynb", 4)
        return find(graded, "twice").outputs[0].text

    tiny.configure("c.LatePolicy.share_per_day = 0.25")
    tiny.run("due", LESSON, "2020-01-02 12:00 UTC")
    for day, code in [(1, "wrong"), (3, "right")]:
        folder = tiny.place("ada", code=f"import os; print(os.urandom(8))\n{CODE[code]}", essay="")
        (folder / "timestamp.txt").write_text(f"2020-01-0{day} 10:00:00 UTC")
        grade(tiny)
    first = printed_by(1), printed_by(2)
    tiny.release(twice=4, question="Why so?")
    grade(tiny)
    assert tiny.results()["ada"].grade == 3
    assert (printed_by(1), printed_by(2)) == first


def test_new_limits_regrade_only_those_who_were_flagged(tiny):
    tiny.configure("c.GradingLimits.notebook_mb = 1")
    tiny.place("small")
    with (tiny.place("large") / f"{LESSON}.ipynb").open("a", encoding="utf-8") as notebook:
        notebook.write(" " * 1_200_000)
    assert "the limit is 1 MB" in grade(tiny)
    tiny.configure("c.GradingLimits.notebook_mb = 2")
    assert "Graded 1 of 2" in grade(tiny)
    assert (tiny.results()["large"].score, tiny.results()["large"].flags) == (2, [])


def test_what_happens_to_the_gradebook_or_the_graded_notebook_is_noticed(tiny):
    book, copy = tiny.notebooks / "gradebook.db", tiny.root / "copy.db"
    tiny.place("ada", code="wrong")
    grade(tiny)
    shutil.copy(book, copy)
    tiny.place("ada", code="right")
    grade(tiny)

    def overwrite_a_score():
        with tiny.gradebook() as gradebook:
            gradebook.find_grade("check_twice", LESSON, LESSON, "ada").auto_score = 0.5
            gradebook.db.commit()

    def remove_the_student():
        with tiny.gradebook() as gradebook:
            gradebook.remove_student("ada")

    for mishap in (
        lambda: shutil.copy(copy, book),
        overwrite_a_score,
        remove_the_student,
        lambda: shutil.rmtree(tiny.notebooks / "autograded"),
    ):
        mishap()
        assert not tiny.results()["ada"].graded
        assert "Graded 1 of 1" in grade(tiny)
        assert tiny.stored("ada")["check_twice"] == (2, None, False)


def test_marks_of_unchanged_answers_stay_done(tiny):
    tiny.place("ada", code="wrong")
    grade(tiny)
    tiny.mark("ada", "why", 0, "No.")
    tiny.mark("ada", "check_twice", 0.5)
    marked = tiny.stored("ada")
    tiny.place("ada", code="wrong", essay="Because.  \n", name="renamed.ipynb")
    assert "to mark" not in grade(tiny, "--force")
    assert tiny.stored("ada") == marked
    assert tiny.formgrader().autograde(LESSON, "ada")["success"]
    assert tiny.stored("ada") == marked
    assert tiny.report()["ada"]["why"] == "0.0"


def test_a_mark_leaves_with_its_answer_and_comes_back_with_it(tiny):
    tiny.place("ada", code="wrong")
    grade(tiny)
    tiny.mark("ada", "why", 2, "Good.")
    tiny.mark("ada", "check_twice", 0.5, "Nearly.")
    marked = tiny.stored("ada")

    tiny.place("ada", code="right", essay="On second thoughts, no.")
    assert "ada: why had 2" in grade(tiny)
    assert tiny.stored("ada") == {"check_twice": (2, None, False), "why": (None, None, True)}
    assert [mark.comment for mark in tiny.results()["ada"].marks.values()] == ["", ""]

    tiny.place("ada", code="wrong")
    grade(tiny)
    assert tiny.stored("ada") == marked
    assert [mark.comment for mark in tiny.results()["ada"].marks.values()] == ["Nearly.", "Good."]


def test_an_override_of_a_check_that_still_fails_goes_back_to_a_person(tiny):
    tiny.place("ada", code="wrong", essay="")
    grade(tiny)
    tiny.mark("ada", "check_twice", 1)
    tiny.place("ada", code="wrong too", essay="")
    for _ in range(2):
        grade(tiny, "--force")
        assert tiny.stored("ada")["check_twice"] == (0, None, True)
    tiny.mark("ada", "check_twice", None)  # Formgrader's Resolve
    grade(tiny, "--force")
    assert tiny.results()["ada"].held == ""


def test_a_mark_above_the_points_is_never_counted(tiny):
    tiny.place("ada")
    grade(tiny)
    tiny.mark("ada", "why", 2, "Good.")
    tiny.release(why=1)
    assert "ada: why had 2" in grade(tiny)
    result = tiny.results()["ada"]
    assert (result.held, result.score, result.marks["why"].comment) == ("unmarked", 2, "Good.")
    tiny.mark("ada", "why", 1.5)
    assert "above the points" in tiny.results()["ada"].why


def test_a_flag_that_a_person_took_down_stays_down(tiny):
    (tiny.place("ada", essay="") / "cut.ipynb").write_text("{", encoding="utf-8")
    assert "cut.ipynb cannot be read" in grade(tiny)
    assert tiny.results()["ada"].grade is None
    with tiny.gradebook() as gradebook:
        entry = gradebook.find_submission_notebook(LESSON, LESSON, "ada")
        assert entry.flagged
        entry.flagged = False
        gradebook.db.commit()
    assert "No submission is flagged" in grade(tiny, "--force")
    assert tiny.results()["ada"].grade == 2


def test_marks_are_set_all_or_none_and_only_for_the_answer_that_was_read(tiny):
    for student in ("ada", "bob"):
        tiny.place(student, essay=f"<b>{student}")
    grade(tiny)
    tiny.run("marks", LESSON, "--csv")
    sheet = Sheet.read(tiny.notebooks / "marking" / LESSON / "why.csv", "a sheet", ["key"])
    ada, bob = sheet.rows()
    assert ada["answer"] == "<b>ada"
    for row in (ada, bob):
        row[sheet.place_of("mark")] = "1.5"
    sheet.write(sheet.path)
    tiny.place("bob", essay="Rewritten.")
    grade(tiny)
    assert "bob: the answer has changed" in tiny.run("marks", LESSON, str(sheet.path), status=1)
    assert tiny.stored("ada")["why"] == (None, None, True)
    sheet.cells.remove(bob.cells)
    sheet.write(sheet.path)
    tiny.run("marks", LESSON, str(sheet.path))
    assert tiny.stored("ada")["why"] == (None, 1.5, False)


def test_a_second_run_waits_and_formgrader_says_so(tiny):
    tiny.place("ada")
    command = [sys.executable, "-m", "mytorch_lite.cli", "grade", LESSON]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with course_lock(tiny.course()):
        second = subprocess.Popen(command, cwd=tiny.root, **options)
        assert "Waiting" in second.stdout.readline()
        assert tiny.stock("autograde")["success"]
    assert "Graded 0 of 1" in second.communicate()[0]

    hold = "import filelock; lock = filelock.FileLock('.lock'); lock.acquire(); input('held\\n')"
    holder = [sys.executable, "-c", hold]
    with subprocess.Popen(holder, cwd=tiny.notebooks, stdin=subprocess.PIPE, **options) as other:
        assert other.stdout.readline() == "held\n"
        assert "Another command" in tiny.formgrader().autograde(LESSON, "ada")["log"]


def test_an_own_assignment_with_a_notebook_missing(tiny):
    def cell(source, name, **kind):
        plain = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
        metadata = {"nbgrader": plain | kind | {"grade_id": name}}
        return nbformat.v4.new_code_cell(source, id=name, metadata=metadata)

    test = cell("assert x == 1", "test", grade=True, locked=True, points=4)
    master = nbformat.v4.new_notebook(cells=[cell("x = 1", "answer", solution=True), test])
    master.metadata.kernelspec = {"name": "python3", "display_name": "Python", "language": "python"}
    (tiny.notebooks / "source/quiz").mkdir()
    for name in "ab":
        nbformat.write(master, tiny.notebooks / f"source/quiz/{name}.ipynb")
    assert tiny.formgrader().generate_assignment("quiz")["success"]
    (tiny.root / "data.csv").touch()
    (tiny.notebooks / "source/quiz/data.csv").symlink_to(tiny.root / "data.csv")
    for student, names in {"ada": "ab", "bob": "a"}.items():
        (tiny.notebooks / f"submitted/{student}/quiz").mkdir(parents=True)
        for name in names:
            notebook = nbformat.read(tiny.notebooks / f"release/quiz/{name}.ipynb", 4)
            find(notebook, "answer").source = "x = 1"
            nbformat.write(notebook, tiny.notebooks / f"submitted/{student}/quiz/{name}.ipynb")

    assert "bob: b.ipynb is missing" in tiny.run("grade", "quiz")
    assert "Graded 0 of 2" in tiny.run("grade", "quiz")
    assert (tiny.notebooks / "autograded/ada/quiz/data.csv").is_file()
    tiny.run("report", "quiz")
    page = (tiny.notebooks / "reports/quiz.html").read_text(encoding="utf-8")
    assert ">50%<" in page.partition("b/test")[2]
    assert "Wrote 2" in tiny.run("feedback", "quiz")
    pages = {path.parts[-3::2] for path in tiny.notebooks.glob("feedback/*/quiz/*.html")}
    assert pages == {("ada", "a.html"), ("ada", "b.html"), ("bob", "a.html")}
    assert "4.0 / 4.0" in (tiny.notebooks / "feedback/bob/quiz/a.html").read_text(encoding="utf-8")
