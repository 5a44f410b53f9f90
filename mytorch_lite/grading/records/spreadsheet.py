"""CSV files in which students' text stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, MissingEntry, Student
from nbgrader.plugins import CsvExportPlugin

from mytorch_lite.common.files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@")
_STOCK_COLUMNS = [
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
]


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_as_text, row) for row in rows)


def _as_text(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


class SafeCsvExport(CsvExportPlugin):
    """`nbgrader export` with its usual columns. nbgrader's own breaks on a comma in a name."""

    def export(self, gradebook: Gradebook) -> None:
        assignments, students = set(map(str, self.assignment)), set(map(str, self.student))
        rows = [
            _row(gradebook, assignment, student)
            for assignment in gradebook.assignments
            if not assignments or assignment.name in assignments
            for student in gradebook.students
            if not students or student.id in students
        ]
        path = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", path)
        write_csv(path, [_STOCK_COLUMNS, *rows])


def _row(gradebook: Gradebook, assignment: Assignment, student: Student) -> list[object]:
    try:
        found = gradebook.find_submission(assignment.name, student.id)
        timestamp, score, penalty = found.timestamp, found.score, found.late_submission_penalty
    except MissingEntry:
        timestamp, score, penalty = None, 0.0, 0.0
    return [
        *(assignment.name, assignment.duedate, timestamp),
        *(student.id, student.last_name, student.first_name, student.email),
        *(score, penalty, max(0.0, score - penalty), assignment.max_score),
    ]
