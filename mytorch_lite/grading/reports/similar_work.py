"""Reads a class's answers, and lays out side by side those that match."""

import re
from itertools import groupby

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.notebook.cells import grade_id, is_as_built, is_solution
from mytorch_lite.grading.formgrader.graded_notebook import as_typed
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.releases.versions import Notebooks, Versions, lessons_in
from mytorch_lite.grading.reports.fingerprints import fingerprints
from mytorch_lite.grading.reports.matches import Answer, Match, Work, find_matches

MAX_CHARACTERS = 20_000  # of an answer. The rest is not compared.

Passages = list[tuple[bool, str]]  # an answer's text in pieces, and whether each one is shared
Evidence = tuple[Match, dict[str, list[Passages]]]


def similar_work(course: CourseDirectory, graded: list[Result]) -> list[Evidence] | None:
    """Return None for an assignment that is not a lesson, or that has no graded work."""
    if not graded or not Versions(course, course.assignment_id).current():
        return None
    works, model, given = read_answers(course, graded)
    return [
        (match, _side_by_side(match, works[match.student], works.get(match.other or "", model)))
        for match in find_matches(works, model, given)
    ]


def read_answers(
    course: CourseDirectory, graded: list[Result]
) -> tuple[dict[str, Work], Work, list[Answer]]:
    """Return each student's answers, the model answers, and the cells of every release."""
    releases = Versions(course, course.assignment_id).all()
    cells = [cell for r in releases for notebook in r.notebooks.values() for cell in notebook.cells]
    given = [Answer(cell.source, cell.cell_type == "code") for cell in cells]
    tasks = {task for cell in given for task in re.findall(r'\n *""".*?"""', cell.text, re.DOTALL)}
    model = _work_in(lessons_in(graded[0].submission.source), tasks, set())
    works = {
        result.student: _work_in(lessons_in(result.submission.autograded), tasks, _odd(result))
        for result in graded
    }
    return works, model, given


def _odd(result: Result) -> set[str]:
    """Return the exercises that fail their check with no known mistake."""
    failures = (failure for mark in result.marks.values() for failure in mark.failures)
    return {f.exercise for f in failures if f.error == "CheckFailed" and not f.mistake}


def _work_in(notebooks: Notebooks, tasks: set[str], odd: set[str]) -> Work:
    """Leave out the `tasks`, which are the docstrings that everyone was given."""
    pieces: dict[tuple[str, bool], list[str]] = {}
    for cell in (cell for notebook in notebooks.values() for cell in notebook.cells):
        is_code = cell.cell_type == "code"
        if is_solution(cell) or (is_code and not grade_id(cell) and not is_as_built(cell)):
            text = as_typed(cell)
            for task in tasks:
                text = text.replace(task, "")
            pieces.setdefault((grade_id(cell) or "added cells", is_code), []).append(text)
    return {
        name: Answer("\n\n".join(texts)[:MAX_CHARACTERS], is_code, is_code and name in odd)
        for (name, is_code), texts in pieces.items()
    }


def _side_by_side(match: Match, *sides: Work) -> dict[str, list[Passages]]:
    """Return both sides of each exercise or question in which something is shared."""
    shared = set().union(*match.shared.values())
    answers = {
        name: [_passages(side[name], shared) if name in side else [] for side in sides]
        for name in sides[0] | sides[1]
    }
    return {name: both for name, both in answers.items() if any(True in dict(s) for s in both)}


def _passages(answer: Answer, shared: set[str]) -> Passages:
    marked = [False] * len(answer.text)
    for runs in fingerprints(answer.text, answer.is_code).values():
        for run in runs:
            if run.text in shared:
                marked[run.start : run.end] = [True] * (run.end - run.start)
    groups = groupby(zip(marked, answer.text, strict=True), key=lambda pair: pair[0])
    return [(is_shared, "".join(letter for _, letter in group)) for is_shared, group in groups]
