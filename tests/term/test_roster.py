import pytest

from tests.grading.mishaps import LESSON
from tests.term.lms import Student, canvas_rows, moodle_rows, write_rows
from tests.term.students import ADA, STUDENTS


def students(room):
    with room.gradebook() as gradebook:
        return {s.id: (s.first_name, s.last_name, s.lms_user_id) for s in gradebook.students}


def test_two_students_may_share_a_name(room):
    assert students(room) == {s.login: (s.first, s.last, str(s.number)) for s in STUDENTS}


@pytest.mark.parametrize(("delimiter", "encoding"), [(";", "utf-8-sig"), ("\t", "utf-8")])
def test_through_a_spreadsheet_everyone_is_still_one_student(room, run, delimiter, encoding):
    before = students(room)
    rows = [["Class list"], [], ["ID", "First name"], ["ADA ", "Ada"], ["", ""], ["417.0", "Zoë"]]
    output = run("roster", write_rows(room.root / "x.csv", rows, delimiter, encoding))
    assert students(room) == before
    assert "New: 0" in output and "kept: slee, slee2" in output


def test_a_changed_login_is_known_by_its_number(room, run):
    rows = canvas_rows([ADA._replace(login="aking", last="Byron"), Student("eve", "E", "F", 9)], {})
    run("roster", write_rows(room.root / "x.csv", rows))
    assert students(room)["ada"] == ("Ada", "Byron", "101")
    assert set(students(room)) == {"eve", *(student.login for student in STUDENTS)}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["id", "lms_user_id"], ["new", ""], ["ada", "103"]], "row 3, ada: it may be ada or slee"),
        ([["id", "email"], ["new", "a@x"], ["NEW", "b@x"]], "has the login or the number of row 2"),
        ([["id", "first_name"], ["new", ""], ["", "Max"]], "row 3, Max: it has no id"),
        ([["id"], ["new"], ["../x"]], "cannot name a folder"),
        ([["id"], ["new"], ["---"]], "cannot name a folder"),
        ([["id"], ["new"], ["1.23E+11"]], "has rounded its number"),
        ([["id"], ["new", "extra"]], "row 2 has more cells"),
        (moodle_rows([ADA], {}), "ada@example.edu may be ada"),
        ([["Kennung", "Vollständiger Name"]], "in English"),
        ([["ID", *"abcdef"], ["Teilnehmer/in9", "A", "Bewertet -  - ", *"1234"]], "not in English"),
        ([["Identifier", "Grade can be changed"], ["Participant 1", "Yes"]], "an anonymous one"),
        ([["id", "email"], ["new", "a@x\nbob,b@x"]], "not closed"),
        ([["id"]], "no student below it"),
    ],
)
def test_a_file_in_doubt_changes_nothing(room, run, rows, cause):
    before = students(room)
    assert cause in run("roster", write_rows(room.root / "x.csv", rows), status=1)
    assert students(room) == before


def test_canvas_test_student_is_skipped_and_a_domain_is_dropped(room, run):
    rows = canvas_rows([Student("CAMPUS\\aroe", "Ann", "Roe", 9)], {})
    rows += [["Student, Test", "7", "", "", "A"], ["Testteilnehmer", "8", "", "c0de" * 10, "A"]]
    path = write_rows(room.root / "x.csv", rows)
    assert "lists 1 students. New: 1" in run("roster", path)
    assert "New: 0" in run("roster", write_rows(path, [["id"], ["campus\\ARoe"]]))
    assert students(room)["aroe"] == ("Ann", "Roe", "9")


def test_a_worksheet_may_know_students_by_their_id_number_alone(room, run):
    rows = [["Identifier", "Full name", "ID number", "Grade"]]
    rows += [["Participant 1", "Zoë de la Cruz", "00417", ""], ["Participant 2", "E F", "099", ""]]
    assert "New: 1" in run("roster", write_rows(room.root / "x.xlsx", rows))
    assert students(room)["099"] == ("E", "F", "099")


def test_work_under_another_name_is_the_students_and_a_stranger_waits(room, run):
    for name in ("SLee2", "stranger"):
        room.hand_in(LESSON, name, room.solved(LESSON))
    room.hand_in(LESSON, "101", room.read("release", LESSON), "2020-01-01 00:00:00 UTC")
    assert "missing:" not in run("status")
    output = room.run("mytorch-lite", "grade", LESSON, status=1)
    assert "stranger: not graded: there is no such student on the roster" in output
    assert set(students(room)) == set(room.scores(LESSON)) == {s.login for s in STUDENTS}
    assert sum(filter(None, room.scores(LESSON)["ada"].values())) == 10
    assert len(list(room.notebooks.glob(f"attempts/{LESSON}/ada/*/files/*.ipynb"))) == 2
    assert "stranger: held\n    not on the roster" in run("status")

    run("roster", write_rows(room.root / "x.csv", [["id"], ["Stranger"]]))
    room.run("nbgrader", "autograde", LESSON)
    assert sum(filter(None, room.scores(LESSON)["Stranger"].values())) == 10
