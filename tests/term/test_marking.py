import openpyxl
import pytest
from openpyxl.comments import Comment

from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.course.resources import MASTERS, master_path
from mytorch_lite.course.syllabus import LESSONS
from mytorch_lite.grading.marking_sheets import RUBRIC
from tests.grading.classroom import written_answers
from tests.grading.mishaps import LESSON
from tests.term.lms import fill_in, read_rows, write_rows
from tests.term.students import ESSAYS, ZOE


@pytest.fixture
def sheet(room, run):
    run("marks", LESSON, "--csv")
    return room.notebooks / "marking" / LESSON / "why_sort.csv"


def marks(room):
    with room.gradebook() as gradebook:
        places = {student: ("why_sort", LESSON, LESSON, student) for student in ESSAYS}
        return {
            student: (grade.manual_score, gradebook.find_comment(*place).manual_comment)
            for student, place in places.items()
            if not (grade := gradebook.find_grade(*place)).needs_manual_grade
        }


@pytest.mark.parametrize("lesson", LESSONS[1:])
def test_every_written_question_has_a_rubric(lesson):
    questions = written_answers(read_notebook(master_path(MASTERS, lesson)))
    assert questions
    assert all("\n- " in question.source.partition(RUBRIC)[2] for question in questions)


def test_a_sheet_has_the_model_answer_and_rubric_and_text_stays_text(room, sheet):
    cells = {row[0]: row[1] for row in read_rows(sheet) if row}
    model, _, rubric = written_answers(room.read("source", LESSON))[0].source.partition(RUBRIC)
    assert cells["Model answer"] == model.strip()
    assert cells["Rubric"].replace("•", "-") == rubric.strip()
    assert cells["Points"] == "2" and "?" in cells["Question"]
    assert {student: cells[student] for student in ESSAYS} == ESSAYS | {
        "slee": f"'{ESSAYS['slee']}"
    }


def test_marks_come_back_through_a_spreadsheet_and_twice_is_once(room, run, sheet):
    fill_in(sheet, {"ada": ("1,5", "Très bien;\nalmost."), ZOE.login: ("0", "'- see lesson 7")})
    rows = [["417", *row[1:]] if row[:1] == [ZOE.login] else row for row in read_rows(sheet)]
    write_rows(sheet, [*rows, [""] * 5], ";", "utf-8-sig")
    assert "set or changed: 2. Answers left to mark: 1" in run("marks", LESSON, sheet)
    assert "set or changed: 0" in run("marks", LESSON, sheet)
    assert marks(room) == {"ada": (1.5, "Très bien;\nalmost."), ZOE.login: (0, "- see lesson 7")}
    run("marks", LESSON, "--csv")
    assert [row[0] for row in read_rows(sheet)[7:]] == ["slee"]


def test_tas_share_the_answers_and_unread_marks_are_never_written_over(room, run, sheet):
    run("marks", LESSON, "--csv", "--among", "kim", "lee")
    kim, lee = sorted(sheet.parent.iterdir())
    shares = [[row[0] for row in read_rows(path)[7:]] for path in (kim, lee)]
    assert shares == [[ZOE.login, "slee"], ["ada"]]
    fill_in(lee, {"ada": "2"})
    assert "why_sort-lee.csv holds marks that were not read" in run("marks", LESSON, status=1)
    run("marks", LESSON, kim, lee)
    assert marks(room) == {"ada": (2, None)}


@pytest.mark.parametrize(
    ("mark", "cause"),
    [
        ("2.5", "not between 0 and 2"),
        ("-1", "not between"),
        ("1/2", "not a number"),
        ("nan", "not a"),
    ],
)
def test_one_bad_row_sets_no_mark(room, run, sheet, mark, cause):
    output = run("marks", LESSON, fill_in(sheet, {"ada": "2", "slee": mark}), status=1)
    assert "why_sort.csv, row 10, slee: " in output and cause in output
    assert marks(room) == {}


def test_a_newer_mark_clashes_only_with_a_row_that_was_filled_in(room, run, sheet):
    with room.gradebook() as gradebook:
        grade = gradebook.find_grade("why_sort", LESSON, LESSON, "ada")
        grade.manual_score, grade.needs_manual_grade = 0.5, False
        gradebook.db.commit()
    run("marks", LESSON, fill_in(sheet, {"slee": "1.0E+00"}))
    assert "it has 0.5" in run("marks", LESSON, fill_in(sheet, {"ada": "2"}), status=1)
    assert marks(room) == {"ada": (0.5, None), "slee": (1, None)}


def test_a_column_that_was_sorted_alone_is_refused(room, run, sheet):
    rows = read_rows(fill_in(sheet, {"ada": "2", "slee": "1"}))
    rows[8][0], rows[9][0] = rows[9][0], rows[8][0]
    run("marks", LESSON, write_rows(sheet, rows), status=1)
    assert marks(room) == {}


def test_a_changed_answer_is_refused(room, run, sheet):
    notebook = room.read("submitted", LESSON, "ada")
    written_answers(notebook)[0].source = "Yes."
    room.hand_in(LESSON, "ada", notebook)
    fill_in(sheet, {"ada": "2"})
    assert "the submission is out of date" in run("marks", LESSON, sheet, status=1)
    room.run("mytorch-lite", "grade", LESSON)
    assert "the answer has changed" in run("marks", LESSON, sheet, status=1)


@pytest.fixture
def workbook(room, run):
    run("marks", LESSON)
    return room.notebooks / "marking" / LESSON / "why_sort.xlsx"


def test_every_cell_of_a_workbook_is_text(workbook):
    page = openpyxl.load_workbook(workbook).active
    cells = [cell for row in page for cell in row if cell.value is not None]
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert {ZOE.login, *ESSAYS.values()} <= {cell.value for cell in cells}
    assert page.column_dimensions["C"].number_format == "@"  # where marks will be typed


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("saved.xlsx", {}),
        ("saved.csv", {"delimiter": ";", "encoding": "cp1252"}),
        ("saved.txt", {"delimiter": "\t", "encoding": "utf-16"}),
    ],
)
def test_a_sheet_that_was_sorted_header_and_all_loses_no_mark(room, run, workbook, name, how):
    given = {"ada": ("2", "Très bien…"), ZOE.login: ("0,5", ""), "slee": ("1", "")}
    rows = sorted(read_rows(fill_in(workbook, given)))
    assert "holds marks that were not read" in run("marks", LESSON, status=1)
    rows = [["4.17E+02" if cell == ZOE.login else cell for cell in row] for row in rows]
    rows = [["Comments" if cell == "comment" else cell for cell in row] for row in rows]
    assert "Not read" not in run("marks", LESSON, write_rows(room.root / name, rows, **how))
    assert marks(room) == {"ada": (2, "Très bien…"), ZOE.login: (0.5, None), "slee": (1, None)}


def test_text_in_a_column_that_a_ta_added_is_refused(room, run, workbook):
    rows = read_rows(fill_in(workbook, {"ada": "2"}))
    rows[6].append("comments")
    rows[8].append("Well done")
    output = run("marks", LESSON, write_rows(workbook, rows), status=1)
    assert "row 9, ada: 'Well done' is in a column that is not read" in output
    assert marks(room) == {}


def test_whatever_else_was_typed_is_named_and_never_written_over(room, run, workbook):
    book = openpyxl.load_workbook(workbook)
    book.active["C9"] = 2
    book.active["C9"].comment = Comment("Generous", "kim")
    book.active["B10"] = "Naïve, says kim"
    book.active["A12"] = "Ask about ada"
    book.create_sheet("Notes")["A1"] = "Hard question"
    book.save(workbook)
    output = run("marks", LESSON, workbook)
    assert marks(room) == {"ada": (2, None)}
    for named in ("notes that are attached", "worksheet Notes", "kim says", "Ask about ada"):
        assert named in output
    assert "not in the gradebook" in run("marks", LESSON, status=1)


def test_a_comment_outlives_a_lossy_encoding_and_a_deleted_column(room, run, workbook):
    run("marks", LESSON, fill_in(workbook, {"ada": ("1", "∂y → 0")}))
    run("marks", LESSON, "--all")
    run("marks", LESSON, fill_in(workbook, {"ada": ("2", "?y ? 0")}))
    assert marks(room) == {"ada": (2, "∂y → 0")}
    run("marks", LESSON, write_rows(workbook, [row[:3] + row[4:] for row in read_rows(workbook)]))
    assert marks(room) == {"ada": (2, "∂y → 0")}
