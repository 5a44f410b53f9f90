"""What Moodle knows of each submission reaches the grade, or holds it."""

import json
import shutil
from datetime import datetime, timedelta
from zipfile import ZipFile, ZipInfo

import pytest

from tests.grading.tiny import LESSON, Tiny, Work
from tests.term.lms import read_rows, write_rows

DUE = datetime(2025, 11, 14, 17)  # in New York
HEADER = ["Identifier", "Full name", "Email address", "Status", "Grade", "Maximum grade"]
HEADER += ["Grade can be changed", "Last modified (submission)", "Last modified (grade)"]
SENT, EXTENSION = "Submitted for grading", " - Extension granted until: {}"
# By first name: the status, and how many hours after the deadline they handed in.
CLASS = {
    "Early": (SENT, -30),
    "Close": (SENT, -0.5),
    "Late": (f"{SENT} - 2 hours 30 mins late", 2.5),
    "Extended": (SENT + EXTENSION, 120),
    "Drafting": ("Draft (not submitted)", -20),
    "Absent": ("No submission - Assignment is overdue by: 9 days 2 hours", None),
}
GRADES = {"Early": "50.00", "Close": "50.00", "Late": "45.00", "Extended": "50.00"}
GRADES |= {"Drafting": "", "Absent": "0.00"}


def worksheet(course, changes=(), hours_ahead=0, grades=(), header=HEADER):
    def shown(hours):
        return f"{DUE + timedelta(hours=hours + hours_ahead):%A, %d %B %Y, %I:%M %p}"

    rows = [header]
    for number, (name, (status, hours)) in enumerate((CLASS | dict(changes)).items(), 1):
        person = [f"Participant {number}", f"{name} O'Hara", f"{name}@example.edu"]
        times = ["-" if hours is None else shown(hours), "-"]
        status = f"{status.format(shown(168))} -  - "
        rows.append([*person, status, dict(grades).get(name, ""), "100.00", "Yes", *times])
    return str(write_rows(course.root / "worksheet.csv", rows, encoding="utf-8-sig"))


def download(course, changes=(), hours_ahead=0, surname="OHara"):
    with ZipFile(course.root / "download.zip", "w") as zipped:
        for number, (name, (_, hours)) in enumerate((CLASS | dict(changes)).items(), 1):
            if hours is not None:
                time = (DUE + timedelta(hours=hours + hours_ahead)).timetuple()[:6]
                entry = ZipInfo(f"{name} {surname}_{number}_assignsubmission_file/a.ipynb", time)
                zipped.writestr(entry, json.dumps(course.notebook(Work(essay=""))))
    return "download.zip"


def enrol(course):
    course.configure("c.LatePolicy.timezone = 'America/New_York'")
    course.configure("c.LatePolicy.share_per_day = 0.1", "c.LatePolicy.cutoff_days = 3")
    course.run("roster", worksheet(course))
    course.run("due", LESSON, str(DUE))
    return course


def collect_and_grade(course, archive, sheet=None):
    course.run("collect", LESSON, archive, *(["--sheet", sheet] if sheet else []))
    course.run("grade", LESSON)


def filled(course, sheet):
    course.output = course.run("grades", "--into", sheet, status=None)
    return {
        row[1].split()[0]: row[4] for row in read_rows(course.root / "worksheet-filled.csv")[1:]
    }


def adjust(course, name, *options):
    return course.run("adjust", LESSON, f"--student={name}@example.edu", "--why=Agreed.", *options)


@pytest.fixture(scope="module")
def graded_class(released_tiny, tmp_path_factory):
    course = enrol(Tiny(shutil.copytree(released_tiny.root, tmp_path_factory.mktemp("m") / "c")))
    collect_and_grade(course, download(course), worksheet(course))
    return course


@pytest.fixture
def course(graded_class, tmp_path):
    copy = Tiny(shutil.copytree(graded_class.root, tmp_path / "course"))
    shutil.copy(graded_class.root / "nbgrader_config.py", copy.root)
    return copy


def test_due_says_that_it_cannot_remove_moodles_extension(course):
    output = course.run("due", LESSON, "none", "--student=Extended@example.edu")
    assert "keeps the extension that Moodle has granted" in output


@pytest.mark.slow
def test_lateness_and_extensions_count_and_a_draft_is_held(course):
    assert filled(course, worksheet(course)) == GRADES
    assert "is a draft, which was not submitted: Drafting@example.edu" in course.output
    assert "Late@example.edu: blank -> 45.00" in course.output
    assert "--student Drafting@example.edu --accept" in course.run("status")
    assert filled(course, worksheet(course, hours_ahead=6)) == GRADES  # from an account in Berlin
    assert "0 new or changed" in course.run("collect", LESSON, "download.zip")
    adjust(course, "Drafting", "--accept")
    course.run("grade", LESSON, "--force", "--student=Drafting@example.edu")
    assert filled(course, worksheet(course)) == GRADES | {"Drafting": "50.00"}


@pytest.mark.slow
def test_a_newer_worksheet_holds_what_has_changed_and_brings_its_extensions(course):
    changes = {
        "Early": ("Reopened - 9 days 2 hours late", 218),
        "Close": ("No submission", None),
        "Late": (SENT + EXTENSION, 2.5),
        "Absent": (f"{SENT} - 5 hours late", 5),
    }
    held = dict.fromkeys(["Early", "Close", "Absent"], "")
    assert filled(course, worksheet(course, changes)) == GRADES | held | {"Late": "50.00"}
    assert all(word in course.output for word in ("reopened", "removed", "waits in Moodle"))


@pytest.mark.slow
def test_only_grades_that_we_wrote_are_changed(course):
    uploaded = filled(course, worksheet(course)) | {"Early": "95", "Drafting": "70.00"}
    adjust(course, "Close", "--points=3")
    assert filled(course, worksheet(course, grades=uploaded)) == uploaded | {"Close": "75.00"}
    assert "Close@example.edu: 50.00 -> 75.00" in course.output
    assert "Early@example.edu: 95 was set in the LMS, and stays" in course.output
    assert course.output.count("->") == 1


@pytest.mark.slow
def test_pressing_submit_again_after_the_cut_off_costs_nothing_but_reopens_a_decision(course):
    adjust(course, "Close", "--points=3")
    changes = dict.fromkeys(["Early", "Close"], (f"{SENT} - 5 days late", 120))
    collect_and_grade(course, download(course, changes), sheet := worksheet(course, changes))
    assert filled(course, sheet) == GRADES | {"Close": ""}
    assert "new work has arrived" in course.output
    assert "Close@example.edu: 2 of 4" in adjust(course, "Close", "--accept")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("account", "site", "changes", "held"),
    [
        (6, 0, {}, ["Close"]),  # the worksheet is from an account in Berlin
        (-3, 0, {}, ["Late"]),
        (0, 5, {}, []),  # the site's clock shows UTC
        (0, 0, {"Early": (SENT, 40)}, ["Early"]),  # the worksheet is older than the download
        (None, 0, {}, ["Close", "Late", "Extended"]),  # there is no worksheet
    ],
)
def test_times_that_disagree_hold_the_grades_that_they_could_change(
    tiny, account, site, changes, held
):
    enrol(tiny)
    sheet = account is not None and worksheet(tiny, hours_ahead=account)
    tiny.run(
        "collect", LESSON, download(tiny, changes, site), *(["--sheet", sheet] if sheet else [])
    )
    mended = dict.fromkeys(changes, (f"{SENT} - 1 day 16 hours late", 40))
    in_doubt = [who for who, result in tiny.results().items() if "perhaps late" in result.held]
    assert {who.partition("@")[0] for who in in_doubt} == set(held)

    tiny.run("collect", LESSON, "download.zip", "--sheet", worksheet(tiny, mended))
    assert not any("perhaps late" in result.held for result in tiny.results().values())
    assert all(len(result.attempts) <= 1 for result in tiny.results().values())


@pytest.mark.slow
def test_groups_and_anonymous_downloads_are_refused_with_their_cause(tiny):
    def refusal(*arguments):
        return tiny.run("collect", LESSON, *arguments, status=1)

    enrol(tiny)
    groups = download(tiny, surname="Pair")
    assert "Groups and anonymous participants are not supported" in refusal(groups)
    assert "such as Early Pair" in refusal(groups, "--sheet", worksheet(tiny))
    sheet = worksheet(tiny, header=[*HEADER, "Group"])
    assert "group assignment" in refusal(groups, "--sheet", sheet)
    for name in ("Participant_1_assignsubmission_file/a.ipynb", "LATE_anon_12345_678_a.ipynb"):
        with ZipFile(tiny.root / "anonymous.zip", "w") as zipped:
            zipped.writestr(name, "{}")
        assert "it is anonymous" in refusal("anonymous.zip")
    assert not any(result.attempts for result in tiny.results().values())
