"""Opens the records of one assignment: its rows in the gradebook, and its students' folders."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader.api import Assignment, Gradebook
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import Table

from mytorch_lite.grading.course import course_lock, open_assignment, open_gradebook
from mytorch_lite.grading.records.provenance import AssignmentSpec
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.submission import Submission


@dataclass
class Records:
    """Gives access to all that is stored about one assignment."""

    course: CourseDirectory
    lesson: str  # the name of the assignment
    gradebook: Gradebook

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.gradebook)

    @cached_property
    def spec(self) -> AssignmentSpec:
        return AssignmentSpec.read(self.course, self.lesson, self.gradebook)

    def entry(self) -> Assignment | None:
        """Return nbgrader's row for the assignment, if it has one yet."""
        return self.gradebook.db.query(Assignment).filter_by(name=self.lesson).one_or_none()

    def submission(self, student: str) -> Submission:
        return Submission(self.course, self.lesson, student)

    def submissions(self) -> list[Submission]:
        return Submission.of_everyone(self.course, self.lesson)

    def rows(self, table: Table, **wanted: str) -> dict[str, Any]:
        """Return the assignment's rows in one of our tables, by student."""
        query = table.select().filter_by(assignment=self.lesson, **wanted)
        return {row.student: row for row in self.gradebook.db.execute(query)}

    def write(self, table: Table, student: str, **values: Any) -> None:
        """Replace a student's row, or remove it if there are no values. The caller commits."""
        key = {"assignment": self.lesson, "student": student}
        self.gradebook.db.execute(table.delete().filter_by(**key))
        if values:
            self.gradebook.db.execute(table.insert().values(key | values))

    def commit(self) -> None:
        self.gradebook.db.commit()


@contextmanager
def open_records(course: CourseDirectory, lesson: str = "") -> Iterator[Records]:
    """Open the records of `lesson`, or by default of the assignment that `course` selects."""
    with open_gradebook(course) as gradebook:
        yield Records(course, lesson or course.assignment_id, gradebook)


@contextmanager
def lock_records(lesson: str) -> Iterator[Records]:
    """Lock the course that this command is run in, and open the lesson that the user named."""
    course = open_assignment(Path.cwd(), lesson)
    with course_lock(course), open_records(course) as records:
        yield records
