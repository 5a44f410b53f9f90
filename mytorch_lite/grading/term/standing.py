"""What each student's grade in an assignment is, or why there is none yet."""

from dataclasses import dataclass

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.records.results import Result, State, read_results
from mytorch_lite.grading.term.deadlines import Deadlines
from mytorch_lite.grading.term.roster import Roster
from mytorch_lite.grading.term.tables import DOWNLOADS, read_rows
from mytorch_lite.grading.term.times import utc_now

_A_YEAR = 365 * 86400


@dataclass(frozen=True)
class Grade:
    score: float | None  # None while it is not known, or not due
    held: str = ""  # what must be done before it is known
    is_missing: bool = False


class Standing:
    def __init__(self, course: CourseDirectory, assignment: str) -> None:
        self.assignment = assignment
        with open_gradebook(course) as gradebook:
            entry = gradebook.find_assignment(assignment)
            self.points: float = entry.max_score
            self.is_released = bool(entry.notebooks)  # it may have only a deadline so far
            self.roster = roster = Roster(gradebook)
            self.deadlines = Deadlines(course, assignment, gradebook)
            self.downloads = read_rows(gradebook, DOWNLOADS, assignment)
        results = read_results(course, assignment)
        self.handed_in = [result for result in results if result.state is not State.MISSING]
        self.unknown = [
            r for r in self.handed_in if roster.is_closed and not roster.find(r.student)
        ]
        # Work from `Eve` is filed under `eve` when it is next collected or graded.
        self._unfiled = {
            roster.find(r.student) for r in results if r.student not in roster.students
        }
        self.results = {r.student: r for r in results if r not in self.unknown}

    def is_missing(self, result: Result) -> bool:
        return result.state is State.MISSING and result.student not in self._unfiled

    def is_untimed(self, result: Result) -> bool:
        """Whether it came from an LMS with no time, and its time could cost it points."""
        download, deadlines = self.downloads.get(result.student), self.deadlines
        can_cost = deadlines.due_for(result.student) and deadlines.penalty(
            result.student, 1, _A_YEAR
        )
        return bool(download and download.may_be_late and not result.timestamp and can_cost)

    def grade_of(self, student: str) -> Grade:
        result = self.results[student]
        if self.is_missing(result):
            due = self.deadlines.due_for(student)
            if not self.handed_in or (due and due > utc_now()):
                return Grade(None, is_missing=True)
            if self.unknown:
                return Grade(None, "missing, while work from an unknown student waits", True)
            return Grade(0.0, is_missing=True)
        if not result.graded or student in self._unfiled:
            return Grade(None, "out of date" if result.why else "ungraded")
        if result.to_mark:
            return Grade(None, "unmarked")
        if self.is_untimed(result):
            return Grade(None, "perhaps late: `collect --sheet` gives the time")
        return Grade(result.score)
