"""`mytorch-lite collect`: keeps what has arrived in the exchange, or in an LMS's download."""

import logging
from collections import Counter
from datetime import datetime
from pathlib import Path

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, ExchangeFactory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock, open_assignment, open_gradebook
from mytorch_lite.grading.lms import class_lists
from mytorch_lite.grading.lms.keep_download import keep_download
from mytorch_lite.grading.lms.moodle_worksheet import read_worksheet
from mytorch_lite.grading.records.attempts import EXCHANGE, SHEET, read_attempts, write_record
from mytorch_lite.grading.records.deadlines import course_zone
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.records.submitted_folder import (
    collecting,
    gather_attempts,
    show_counting_attempts,
)
from mytorch_lite.grading.spreadsheets import Sheet
from mytorch_lite.grading.submission import Submission
from mytorch_lite.grading.term.grades import is_title_of
from mytorch_lite.grading.times import in_utc, read_time, utc_now

_TIMES, _LATE_REPORT = ("student", "time"), ("Student ID", "Assignment Name", "Submitted Date")


def collect(
    folder: Path, lesson: str, archive: Path | None, path: Path | None, column: str | None = None
) -> tuple[list[str], bool]:
    """Return what to tell the instructor, and whether all that has arrived is now kept.

    A sheet without a download only gives the students' newest attempts their times.
    """
    course = open_assignment(folder, lesson)
    lesson, zone = course.assignment_id, course_zone(course)
    with course_lock(course):
        with open_gradebook(course) as gradebook:
            roster = Roster(gradebook)
        what = "a Moodle worksheet, Canvas's late report or a list of times"
        sheet = path and class_lists.read_class_list(
            path, what, class_lists.MOODLE, _TIMES, _LATE_REPORT
        )
        rows, times = {}, {}
        if sheet and sheet.has(*class_lists.MOODLE):
            if not archive:
                raise UserError("Moodle's worksheet goes with the zip of submissions")
            rows = read_worksheet(sheet, roster, zone)
        elif sheet:
            times = _read_times(sheet, roster, zone, column or lesson)

        before, lines = _count_attempts(course), gather_attempts(course, lesson)
        if archive:
            lines += keep_download(course, archive, roster, rows, times)
        elif not sheet:
            _from_exchange(course)
        for student, time in times.items():
            lines += _give_time(Submission(course, lesson, student), time)
        if times:
            show_counting_attempts(course, lesson)
        after, results = _count_attempts(course), read_results(course)
    if held := [r.student for r in results if any(not hold.is_routine for hold in r.holds)]:
        lines.append(f"Held, and `mytorch-lite status {lesson}` says why: {', '.join(held)}")
    summary = f"{lesson}: {len(after)} handed in, {len(after - before)} new or changed."
    waits_in = "could not be kept" if archive else "waits in the exchange"
    return [summary, *lines], not any(waits_in in result.held for result in results)


def _count_attempts(course: CourseDirectory) -> Counter[str]:
    return Counter({each.student: len(read_attempts(each)) for each in Submission.find_all(course)})


def _from_exchange(course: CourseDirectory) -> None:
    config, log = course.config, logging.Logger("collect", logging.WARNING)
    make = ExchangeFactory(config=config).Collect
    collector = make(course, Authenticator(config=config), config=config, update=True, log=log)
    try:
        with collecting(course, EXCHANGE, utc_now()):
            collector.start()
    except ExchangeError as error:
        raise UserError(f"nothing was collected: {error}") from error


def _read_times(sheet: Sheet, roster: Roster, zone: str, title: str) -> dict[str, datetime]:
    rows, (who, when) = list(sheet.rows()), _TIMES
    if sheet.has(*_LATE_REPORT):  # it lists the late work of every assignment
        who, assignment, when = _LATE_REPORT
        titles = sorted({row[assignment] for row in rows})
        rows = [row for row in rows if is_title_of(row[assignment], title)]
        if titles and not rows:
            raise UserError(
                f"{sheet.path} has no {title}. Choose with --column from: {', '.join(titles)}"
            )
    times = {}
    for row in rows:
        try:
            if row[when] not in ("", "-"):
                times[roster.require(row[who])] = in_utc(read_time(row[when], zone))
        except UserError as error:
            raise UserError(f"{sheet.path}, row {row.number}: {error}") from error
    return times


def _give_time(own: Submission, time: datetime) -> list[str]:
    """Replace the evidence for the time of the student's newest attempt."""
    if not (kept := read_attempts(own)):
        return [f"{own.student} has a time in the sheet, but has handed in nothing."]
    kept[-1].times = {SHEET: time}
    write_record(kept[-1], kept[-1].files(own).parent)
    return []
