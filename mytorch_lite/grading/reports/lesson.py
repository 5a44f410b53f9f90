"""`mytorch-lite report LESSON` writes a page and a spreadsheet on how the class did."""

from collections import Counter
from pathlib import Path
from statistics import mean, median

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole
from mytorch_lite.grading.course import open_assignment
from mytorch_lite.grading.plugins.export import write_csv
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import Hold, Mark, Result, State
from mytorch_lite.grading.reports.similar_work import similar_work
from mytorch_lite.grading.reports.summary import commonest_mistakes, outcome, spread
from mytorch_lite.grading.templates import render


def write_report(folder: Path, assignment: str) -> tuple[Path, Path]:
    course = open_assignment(folder, assignment)
    name = course.assignment_id
    results = read_results(course)
    if all(result.state in (State.MISSING, State.UNGRADED) for result in results):
        raise UserError(f"no submission of {name} is graded. Run `mytorch-lite grade {name}`.")
    reports = Path(course.root) / "reports"
    page, sheet = reports / f"{name}.html", reports / f"{name}.csv"
    write_whole(page, _page(course, results))
    write_csv(sheet, _rows([r for r in results if r.state is not State.MISSING or r.decision]))
    return page, sheet


def _marks_by_exercise(results: list[Result]) -> dict[str, list[Mark]]:
    marks: dict[str, list[Mark]] = {}
    for result in results:
        for exercise, mark in result.marks.items():
            marks.setdefault(exercise, []).append(mark)
    return marks


def _page(course: CourseDirectory, results: list[Result]) -> str:
    graded = [result for result in results if result.graded]
    scores, marks = [result.score for result in graded], _marks_by_exercise(graded)
    points = results[0].points
    held: dict[Hold, list[str]] = {}
    for result in results:
        for hold in result.holds:
            held.setdefault(hold, []).append(result.student)
    return render(
        "reports/lesson.html.j2",
        assignment=course.assignment_id,
        results=results,
        graded=len(graded),
        held=held,
        points=points,
        mean=mean(scores or [0]),
        median=median(scores or [0]),
        bins=spread(scores, points),
        outcomes={
            name: Counter(map(outcome, column))
            for name, column in marks.items()
            if not column[0].by_hand
        },
        by_hand={name: column for name, column in marks.items() if column[0].by_hand},
        mistakes=commonest_mistakes(graded),
        similar=similar_work(course, graded),
    )


def _rows(results: list[Result]) -> list[list[object]]:
    """Leave blank what is out of date, or not yet graded or marked, and a grade that is held."""
    exercises = list(_marks_by_exercise(results))
    last = ["late_penalty", "score", "flags", "grade", "held", "decision"]
    rows: list[list[object]] = [["student", *exercises, *last]]
    for result in results:
        marks = [result.marks.get(exercise) for exercise in exercises]
        scores = [mark.score if mark and (mark.score or not mark.to_mark) else "" for mark in marks]
        totals = [result.late_penalty, result.score] if result.graded else ["", ""]
        decision = str(result.decision or "")
        settled = ["" if result.grade is None else result.grade, result.held]
        rows.append(
            [result.student, *scores, *totals, " ".join(result.attention), *settled, decision]
        )
    return rows
