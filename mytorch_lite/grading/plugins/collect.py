"""nbgrader's `collect`, where what is wrong with one student's folder stops no other's."""

import os
import shutil
import stat
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbgrader.exchange.default import ExchangeCollect
from nbgrader.utils import ignore_patterns

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.plugins.notice import cause_of, printable
from mytorch_lite.grading.submission import Submission, timestamp_or_none
from mytorch_lite.grading.term.times import parse_utc


class Collect(ExchangeCollect):
    def _path_to_record(self, path: str) -> dict[str, Any]:
        name = Path(path).name  # STUDENT+ASSIGNMENT+TIME+RANDOM
        student, _, rest = name.rpartition(f"+{self.coursedir.assignment_id}+")
        try:
            timestamp = parse_utc(rest.partition("+")[0])
        except (UserError, ValueError, OverflowError):
            self._warn(f"{name} has no time in its name, so any other of theirs counts first.")
            timestamp = datetime.min
        return {"username": student or name.split("+")[0], "filename": name, "timestamp": timestamp}

    def copy_files(self) -> None:
        assignment = self.coursedir.assignment_id
        self.log.info("Found %d submissions of %s", len(self.src_records), assignment)
        for record in self.src_records:
            student = record["username"]
            source = Path(self.inbound_path, record["filename"])
            folder = Submission(self.coursedir, assignment, student).submitted
            try:
                if self._is_wanted(record["timestamp"], folder):
                    self._collect(student, source, folder)
                    self.log.info("%s", printable(f"Collected {student}'s"))
                elif not self.update:
                    self.log.info("%s", printable(f"Kept {student}'s. --update takes a newer one."))
            except (OSError, UserError, RecursionError) as error:
                self._warn(f"{student}: not collected: {cause_of(error)}")

    def _is_wanted(self, timestamp: datetime, folder: Path) -> bool:
        held = timestamp_or_none(folder)
        is_newer = held is None or timestamp > held
        return (
            not folder.is_dir()
            or (self.update and is_newer)
            or (self.before_duedate and held != timestamp)
        )

    def _collect(self, student: str, source: Path, folder: Path) -> None:
        """What was collected before stays until the new copy is there."""
        if source.is_symlink() or not source.is_dir():
            raise UserError(f"{source.name} is no folder")
        if self.get_size(source) > 1000 * self.coursedir.max_dir_size:
            raise UserError(f"it is over max_dir_size, {self.coursedir.max_dir_size} kB")
        if self.check_owner and (owner := _owner(source)) != student:
            self._warn(f"{source.name} claims to be {student}'s, but belongs to {owner}.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            draft, course = Path(scratch, "new"), self.coursedir
            ignore = ignore_patterns(course.ignore, course.include, course.max_file_size, self.log)
            try:
                # Followed with the instructor's rights, a link could fetch the answers.
                shutil.copytree(source, draft, symlinks=True, ignore=ignore)
            except shutil.Error as error:  # it has copied all the rest
                for path, _, why in error.args[0]:
                    self._warn(f"{student}: left out {os.path.relpath(path, source)}: {why}")
            self._open_to_staff(draft)
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            draft.rename(folder)

    def _open_to_staff(self, folder: Path) -> None:
        shared = self.coursedir.groupshared
        for path in [folder, *folder.rglob("*")]:
            if not path.is_symlink():
                wanted = (0o2770 if shared else 0o700) if path.is_dir() else 0o660 * shared
                path.chmod(stat.S_IMODE(path.stat().st_mode) | wanted)

    def _warn(self, message: str) -> None:
        self.log.warning("%s", printable(message))


def _owner(path: Path) -> str:
    try:
        return path.owner()
    except KeyError:
        return "an unknown user"
