"""`mytorch-lite collect`: from the exchange, or from an LMS's download."""

import logging
import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, ExchangeFactory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import open_assignment, open_gradebook
from mytorch_lite.grading.lock import course_lock
from mytorch_lite.grading.submission import Submission, contents_of
from mytorch_lite.grading.term.deadlines import course_zone
from mytorch_lite.grading.term.download import Parcel, unpack
from mytorch_lite.grading.term.filing import file_by_roster, put_in_place
from mytorch_lite.grading.term.people import MOODLE, people_in, read_class_list
from mytorch_lite.grading.term.roster import Roster, only, why_not
from mytorch_lite.grading.term.tables import DOWNLOADS, ROSTER_MARK, create, write_row
from mytorch_lite.grading.term.times import in_utc, read_time

_STAMP = Path("timestamp.txt")


@dataclass
class _Details:
    """What `--sheet` adds to a download."""

    students: dict[str, set[str]] = field(default_factory=dict)  # by Moodle's participant number
    times: dict[str, datetime] = field(default_factory=dict)  # by student, in UTC


def collect(folder: Path, lesson: str, archive: Path | None, sheet: Path | None) -> list[str]:
    if sheet and not archive:
        raise UserError("--sheet goes with a zip from Canvas or Moodle")
    course = open_assignment(folder, lesson)
    with course_lock(course):
        before = {each.student: each.contents() for each in Submission.find_all(course)}
        lines = _from_download(course, archive, sheet) if archive else _from_exchange(course)
        lines += file_by_roster(course)
        now = Submission.find_all(course)
        new = sum(each.contents() != before.get(each.student) for each in now)
    with open_gradebook(course) as gradebook:
        roster = Roster(gradebook)
    if unknown := [s.student for s in now if roster.is_closed and s.student not in roster.students]:
        lines.append(f"Not on the roster, so kept and not graded: {', '.join(unknown)}")
    return [f"{course.assignment_id}: {len(now)} handed in, {new} new or changed.", *lines]


def _from_exchange(course: CourseDirectory) -> list[str]:
    config, log = course.config, logging.Logger("collect", logging.WARNING)
    collector = ExchangeFactory(config=config).Collect
    try:
        collector(course, Authenticator(config=config), config=config, update=True, log=log).start()
    except ExchangeError as error:
        raise UserError(f"nothing was collected: {error}") from error
    return []


def _from_download(course: CourseDirectory, archive: Path, sheet: Path | None) -> list[str]:
    with (
        open_gradebook(course) as gradebook,
        TemporaryDirectory(prefix=".", dir=course.root) as scratch,
    ):
        roster = Roster(gradebook)
        if not roster.students:
            raise UserError("the class has no roster yet. Run `mytorch-lite roster FILE` first.")
        details = _read_details(sheet, roster, course_zone(course)) if sheet else _Details()
        Path(scratch, "parcels").mkdir()
        parcels, strays = unpack(archive, Path(scratch, "parcels"))
        create(gradebook, ROSTER_MARK)

        owners = {parcel.number: _owners(parcel, roster, details) for parcel in parcels}
        claims = Counter(map(only, owners.values()))
        lines = [f"Left out {name}, which is nobody's submission." for name in strays]
        untimed = []
        for parcel in parcels:
            student = only(found := owners[parcel.number])
            if not student or claims[student] > 1:
                why = f"{parcel.name} stands twice" if student else why_not(parcel.name, found)
                way_out = "" if parcel.is_canvas or sheet else " Give the worksheet with --sheet."
                lines.append(f"{parcel.label}: {why}.{way_out}")
                student = parcel.label
            submission = Submission(course, course.assignment_id, student)
            lines += [f"{student}: {fault}" for fault in parcel.faults]
            _file(parcel, submission, details.times.get(student), gradebook)
            if parcel.is_marked_late and not (submission.submitted / _STAMP).exists():
                untimed.append(student)
    if untimed:
        lines.append(f"Late, says Canvas; give their times with --sheet: {', '.join(untimed)}")
    return lines


def _owners(parcel: Parcel, roster: Roster, details: _Details) -> set[str]:
    if parcel.is_canvas:
        return roster.matches(number=parcel.number)
    if details.students:
        return details.students.get(parcel.number, set())
    return roster.named(parcel.name)


def _file(parcel: Parcel, own: Submission, time: datetime | None, gradebook: Gradebook) -> None:
    old = own.contents().files
    if time:
        (parcel.folder / _STAMP).write_text(f"{time:%Y-%m-%d %H:%M:%S.%f} UTC", encoding="utf-8")
    elif old.pop(_STAMP, None) and old == contents_of(parcel.folder, own.course.ignore).files:
        shutil.copy(own.submitted / _STAMP, parcel.folder)  # the same work keeps its time
    unknown = own._replace(student=parcel.label)
    if unknown != own and unknown.submitted.exists():  # filed before we knew whose it is
        put_in_place(unknown.submitted, own)
        write_row(gradebook, DOWNLOADS, own.assignment, unknown.student)
    put_in_place(parcel.folder, own)
    may_be_late = parcel.is_marked_late or not parcel.is_canvas
    details = {"prefix": parcel.prefix, "may_be_late": may_be_late}
    write_row(gradebook, DOWNLOADS, own.assignment, own.student, **details)
    gradebook.db.commit()


def _read_details(path: Path, roster: Roster, zone: str) -> _Details:
    sheet = read_class_list(
        path, "a Moodle worksheet or a list of times", MOODLE, ("student", "time")
    )
    details, times = _Details(), []
    if sheet.has(*MOODLE):
        for person in people_in(sheet):
            found = person.matches(roster)
            details.students[re.sub(r"\D", "", person.row["Identifier"])] = found
            if student := only(found):
                times.append((person.row, student, person.row["Last modified (submission)"]))
    else:
        times = [(row, row["student"], row["time"]) for row in sheet.rows()]
    for row, student, time in times:
        try:
            if time not in ("", "-"):
                details.times[roster.require(student)] = in_utc(read_time(time, zone))
        except UserError as error:
            raise UserError(f"{path}, row {row.number}: {error}") from error
    return details
