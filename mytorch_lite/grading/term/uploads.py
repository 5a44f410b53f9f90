"""Keeps the uploads in an LMS's download as attempts, with the evidence for who and when."""

import unicodedata
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.records.attempts import (
    CANVAS,
    MOODLE,
    SHEET,
    WORKSHEET,
    Attempt,
    keep,
    read_attempts,
)
from mytorch_lite.grading.submission import Submission
from mytorch_lite.grading.term.deadlines import course_zone
from mytorch_lite.grading.term.download import Upload, unpack
from mytorch_lite.grading.term.filing import (
    collecting,
    move_attempts,
)
from mytorch_lite.grading.term.roster import Roster, letters_of, only, why_not
from mytorch_lite.grading.term.tables import ROSTER_MARK, UNKEPT, create, write_row
from mytorch_lite.grading.term.times import in_utc, utc_now, zone_named
from mytorch_lite.grading.term.worksheet import DRAFT, Participant, store_worksheet

_WESTMOST = timedelta(hours=12)  # no site's clock is further behind UTC


def keep_download(
    course: CourseDirectory,
    archive: Path,
    roster: Roster,
    rows: dict[str, Participant],
    times: dict[str, datetime],
) -> list[str]:
    """Keep each student's upload, and take the times that this uses out of `times`."""
    if not roster.students:
        raise UserError("the class has no roster yet. Run `mytorch-lite roster FILE` first.")
    lesson = course.assignment_id
    downloaded = min(utc_now(), in_utc(datetime.fromtimestamp(archive.stat().st_mtime, UTC)))
    with TemporaryDirectory(prefix=".", dir=course.root) as scratch:
        uploads, strays = unpack(archive, Path(scratch))
        lines = [f"Left out {name}, which is nobody's submission." for name in strays]
        owners = _owners(uploads, roster, rows, lines)
        source = CANVAS if uploads[0].is_canvas else MOODLE
        clock = _site_clock(uploads, rows)
        with collecting(course, source, downloaded), open_gradebook(course) as gradebook:
            create(gradebook, ROSTER_MARK)
            for student in owners.values():  # so that a failure below holds their grades
                write_row(gradebook, UNKEPT, lesson, student, source=source)
            store_worksheet(gradebook, lesson, list(rows.values()))
            for upload in uploads:
                own = Submission(course, lesson, owners[upload.number])
                attempt = _attempt_of(
                    upload, rows.get(upload.number), downloaded, clock, course_zone(course)
                )
                if own.student in times:
                    attempt.times = {SHEET: times.pop(own.student)}
                if _is_misnamed(upload, own.student, roster):
                    attempt.sender, attempt.doubt = upload.name, f"bears the name {upload.name}"
                unknown = own._replace(student=upload.label)
                try:
                    if unknown != own and read_attempts(unknown):  # kept before we knew whose it is
                        move_attempts(unknown, own)
                    keep(own, upload.folder, attempt)
                except OSError as error:
                    lines.append(f"{own.student}: not collected: {error}")
                else:
                    write_row(gradebook, UNKEPT, lesson, own.student)
            gradebook.db.commit()
    return lines


def _owners(
    uploads: list[Upload], roster: Roster, rows: dict[str, Participant], lines: list[str]
) -> dict[str, str]:
    """Return the name to keep each upload under, by its number. Add to `lines` who is unknown."""
    found = {upload.number: _candidates(upload, roster, rows) for upload in uploads}
    # A group's work bears its name, beside a number that a student may happen to have.
    strange = [
        upload.name
        for upload in uploads
        if (
            _is_misnamed(upload, only(found[upload.number]), roster)
            if upload.is_canvas
            else not found[upload.number]
        )
    ]
    if len(strange) == len(uploads) and (len(uploads) > 1 or not uploads[0].is_canvas):
        raise UserError(
            f"nothing was collected: no name in the download, such as {strange[0]}, is on the "
            "roster. Groups and anonymous participants are not supported."
        )
    claims, owners = Counter(map(only, found.values())), {}
    for upload in uploads:
        student = only(found[upload.number])
        if not student or claims[student] > 1:
            why = (
                f"{upload.name} stands twice"
                if student
                else why_not(upload.name, found[upload.number])
            )
            way_out = "" if upload.is_canvas or rows else " Give the worksheet with --sheet."
            lines.append(f"{upload.label}: {why}.{way_out}")
            student = upload.label
        owners[upload.number] = student
    return owners


def _candidates(upload: Upload, roster: Roster, rows: dict[str, Participant]) -> set[str]:
    if upload.is_canvas:
        return roster.matches(number=upload.number)
    if not (row := rows.get(upload.number)):
        return roster.named(upload.name)
    if sorted(letters_of(name := row.person.row["Full name"])) != sorted(letters_of(upload.name)):
        raise UserError(
            f"nothing was collected: number {upload.number} is {upload.name} in the download, but "
            f"{name} in the worksheet. Is that for another assignment? Groups are not supported."
        )
    return row.students


def _is_misnamed(upload: Upload, student: str | None, roster: Roster) -> bool:
    """Say whether the name in a Canvas download is not that of the student with its number."""
    known = roster.students.get(student or "")
    if not (upload.is_canvas and known and known.last_name):
        return False
    return _plain(known.last_name) not in _plain(upload.name)


def _plain(name: str) -> str:
    return letters_of(
        unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    ) or letters_of(name)


def _site_clock(uploads: list[Upload], rows: dict[str, Participant]) -> timedelta | None:
    """Return how far the download's times are ahead of the worksheet's, if most agree on it."""
    ahead = [
        timedelta(minutes=15) * round((upload.time - row.submitted_at) / timedelta(minutes=15))
        for upload in uploads
        if upload.time and (row := rows.get(upload.number)) and row.submitted_at
    ]
    for offset, count in Counter(ahead).most_common(1):
        if count > max(1, len(ahead) / 2) and abs(offset) <= timedelta(days=1):
            return offset
    return None


def _attempt_of(
    upload: Upload,
    row: Participant | None,
    downloaded: datetime,
    clock: timedelta | None,
    zone: str,
) -> Attempt:
    attempt = Attempt(CANVAS, downloaded, prefix=upload.prefix, faults=upload.faults)
    if upload.is_canvas:
        attempt.origin, attempt.is_late_in_lms = (
            upload.prefix.removeprefix(upload.name),
            upload.is_marked_late,
        )
        return attempt
    attempt.source, attempt.origin = MOODLE, str(upload.time or "")
    if not (row and row.submitted_at):
        attempt.arrived_by = min(downloaded, upload.time + _WESTMOST if upload.time else downloaded)
        return attempt
    attempt.times, attempt.extension = {WORKSHEET: row.submitted_at}, row.extension
    attempt.is_late_in_lms, attempt.seconds_late_in_lms = row.seconds_late > 0, row.seconds_late
    attempt.doubt = "is a draft, which was not submitted" if row.status == DRAFT else ""
    if upload.time:
        uploaded = (
            in_utc(upload.time.replace(tzinfo=zone_named(zone)))
            if clock is None
            else upload.time - clock
        )
        if uploaded > row.submitted_at + timedelta(minutes=2):  # the worksheet is the older file
            attempt.times["the download"] = uploaded
    return attempt
