"""`mytorch-lite feedback`: writes the pages that are out of date, and gets them to students."""

import glob
import logging
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash, temp_attrs

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing
from mytorch_lite.grading.course import course_lock, open_assignment, settings_of
from mytorch_lite.grading.feedback.write import PageWriter, current_pages
from mytorch_lite.grading.messages import cause_of, printable, say
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import UNMARKED, Result
from mytorch_lite.grading.submission import Submission

_SENT = ".sent"  # an empty file beside the pages. It is deleted when they are written again


@dataclass
class Dispatch:
    """Records what happened to the students' feedback."""

    written: int = 0
    sent: int = 0
    not_by_exchange: list[Submission] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by student


def feedback(folder: Path, assignment: str, archive: Path | None) -> bool:
    """Write and send, and return whether everyone who has handed in has current feedback."""
    course = open_assignment(folder, assignment)
    with course_lock(course):
        if not (results := [r for r in read_results(course) if r.graded or r.to_grade]):
            raise UserError(f"nobody has handed in {course.assignment_id}, or all are excused.")
        done = dispatch(course, results)
        say(f"Wrote {done.written} and sent {done.sent}, of {len(results)} submissions.")
        if unmarked := sum(bool(r.to_mark) for r in results if r.student not in done.problems):
            say(f'Pages that say "not marked yet": {unmarked}. Run this again after marking.')
        if archive:
            _write_zip([result for result in results if result.attempts], archive)
        elif done.not_by_exchange:
            advice = f"so send these yourself from {course.root}:"
            say("", f"Not handed in through the exchange, {advice}")
            say(*(f"  {own.feedback.relative_to(course.root)}" for own in done.not_by_exchange))
    if done.problems:
        say("", "No feedback:", *(f"  {who}: {why}" for who, why in done.problems.items()))
    return not done.problems


def needs_feedback(result: Result) -> bool:
    """Tell whether `feedback` has something to do for this student."""
    is_sent = (result.submission.feedback / _SENT).exists() or not _came_by_exchange(result)
    return bool(result.stamps) and not (is_sent and current_pages(result))


def release_written_feedback(course: CourseDirectory) -> tuple[bool, list[str]]:
    """Update and send the feedback that has been generated. Return whether any went, and a log."""
    with course_lock(course, wait=False):
        done = dispatch(course, [r for r in read_results(course) if r.submission.feedback.exists()])
    nothing = "Nothing was sent: no feedback has been generated that students do not have yet."
    lines = [f"Released new feedback to {done.sent} students." if done.sent else nothing]
    lines += [f"{s.student} did not hand in through the exchange." for s in done.not_by_exchange]
    lines += [f"No feedback for {student}: {why}" for student, why in done.problems.items()]
    return bool(done.sent), [*map(printable, lines)]


def dispatch(course: CourseDirectory, results: list[Result]) -> Dispatch:
    quiet = logging.Logger("feedback", logging.CRITICAL + 1)  # each cause is reported by student
    writer, done = PageWriter(coursedir=course, config=settings_of(course), log=quiet), Dispatch()
    for result in results:
        if not current_pages(result):
            if why := writer.update(result):
                done.problems[result.student] = why
                continue
            done.written += 1
        if not _came_by_exchange(result):
            done.not_by_exchange.append(result.submission)
            continue
        try:
            done.sent += _send(course, result, quiet)
            (result.submission.feedback / _SENT).touch()
        except Exception as error:  # any exchange may be plugged in
            done.problems[result.student] = f"It is written, but not sent: {cause_of(error)}"
    return done


def _write_zip(results: list[Result], path: Path) -> None:
    """Pack the pages for an LMS, each under the prefix that the student's files had there."""
    prefixes = {r.student: a.prefix for r in results for a in r.attempts if a.prefix}  # the newest
    if not prefixes:
        raise UserError("--zip needs a lesson that was collected from Canvas or Moodle")
    left_out = []
    with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as zipped:
        for result in results:
            prefix, pages = prefixes.get(result.student), current_pages(result)
            if result.held not in ("", UNMARKED):  # the page says what is not marked yet
                left_out.append(f"{result.student} ({result.held})")
            elif prefix and pages:
                for page in pages:
                    zipped.write(page, f"{prefix}{page.stem}_feedback.html")
            else:
                left_out.append(result.student)
    say(f"Wrote {path}, with feedback for {len(results) - len(left_out)}.")
    if left_out:
        say(f"Not in it: {', '.join(left_out)}")


def _exchange_of(course: CourseDirectory) -> Any:
    return ExchangeFactory(config=settings_of(course)).release_feedback


def _came_by_exchange(result: Result) -> bool:
    # nbgrader's own exchange finds a submission by its secret, and others by its time.
    if issubclass(_exchange_of(result.submission.course), ExchangeReleaseFeedback):
        secret = result.submission.submitted / "submission_secret.txt"
        return secret.is_file() and secret.stat().st_size > 0
    return result.timestamp is not None


def _send(course: CourseDirectory, result: Result, log: logging.Logger) -> bool:
    """Send a student's pages, and return whether any was new."""
    authenticator = Authenticator(config=settings_of(course))
    exchange = _exchange_of(course)(course, authenticator, config=settings_of(course), log=log)
    if isinstance(exchange, FeedbackSender):
        return exchange.deliver(result)
    if (result.submission.feedback / _SENT).exists():
        return False
    with temp_attrs(course, student_id=glob.escape(result.student)):
        exchange.start()
    return True


class FeedbackSender(ExchangeReleaseFeedback):
    """Replaces `nbgrader release_feedback`. It brings a page up to date before it sends it."""

    def copy_files(self) -> None:
        try:
            _, lines = release_written_feedback(self.coursedir)
        except UserError as error:
            self.fail(str(error))
        for line in lines:
            self.log.warning("%s", line)

    def deliver(self, result: Result) -> bool:
        """Send a page for each notebook that was handed in: Assignment List asks by its name."""
        submitted = result.submission.submitted
        pages = {page.stem: page for page in sorted(current_pages(result))}
        names = sorted(path.stem for path in submitted.glob("[!.]*.ipynb"))
        if not names:
            raise UserError("Assignment List asks by a notebook's name, and the folder has none")
        stand_in = pages[min(pages, key=lambda name: (name in names, name))]
        secret = (submitted / "submission_secret.txt").read_text(encoding="utf-8")
        if not self.coursedir.groupshared:
            self.ensure_root()
        self.init_dest()
        is_new = False
        for name in names:
            page = pages.get(name, stand_in)
            key = notebook_hash(secret=secret, notebook_id=name.encode(errors="replace").decode())
            sent = Path(self.dest_path, f"{key}.html")
            if not sent.is_file() or sent.read_bytes() != page.read_bytes():
                with replacing(sent) as draft:
                    shutil.copy(page, draft)
                is_new = True
        return is_new
