"""A course that an instructor ran with an earlier release opens whole. Never remake its zip.

released/0.1.0_course.zip was made with commit 38c9725: `init`; `generate_assignment` and
`release_assignment` of lessons 01 and 07; submissions put in `submitted/`; `grade`; marks and
comments through nbgrader's Gradebook; `report`; `generate_feedback` of 01; `nbgrader export`.
Its students are made up:

right     the model answers
mistaken  Exp forgets the chain rule, Pow is blank, and invert_permutation reverses
untidy    right, in a renamed file, with a doubled answer, a helper cell and a check deleted
blank     the release as it was

These tests use only the commands and the Gradebook, as an instructor does.
"""

import csv
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook

OPS, PACKING = "01_tensor_ops", "07_packed_sequences"
SCORES = {
    OPS: {"right": 13.25, "mistaken": 9.5, "untidy": 11, "blank": 0},
    PACKING: {"right": 10.5, "mistaken": 5},
}
MANUAL_MARKS = {
    (OPS, "right", "why_ctx"): 1,
    (OPS, "mistaken", "why_ctx"): 0,
    (OPS, "mistaken", "check_Exp_backward"): 0.5,
    (OPS, "untidy", "check_Tanh_forward"): 0,
    (PACKING, "right", "why_sort"): 0.5,
}
COMMENTS = {
    (OPS, "right", "why_ctx"): "Exactly so.",
    (OPS, "mistaken", "why_ctx"): "Speed is not the trouble: try sin(sin x).",
    (OPS, "mistaken", "Exp"): "The slope is right, but `grad` is missing.",
    (OPS, "untidy", "Tanh"): "A manual 0 over an automatic 1, café <b>.",
    (PACKING, "right", "why_sort"): "Half of it.",
}


@pytest.fixture
def course(tmp_path):
    folder = tmp_path / "autograd101"
    shutil.unpack_archive(Path(__file__).parent / "released" / "0.1.0_course.zip", folder)
    return folder


def run(course, program, *arguments):
    home = {"IPYTHONDIR": "ipython", "JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data"}
    done = subprocess.run(
        [Path(sysconfig.get_path("scripts"), program), *arguments],
        cwd=course,
        env=os.environ | {name: str(course.parent / folder) for name, folder in home.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'notebooks' / 'gradebook.db'}")


def assert_records_are_whole(course):
    scores, marks, comments = {OPS: {}, PACKING: {}}, {}, {}
    with gradebook(course) as book:
        for lesson in SCORES:
            for submission in book.assignment_submissions(lesson):
                student, [notebook] = submission.student_id, submission.notebooks
                scores[lesson][student] = submission.score
                for grade in notebook.grades:
                    if grade.manual_score is not None:
                        marks[lesson, student, grade.name] = grade.manual_score
                for comment in notebook.comments:
                    if comment.manual_comment is not None:
                        comments[lesson, student, comment.name] = comment.manual_comment
    assert (scores, marks, comments) == (SCORES, MANUAL_MARKS, COMMENTS)
    assert still_to_mark(course) == {(OPS, "untidy", "why_ctx"), (PACKING, "mistaken", "why_sort")}


def still_to_mark(course):
    with gradebook(course) as book:
        return {
            (lesson, submission.student_id, grade.name)
            for lesson in SCORES
            for submission in book.assignment_submissions(lesson)
            for grade in submission.notebooks[0].grades
            if grade.needs_manual_grade
        }


def forget_automatic_scores(course, lesson):
    """So that only a real regrade can bring the totals back."""
    with gradebook(course) as book:
        for submission in book.assignment_submissions(lesson):
            for grade in submission.notebooks[0].grades:
                grade.auto_score = 0
        book.db.commit()


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_report_has_the_scores_mistakes_and_repairs(course):
    reports = course / "notebooks" / "reports"
    shutil.rmtree(reports)
    run(course, "mytorch-lite", "report", "01")
    rows = rows_of(reports / f"{OPS}.csv")
    assert {row["student"]: float(row["score"]) for row in rows} == SCORES[OPS]
    page = (reports / f"{OPS}.html").read_text(encoding="utf-8")
    assert "forgets the chain rule" in page
    assert "check_ReLU_forward" in page
    assert_records_are_whole(course)


def test_the_export_has_the_settled_grades_as_they_were(course):
    before = rows_of(course / "grades.csv")
    (course / "grades.csv").unlink()
    run(course, "nbgrader", "export")
    unsettled = {(OPS, "untidy"), (PACKING, "mistaken"), (PACKING, "untidy"), (PACKING, "blank")}
    for row in before:  # two are unmarked, and two are missing from a lesson with no deadline
        if (row["assignment"], row["student_id"]) in unsettled:
            row.update(raw_score="", late_submission_penalty="", score="")
    assert rows_of(course / "grades.csv") == before


@pytest.mark.slow
def test_new_feedback_has_the_comments_and_no_hidden_seed(course):
    shutil.rmtree(course / "notebooks" / "feedback")
    run(course, "nbgrader", "generate_feedback", OPS, "--student=mistaken")
    page = (course / f"notebooks/feedback/mistaken/{OPS}/{OPS}.html").read_text(encoding="utf-8")
    assert "Speed is not the trouble" in page
    assert "forgets the chain rule" in page
    assert (course / "notebooks" / "hidden_seed.txt").read_text().strip() not in page


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "lesson"), [("mytorch-lite grade", OPS), ("nbgrader autograde", PACKING)]
)
def test_a_regrade_gives_the_same_scores_and_keeps_marks_and_comments(course, command, lesson):
    forget_automatic_scores(course, lesson)
    run(course, *command.split(), lesson, "--force")
    assert_records_are_whole(course)


@pytest.mark.slow
def test_a_correction_and_a_plain_grade_leave_its_marks_done(course):
    lesson = course / "notebooks" / "lessons" / f"{PACKING}.py"
    lesson.write_text(
        lesson.read_text("utf-8").replace("# # Packed", "# # Week 7: packed"), "utf-8"
    )
    run(course, "mytorch-lite", "release", "07")
    run(course, "mytorch-lite", "grade", "07")
    assert "Graded 0 of 2" in run(course, "mytorch-lite", "grade", "07")
    assert_records_are_whole(course)


@pytest.mark.slow
def test_an_answer_that_changed_before_the_upgrade_loses_its_score_and_its_mark(course):
    path = course / f"notebooks/submitted/right/{PACKING}/{PACKING}.ipynb"
    notebook = nbformat.read(path, 4)
    next(cell for cell in notebook.cells if cell.id == "why_sort").source = "Rewritten."
    nbformat.write(notebook, path)
    run(course, "nbgrader", "export", f"--assignment={PACKING}")
    scores = {row["student_id"]: row["score"] for row in rows_of(course / "grades.csv")}
    assert scores["right"] == ""
    run(course, "mytorch-lite", "grade", "07", "--student=right")
    assert (PACKING, "right", "why_sort") in still_to_mark(course)


@pytest.mark.slow
def test_its_lessons_still_build_and_generate(course):
    run(course, "mytorch-lite", "build")
    # Today's model answers go into them, and may use only what their set-up cells import.
    masters = sorted((course / "notebooks" / "source").glob("*/*.ipynb"))
    assert len(masters) == 12
    run(course, "ruff", "check", "--isolated", "--select=F821", *masters)
    run(course, "nbgrader", "generate_assignment", PACKING, "--force")
    assert_records_are_whole(course)


@pytest.mark.slow
def test_the_limits_in_its_configuration_still_apply(course):
    with (course / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write("c.GradingLimits.notebook_seconds = 400\nc.GradingLimits.memory_mb = 3000\n")
        config.write("c.GradingLimits.notebook_mb = 1\n")
    with (course / f"notebooks/submitted/right/{PACKING}/{PACKING}.ipynb").open("a") as notebook:
        notebook.write(" " * 2_000_000)
    assert "not recognized" not in run(course, "mytorch-lite", "grade", PACKING, "--force")
    with gradebook(course) as book:
        assert book.find_submission(PACKING, "right").code_score == 0
