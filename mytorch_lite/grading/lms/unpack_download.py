"""Reads the zip of submissions that Canvas or Moodle lets an instructor download."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from zipfile import ZipFile, ZipInfo

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.unzip import DAMAGE, extract, files_in, require_within, safe_path

MAX_MEGABYTES, MAX_FILES = 2000, 50_000

_CANVAS = re.compile(
    r"(?P<prefix>(?P<name>[^/]*?)(?P<late>_(?i:LATE))?_(?P<number>\d+)_"
    r"(?:\d+_|(?=(?:text|link)\.html$)))(?P<file>[^/]+)"
)
_MOODLE = re.compile(
    r"(?P<prefix>(?P<name>[^/]*?)_(?P<number>\d+)_assignsubmission_[a-z]+(?:_?/|_))(?P<file>.+)"
)
_ANONYMOUS = re.compile(r"(^|/)((LATE_)?anon_\w{5}_|Participant_\d+_assignsubmission_)")


@dataclass
class Upload:
    """An upload holds the files of one student in a download."""

    is_canvas: bool
    name: str
    number: str  # of the user in Canvas, or of the participant in this Moodle assignment
    prefix: str  # of their files' names in the zip
    folder: Path
    is_marked_late: bool
    time: datetime | None = None  # of the last file, on the clock of the site
    faults: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        """Return the name to keep the work under while the roster does not know the student."""
        return self.number if self.is_canvas else safe_path(f"{self.name}_{self.number}").name


def participant_in(prefix: str) -> str | None:
    """Return Moodle's number for the participant whose files' names begin with `prefix`."""
    return found["number"] if (found := _MOODLE.fullmatch(f"{prefix}file")) else None


def unpack(archive: Path, scratch: Path) -> tuple[list[Upload], list[str]]:
    """Make a folder in `scratch` for each student. Also return the files that are nobody's."""
    uploads: dict[str, Upload] = {}
    strays = []
    try:
        with ZipFile(archive, metadata_encoding="utf-8") as zipped:
            entries = files_in(zipped)
            require_within(entries, MAX_MEGABYTES, MAX_FILES)
            if entries and all(_ANONYMOUS.search(entry.filename) for entry in entries):
                raise UserError("it is anonymous. Reveal the identities, and download it again")
            for entry in entries:
                safe_path(entry.filename)
                if found := _match(entry.filename):
                    upload = uploads.setdefault(found["number"], _upload(found, scratch))
                    _add(upload, zipped, entry, safe_path(found["file"]))
                else:
                    strays.append(entry.filename)
    except DAMAGE as error:
        raise UserError(f"{archive} cannot be read as a zip: {error}") from error
    except UserError as error:
        raise UserError(f"{archive} is refused: {error}.") from error
    if not uploads:
        raise UserError(f"no file in {archive} is named as Canvas or Moodle names a submission")
    _drop_false_times(list(uploads.values()))
    return list(uploads.values()), strays


def _match(name: str) -> re.Match[str] | None:
    # The download may have been unpacked and zipped again, inside a folder.
    parts = PurePosixPath(name).parts
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    found = (pattern.fullmatch(tail) for pattern in (_MOODLE, _CANVAS) for tail in tails)
    return next(filter(None, found), None)


def _upload(found: re.Match[str], scratch: Path) -> Upload:
    name, number, late = found["name"], found["number"], found.groupdict().get("late")
    return Upload(found.re is _CANVAS, name, number, found["prefix"], scratch / number, bool(late))


def _add(upload: Upload, zipped: ZipFile, entry: ZipInfo, path: Path) -> None:
    upload.folder.mkdir(exist_ok=True)
    try:
        extract(zipped, entry, upload.folder / path)
    except UserError as error:
        upload.faults.append(str(error))
    if not upload.is_canvas and entry.date_time[0] > 1980:  # in a zip, 1980 means no date
        with suppress(ValueError):  # a zip can hold a month 0
            upload.time = max(upload.time or datetime.min, datetime(*entry.date_time))


def _drop_false_times(uploads: list[Upload]) -> None:
    """Drop the times if they all lie within a minute: that is when the zip was packed again."""
    times = [upload.time for upload in uploads if upload.time]
    if len(times) > 1 and (max(times) - min(times)).total_seconds() <= 60:
        for upload in uploads:
            upload.time = None
