"""Keeps each attempt under its student's id, and shows the one that counts in `submitted/`.

The caller of each function holds the course's lock.
"""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from tempfile import TemporaryDirectory

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.messages import printable
from mytorch_lite.grading.records import attempts
from mytorch_lite.grading.records.attempts import Attempt, read_attempts
from mytorch_lite.grading.records.migration import migrate
from mytorch_lite.grading.records.penalties import store_penalties
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.records.tables import COLLECTED, EARLIER_SCORES, read_rows, write_row
from mytorch_lite.grading.submission import Submission


def rounds_of_grading(course: CourseDirectory, force: bool = False) -> Iterator[list[Submission]]:
    """Yield the submissions to grade, in rounds. The caller grades each round before the next.

    If a student's newest attempt is late, their earlier ones may have to be graded as well.
    """
    for lesson in sorted({each.assignment for each in Submission.of_everyone(course)}):
        gather_attempts(course, lesson)
    for lesson in sorted({each.assignment for each in Submission.require_all(course)}):
        show_counting_attempts(course, lesson)
        results = read_results(course, lesson)
        wanted = (r for r in results if r.to_grade or r.is_reworded or (force and r.graded))
        due = {result.student for result in wanted if result.attempts}
        while due:
            yield [Submission(course, lesson, student) for student in sorted(due)]
            due &= show_counting_attempts(course, lesson)


@contextmanager
def collecting(course: CourseDirectory, source: str, as_of: datetime) -> Iterator[None]:
    """Prepare for a block that keeps new attempts, and then record the collection.

    The block is to keep all that `source` had received by the time `as_of`.
    """
    lesson = course.assignment_id
    gather_attempts(course, lesson)
    yield
    gather_attempts(course, lesson)  # an exchange such as ngshare's writes to submitted/
    with open_gradebook(course) as gradebook:
        before = read_rows(gradebook, COLLECTED, lesson).get(source)
        time = max(before.time, as_of) if before else as_of
        write_row(gradebook, COLLECTED, lesson, source, time=time)
        gradebook.db.commit()
    show_counting_attempts(course, lesson)


def file_by_roster(course: CourseDirectory) -> list[str]:
    """File the work of every lesson again, after the roster has changed. Say what moved."""
    lines = []
    for lesson in sorted({each.assignment for each in Submission.of_everyone(course)}):
        if moved := gather_attempts(course, lesson):
            show_counting_attempts(course, lesson)
            lines += moved
    return lines


def gather_attempts(course: CourseDirectory, lesson: str) -> list[str]:
    """Keep what was put in `submitted/` by hand, and file work from `Eve` under `eve`."""
    with open_gradebook(course) as gradebook:
        migrate(course, lesson, gradebook)
        roster = Roster(gradebook)
    lines = []
    for found in Submission.of_everyone(course, lesson):
        with _reporting_failure(found):
            if found.submitted.exists() and attempts.is_placed_by_hand(found, found.contents()):
                attempts.keep(found, found.submitted, Attempt.by_hand(found.submitted))
                attempts.note_shown(found, found.contents())
            if (student := roster.find(found.student)) not in (None, found.student):
                move_attempts(found, found._replace(student=student))
                lines.append(f"Filed {lesson} from {found.student} under {student}.")
    return lines


def move_attempts(found: Submission, own: Submission) -> None:
    """Give `own` all the attempts of `found`, whose work in `submitted/` has been kept."""
    if own.attempts.exists() and own.attempts.samefile(found.attempts):  # letter case is ignored
        found.attempts.rename(own.attempts)
        with suppress(FileNotFoundError):
            found.submitted.parent.rename(own.submitted.parent)
        return
    if found.submitted.exists():
        # It goes in one step, so that no rest of it can look like new work.
        with TemporaryDirectory(prefix=".", dir=found.course.root) as scratch:
            shutil.move(found.submitted, scratch)
        with suppress(OSError):  # it may hold other lessons
            found.submitted.parent.rmdir()
    own.attempts.mkdir(parents=True, exist_ok=True)
    for attempt in read_attempts(found):
        number = attempts.next_number(read_attempts(own))
        attempt.files(found).parent.rename(own.attempts / str(number))
    shutil.rmtree(found.attempts)


def show_counting_attempts(course: CourseDirectory, lesson: str) -> set[str]:
    """Make `submitted/` show the attempts that count. Return the students for whom it changed."""
    results, changed = read_results(course, lesson), set()
    for result in results:
        if result.counting and result.counting is not result.attempt:
            with _reporting_failure(result.submission):
                if result.graded and result.attempt:
                    _remember_scores(result, result.attempt)
                if attempts.show(result.submission, result.counting):
                    changed.add(result.student)
    store_penalties(course, results)
    return changed


def _remember_scores(result: Result, attempt: Attempt) -> None:
    course, lesson, student = result.submission
    with open_gradebook(course) as gradebook:
        row = read_rows(gradebook, EARLIER_SCORES, lesson).get(student)
        by_work = (row.by_work if row else {}) | {attempt.work: result.automatic}
        write_row(gradebook, EARLIER_SCORES, lesson, student, by_work=by_work)
        gradebook.db.commit()


@contextmanager
def _reporting_failure(submission: Submission) -> Iterator[None]:
    """One student's folder stops no other's. What could not be filed stays where it is."""
    try:
        yield
    except OSError as error:
        print(printable(f"{submission.student}: work was not filed: {error}"), file=sys.stderr)
