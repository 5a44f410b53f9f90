"""CSV files in which students' text stays text."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, Student
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import CsvExportPlugin

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing
from mytorch_lite.grading.messages import printable
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import Result

_FORMULA_STARTS = ("=", "+", "-", "@")
_STOCK_COLUMNS = [
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
]


def write_csv(path: Path, rows: Iterable[Sequence[object]], for_excel: bool = False) -> None:
    encoding = "utf-8-sig" if for_excel else "utf-8"  # without a BOM, Excel garbles accents
    with (
        replacing(path) as draft,
        draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        # LibreOffice splits at semicolons too, unless they stand between quotes.
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text, row) for row in rows)


def _as_text(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def unguarded(text: str) -> str:
    """A cell as it was before `write_csv` kept it from being a formula."""
    return text[1:] if _as_text(text[1:]) == text else text


class SafeCsvExport(CsvExportPlugin):
    """`nbgrader export` with its usual columns, and a blank for a grade that is not settled."""

    def export(self, gradebook: Gradebook) -> None:
        assignments, students = set(map(str, self.assignment)), set(map(str, self.student))
        course = CourseDirectory(config=self.config)
        course.student_id, course.student_id_exclude = "*", ""
        people = {student.id: student for student in gradebook.students}
        places = {student: place for place, student in enumerate(people)}
        rows: list[Sequence[object]] = [_STOCK_COLUMNS]
        for assignment in gradebook.assignments:
            if assignments and assignment.name not in assignments:
                continue
            try:
                results = read_results(course, assignment.name)
            except UserError as error:
                raise SystemExit(f"Nothing was exported: {error}") from error
            results = [result for result in results if not students or result.student in students]
            results.sort(key=lambda result: places.get(result.student, len(places)))
            rows += [_row(assignment, people.get(result.student), result) for result in results]
            self._warn(assignment.name, results)
        path = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", path)
        write_csv(path, rows)

    def _warn(self, assignment: str, results: list[Result]) -> None:
        blank = defaultdict(list)
        for result in results:
            if result.grade is None:
                cause = result.held or ("excused" if result.is_excused else "not due yet")
                blank[cause].append(result.student)
        for cause, students in blank.items():
            self.log.warning(
                "%s", printable(f"{assignment}, left blank ({cause}): {', '.join(students)}")
            )


def _row(assignment: Assignment, student: Student | None, result: Result) -> list[object]:
    person = [student and getattr(student, name) for name in ("last_name", "first_name", "email")]
    scores = (
        [None] * 3
        if result.grade is None
        else [result.raw_score, result.late_penalty, result.grade]
    )
    return [
        *(assignment.name, result.due, result.timestamp, result.student),
        *(*person, *scores, assignment.max_score),
    ]
