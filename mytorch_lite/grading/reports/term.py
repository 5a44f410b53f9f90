"""`mytorch-lite report` writes one page on the term so far, and on who is struggling."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole
from mytorch_lite.grading.course import open_assignment, open_gradebook
from mytorch_lite.grading.records.read_results import read_term
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.reports.lesson import count_outcomes
from mytorch_lite.grading.templates import render

RECENT = 3  # lessons, by which a student is judged
LOW, DROP = 0.5, 0.4  # shares of the points
MISSED_IN_A_ROW = 2
LECTURE_TOPICS = 8


@dataclass
class Row:
    """A row holds one student's term."""

    student: str
    name: str
    results: dict[str, Result] = field(default_factory=dict)  # by lesson
    shares: dict[str, float] = field(default_factory=dict)  # of the points, where that is known
    missed: list[str] = field(default_factory=list)

    @property
    def missed_lately(self) -> int:
        """Count the missed lessons since the last one that was handed in."""
        count = 0
        for lesson, result in self.results.items():
            if lesson in self.missed:
                count += 1
            elif lesson in self.shares or not result.is_missing:
                count = 0
        return count

    @property
    def has_stopped(self) -> bool:
        return self.missed_lately >= MISSED_IN_A_ROW

    @property
    def recent(self) -> float | None:
        return mean([*self.shares.values()][-RECENT:]) if self.shares else None

    @property
    def is_behind(self) -> bool:
        if self.recent is None or self.has_stopped:
            return False
        earlier = mean([*self.shares.values()][:-RECENT] or [0])
        return self.recent < LOW or earlier - self.recent >= DROP


def write_term_report(folder: Path) -> Path:
    course = open_assignment(folder, None)
    term = {lesson: results for lesson, results in read_term(course).items() if results}
    if not term:
        raise UserError("there is nothing to report until a lesson is out and has students.")
    with open_gradebook(course) as gradebook:
        names = {s.id: f"{s.first_name or ''} {s.last_name or ''}" for s in gradebook.students}
    path = Path(course.root, "reports", "term.html")
    write_whole(path, term_page(course.course_id, term, names))
    return path


def term_page(title: str, term: dict[str, list[Result]], names: dict[str, str]) -> str:
    # By deadline if every lesson has one, and otherwise by name.
    deadlines = {
        lesson: min((r.due for r in results if r.due), default=None)
        for lesson, results in term.items()
    }
    if all(deadlines.values()):
        term = dict(sorted(term.items(), key=lambda item: str(deadlines[item[0]])))
    return render(
        "reports/term.html.j2",
        title=title,
        lessons=list(term),
        rows=_rows(term, names),
        exercises=_hardest_exercises(term)[:LECTURE_TOPICS],
        mistakes=_recurring_mistakes(term)[:LECTURE_TOPICS],
        limits={"recent": RECENT, "low": LOW, "drop": DROP, "missed": MISSED_IN_A_ROW},
    )


def _rows(term: dict[str, list[Result]], names: dict[str, str]) -> list[Row]:
    students = sorted({result.student for results in term.values() for result in results})
    rows = {student: Row(student, names.get(student, "").strip()) for student in students}
    for lesson, results in term.items():
        most_are_in = mean(not result.is_missing for result in results) >= 0.5
        for result in results:
            row = rows[result.student]
            row.results[lesson] = result
            is_over = result.grade is not None if result.due else most_are_in
            if result.is_missing and not result.decision and is_over:
                row.missed.append(lesson)
                row.shares[lesson] = 0
            elif (share := _share(result)) is not None:
                row.shares[lesson] = share
    return list(rows.values())


def _share(result: Result) -> float | None:
    """Return the share of the points so far. An answer that waits for its mark does not count."""
    if result.is_excused or not (result.graded or result.grade is not None):
        return None
    is_set = result.decision and result.decision.points is not None
    waiting = sum(mark.points - mark.score for mark in result.marks.values() if mark.to_mark)
    marked = result.points - (0 if is_set else waiting)
    return result.score / marked if marked else None


def _hardest_exercises(term: dict[str, list[Result]]) -> list[tuple[str, str, Counter[str]]]:
    """Return each lesson and exercise with its outcomes, the one that most students fail first."""
    rows = [
        (lesson, exercise, counts)
        for lesson, results in term.items()
        for exercise, counts in count_outcomes(results).items()
        if counts.keys() != {"passed"}
    ]
    return sorted(rows, key=lambda row: row[2]["passed"] - row[2].total())


def _recurring_mistakes(term: dict[str, list[Result]]) -> list[tuple[list[str], str, list[str]]]:
    """Return each named mistake with its exercises and its students, the most students first."""
    exercises, students = defaultdict(set), defaultdict(set)
    for result in (result for results in term.values() for result in results):
        for exercise, mark in result.marks.items():
            for mistake in filter(None, (failure.mistake for failure in mark.failures)):
                exercises[mistake].add(exercise)
                students[mistake].add(result.student)
    rows = [(sorted(exercises[mistake]), mistake, sorted(who)) for mistake, who in students.items()]
    return sorted(rows, key=lambda row: -len(row[2]))
