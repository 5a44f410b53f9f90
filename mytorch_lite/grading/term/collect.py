"""`mytorch-lite collect`: keeps what has arrived in the exchange, or in an LMS's download."""

import logging
from collections import Counter
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nbgrader.auth import Authenticator
from nbgrader.exchange import ExchangeError, ExchangeFactory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_zone
from mytorch_lite.grading.lms.class_lists import MOODLE_HEADER, read_class_list
from mytorch_lite.grading.lms.fill_in_grades import is_title_of
from mytorch_lite.grading.lms.keep_download import keep_download
from mytorch_lite.grading.lms.moodle_worksheet import read_worksheet
from mytorch_lite.grading.messages import say
from mytorch_lite.grading.records.assignment import Records, lock_records
from mytorch_lite.grading.records.attempts import EXCHANGE, SHEET, read_attempts, write_record
from mytorch_lite.grading.records.read_results import results_in
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.records.submitted_folder import (
    collecting,
    gather_attempts,
    update_submitted,
)
from mytorch_lite.grading.spreadsheets import Sheet
from mytorch_lite.grading.submission import selects
from mytorch_lite.grading.times import in_utc, read_time, utc_now

_TIMES, _LATE_REPORT = ("student", "time"), ("Student ID", "Assignment Name", "Submitted Date")


def collect(lesson: str, archive: Path | None, path: Path | None, column: str | None) -> bool:
    """Collect, and return whether all that has arrived is now kept.

    A sheet without a download only gives the students' newest attempts their times.
    """
    with lock_records(lesson) as records:
        lesson, zone = records.lesson, course_zone(records.course)
        what = "a Moodle worksheet, Canvas's late report or a list of times"
        sheet = path and read_class_list(path, what, MOODLE_HEADER, _TIMES, _LATE_REPORT)
        rows, times = {}, {}
        if sheet and sheet.has(*MOODLE_HEADER):
            if not archive:
                raise UserError("Moodle's worksheet goes with the zip of submissions")
            rows = read_worksheet(sheet, records.roster, zone)
        elif sheet:
            times = _read_times(sheet, records.roster, zone, column or lesson)

        before, lines = _count_attempts(records), gather_attempts(records)
        if archive:
            lines += keep_download(records, archive, rows, times)
        elif not sheet:
            _from_exchange(records)
        for student, time in times.items():
            if kept := read_attempts(own := records.submission(student)):
                write_record(replace(kept[-1], times={SHEET: time}), kept[-1].files(own).parent)
            else:
                lines.append(f"{student} has a time in the sheet, but has handed in nothing.")
        if times:
            update_submitted(records)
        after, results = _count_attempts(records), results_in(records)
    say(f"{lesson}: {len(after)} handed in, {len(after - before)} new or changed.", *lines)
    if held := [r.student for r in results if any(not hold.is_routine for hold in r.holds)]:
        say(f"Held: {', '.join(held)}. `mytorch-lite status {lesson}` says why.")
    not_kept = "could not be kept" if archive else "waits in the exchange"
    return not any(not_kept in result.held for result in results)


def _count_attempts(records: Records) -> Counter[str]:
    selected = (each for each in records.submissions() if selects(records.course, each.student))
    return Counter({each.student: len(read_attempts(each)) for each in selected})


def _from_exchange(records: Records) -> None:
    course, config = records.course, records.course.config
    log = logging.Logger("collect", logging.WARNING)
    make = ExchangeFactory(config=config).Collect
    collector = make(course, Authenticator(config=config), config=config, update=True, log=log)
    try:
        with collecting(records, EXCHANGE, utc_now()):
            collector.start()
    except ExchangeError as error:
        raise UserError(f"nothing was collected: {error}") from error


def _read_times(sheet: Sheet, roster: Roster, zone: str, title: str) -> dict[str, datetime]:
    rows, (who, when) = list(sheet.rows()), _TIMES
    if sheet.has(*_LATE_REPORT):  # it lists the late work of every assignment
        who, assignment, when = _LATE_REPORT
        titles = ", ".join(sorted({row[assignment] for row in rows}))
        rows = [row for row in rows if is_title_of(row[assignment], title)]
        if titles and not rows:
            raise UserError(f"{sheet.path} has no {title}. Choose with --column from: {titles}")
    times: dict[str, datetime] = {}
    for row in rows:
        if row[when] not in ("", "-"):
            with row.named_in_errors():
                student, time = roster.require(row[who]), in_utc(read_time(row[when], zone))
                if times.setdefault(student, time) != time:
                    raise UserError(f"an earlier row gives {student} another time")
    return times
