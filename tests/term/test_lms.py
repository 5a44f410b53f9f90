from zipfile import ZipFile

import pytest

from tests.grading.mishaps import LESSON
from tests.term.lms import (
    Student,
    canvas_name,
    canvas_rows,
    fill_in,
    moodle_name,
    moodle_rows,
    read_rows,
    write_rows,
    write_zip,
)
from tests.term.students import ADA, DUE, OTHER_SAM, POLICY, SAM, STUDENTS, ZOE

FILE = f"{LESSON}.ipynb"


def handed_in(room):
    folder = room.notebooks / "submitted"
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


def same_work(room, name, students=(ADA, ZOE, SAM)):
    paths = {student: room.path("submitted", LESSON, student.login) for student in students}
    return {name(student, FILE): path.read_text("utf-8") for student, path in paths.items()}


def mark_all(room, run, but=None):
    run("due", LESSON, DUE)
    run("marks", LESSON, "--csv")
    given = {student.login: "1" for student in STUDENTS if student is not but}
    run("marks", LESSON, fill_in(room.notebooks / "marking" / LESSON / "why_sort.csv", given))


def give_addresses(room, run):
    rows = [["id", "email"], *([s.login, f"{s.login}@example.edu"] for s in STUDENTS)]
    run("roster", write_rows(room.root / "addresses.csv", rows))


def test_a_canvas_download_is_filed_by_number_and_nothing_is_lost(room, run):
    eve = Student("eve", "Eve", "O'Neil-2", 999)
    before, files = handed_in(room), same_work(room, canvas_name, [ADA])
    files |= {canvas_name(s, "07_2_3 (1).ipynb", late=True): s.login for s in (SAM, OTHER_SAM, eve)}
    files |= {canvas_name(OTHER_SAM, "timestamp.txt"): "2000-01-01", "notes.txt": ""}
    archive = write_zip(room.root / "a.zip", files | {"__MACOSX/._x_1_2_y": ""})
    output = run("collect", LESSON, archive)
    assert "3 new or changed" in output and "Left out notes.txt" in output
    assert "999: oneil2eve is not on the roster" in output
    now = handed_in(room)
    assert all(now[name] == before[name] for name in before if not name.startswith("slee/"))
    assert now[f"slee2/{LESSON}/07_2_3 (1).ipynb"] == b"slee2"
    assert f"slee2/{LESSON}/timestamp.txt" not in now
    kept = room.notebooks / f"attempts/{LESSON}/slee/1/files/{FILE}"
    assert kept.read_bytes() == before[f"slee/{LESSON}/{FILE}"]
    assert "0 new or changed" in run("collect", LESSON, archive)

    run("roster", write_rows(room.root / "more.csv", canvas_rows([eve], {})))
    assert handed_in(room)[f"eve/{LESSON}/07_2_3 (1).ipynb"] == b"eve"
    assert "not on the roster" not in run("status")


def test_a_name_that_does_not_go_with_its_number_is_held_or_refused(room, run):
    run("due", LESSON, DUE)
    teams = [student._replace(last="Team", first="Ada") for student in (ADA, SAM)]
    files = {canvas_name(team, FILE): "{}" for team in teams}
    assert "Groups" in run("collect", LESSON, write_zip(room.root / "a.zip", files), status=1)
    run("collect", LESSON, write_zip(room.root / "a.zip", {canvas_name(teams[0], FILE): "{}"}))
    output = run("grades", status=1)
    assert "attempt 2 bears the name teamada: ada" in output and "waits: slee2" in output


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_a_moodle_download_needs_its_worksheet_for_namesakes_and_times(room, run, joint):
    room.configure(*POLICY)
    give_addresses(room, run)
    files = {f"all/{moodle_name(s, 'my_work.ipynb', joint)}": s.login for s in STUDENTS}
    archive = write_zip(room.root / "a.zip", files)
    assert "Sam Lee_5104: Sam Lee may be slee or slee2" in run("collect", LESSON, archive)
    assert handed_in(room)[f"{ZOE.login}/{LESSON}/my_work.ipynb"] == ZOE.login.encode()
    assert f"slee2/{LESSON}/my_work.ipynb" not in handed_in(room)

    rows = moodle_rows(STUDENTS, {"slee2": "Friday, 3 October 2025, 11:59 PM"})
    run("collect", LESSON, archive, "--sheet", write_rows(room.root / "sheet.csv", rows))
    assert handed_in(room) == {
        f"slee2/{LESSON}/timestamp.txt": b"2025-10-03 21:59:00.000000 UTC",
        **{f"{s.login}/{LESSON}/my_work.ipynb": s.login.encode() for s in STUDENTS},
    }


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../x_101_5_a.ipynb", "outside its folder"),
        ("/x_101_5_a.ipynb", "outside its folder"),
        ("x_101_5_..", "outside its folder"),
        (moodle_name(ADA, "..\\..\\a", "_"), "outside its folder"),
        (canvas_name(ADA, "big"), "The limit is 1 MB"),
    ],
)
def test_an_unsafe_zip_is_refused_before_anything_is_written(room, run, monkeypatch, name, cause):
    monkeypatch.setattr("mytorch_lite.grading.lms.unpack_download.MAX_MEGABYTES", 1)
    files = {canvas_name(OTHER_SAM, FILE): "{}", name: "x" * (2_000_000 if "big" in name else 1)}
    archive, before = write_zip(room.root / "a.zip", files), handed_in(room)
    assert cause in run("collect", LESSON, archive, status=1)
    assert handed_in(room) == before


def test_a_damaged_zip_changes_nothing(room, run):
    files = {canvas_name(ADA, FILE): "first", canvas_name(SAM, FILE): "second"}
    archive, before = write_zip(room.root / "a.zip", files), handed_in(room)
    archive.write_bytes(archive.read_bytes().replace(b"second", b"s3cond"))
    assert "cannot be read as a zip" in run("collect", LESSON, archive, status=1)
    assert handed_in(room) == before


@pytest.mark.parametrize(("delimiter", "point"), [(",", "."), (";", ",")])
def test_grades_fill_in_canvas_and_leave_every_other_cell(room, run, delimiter, point):
    mark_all(room, run, but=SAM)
    columns = {"Essay, part 1 (3)": f"5{point}00", "HW: 07 packed sequences (7)": f"12{point}00"}
    rows = canvas_rows([*STUDENTS, Student("eve", "=Eve", "X", 9)], columns)
    rows[3][5], rows[4][6], rows[5][6] = "007", "EX", "3"
    export = write_rows(room.root / "export.csv", rows, delimiter, "utf-8-sig")
    before = export.read_bytes()
    output = run("grades", "--into", export, status=1)
    assert f"{LESSON}, unmarked: slee" in output and "row 8, =Eve X is not on the roster" in output
    rows[3][6], rows[6][6] = f"11{point}00", f"0{point}00"
    expected = write_rows(room.root / "expected.csv", rows, delimiter, "utf-8-sig")
    assert (room.root / "export-filled.csv").read_bytes() == expected.read_bytes()
    assert export.read_bytes() == before


def test_a_column_with_another_title_must_be_named(room, run):
    mark_all(room, run)
    columns = {"Week 7 (7)": "24.00", "Reading quiz on 07 Packed sequences (8)": "5.00"}
    export = write_rows(room.root / "x.csv", canvas_rows(STUDENTS, columns))
    assert "from: Week 7" in run("grades", "--into", export, status=1)
    output = run("grades", "--into", export, "--lesson", "7", "--column", "week 7", "--out", export)
    assert "scaled from 12 points to the LMS's 24" in output
    assert not any(row[6] for row in read_rows(export)[3:])
    assert [row[5] for row in read_rows(export)[3:]] == ["22.00", "22.00", "12.00", "0.00"]


def test_what_is_not_known_is_never_0(room, run):
    mark_all(room, run)
    room.hand_in(LESSON, "ada", room.read("release", LESSON))
    run("due", LESSON, "2999-01-01 UTC", "--student", "slee2")
    assert f"{LESSON}, out of date: ada" in run("grades", status=1)
    cells = {row[0]: row[4:] for row in read_rows(room.root / "grades.csv")[1:]}
    assert cells == {
        ZOE.login: ["11", "11"],
        "ada": ["", ""],
        "slee": ["6", "6"],
        "slee2": ["", "0"],
    }

    run("due", LESSON, "none", "--student", "slee2")
    room.hand_in(LESSON, "stranger", room.read("release", LESSON))
    assert "work from an unknown student waits: slee2" in run("grades", status=1)


def test_work_that_canvas_calls_late_waits_for_its_time(room, run):
    room.configure(*POLICY)
    run("due", LESSON, DUE)
    mark_all(room, run)
    archive = write_zip(
        room.root / "a.zip", {canvas_name(OTHER_SAM, FILE, late=True): room.solved(LESSON)}
    )
    run("collect", LESSON, archive)
    room.run("mytorch-lite", "grade", LESSON)
    assert "perhaps late" in run("grades", status=1)
    assert "--sheet FILE" in run("status")

    room.configure('c.LatePolicy.timezone = "America/New_York"')
    report = [["Student Name", "Student ID", "Assignment Name", "Submitted Date"]]
    report += [["Sam Lee", "104", "07 Packed sequences", "Oct 4, 2025, 9:12:00 AM CST"]]
    report += [["Sam Lee", "104", "Essay", "Oct 9, 2025, 9:12:00 AM CST"]]
    run("collect", LESSON, archive, "--sheet", write_rows(room.root / "late.csv", report))
    room.run("mytorch-lite", "grade", LESSON)
    assert "slee2: 8 of 12" in run("adjust", LESSON, "--student=slee2", "--attempt=1", "--why=-")


def test_the_moodle_round_trip(room, run):
    room.configure(POLICY[0])
    give_addresses(room, run)
    mark_all(room, run)
    rows = moodle_rows(STUDENTS, {})
    rows[2][6] = "No"
    sheet = write_rows(room.root / "Grades.csv", rows)
    assert "say with --lesson" in run("grades", "--into", sheet, status=1)

    archive = write_zip(room.root / "a.zip", same_work(room, moodle_name))
    assert "0 new or changed" in run("collect", LESSON, archive, "--sheet", sheet)
    assert f"locked in Moodle: {ZOE.login}" in run("grades", "--into", sheet, status=1)
    filled = read_rows(room.root / "Grades-filled.csv")
    assert [row[4] for row in filled[1:]] == ["91.67", "", "50.00", "0.00"]

    run("feedback", LESSON, "--zip", "back.zip")
    with ZipFile(room.root / "back.zip") as zipped:
        page = f"{LESSON}_feedback.html"
        assert set(zipped.namelist()) == {moodle_name(student, page) for student in (ADA, ZOE, SAM)}
        assert b"Rubric" not in zipped.read(moodle_name(ADA, page))
