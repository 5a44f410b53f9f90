import json
import shutil
import zipfile
from datetime import timedelta

import nbformat
import pytest
from nbgrader.apps import NbGraderAPI

from mytorch_lite.cli import main
from mytorch_lite.course.authoring.build import build, require_up_to_date
from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import open_course
from mytorch_lite.grading.releases.versions import Versions
from mytorch_lite.grading.times import utc_now
from tests.grading.classroom import find, require_exchange
from tests.releases.small_course import CONCAT, INVERT, PACKING, QUESTION, SIZES

pytestmark = pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # nbgrader's own


def versions(course):
    return Versions(open_course(course.root), PACKING)


def generate(course, **options):
    """What Formgrader's Generate calls."""
    directory = open_course(course.root)
    return NbGraderAPI(directory, config=directory.config).generate_assignment(PACKING, **options)


def generated(course):
    return course.path("release", PACKING).read_text()


def marks(course):
    with course.gradebook() as gradebook:
        [notebook] = gradebook.find_submission(PACKING, "ada").notebooks
        comments = {comment.name: comment.manual_comment for comment in notebook.comments}
        return {grade.name: (grade.score, grade.max_score) for grade in notebook.grades}, comments


def test_what_goes_out_holds_no_secret_and_no_dead_link(course):
    course.release("5")
    files = {path.name for path in course.outbound(CONCAT).iterdir()}
    assert files == {f"{CONCAT}.ipynb", ".released", "mytorch_lite.py", "mytorch_lite.zip"}
    assert f"`{PACKING}`" in course.sent(CONCAT) and "](" not in course.sent(CONCAT)
    for secret in ("987654321", "is a prefix", "BEGIN SOLUTION", '"built"'):
        assert secret not in course.sent()
    with zipfile.ZipFile(course.outbound(CONCAT) / "mytorch_lite.zip") as package:
        assert b"stack waits for you" in package.read("mytorch_lite/ops/concat.py")
        assert not [name for name in package.namelist() if "notebooks/" in name]


def test_the_gradebook_gets_the_cells_that_nbgrader_would_give_it(course):
    def cells(assignment):
        with course.gradebook() as gradebook:
            notebook = gradebook.find_notebook(PACKING, assignment)
            rows = [*notebook.grade_cells, *notebook.solution_cells, *notebook.source_cells]
            dicts = [row.to_dict() | {"id": 0, "assignment": 0} for row in rows]
            return notebook.kernelspec, sorted(dicts, key=str)

    shutil.copytree(course.path("source", PACKING).parent, course.notebooks / "source" / "stock")
    course.configure("c.MytorchLite.hooks = False")
    directory = open_course(course.root)
    assert NbGraderAPI(directory, config=directory.config).generate_assignment("stock")["success"]
    assert cells(PACKING) == cells("stock")


def test_each_version_is_kept_once(course):
    before = course.state()
    course.release()
    assert course.state() == before
    course.edit("Why do", "And why do")
    course.release()
    course.authored.seed_file.write_text("5")
    course.release()
    kept = [path for path in versions(course).folder.iterdir() if path.is_dir()]
    assert len(kept) == 3 and len(versions(course).all()) == 2  # a new seed changes no text
    assert "And why" in course.sent() and course.sent() == generated(course)


def test_a_correction_says_first_what_it_does_to_the_scores(course, capsys, monkeypatch):
    course.enter_marks()
    course.edit(INVERT, SIZES)
    course.edit('"why_sort" points=2', '"why_sort" points=1.5')
    before = course.state()
    monkeypatch.chdir(course.root)
    assert main(["release", "07", "--dry-run"]) == 0
    told = capsys.readouterr().out
    assert "check_batch_sizes_from_lengths is new, and worth 3" in told
    assert "why_sort goes from 2 to 1.5" in told and "1 above 1.5" in told
    assert "check_invert_permutation, worth 2, is removed" in told and "1 of 1" in told
    assert "Full marks go from 4 to 4.5" in told
    assert not course.release(agree=lambda: False)
    assert course.state() == before

    assert main(["release", "07"]) == 0
    assert marks(course) == (
        {"why_sort": (2, 1.5), "check_batch_sizes_from_lengths": (0, 3)},
        {"why_sort": "Yes.", "batch_sizes_from_lengths": None},
    )


def test_the_marks_of_a_removed_question_are_written_down(course):
    course.enter_marks()
    course.edit(QUESTION, "")
    course.release()
    lines = (versions(course).folder / "removed_marks.jsonl").read_text().splitlines()
    about = {"student": "ada", "cell": "why_sort"}
    expected = [about | {"manual_score": 2}, about | {"manual_comment": "Yes."}]
    assert list(map(json.loads, lines)) == expected


@pytest.mark.parametrize("fault", ["lesson", "header", "exchange"])
def test_a_release_that_fails_changes_nothing(course, fault):
    course.enter_marks()
    course.edit(INVERT, SIZES)
    if fault == "lesson":
        course.edit('check="batch', 'check="no_batch')
    elif fault == "header":
        course.configure("c.IncludeHeaderFooter.header = 'missing.ipynb'")
    else:
        require_exchange()
        course.configure("c.CourseDirectory.max_dir_size = 1")
    before = course.state()
    with pytest.raises(UserError):
        course.release()
    assert course.state() == before


def test_generate_follows_the_lesson_also_after_grading(course):
    course.enter_marks()
    course.edit(INVERT, INVERT + SIZES)
    outcome = generate(course)
    assert outcome["success"] and "Full marks go from 4 to 7" in outcome["log"]
    assert marks(course)[0]["why_sort"] == (2, 2)
    require_up_to_date(course.authored)
    course.edit("Why do", "And why do")
    assert generate(course, force=False)["success"] and "And why" in generated(course)


def test_a_generate_that_fails_changes_nothing(course):
    course.edit('check="invert', 'check="no_invert')
    before = course.state()
    outcome = generate(course)
    assert not outcome["success"] and "07_packed_sequences.py, line" in outcome["log"]
    assert course.state() == before


def test_an_edited_master_stays_and_goes_out_until_its_lesson_changes_too(course):
    course.edit_master("setup", lambda cell: cell.update(source=cell.source + "\n# Mine"))
    edited = course.path("source", PACKING).read_bytes()
    assert build(course.authored) == []
    course.release()
    assert "# Mine" in course.sent()

    course.edit("Why do", "And why do")
    for step in (lambda: build(course.authored), course.release):
        with pytest.raises(UserError, match="has been edited, and its lesson has changed too"):
            step()
    assert not generate(course)["success"]
    assert course.path("source", PACKING).read_bytes() == edited

    course.path("source", PACKING).unlink()
    course.release()
    assert "And why" in course.sent()


def test_running_a_master_is_no_edit(course):
    course.edit_master("setup", lambda cell: cell.update(execution_count=1))
    course.edit("Why do", "And why do")
    assert build(course.authored) and not course.authored.set_aside.exists()


def test_a_master_from_before_stamps_is_kept_when_it_is_replaced(course):
    master = course.read("source", PACKING)
    del master.metadata.mytorch_lite["built"]
    find(master, "why_sort").metadata.nbgrader.points = 5
    nbformat.write(master, course.path("source", PACKING))
    build(course.authored)
    [kept] = course.authored.set_aside.iterdir()
    assert nbformat.read(kept, 4) == master


def test_a_release_from_before_versions_is_kept_as_one(course):
    shutil.rmtree(versions(course).folder)
    first = versions(course).current()
    course.edit("Why do", "And why do")
    assert generate(course)["success"]
    assert versions(course).all()[1] == first


def test_init_refuses_a_folder_that_nbgrader_cannot_search(tmp_path, capsys):
    assert main(["init", str(tmp_path / "CS 101 [fall]")]) == 1
    assert "wildcards" in capsys.readouterr().err and not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("hours_ago", "setting", "warning"),
    [
        (None, "", "has no deadline"),
        (-5, "", "is open until"),
        (1, "c.LatePolicy.grace_hours = 2", "takes late work until"),
        (30, "c.LatePolicy.cutoff_days = 2", "takes late work until"),
        (3, "c.LatePolicy.grace_hours = 2", None),
    ],
)
def test_release_asks_while_an_earlier_lesson_is_open(course, capsys, hours_ago, setting, warning):
    course.configure(setting)
    course.release(CONCAT)
    with course.gradebook() as gradebook:
        due = hours_ago and utc_now() - timedelta(hours=hours_ago)
        gradebook.update_or_create_assignment(CONCAT, duedate=due)
    assert course.release(agree=lambda: False) == (warning is None)
    assert warning is None or f"answers of {CONCAT}, which {warning}" in capsys.readouterr().out


def test_release_names_those_for_whom_an_earlier_lesson_is_open(course, capsys, monkeypatch):
    course.release(CONCAT)
    course.enter_marks()
    monkeypatch.chdir(course.root)
    assert main(["due", "05", "2020-01-01 UTC"]) == 0
    assert main(["due", "05", "2999-01-01 UTC", "--student", "ada"]) == 0
    assert not course.release(agree=lambda: False)
    assert "is open until Tue 2999-01-01 23:59 UTC for ada." in capsys.readouterr().out


def test_generate_sends_a_lesson_only_if_it_is_out_already(course):
    course.edit("Why do", "And why do")
    assert "exchange now has this version" in generate(course)["log"]
    assert "And why" in course.sent()
    shutil.rmtree(course.outbound())
    assert generate(course)["success"] and not course.outbound().exists()
