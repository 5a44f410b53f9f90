"""Replaces nbgrader's `collect`: every submission in the exchange is kept as an attempt."""

from pathlib import Path

from nbgrader.exchange.default import ExchangeCollect

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock, open_gradebook
from mytorch_lite.grading.messages import cause_of, printable
from mytorch_lite.grading.records.attempts import EXCHANGE, keep
from mytorch_lite.grading.records.exchange_inbox import Inbound, attempt_of, list_inbound
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.records.submitted_folder import collecting
from mytorch_lite.grading.submission import Submission, selects
from mytorch_lite.grading.times import utc_now


class Collect(ExchangeCollect):
    def _path_to_record(self, path: str) -> dict[str, object]:
        # nbgrader's own stops at a name that it cannot read. `copy_files` uses no record.
        return {"username": path, "timestamp": utc_now()}

    def copy_files(self) -> None:
        course = self.coursedir
        if self.before_duedate:
            self.log.warning("--before-duedate is ignored: the late policy says what counts.")
        with open_gradebook(course) as gradebook:
            roster = Roster(gradebook)
        try:
            # Formgrader collects in the server's only thread, which must not wait.
            with course_lock(course, wait=False), collecting(course, EXCHANGE, utc_now()):
                found = list_inbound(Path(self.inbound_path), course.assignment_id) or []
                self.log.info("Found %d submissions of %s", len(found), course.assignment_id)
                for inbound in found:
                    if selects(course, inbound.student):
                        self._try_to_keep(inbound, roster)
        except UserError as error:
            self.fail(str(error))

    def _try_to_keep(self, inbound: Inbound, roster: Roster) -> None:
        """What is wrong with one folder stops no other. It goes on waiting in the exchange."""
        course, folder = self.coursedir, inbound.folder
        student = roster.find(inbound.student) or inbound.student
        try:
            if folder.is_symlink() or not folder.is_dir():
                raise UserError(f"{folder.name} is no folder")
            if self.get_size(folder) > 1000 * course.max_dir_size:
                raise UserError(f"it is over max_dir_size, {course.max_dir_size} kB")
            attempt = attempt_of(inbound, course, roster, self.check_owner)
            if keep(Submission(course, course.assignment_id, student), folder, attempt):
                self.log.info("%s", printable(f"Collected {folder.name}"))
                if attempt.doubt:
                    self.log.warning("%s", printable(f"{student}: an attempt {attempt.doubt}."))
        except (OSError, UserError, RecursionError) as error:
            self.log.warning("%s", printable(f"{student}: not collected: {cause_of(error)}"))
