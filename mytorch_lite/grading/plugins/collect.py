"""Replaces nbgrader's `collect`: every submission in the exchange is kept as an attempt."""

import os
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from dateutil import parser
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeCollect

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock
from mytorch_lite.grading.messages import cause_of, printable
from mytorch_lite.grading.records.assignment import Records, open_records
from mytorch_lite.grading.records.attempts import EXCHANGE, Attempt, keep
from mytorch_lite.grading.records.exchange_inbox import Inbound, list_inbound
from mytorch_lite.grading.records.roster import plain_key
from mytorch_lite.grading.records.submitted_folder import collecting
from mytorch_lite.grading.submission import TIMESTAMP, last_change, selects, timestamp_or_none
from mytorch_lite.grading.times import ZONE_STEP, utc_now

_COPYING = timedelta(seconds=1)  # `submit` reads the clock, and then copies the files


class Collect(ExchangeCollect):
    def _path_to_record(self, path: str) -> dict[str, object]:
        # nbgrader's own method fails on a name that it cannot read. We do not use the records.
        return {"username": path, "timestamp": utc_now()}

    def copy_files(self) -> None:
        course = self.coursedir
        if self.before_duedate:
            self.log.warning("--before-duedate is ignored: the late policy says what counts.")
        try:
            with (
                course_lock(course, wait=False),  # Formgrader's only thread must not wait
                open_records(course) as records,
                collecting(records, EXCHANGE, utc_now()),
            ):
                found = list_inbound(Path(self.inbound_path), records.lesson) or []
                self.log.info("Found %d submissions of %s", len(found), records.lesson)
                for inbound in found:
                    if selects(course, inbound.student):
                        self._try_to_keep(inbound, records)
        except UserError as error:
            self.fail(str(error))

    def _try_to_keep(self, inbound: Inbound, records: Records) -> None:
        """Keep one folder. If that fails, it stays in the exchange, and the others go on."""
        course, folder, roster = records.course, inbound.folder, records.roster
        student = roster.find(inbound.student) or inbound.student
        try:
            if folder.is_symlink() or not folder.is_dir():
                raise UserError(f"{folder.name} is not a folder")
            if self.get_size(folder) > 1000 * course.max_dir_size:
                raise UserError(f"it is over max_dir_size, {course.max_dir_size} kB")
            changed, account = last_change(folder), _owner(folder)
            attempt = Attempt(EXCHANGE, changed, _times(inbound, changed), folder.name, account)
            is_own = plain_key(roster.find(account) or account) == plain_key(student)
            if self.check_owner and not is_own and folder.stat().st_uid not in _staff(course):
                attempt.doubt = f"was sent from the account {account}"
            if keep(records.submission(student), folder, attempt):
                self.log.info("%s", printable(f"Collected {folder.name}"))
                if attempt.doubt:
                    self.log.warning("%s", printable(f"{student}: an attempt {attempt.doubt}."))
        except (OSError, UserError, RecursionError) as error:
            self.log.warning("%s", printable(f"{student}: not collected: {cause_of(error)}"))


def _times(inbound: Inbound, changed: datetime) -> dict[str, datetime]:
    """Return the evidence for when a folder was handed in."""
    named, stamped = inbound.time, timestamp_or_none(inbound.folder)
    if named and abs(changed - named) <= _COPYING:
        return {"its folder's name": named}
    with suppress(ValueError, OverflowError):
        # If the two differ only by a zone's offset, the stamp is true but in an unknown zone.
        apart = changed - parser.parse(inbound.stamp, ignoretz=True)
        if abs(apart) <= timedelta(hours=15) and (apart + _COPYING) % ZONE_STEP <= 2 * _COPYING:
            return {"the file system": changed}
    claim = {"its folder's name": named} if named else {TIMESTAMP: stamped} if stamped else {}
    return claim and claim | {"the file system": changed}


def _owner(path: Path) -> str:
    try:
        return path.owner()
    except KeyError:
        return f"number {path.stat().st_uid}"


def _staff(course: CourseDirectory) -> set[int]:
    """Return the accounts that may hand in for a student."""
    return {0, Path(course.root).stat().st_uid, os.getuid()}
