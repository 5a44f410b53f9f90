"""Keeps `submitted/` in step with the attempts.

Work that was put there by hand becomes an attempt, and the attempt that counts is copied there.
The caller of each function holds the course's lock.
"""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from tempfile import TemporaryDirectory

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.files import replacing_folder, write_whole
from mytorch_lite.grading.messages import printable
from mytorch_lite.grading.records import attempts
from mytorch_lite.grading.records.assignment import Records, open_records
from mytorch_lite.grading.records.attempts import Attempt, read_attempts
from mytorch_lite.grading.records.migration import migrate
from mytorch_lite.grading.records.read_results import results_in, store_penalties
from mytorch_lite.grading.records.tables import COLLECTED, EARLIER_SCORES
from mytorch_lite.grading.submission import (
    TIMESTAMP,
    Submission,
    assignments_handed_in,
    timestamp_or_none,
)


def rounds_of_grading(course: CourseDirectory, force: bool = False) -> Iterator[list[Submission]]:
    """Yield the submissions to grade, in rounds. The caller grades each round before the next.

    If a student's newest attempt is late, their earlier ones may have to be graded as well.
    """
    for lesson in sorted({each.assignment for each in Submission.of_everyone(course)}):
        with open_records(course, lesson) as records:
            gather_attempts(records)
    for lesson in assignments_handed_in(course):
        with open_records(course, lesson) as records:
            update_submitted(records)
            results = results_in(records)
            wanted = (r for r in results if r.to_grade or r.is_reworded or (force and r.graded))
            waiting = {result.student for result in wanted if result.attempts}
            while waiting:
                records.gradebook.close()  # the caller forks. It opens again when it is next used
                yield [records.submission(student) for student in sorted(waiting)]
                waiting &= update_submitted(records)


@contextmanager
def collecting(records: Records, source: str, as_of: datetime) -> Iterator[None]:
    """Prepare for a block that collects from `source`, and record that it did so at `as_of`."""
    gather_attempts(records)
    yield
    gather_attempts(records)  # an exchange such as ngshare's writes to submitted/
    before = records.rows(COLLECTED).get(source)
    records.write(COLLECTED, source, time=max(before.time, as_of) if before else as_of)
    records.commit()
    update_submitted(records)


def gather_attempts(records: Records) -> list[str]:
    """Keep what was put in `submitted/` by hand, and move work from `Eve` to `eve`."""
    migrate(records)
    lines = []
    for found in records.submissions():
        with _reporting_failure(found):
            if found.submitted.exists() and attempts.is_placed_by_hand(found, found.contents()):
                attempts.keep(found, found.submitted, Attempt.by_hand(found.submitted))
                attempts.note_as_kept(found, found.contents())
            if (student := records.roster.find(found.student)) and student != found.student:
                move_attempts(found, records.submission(student))
                lines.append(f"Filed {records.lesson} from {found.student} under {student}.")
    return lines


def move_attempts(found: Submission, own: Submission) -> None:
    """Give `own` all the attempts of `found`, whose work in `submitted/` has been kept."""
    if own.attempts.exists() and own.attempts.samefile(found.attempts):  # the disk ignores case
        found.attempts.rename(own.attempts)
        with suppress(FileNotFoundError):
            found.submitted.parent.rename(own.submitted.parent)
        return
    if found.submitted.exists():
        # Remove it in one step, since a part that is left over would look like new work.
        with TemporaryDirectory(prefix=".", dir=found.course.root) as scratch:
            shutil.move(found.submitted, scratch)
        with suppress(OSError):  # it may hold other lessons
            found.submitted.parent.rmdir()
    own.attempts.mkdir(parents=True, exist_ok=True)
    for attempt in read_attempts(found):
        number = attempts.last_number(read_attempts(own)) + 1
        attempt.files(found).parent.rename(own.attempts / str(number))
    shutil.rmtree(found.attempts)


def update_submitted(records: Records) -> set[str]:
    """Copy the attempts that count to `submitted/`. Return the students for whom it changed."""
    results, changed = results_in(records), set()
    earlier = {student: row.by_work for student, row in records.rows(EARLIER_SCORES).items()}
    for result in results:
        if result.counting and result.counting is not result.attempt:
            if result.graded and result.attempt:
                by_work = earlier.get(result.student, {}) | {result.attempt.work: result.automatic}
                records.write(EARLIER_SCORES, result.student, by_work=by_work)
                records.commit()
            with _reporting_failure(result.submission):
                if _copy_to_submitted(result.submission, result.counting):
                    changed.add(result.student)
    store_penalties(records, results)
    return changed


def _copy_to_submitted(own: Submission, attempt: Attempt) -> bool:
    """Return False, and copy nothing, if work that has not been kept is in the way."""
    before = [own.contents()] if own.submitted.exists() else []
    if before and attempts.is_placed_by_hand(own, before[0]):
        return False
    with replacing_folder(own.submitted) as draft:
        attempts.copy_work(attempt.files(own), draft, own.course)
        if timestamp_or_none(draft) != attempt.time:
            (draft / TIMESTAMP).unlink(missing_ok=True)  # it may be a link
            if attempt.time:
                write_whole(draft / TIMESTAMP, f"{attempt.time:%Y-%m-%d %H:%M:%S.%f} UTC")
        after = own.contents(draft)
        attempts.note_as_kept(own, *before, after)  # a crash may leave either of them
    attempts.note_as_kept(own, after)
    return True


@contextmanager
def _reporting_failure(submission: Submission) -> Iterator[None]:
    """Report an error in one student's folder, so that the caller can go on with the others."""
    try:
        yield
    except OSError as error:
        print(printable(f"{submission.student}: work was not filed: {error}"), file=sys.stderr)
