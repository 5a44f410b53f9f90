"""`mytorch-lite report LESSON` writes a page and a spreadsheet on how the class did."""

import math
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole
from mytorch_lite.course.notebook.verdicts import Verdict
from mytorch_lite.grading.course import open_assignment
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import Result, State
from mytorch_lite.grading.reports.similar_work import similar_work
from mytorch_lite.grading.spreadsheets import write_csv
from mytorch_lite.grading.templates import render

MAX_BINS = 15
_ERRORS = {
    "CheckFailed": "no known mistake fits",
    "NameError": "its cell did not run",
    **dict.fromkeys(["KernelLost", "NotRun", "CellTimeoutError"], "grading was cut short"),
}


def write_report(folder: Path, assignment: str) -> tuple[Path, Path]:
    course = open_assignment(folder, assignment)
    name, results = course.assignment_id, read_results(course)
    if all(result.state in (State.MISSING, State.UNGRADED) for result in results):
        raise UserError(f"no submission of {name} is graded. Run `mytorch-lite grade {name}`.")
    page, sheet = (Path(course.root, "reports", f"{name}.{kind}") for kind in ("html", "csv"))
    write_whole(page, _page(course, results))
    write_csv(sheet, _rows([r for r in results if not r.is_missing or r.decision]))
    return page, sheet


def _page(course: CourseDirectory, results: list[Result]) -> str:
    held, by_hand, mistakes = defaultdict(list), defaultdict(list), defaultdict(list)
    for result in results:
        for hold in result.holds:
            held[hold].append(result.student)
        for exercise, mark in result.marks.items():
            if mark.by_hand:
                by_hand[exercise].append(mark)
            for mistake in {_name_of(each) for each in mark.failures if not each.unwritten}:
                mistakes[exercise, mistake].append(result.student)
    commonest = sorted(mistakes.items(), key=lambda item: (-len(item[1]), item[0]))
    graded = [result for result in results if result.graded]
    scores = [result.score for result in graded]
    return render(
        "reports/lesson.html.j2",
        assignment=course.assignment_id,
        results=results,
        graded=len(graded),
        held=held,
        mean=mean(scores or [0]),
        median=median(scores or [0]),
        bins=_histogram(scores, results[0].points),
        outcomes=count_outcomes(results),
        by_hand=by_hand,
        mistakes=[([name], mistake, who) for (name, mistake), who in commonest],
        similar=similar_work(course, graded),
    )


def count_outcomes(results: list[Result]) -> dict[str, Counter[str]]:
    """Count the students who passed each exercise, got it wrong, or left it unwritten."""
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for exercise, mark in (pair for result in results for pair in result.marks.items()):
        if not mark.by_hand:
            outcomes[exercise][mark.outcome] += 1
    return outcomes


def _name_of(failure: Verdict) -> str:
    return failure.mistake or f"({_ERRORS.get(failure.error or '', failure.error)})"


def _histogram(scores: list[float], points: float) -> dict[str, int]:
    """Count the scores that fall in each range of whole points, from 0 to full marks."""
    top = math.floor(max([points, *scores]))
    width = math.ceil((top + 1) / MAX_BINS)
    counts = Counter(int(score // width) * width for score in scores)
    ranges = [(low, min(low + width - 1, top)) for low in range(0, top + 1, width)]
    return {f"{low}" if low == high else f"{low}-{high}": counts[low] for low, high in ranges}


def _rows(results: list[Result]) -> list[list[object]]:
    """Return the CSV's rows. A score that is not known is blank, and so is a held grade."""
    exercises = list(dict.fromkeys(name for result in results for name in result.marks))
    last = ["late_penalty", "score", "flags", "grade", "held", "decision"]
    rows: list[list[object]] = [["student", *exercises, *last]]
    for result in results:
        marks = [result.marks.get(exercise) for exercise in exercises]
        scores = [mark.score if mark and (mark.score or not mark.to_mark) else "" for mark in marks]
        totals = [result.late_penalty, result.score] if result.graded else ["", ""]
        settled = [result.grade, result.held, str(result.decision or "")]
        rows.append([result.student, *scores, *totals, " ".join(result.attention), *settled])
    return rows
