"""A term that was begun with commit 5cd17d5 goes on with today's code. Never remake its archive.

released/5cd17d5_term.tar.xz was made with that commit's own commands. Only the paths in
hub/course.json were changed afterwards. Its people are made up. It holds:

autograd101/  a course with a Moodle roster, a late policy of 10% a day, and two lessons
    05  has the instructor's own exercise, `twice`, and came back through the exchange. It was
        marked, corrected (`stack` went from 2 points to 5), graded again, and got feedback.
        ada is right. zoe handed in twice, the second time late and with `twice` wrong.
    07  came back in two Moodle downloads, of which the second replaced ada's first try. zoe is two
        days late. sam has an extension and a mistake. The sheet with sam's mark is not read yet.
student/      lesson 05 as sam fetched it before the correction, answered and not handed in
exported/     what that commit exported once it had read the last sheet

These tests use only the manual's commands and nbgrader's Gradebook, as an instructor does.
"""

import shutil
import tarfile
from pathlib import Path

import nbformat
import pytest

from tests.grading.classroom import SCRIPTS, Classroom, find
from tests.term.lms import read_rows

CONCAT, PACKING = "05_concat_and_split", "07_packed_sequences"
UNREAD_SHEET = f"notebooks/marking/{PACKING}/why_sort-max.csv"
# The score before the penalty, the penalty, and the written answer's mark and comment.
RECORDS = {
    (CONCAT, "ada"): (21, 0, 2, "Exactly so."),
    (CONCAT, "zoe"): (18.5, 1.85, 1.5, "Say how large, café <b>."),
    (PACKING, "ada"): (12, 0, 2, "Good."),
    (PACKING, "zoe"): (11, 2.2, 1, "Holes in what?"),
    (PACKING, "sam"): (5.5, 0, 0.5, "Why?"),
}


@pytest.fixture
def room(tmp_path):
    with tarfile.open(Path(__file__).parent / "released" / "5cd17d5_term.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    return Classroom(tmp_path / "autograd101")


@pytest.fixture
def student(room):
    folder = room.root.with_name("student")
    exchange = str(room.notebooks / "exchange")
    (folder / "nbgrader_config.py").write_text(
        f"c.Exchange.root = {exchange!r}\nc.CourseDirectory.course_id = 'autograd101'\n"
    )
    return folder


def records(room):
    found = {}
    with room.gradebook() as book:
        for lesson, question in {CONCAT: "split_or_slice", PACKING: "why_sort"}.items():
            for each in book.assignment_submissions(lesson):
                place = question, lesson, lesson, each.student_id
                found[lesson, each.student_id] = (
                    each.score,
                    round(each.late_submission_penalty or 0, 2),
                    book.find_grade(*place).manual_score,
                    book.find_comment(*place).manual_comment,
                )
    return found


def assert_exports_are_the_same(room):
    room.run("mytorch-lite", "grades")
    into = "--into", "worksheet.csv", "--lesson", "07", "--out", "upload.csv"
    room.run("mytorch-lite", "grades", *into)
    room.run("nbgrader", "export", "--to=export.csv")
    for name in ("grades.csv", "upload.csv", "export.csv"):
        before = read_rows(room.root.with_name("exported") / name)
        now = [row[: len(before[0])] for row in read_rows(room.root / name)]  # columns may be added
        assert sorted(now) == sorted(before)


def grade_both(room, *options):
    for lesson in (CONCAT, PACKING):
        room.run("mytorch-lite", "grade", lesson, *options)


def test_opening_it_changes_no_score_mark_or_penalty(room):
    before = records(room)
    assert before == RECORDS | {(PACKING, "sam"): (5, 0, None, None)}
    assert PACKING in room.run("mytorch-lite", "status")
    assert records(room) == before


@pytest.mark.slow
def test_the_unread_sheet_is_read_and_the_exports_are_the_same(room):
    room.run("mytorch-lite", "marks", "07", UNREAD_SHEET)
    assert records(room) == RECORDS
    assert_exports_are_the_same(room)


@pytest.mark.slow
def test_collecting_and_grading_again_gives_the_same_and_loses_no_work(room):
    room.run("mytorch-lite", "collect", "07", "submissions.zip", "--sheet", "worksheet.csv")
    with room.gradebook() as book:  # so that only a real regrade can bring the scores back
        for lesson, student in RECORDS:
            for grade in book.find_submission_notebook(lesson, lesson, student).grades:
                grade.auto_score = 0
        book.db.commit()
    grade_both(room, "--force")
    room.run("mytorch-lite", "marks", "07", UNREAD_SHEET)
    assert records(room) == RECORDS
    assert_exports_are_the_same(room)
    assert any(b"A first try." in path.read_bytes() for path in room.notebooks.rglob("*.ipynb"))

    shutil.rmtree(room.notebooks / "feedback")
    room.run("mytorch-lite", "feedback", "05")
    page = room.path("feedback", CONCAT, "zoe").with_suffix(".html").read_text(encoding="utf-8")
    assert "Say how large, café" in page and "16.65" in page


@pytest.mark.slow
def test_the_fetched_lesson_runs_on_its_own_package(room, student):
    path = student / CONCAT / f"{CONCAT}.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell("import mytorch_lite.common.syllabus"))
    nbformat.write(notebook, path)
    room.env["PATH"] = str(SCRIPTS)  # where the kernel finds `python`
    room.run("jupyter-execute", path, "--inplace", "--allow-errors")
    cells = nbformat.read(path, 4).cells
    raised = [c.id for c in cells if any(o.output_type == "error" for o in c.get("outputs", []))]
    assert raised == ["check_twice"]


@pytest.mark.slow
def test_the_fetched_lesson_shows_progress_updates_and_is_graded(room, student):
    assert "14 of 16 points" in room.run("mytorch-lite", "progress", cwd=student, status=1)
    shutil.copytree(student / CONCAT, room.notebooks / "submitted" / "kim" / CONCAT)

    room.run("mytorch-lite", "release", "05", "--yes")  # with today's package
    room.run("mytorch-lite", "update", cwd=student)
    updated = nbformat.read(student / CONCAT / f"{CONCAT}.ipynb", 4)
    assert "Week 5: joining and cutting" in updated.cells[0].source
    assert find(updated, "split_or_slice").source == "One node, so one array."
    assert "17 of 19 points" in room.run("mytorch-lite", "progress", cwd=student, status=1)
    shutil.copytree(student / CONCAT, room.notebooks / "submitted" / "sam" / CONCAT)

    room.run("mytorch-lite", "grade", "05")
    scores = room.scores(CONCAT)
    assert scores["kim"] == scores["sam"] == scores["zoe"]
    assert sum(filter(None, scores["sam"].values())) == 17
    assert records(room)[CONCAT, "zoe"] == RECORDS[CONCAT, "zoe"]
