"""`mytorch-lite feedback`: writes the pages that are out of date, and gets them to students."""

import glob
import logging
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash, temp_attrs

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing
from mytorch_lite.grading.course import course_lock, open_assignment, settings_of
from mytorch_lite.grading.feedback.write import PageWriter, current_pages
from mytorch_lite.grading.messages import cause_of, printable
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import Result, State
from mytorch_lite.grading.term.feedback_zip import write_feedback_zip

_SENT = ".sent"  # beside the pages, and gone when they are written again


@dataclass
class Dispatch:
    """Records what happened to each student's feedback."""

    written: list[str] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)
    by_hand: list[str] = field(default_factory=list)  # they did not hand in through the exchange
    problems: dict[str, str] = field(default_factory=dict)

    def summary(self) -> list[str]:
        nothing = "Nothing was sent: no feedback has been generated that students do not have yet."
        lines = [f"Released new feedback to {len(self.sent)} students." if self.sent else nothing]
        lines += [f"{student} did not hand in through the exchange." for student in self.by_hand]
        lines += [f"No feedback for {student}: {why}" for student, why in self.problems.items()]
        return [*map(printable, lines)]


def feedback(folder: Path, assignment: str, archive: Path | None = None) -> bool:
    """Write and send, and return whether everyone who has handed in has current feedback."""
    course = open_assignment(folder, assignment)
    with course_lock(course):
        results = [result for result in read_results(course) if result.state is not State.MISSING]
        if not results:
            raise UserError(f"nobody has handed in {course.assignment_id}.")
        done = dispatch(course, results)
        packed = write_feedback_zip(course, archive) if archive else []
    print(f"Wrote {len(done.written)} and sent {len(done.sent)}, of {len(results)} submissions.")
    if unmarked := sum(bool(r.to_mark) for r in results if r.student not in done.problems):
        print(f'{unmarked} say "not marked yet". Run this again when they are marked.')
    if packed:
        print(*map(printable, packed), sep="\n")
    elif done.by_hand:
        print(f"\nNot handed in through the exchange, so send these yourself from {course.root}:")
        for result in (result for result in results if result.student in done.by_hand):
            print(printable(f"  {result.submission.feedback.relative_to(course.root)}"))
    if done.problems:
        print("\nNo feedback:")
        print("\n".join(printable(f"  {who}: {why}") for who, why in done.problems.items()))
    return not done.problems


def is_due(result: Result) -> bool:
    """Tell whether `feedback` has something to do for this student."""
    is_sent = (result.submission.feedback / _SENT).exists() or not _came_by_exchange(result)
    return bool(result.stamps) and not (is_sent and current_pages(result))


def release_written_feedback(course: CourseDirectory) -> Dispatch:
    """Send feedback to those for whom it has been generated, after bringing it up to date."""
    with course_lock(course, wait=False):
        return dispatch(course, [r for r in read_results(course) if r.submission.feedback.exists()])


def dispatch(course: CourseDirectory, results: list[Result]) -> Dispatch:
    quiet = logging.Logger("feedback", logging.CRITICAL + 1)  # each cause is reported by student
    writer, done = PageWriter(coursedir=course, config=settings_of(course), log=quiet), Dispatch()
    for result in results:
        was_current = bool(current_pages(result))
        if not was_current and (why := writer.update(result)):
            done.problems[result.student] = why
            continue
        if not was_current:
            done.written.append(result.student)
        if not _came_by_exchange(result):
            done.by_hand.append(result.student)
            continue
        try:
            if _send(course, result, quiet):
                done.sent.append(result.student)
            (result.submission.feedback / _SENT).touch()
        except Exception as error:  # any exchange may be plugged in
            done.problems[result.student] = f"It is written, but not sent: {cause_of(error)}"
    return done


def _exchange_of(course: CourseDirectory) -> Any:
    return ExchangeFactory(config=settings_of(course)).release_feedback


def _came_by_exchange(result: Result) -> bool:
    """nbgrader's folder exchange files feedback under a secret, and others under the time."""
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
    """The folder exchange's `release_feedback`. It brings a page up to date before it sends it."""

    def copy_files(self) -> None:
        try:
            done = release_written_feedback(self.coursedir)
        except UserError as error:
            self.fail(str(error))
        for line in done.summary():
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
