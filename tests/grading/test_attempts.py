"""Whatever arrives is kept, and a grade is held while the evidence leaves it open."""

import json
import os
import sys
from datetime import UTC, datetime, timedelta
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.grading.tiny import LESSON, Tiny, Work
from tests.term.lms import fill_in, write_rows

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="there is no exchange")


@pytest.fixture
def course(tiny):
    tiny.configure("c.LatePolicy.cutoff_days = 0", "c.ExchangeCollect.check_owner = True")
    tiny.run("roster", str(write_rows(tiny.root / "r.csv", [["id"], ["ada"], ["bob"]])))
    return tiny


def set_due(course, *options, days=0):
    return course.run("due", LESSON, str(datetime.now(UTC) + timedelta(days)), *options)


def inbound(course):
    return sorted((course.notebooks / "exchange/tiny/inbound").iterdir())


def adjust(course, *options, student="ada", status=0):
    return course.run(
        "adjust", LESSON, f"--student={student}", "--why=Ill.", *options, status=status
    )


def zip_of(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    with ZipFile(folder / "work.zip", "w", ZIP_DEFLATED) as zipped:
        for name, text in files.items():
            zipped.writestr(name, text)


@pytest.mark.slow
def test_a_late_attempt_counts_only_if_it_earns_more(course):
    course.configure("c.LatePolicy.cutoff_days = 3", "c.LatePolicy.share_per_day = 0.25")
    course.submit("ada", code="right", essay="")
    course.submit("bob", code="wrong", essay="")
    set_due(course)
    course.submit("ada", code="right too", essay="")
    course.submit("bob", code="right", essay="")
    course.collect()
    assert course.stock("autograde")["success"]
    results = course.results()
    assert [(r.attempt.number, r.grade) for r in results.values()] == [(1, 2), (2, 1.5)]
    assert "late, which cost 0.5 of its points" in " ".join(results["bob"].explanation)
    assert "Graded 0 of 2" in course.run("grade", LESSON)

    adjust(course, "--attempt=2")
    course.run("grade", LESSON)
    assert course.results()["ada"].grade == 1.5
    assert "chose attempt 2: Ill." in course.results()["ada"].explanation[-1]


def test_a_0_needs_a_deadline_that_has_passed_and_nothing_that_waits(course):
    course.place("ada")
    assert course.results()["bob"].held == "missing, and no deadline is set"
    set_due(course, days=1)
    assert (course.results()["bob"].grade, course.results()["bob"].held) == (None, "")
    set_due(course)
    assert course.results()["bob"].grade == 0
    course.submit("BOB")
    assert "waits in the exchange" in course.results()["bob"].held


def test_an_extension_never_shortens(course):
    set_due(course, "--student=ada", days=1)
    assert course.results()["ada"].due is None
    set_due(course, days=2)
    assert course.results()["ada"].due == course.results()["bob"].due
    assert "never shortens" in set_due(course, "--student=ada", days=1)


def test_work_that_was_placed_by_hand_outlives_collect(course):
    course.submit("ada", essay="First.")
    course.place("ada", essay="Mailed.")
    for expected in ("Mailed.", "Last."):
        course.collect()
        assert expected in (course.folder("ada") / f"{LESSON}.ipynb").read_text(encoding="utf-8")
        course.submit("ada", essay="Last.")
    kept = "".join(p.read_text("utf-8") for p in course.notebooks.glob("attempts/**/*.ipynb"))
    assert [kept.count(essay) for essay in ("First.", "Mailed.", "Last.")] == [1, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["Pacific/Honolulu", "Etc/GMT+11"])
@pytest.mark.parametrize("stamp", ["%Y-%m-%d %H:%M:%S.%f %Z", "%Y-%m-%d %H:%M:%S.%f"])
def test_no_zone_makes_late_work_punctual(course, zone, stamp):
    set_due(course)
    course.configure(f"c.Exchange.timezone = {zone!r}", f"c.Exchange.timestamp_format = {stamp!r}")
    course.submit("ada")
    course.collect()
    result = course.results()["ada"]
    assert 0 < result.seconds_late < 600 or "perhaps late" in result.held


@pytest.mark.slow
def test_a_folder_that_was_renamed_or_edited_after_the_deadline_is_held(course):
    set_due(course, days=-1)
    course.submit("ada")
    [folder] = inbound(course)
    (folder / "timestamp.txt").write_text("2001-01-01 00:00:00 UTC")
    folder.rename(folder.with_name(f"ada+{LESSON}+2001-01-01 00:00:00 UTC+abcdefghijkl"))
    assert "Held" in course.run("collect", LESSON)
    assert "the file system says" in course.results()["ada"].held
    times = write_rows(course.root / "times.csv", [["student", "time"], ["ada", "2002-02-02 UTC"]])
    course.run("collect", LESSON, "--sheet", str(times))
    course.run("collect", LESSON)
    assert course.results()["ada"].held == "ungraded"


@pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give a file away"
)
def test_work_from_another_account_is_held_and_the_students_own_counts(course):
    course.submit("ada", essay="Mine.")
    course.submit("ada", essay="Forged.")
    os.chown(inbound(course)[-1], 65534, -1)
    course.collect()
    result = course.results()["ada"]
    assert result.attempt.number == 1 and "attempt 2 was sent from the account" in result.held


def test_a_zip_is_opened_within_limits(course):
    course.configure("c.CourseDirectory.max_dir_size = 1000")
    notebook = json.dumps(course.notebook(Work()))
    files = {
        f"my/{LESSON}/{name}": notebook for name in (f"{LESSON}.ipynb", "a:b.py", "timestamp.txt")
    }
    zip_of(course.folder("ada"), files | {"__MACOSX/._x.ipynb": ""})
    course.collect()
    names = {path.name for path in course.folder("ada").iterdir()}
    assert names == {"work.zip", f"{LESSON}.ipynb", "a_b.py", "their_timestamp.txt"}

    for fault, extra in {
        "The limit is 1 MB": {"big": "0" * 2_000_000},
        "outside": {"../x": ""},
    }.items():
        zip_of(course.folder("bob"), files | extra)
        course.collect()
        assert fault in course.results()["bob"].held
        assert [path.name for path in course.folder("bob").iterdir()] == ["work.zip"]


@pytest.mark.slow
def test_decisions_are_checked_and_can_be_taken_back(course):
    course.place("ada")
    assert "no score to accept" in adjust(course, "--accept", status=1)
    assert "no attempt 2" in adjust(course, "--attempt=2", status=1)
    assert "between 0 and 4" in adjust(course, "--points=nan", status=1)
    assert "eve is not on the roster" in adjust(course, "--excuse", student="eve", status=1)
    assert "give one of" in adjust(course, "--excuse", "--points=1", status=2)
    assert "ada: 3 of 4" in adjust(course, "--points=3")
    assert "ada: excused" in adjust(course, "--excuse")
    assert "ada: 3 of 4" in adjust(course, "--undo")
    course.place("ada", essay="New.")
    assert "new work has arrived" in course.results()["ada"].held


def test_a_strangers_work_holds_the_zeros_until_it_is_put_aside(course):
    set_due(course)
    course.place("ada")
    course.submit("stranger")
    assert "unknown student waits" in course.results()["bob"].held
    course.collect()
    assert "stranger is not on the roster" in course.run(
        "grade", LESSON, "--student=stranger", status=1
    )
    adjust(course, "--excuse", student="stranger")
    assert course.results()["bob"].grade == 0


def test_a_course_whose_folder_has_brackets_collects(course):
    course.submit("ada")
    renamed = Tiny(course.root.rename(course.root.with_name("autograd [2027]")))
    assert "1 handed in" in renamed.run("collect", LESSON)


def test_a_cut_gradebook_is_named(course):
    path = course.notebooks / "gradebook.db"
    path.write_bytes(path.read_bytes()[:10_000])
    assert "restore it from a backup" in course.run("status", status=1)


@pytest.mark.slow
def test_formgrader_shows_no_score_while_the_records_cannot_be_read(course):
    course.place("ada")
    course.run("grade", LESSON)
    (course.notebooks / "attempts" / LESSON / "ada/1/attempt.json").write_text("{")
    api = course.formgrader()
    [row] = api.get_submissions(LESSON)
    assert (row["score"], row["grade"]["labels"]) == (None, ["held"])
    assert "attempt.json is damaged" in row["grade"]["notes"][0]
    assert api.get_student("ada")["grade"]["labels"] == ["held"]


def test_a_sheet_that_was_read_is_no_obstacle_once_another_attempt_is_to_mark(course):
    course.configure("c.LatePolicy.cutoff_days = 3", "c.LatePolicy.share_per_day = 0.1")
    course.submit("ada", essay="On time.")
    set_due(course)
    course.submit("ada", essay="Late.")
    course.collect()
    sheet = course.notebooks / "marking" / LESSON / "why.xlsx"
    for mark in ("0", "1"):
        course.run("grade", LESSON, "--jobs=1")
        course.run("marks", LESSON)
        course.run("marks", LESSON, str(fill_in(sheet, {"ada": (mark, "Why?")})))
    assert course.results()["ada"].marks["why"].given == 1


def test_excused_work_that_was_never_graded_needs_no_feedback(course):
    course.place("ada")
    course.run("grade", LESSON, "--jobs=1")
    course.place("bob")
    adjust(course, "--excuse", student="bob")
    assert "Wrote 1" in course.run("feedback", LESSON)
