"""Reads the zip of submissions that Canvas or Moodle lets an instructor download."""

import re
import shutil
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import numbered

MAX_MEGABYTES, MAX_FILES = 2000, 50_000

_CANVAS = re.compile(
    r"(?P<prefix>(?P<name>[^/]*?)(?P<late>_(?i:LATE))?_(?P<number>\d+)_\d+_)(?P<file>[^/]+)"
)
_MOODLE = re.compile(
    r"(?P<prefix>(?P<name>[^/]*?)_(?P<number>\d+)_assignsubmission_[a-z]+(?:_?/|_))(?P<file>.+)"
)


@dataclass
class Parcel:
    """What one student handed in."""

    is_canvas: bool
    name: str
    number: str  # Canvas's for the user, or Moodle's for them in this assignment
    prefix: str  # of their files' names in the zip
    folder: Path
    is_marked_late: bool = False
    faults: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        """What their folder is called while the roster does not know them."""
        return self.number if self.is_canvas else f"{self.name}_{self.number}"


def participant_in(prefix: str) -> str | None:
    return found["number"] if (found := _MOODLE.fullmatch(f"{prefix}file")) else None


def unpack(archive: Path, scratch: Path) -> tuple[list[Parcel], list[str]]:
    """A folder in `scratch` for each student, and the names of files that are nobody's."""
    try:
        with ZipFile(archive, metadata_encoding="utf-8") as zipped:
            entries = [entry for entry in zipped.infolist() if not entry.is_dir()]
            _require_safe(archive, entries)
            parcels: dict[str, Parcel] = {}
            strays = []
            for entry in entries:
                if "__MACOSX/" in entry.filename or entry.filename.endswith(".DS_Store"):
                    continue
                if found := _match(entry.filename):
                    parcel = parcels.setdefault(found["number"], _parcel(found, scratch))
                    _extract(zipped, entry, parcel, found["file"])
                else:
                    strays.append(entry.filename)
    except (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
        raise UserError(f"{archive} cannot be read as a zip: {error}") from error
    if not parcels:
        raise UserError(f"no file in {archive} is named as Canvas or Moodle names a submission")
    return list(parcels.values()), strays


def _require_safe(archive: Path, entries: list[ZipInfo]) -> None:
    megabytes = sum(entry.file_size for entry in entries) / 1e6
    if megabytes > MAX_MEGABYTES or len(entries) > MAX_FILES:
        raise UserError(
            f"{archive} unpacks to {megabytes:,.0f} MB in {len(entries):,} files. The limit is "
            f"{MAX_MEGABYTES:,} MB in {MAX_FILES:,}."
        )
    for entry in entries:
        found = _match(entry.filename)
        for name in [entry.filename, *([found["file"]] if found else [])]:
            path = PureWindowsPath(name.replace(":", "_"))  # knows both separators
            if path.anchor or ".." in path.parts:
                raise UserError(f"{archive} names a file outside its folder: {entry.filename}")


def _match(name: str) -> re.Match[str] | None:
    """The download may have been unpacked and zipped again, inside a folder."""
    parts = PurePosixPath(name).parts
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    found = (pattern.fullmatch(tail) for pattern in (_MOODLE, _CANVAS) for tail in tails)
    return next(filter(None, found), None)


def _parcel(found: re.Match[str], scratch: Path) -> Parcel:
    name, number, late = found["name"], found["number"], found.groupdict().get("late")
    return Parcel(found.re is _CANVAS, name, number, found["prefix"], scratch / number, bool(late))


def _extract(zipped: ZipFile, entry: ZipInfo, parcel: Parcel, name: str) -> None:
    # A student does not get to say when they handed in.
    name = f"their_{name}" if name.lower() == "timestamp.txt" else name.replace(":", "_")
    parcel.folder.mkdir(exist_ok=True)
    try:
        (parcel.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path = next(path for path in numbered(parcel.folder / name) if not path.exists())
        with zipped.open(entry) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
    except OSError as error:
        parcel.faults.append(f"left out {name:.60}: {error.strerror}")
