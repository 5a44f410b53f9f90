"""Keeps the uploads in an LMS's download as attempts, with the evidence for who and when."""

import unicodedata
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_zone
from mytorch_lite.grading.lms.moodle_worksheet import DRAFT, Participant, store_worksheet
from mytorch_lite.grading.lms.unpack_download import Upload, unpack
from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.attempts import (
    CANVAS,
    DOWNLOAD,
    MOODLE,
    SHEET,
    WORKSHEET,
    Attempt,
    keep,
    read_attempts,
)
from mytorch_lite.grading.records.roster import Roster, letters_of, only, why_unknown
from mytorch_lite.grading.records.submitted_folder import collecting, move_attempts
from mytorch_lite.grading.records.tables import UNKEPT
from mytorch_lite.grading.times import in_utc, utc_now, zone_named, zone_offset

_WESTMOST = timedelta(hours=12)  # no site's clock is further behind UTC


def keep_download(
    records: Records, archive: Path, rows: dict[str, Participant], times: dict[str, datetime]
) -> list[str]:
    """Keep each student's upload. Each of the `times` that is used is removed from that dict."""
    roster = records.roster
    if not roster.students:
        raise UserError("the class has no roster yet. Run `mytorch-lite roster FILE` first.")
    downloaded = min(utc_now(), in_utc(datetime.fromtimestamp(archive.stat().st_mtime, UTC)))
    with TemporaryDirectory(prefix=".", dir=records.course.root) as scratch:
        uploads, strays = unpack(archive, Path(scratch))
        lines = [f"Left out {name}, which is nobody's submission." for name in strays]
        owners = _owners(uploads, roster, rows, lines)
        source = CANVAS if uploads[0].is_canvas else MOODLE
        offset = _site_offset(uploads, rows, course_zone(records.course))
        with collecting(records, source, downloaded):
            roster.close()
            for student in owners.values():  # so that a failure below holds their grades
                records.write(UNKEPT, student, source=source)
            store_worksheet(records, rows.values())
            records.commit()
            for upload in uploads:
                own, unknown = map(records.submission, (owners[upload.number], upload.label))
                attempt = _attempt_of(upload, rows.get(upload.number), downloaded, offset)
                if own.student in times:
                    attempt.times = {SHEET: times.pop(own.student)}
                if _is_misnamed(upload, roster, rows):
                    attempt.sender, attempt.doubt = upload.name, f"bears the name {upload.name}"
                try:
                    if unknown != own and read_attempts(unknown):  # kept before we knew whose it is
                        move_attempts(unknown, own)
                    keep(own, upload.folder, attempt)
                except OSError as error:
                    lines.append(f"{own.student}: not collected: {error}")
                else:
                    records.write(UNKEPT, own.student)
            records.commit()
    return lines


def _owners(
    uploads: list[Upload], roster: Roster, rows: dict[str, Participant], lines: list[str]
) -> dict[str, str]:
    """Return the name to keep each upload under, by its number. Add to `lines` who is unknown."""
    found = {upload.number: _candidates(upload, roster, rows) for upload in uploads}
    if rows and not found.keys() & rows.keys():
        raise UserError("nothing was collected: the worksheet is for another assignment.")
    # A group's work has the group's name and number. A student may happen to have that number.
    is_strange = all(
        _is_misnamed(upload, roster, rows) or not (upload.is_canvas or found[upload.number])
        for upload in uploads
    )
    if is_strange and (len(uploads) > 1 or not uploads[0].is_canvas):
        raise UserError(
            f"nothing was collected: the names in the download, such as {uploads[0].name}, are not "
            "on the roster. Groups and anonymous participants are not supported."
        )
    claims, owners = Counter(map(only, found.values())), {}
    for upload in uploads:
        student = only(matches := found[upload.number])
        if not student or claims[student] > 1:
            why = (
                f"{upload.name} is in the download twice"
                if student
                else why_unknown(upload.name, matches)
            )
            way_out = "" if upload.is_canvas or rows else " Give the worksheet with --sheet."
            lines.append(f"{upload.label}: {why}.{way_out}")
            student = upload.label
        owners[upload.number] = student
    return owners


def _candidates(upload: Upload, roster: Roster, rows: dict[str, Participant]) -> set[str]:
    if upload.is_canvas:
        return roster.matches(number=upload.number)
    return rows[upload.number].students if upload.number in rows else roster.named(upload.name)


def _is_misnamed(upload: Upload, roster: Roster, rows: dict[str, Participant]) -> bool:
    """Say whether an upload has another name than the student who has its number."""
    if not upload.is_canvas:
        name = rows[upload.number].name if upload.number in rows else upload.name
        return sorted(_plain(name)) != sorted(_plain(upload.name))  # either name may come first
    known = roster.students.get(only(roster.matches(number=upload.number)) or "")
    return bool(known and _plain(known.last_name or "") not in _plain(upload.name))


def _plain(name: str) -> str:
    decomposed = unicodedata.normalize("NFKD", name)
    return letters_of("".join(each for each in decomposed if not unicodedata.combining(each)))


def _site_offset(uploads: list[Upload], rows: dict[str, Participant], zone: str) -> timedelta:
    """Return how far the download's clock is ahead of UTC. By default, as far as the course's."""
    pairs = [(upload.time, rows[upload.number]) for upload in uploads if upload.number in rows]
    times = [(time, row.submitted_at) for time, row in pairs if time and row.submitted_at]
    offset = zone_offset([uploaded - submitted for uploaded, submitted in times])
    if offset is None and times:
        offset = zone_named(zone).utcoffset(times[0][0])
    return offset or timedelta()


def _attempt_of(
    upload: Upload, row: Participant | None, downloaded: datetime, offset: timedelta
) -> Attempt:
    attempt = Attempt(CANVAS, downloaded, prefix=upload.prefix, faults=upload.faults)
    if upload.is_canvas:
        attempt.origin = upload.prefix.removeprefix(upload.name)
        attempt.is_late_in_lms = upload.is_marked_late
        return attempt
    attempt.source, attempt.origin = MOODLE, str(upload.time or "")
    if not (row and row.submitted_at):
        attempt.arrived_by = min(downloaded, upload.time + _WESTMOST if upload.time else downloaded)
        return attempt
    attempt.times, attempt.extension = {WORKSHEET: row.submitted_at}, row.extension
    attempt.is_late_in_lms, attempt.seconds_late_in_lms = row.seconds_late > 0, row.seconds_late
    attempt.doubt = "is a draft, which was not submitted" if row.status == DRAFT else ""
    if upload.time and upload.time - offset > row.submitted_at + timedelta(minutes=2):
        attempt.times[DOWNLOAD] = upload.time - offset  # it is newer than the worksheet
    return attempt
