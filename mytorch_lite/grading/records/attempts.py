"""An attempt is work that arrived once: its files, who sent it, and the evidence for its time.

Each has a folder, `attempts/LESSON/STUDENT/NUMBER/`. No command changes its files or removes it.
"""

import json
import shutil
import stat
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Self

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing_folder, write_whole
from mytorch_lite.grading.records.provenance import Provenance, by_name, digest
from mytorch_lite.grading.records.receipts import Receipt
from mytorch_lite.grading.submission import (
    ADDED_BY_EXCHANGE,
    TIMESTAMP,
    Contents,
    Submission,
    last_change,
    timestamp_or_none,
)
from mytorch_lite.grading.unzip import open_zips

# Where an attempt came from. These names are stored, and are shown to the instructor.
EXCHANGE, CANVAS, MOODLE, BY_HAND = "the exchange", "Canvas", "Moodle", "submitted/"
MIGRATED = "an earlier version"  # the source of work that was collected before attempts were kept
# What gave a time for it.
WORKSHEET, DOWNLOAD, SHEET = "Moodle's worksheet", "the download", "the list of times"
_RECORD, _SHOWN = "attempt.json", "shown.json"


@dataclass
class Attempt:
    """Holds what is known about one attempt, as stored in attempt.json. Times are in UTC."""

    source: str
    arrived_by: datetime  # it cannot have been handed in later
    times: dict[str, datetime] = field(default_factory=dict)  # by what gave each time
    origin: str = ""  # what its source calls it, such as its folder's name in the exchange
    sender: str = ""  # the account that sent it, or someone else's name on the uploaded file
    doubt: str = ""  # why it may not be the work that this student meant to hand in
    is_late_in_lms: bool | None = None  # None if no LMS says
    seconds_late_in_lms: float = 0  # 0 if the LMS does not say by how much
    extension: datetime | None = None  # granted in the LMS, which then counts lateness from it
    prefix: str = ""  # begins its files' names in a download, and its feedback's name too
    faults: list[str] = field(default_factory=list)  # files that could not be unpacked
    received: str = ""  # a digest of the work as it came
    work: str = ""  # a digest of the work with its zips opened
    number: int = 0  # from 1, in the order in which the student's attempts were kept

    @classmethod
    def by_hand(cls, folder: Path) -> Self:
        time = timestamp_or_none(folder)
        return cls(BY_HAND, last_change(folder), {TIMESTAMP: time} if time else {})

    @property
    def time(self) -> datetime | None:
        """Return the earliest time that is claimed for it."""
        return min(self.times.values(), default=None)

    def files(self, own: Submission) -> Path:
        return own.attempts / str(self.number) / "files"


def work_digest(contents: Contents) -> str:
    """Return a digest that is the same whenever the same files are handed in."""
    files = by_name(contents.files)
    return digest({name: files[name] for name in files if name not in ADDED_BY_EXCHANGE})


def read_attempts(own: Submission) -> list[Attempt]:
    """Return a student's attempts in the order of their numbers."""
    attempts = []
    for path in own.attempts.glob(f"[0-9]*/{_RECORD}"):
        try:
            record = json.loads(path.read_bytes())
            for name in ("arrived_by", "extension"):
                record[name] = record[name] and datetime.fromisoformat(record[name])
            record["times"] = {k: datetime.fromisoformat(t) for k, t in record["times"].items()}
            attempts.append(Attempt(**record | {"number": int(path.parent.name)}))
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is damaged ({error}). Restore it from a backup.") from error
    return sorted(attempts, key=lambda attempt: attempt.number)


def write_record(attempt: Attempt, folder: Path) -> None:
    record = {name: value for name, value in asdict(attempt).items() if name != "number"}
    write_whole(folder / _RECORD, json.dumps(record, indent=1, default=datetime.isoformat))


def last_number(attempts: list[Attempt]) -> int:
    return attempts[-1].number if attempts else 0


def keep(own: Submission, folder: Path, new: Attempt) -> bool:
    """Copy `folder` into a new attempt, whole or not at all. Return whether it is new.

    If the attempt has been kept before, only what is known about it is brought up to date.
    """
    kept = read_attempts(own)
    new = replace(new, received=work_digest(own.contents(folder)))
    for old in reversed(kept[-1:] if new.source == BY_HAND else kept):
        if old.received == new.received and _is_same_arrival(old, new):
            if (merged := _merged(old, new)) != old:
                write_record(merged, old.files(own).parent)
            return False
    with replacing_folder(own.attempts / str(last_number(kept) + 1)) as draft:
        copy_work(folder, draft / "files", own.course)
        new.faults = new.faults + open_zips(draft / "files", own.course.max_dir_size / 1000)
        new.work = work_digest(own.contents(draft / "files"))
        write_record(new, draft)
    return True


def _is_same_arrival(old: Attempt, new: Attempt) -> bool:
    """Say whether `new` is `old` collected again, and not the same files handed in again."""
    if {old.source, new.source} & {BY_HAND, MIGRATED}:
        is_untimed = not new.time and new.is_late_in_lms is not True
        return old.time == new.time or (is_untimed and new.source in (CANVAS, MOODLE))
    # In Moodle, a student can submit the same upload again. That matters if it is later.
    is_resubmitted = (
        WORKSHEET in old.times.keys() & new.times.keys()
        and DOWNLOAD not in old.times  # if it is, the old worksheet was older than the upload
        and old.times[WORKSHEET] != new.times[WORKSHEET]
        and old.seconds_late_in_lms != new.seconds_late_in_lms
    )
    return old.source == new.source and old.origin in ("", new.origin) and not is_resubmitted


def _merged(old: Attempt, new: Attempt) -> Attempt:
    """Add what a second collection says about an attempt to what we knew."""
    if new.source == BY_HAND or (new.source == MOODLE and not new.times and old.prefix):
        return old  # the new record adds nothing
    # Copying an exchange changes its times and owners, so we keep what we saw first.
    if old.source == EXCHANGE:
        return replace(old, doubt=new.doubt) if new.sender == old.sender else old
    is_final = new.source == EXCHANGE or SHEET in old.times.keys() - new.times.keys()
    times = old.times if is_final else new.times or old.times
    merged = replace(new, times=times, arrived_by=min(old.arrived_by, new.arrived_by))
    return replace(merged, work=old.work, number=old.number, faults=old.faults)


def is_placed_by_hand(own: Submission, contents: Contents) -> bool:
    """Say whether `submitted/` holds work that has not been kept as an attempt yet."""
    path = own.attempts / _SHOWN
    return not path.exists() or digest(by_name(contents.files)) not in json.loads(path.read_bytes())


def note_as_kept(own: Submission, *contents: Contents) -> None:
    """Record that these contents of `submitted/` have been kept, and so may be replaced."""
    write_whole(own.attempts / _SHOWN, json.dumps([digest(by_name(c.files)) for c in contents]))


def last_run(own: Submission, notebook: str, old: Receipt | None, now: Provenance) -> Path:
    """Return the path of the graded notebook from the last run of the work in `submitted/`.

    If the one in `autograded/` is for another attempt, it is saved for when that is graded again.
    """
    graded, runs = own.autograded / f"{notebook}.ipynb", own.attempts / "runs"
    before = old and old.provenance.get("submission")
    if not before or before == now["submission"]:
        return graded
    if graded.is_file():
        write_whole(runs / before / graded.name, graded.read_bytes())
    return runs / now["submission"] / graded.name


def copy_work(source: Path, target: Path, course: CourseDirectory) -> None:
    """Copy a student's folder, so that the staff can read and change the copy."""

    def pipes_and_devices(folder: str, names: list[str]) -> list[str]:
        kinds = (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)
        return [n for n in names if stat.S_IFMT(Path(folder, n).lstat().st_mode) not in kinds]

    try:
        # Links stay links. If we followed one, it could copy the model answers.
        shutil.copytree(source, target, symlinks=True, ignore=pipes_and_devices)
    except shutil.Error as error:
        raise OSError(error.args[0][0][2]) from error
    except RecursionError:
        raise OSError("its folders are nested too deeply") from None
    for path in [target, *target.rglob("*")]:
        if not path.is_symlink():
            needed = (0o700, 0o2770) if path.is_dir() else (0o600, 0o660)
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~0o022 | needed[course.groupshared])
