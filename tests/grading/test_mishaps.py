"""One class that has had every mishap. Both commands use one grader, so `autograde` gets a few."""

import csv
import re
import shutil
from types import SimpleNamespace

import pytest

from mytorch_lite.course.notebook.notes import Notes
from tests.grading.classroom import Classroom, written_answers
from tests.grading.mishaps import ALL, ESSAY, INVERT, LESSON, LIMITS, MISHAPS, PACK, hand_in_all

pytestmark = pytest.mark.slow

GRADERS = {"autograde": ("nbgrader", "autograde"), "grade": ("mytorch-lite", "grade")}
CLEAN, WRONG = "Zoë de la Cruz [2]", '=1+1,"<i>x'
FEW = [CLEAN, WRONG, "misnamed", "no_notebook", "kills_the_kernel", "prints_into_widgets"]
STUDENTS = {"autograde": FEW, "grade": list(MISHAPS)}
EACH = [(grader, student) for grader in GRADERS for student in STUDENTS[grader]]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def classes(new_room):
    """Both graders run at once: much of their time goes on waiting for cells that hang."""
    started = {}
    for grader, command in GRADERS.items():
        room = new_room(*LIMITS)
        hand_in_all(room, STUDENTS[grader])
        log = (room.root / "log").open("w+", encoding="utf-8")
        handed_in = files_in(room.notebooks / "submitted")
        started[grader] = room, handed_in, log, room.start(*command, LESSON, output=log)
    classes = {}
    for grader, (room, handed_in, log, process) in started.items():
        with log:
            process.wait()
            log.seek(0)
            classes[grader] = SimpleNamespace(
                room=room,
                handed_in=handed_in,
                output=log.read(),
                status=process.returncode,
                scores=room.scores(LESSON),
            )
    return classes


@pytest.fixture
def grader():
    return "grade"


@pytest.fixture
def graded(classes, grader):
    return classes[grader]


@pytest.mark.parametrize(("grader", "student"), EACH)
def test_a_mishap_costs_only_what_it_must(graded, student):
    lost = {f"check_{exercise}" for exercise in MISHAPS[student].loses}
    points = graded.room.points(LESSON)
    earned = {check: graded.scores[student][check] for check in points}
    assert earned == {check: 0 if check in lost else worth for check, worth in points.items()}


@pytest.mark.parametrize(("grader", "student"), EACH)
def test_repairs_and_flags_are_recorded_and_printed(graded, student):
    found = Notes.of(graded.room.read("autograded", LESSON, student))
    for pieces, notes in [
        (MISHAPS[student].repairs, found.repairs),
        (MISHAPS[student].flags, found.flags),
    ]:
        assert bool(notes) == bool(pieces), notes
        assert all(piece in " ".join(notes) for piece in pieces), notes
        assert all(f"{student}: {note}" in graded.output for note in notes)


@pytest.mark.parametrize("grader", GRADERS)
def test_the_run_ends_well_and_changes_no_submitted_file(graded):
    assert graded.status == 0, graded.output
    assert "Traceback" not in graded.output
    assert files_in(graded.room.notebooks / "submitted") == graded.handed_in


def test_both_graders_agree(classes):
    assert classes["autograde"].scores == {each: classes["grade"].scores[each] for each in FEW}


@pytest.mark.parametrize("student", [CLEAN, "saved_by_another_editor"])
def test_a_written_answer_is_kept_for_a_person(graded, student):
    answer = written_answers(graded.room.read("autograded", LESSON, student))[0]
    assert answer.source == ESSAY
    assert graded.scores[student][answer.id] is None
    assert graded.scores["untouched_with_stale_outputs"][answer.id] == 0


def test_long_output_is_cut(graded):
    text = graded.room.path("autograded", LESSON, "prints_50_mb").read_text(encoding="utf-8")
    assert len(text) < 1_500_000
    assert "x" * 1000 in text
    assert "[The output was cut at the limit of 500 kB.]" in text


def test_feedback_explains_and_gives_nothing_away(classes):
    room = classes["grade"].room
    room.run("nbgrader", "generate_feedback", LESSON, "--student=[=kswt]*")
    pages = {
        path.parts[-3]: path.read_text(encoding="utf-8")
        for path in (room.notebooks / "feedback").glob("*/*/*.html")
    }
    assert {WRONG, "kills_the_kernel", "syntax_error_and_raising_cell", "truncated"} <= set(pages)
    seed = (room.notebooks / "hidden_seed.txt").read_text(encoding="utf-8").strip()
    assert seed in room.path("autograded", LESSON, WRONG).read_text(encoding="utf-8")
    model_answer = written_answers(room.read("source", LESSON))[0].source
    for page in pages.values():
        words = " ".join(re.findall(r"\w+", re.sub("<[^>]*>", " ", page)))
        assert seed not in page
        assert "HIDDEN" not in page
        assert " ".join(re.findall(r"\w+", model_answer)[:8]) not in words
    assert "Likely mistake" in pages[WRONG]
    assert "data:image/svg+xml" in pages[WRONG].partition("<body")[2]
    assert "widget-view" not in pages[WRONG].partition("<body")[2]
    assert "cannot be read as a notebook" in pages["truncated"]
    assert "&lt;b&gt;old.ipynb" in pages["work_in_two_files"]


def test_the_report(classes, tmp_path):
    room = Classroom(shutil.copytree(classes["grade"].room.root, tmp_path / "course"))
    room.hand_in(LESSON, "latecomer", room.solved(LESSON))
    room.run("mytorch-lite", "report", "7", cwd=room.notebooks / "lessons")

    page = (room.notebooks / "reports" / f"{LESSON}.html").read_text(encoding="utf-8")
    assert not re.search(r"<script|<link|src=|https?:", page)
    assert "<i>" not in page
    assert "&lt;i&gt;x" in page
    assert "&lt;b&gt;old.ipynb" in page
    assert f"{len(MISHAPS)} of {len(MISHAPS) + 1}" in page
    passed = sum(PACK not in case.loses for case in MISHAPS.values()) / len(MISHAPS)
    assert re.search(rf"<code>{PACK}</code></th>\s*<td[^>]*>{passed:.0%}<", page)
    assert re.search(rf"builds on a wrong {INVERT}</summary>[^/]*wrong_copy_last", page)
    flagged = page.partition('id="flagged"')[2].partition("Repaired")[0]
    assert set(re.findall('"row">(.*?)<', flagged)) == {
        "latecomer",
        *(student for student, case in MISHAPS.items() if case.flags),
    }

    rows = {row["student"]: row for row in read_csv(room.notebooks / "reports" / f"{LESSON}.csv")}
    points = room.points(LESSON)
    assert [float(rows[CLEAN][name]) for name in ALL] == [points[f"check_{name}"] for name in ALL]
    assert float(rows[CLEAN]["score"]) == sum(points.values())
    assert float(rows[f"'{WRONG}"][PACK]) == 0
    assert rows["latecomer"]["score"] == ""


def test_nbgraders_export_keeps_text_as_text(classes):
    room = classes["grade"].room
    room.run("nbgrader", "export")
    scores = {row["student_id"]: row["score"] for row in read_csv(room.root / "grades.csv")}
    assert len(scores) == len(MISHAPS) and f"'{WRONG}" in scores
    assert scores["untouched_with_stale_outputs"] == "0.0"
    assert scores[CLEAN] == scores["no_notebook"] == ""  # unmarked, and flagged
