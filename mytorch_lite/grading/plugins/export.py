"""Replaces `nbgrader export`: it has the usual columns, but only settled grades are filled in."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import CsvExportPlugin

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.messages import printable
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.spreadsheets import write_csv

_COLUMNS = [
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
]


class SafeCsvExport(CsvExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        lessons, students = set(map(str, self.assignment)), set(map(str, self.student))
        course = CourseDirectory(config=self.config, student_id="*", student_id_exclude="")
        people = {s.id: [s.last_name, s.first_name, s.email] for s in gradebook.students}
        rows: list[Sequence[object]] = [_COLUMNS]
        blank = defaultdict(list)
        for name in [a.name for a in gradebook.assignments if not lessons or a.name in lessons]:
            try:
                results = {result.student: result for result in read_results(course, name)}
            except UserError as error:
                raise SystemExit(f"Nothing was exported: {error}") from error
            for student in people | results:  # in the gradebook's order, and then anyone else
                if students and student not in students:
                    continue
                result, person = results[student], people.get(student, [None] * 3)
                scores = [result.raw_score, result.late_penalty, result.grade]
                if result.grade is None:
                    blank[f"{name}, left blank ({result.why_no_grade})"].append(student)
                    scores = [None] * 3
                times = [result.due, result.timestamp]
                rows.append([name, *times, student, *person, *scores, result.points])
        for cause, names in blank.items():
            self.log.warning("%s", printable(f"{cause}: {', '.join(names)}"))
        path = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", path)
        write_csv(path, rows)
