"""Derives each student's result in an assignment, for every command, report and export."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from nbgrader.api import (
    BaseCell,
    Comment,
    Grade,
    Gradebook,
    Notebook,
    SubmittedAssignment,
    SubmittedNotebook,
)
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.notebook.verdicts import Verdict
from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.records.attempts import (
    Attempt,
    is_placed_by_hand,
    next_number,
    read_attempts,
    work_digest,
)
from mytorch_lite.grading.records.deadlines import Deadlines, course_zone
from mytorch_lite.grading.records.decisions import read_decisions
from mytorch_lite.grading.records.holds import HoldFinder
from mytorch_lite.grading.records.migration import migrate
from mytorch_lite.grading.records.provenance import CHANGES, AssignmentSpec, Provenance
from mytorch_lite.grading.records.ranking import Range, Ranking
from mytorch_lite.grading.records.receipts import Receipt, read_receipts
from mytorch_lite.grading.records.result import Mark, Result, State
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.records.tables import EARLIER_SCORES, read_rows
from mytorch_lite.grading.submission import Contents, Submission, selects, timestamp_or_none
from mytorch_lite.grading.times import show_duration, show_time


def read_results(course: CourseDirectory, assignment: str = "") -> list[Result]:
    """Return a result for everyone whom `course` selects, in order of their id.

    That is those who are in the gradebook, and those who have handed in.
    """
    assignment = assignment or course.assignment_id
    with open_gradebook(course) as gradebook:
        migrate(course, assignment, gradebook)
        everyone = Submission.of_everyone(course, assignment)
        attempts = {each.student: read_attempts(each) for each in everyone}
        spec = AssignmentSpec.read(course, assignment, gradebook)
        book = _Book(gradebook, assignment)
        deadlines, roster = Deadlines(course, assignment, gradebook), Roster(gradebook)
        finder = HoldFinder(course, assignment, gradebook, attempts)
    unfiled = {own for name in attempts if (own := roster.find(name)) not in (None, name)}
    students = {roster.find(name) or name for name in [*attempts, *roster.students]}
    results, zone = [], course_zone(course)
    for student in sorted(each for each in students if selects(course, each)):
        submission = Submission(course, assignment, student)
        handed_in = submission.contents() if submission.submitted.exists() else None
        kept = attempts.get(student, [])
        result = _result(submission, handed_in, bool(kept) or student in unfiled, spec, book)
        result.points, result.has_unfiled_work = book.points, student in unfiled
        _add_attempts(result, kept, handed_in, book)
        ranking = _add_counting(result, deadlines, spec, book)
        _add_lateness(result, ranking, deadlines, book)
        accepted = result.decision.accepted if result.decision else []
        result.holds = [
            hold for hold in finder.find(result, ranking) if hold.reason not in accepted
        ]
        result.explanation = _explain(result, zone)
        results.append(result)
    return results


class _Book:
    """An assignment's part of the gradebook, read in a few queries however large the class is."""

    def __init__(self, gradebook: Gradebook, assignment: str) -> None:
        query, entry = gradebook.db.query, SubmittedNotebook
        ids = [notebook.id for notebook in gradebook.find_assignment(assignment).notebooks]
        ours = entry.notebook_id.in_(ids)
        self.points: float = gradebook.find_assignment(assignment).max_score
        self.decisions = read_decisions(gradebook, assignment)
        self.earlier_scores = read_rows(gradebook, EARLIER_SCORES, assignment)
        self.receipts = read_receipts(gradebook, ours)

        self.notebooks: dict[str, list[Any]] = defaultdict(list)
        columns = (entry.id, entry.flagged, Notebook.name)
        rows = query(SubmittedAssignment.student_id, SubmittedAssignment.timestamp, *columns)
        rows = rows.select_from(entry)
        for row in (
            rows.join(entry.assignment).join(entry.notebook).filter(ours).order_by(Notebook.name)
        ):
            self.notebooks[row.student_id].append(row)

        def by_cell(kind: Any, *columns: str) -> dict[str, dict[str, Any]]:
            found: dict[str, dict[str, Any]] = defaultdict(dict)
            rows = query(kind.notebook_id, BaseCell.name, *(getattr(kind, c) for c in columns))
            for row in rows.select_from(kind).join(kind.cell).join(kind.notebook).filter(ours):
                found[row.notebook_id][row.name] = row
            return found

        self.comments = by_cell(Comment, "manual_comment")
        self.grades = by_cell(
            Grade, "auto_score", "manual_score", "extra_credit", "needs_manual_grade"
        )


def _result(
    submission: Submission,
    handed_in: Contents | None,
    is_kept: bool,
    spec: AssignmentSpec,
    book: _Book,
) -> Result:
    """Return the scores of what is in `submitted/`, or why there are none."""
    entries = book.notebooks.get(submission.student, [])
    receipts = {entry: book.receipts.get(entry.id) for entry in entries}
    has_work = is_kept or handed_in is not None
    if not entries or (has_work and not any(receipts.values())):
        return Result(submission, State.UNGRADED if has_work else State.MISSING)
    if is_kept and not handed_in:
        return Result(submission, State.OUT_OF_DATE, "its folder in submitted/ is gone")
    for entry, receipt in receipts.items():
        if (receipt or has_work) and (
            why := _change(submission, entry, receipt or Receipt(), handed_in, spec, book)
        ):
            return Result(submission, State.OUT_OF_DATE, why)

    result = Result(submission, timestamp=entries[0].timestamp)
    for entry, receipt in receipts.items():
        _add_notebook(result, entry, receipt or Receipt(), spec, book)
    if not has_work:
        result.flags.append("The submission's folder is gone, so nothing vouches for this score.")
    cells = {
        entry.name: {
            name: [score, receipt.answers.get(name, "")] for name, score in receipt.scores.items()
        }
        for entry, receipt in receipts.items()
        if receipt
    }
    result.automatic = {"spec": spec.digests, "cells": cells, "is_flagged": bool(result.flags)}
    unflagged = State.UNMARKED if result.to_mark else State.CURRENT
    result.state = State.FLAGGED if result.flags else unflagged
    return result


def _change(
    submission: Submission,
    entry: Any,
    receipt: Receipt,
    handed_in: Contents | None,
    spec: AssignmentSpec,
    book: _Book,
) -> str:
    """Say what has changed since the receipt was written, if anything."""
    if not receipt.provenance:
        return "its grading was not finished"
    now: Provenance = (
        spec.provenance(handed_in) if handed_in else {"release": spec.digests["release"]}
    )
    for part in filter(now.__contains__, CHANGES):
        # A submission that met a limit has a note that says so.
        if receipt.provenance[part] != now[part] and (part != "limits" or receipt.flags):
            return CHANGES[part]
    for name, grade in book.grades[entry.id].items():
        if grade.auto_score != receipt.scores.get(name):
            return "its scores in the gradebook have changed"
        if (grade.manual_score or 0) > (spec.cells[entry.name][name].points or 0):
            return f"its mark for {name} is above the points"
    if handed_in and receipt.handed_in:
        path = submission.autograded / f"{entry.name}.ipynb"
        if not path.is_file() or receipt.stamp.encode() not in path.read_bytes():
            return "its graded notebook is not there"
    return ""


def _add_notebook(
    result: Result, entry: Any, receipt: Receipt, spec: AssignmentSpec, book: _Book
) -> None:
    result.repairs += receipt.repairs
    if entry.flagged:
        result.flags += receipt.flags or ["Flagged in Formgrader."]
    if receipt.handed_in:
        result.stamps[entry.name] = receipt.stamp
        result.is_reworded |= receipt.provenance.get("wording", spec.wording) != spec.wording

    grades, comments = book.grades[entry.id], book.comments[entry.id]
    prefix = f"{entry.name}/" if len(spec.cells) > 1 else ""
    for name in [name for name in {**receipt.answers, **grades} if name in grades]:
        verdict = Verdict(**receipt.verdicts[name]) if name in receipt.verdicts else None
        exercise = verdict.exercise if verdict else name
        mark, grade = result.marks.setdefault(prefix + exercise, Mark(entry.name)), grades[name]
        mark.cells.append(name)
        mark.points += spec.cells[entry.name][name].points or 0
        mark.by_hand |= not spec.cells[entry.name][name].is_test
        if grade.manual_score is not None:
            mark.given = (mark.given or 0) + grade.manual_score
        score = grade.auto_score if grade.manual_score is None else grade.manual_score
        mark.score += 0 if score is None else score + (grade.extra_credit or 0)
        mark.to_mark |= grade.manual_score is None and (score is None or grade.needs_manual_grade)
        mark.answer = receipt.answers.get(name, "")
        aside = receipt.set_aside.get(name, {}).values()
        mark.lapsed += [given["manual_score"] for given in aside if "manual_score" in given]
        if exercise in comments:
            mark.comment = comments[exercise].manual_comment or ""
        if verdict and verdict.error:
            mark.failures.append(verdict)


def _add_attempts(
    result: Result, kept: list[Attempt], handed_in: Contents | None, book: _Book
) -> None:
    """Add the attempts, the one among them that is in `submitted/`, and the decision."""
    folder, result.attempts = result.submission.submitted, list(kept)
    if handed_in and is_placed_by_hand(result.submission, handed_in):  # it will be kept soon
        new = replace(
            Attempt.by_hand(folder), work=work_digest(handed_in), number=next_number(kept)
        )
        result.attempts.append(new)
    if handed_in:
        shown = (work_digest(handed_in), timestamp_or_none(folder))
        result.attempt = next((a for a in result.attempts[::-1] if (a.work, a.time) == shown), None)
    for decision in book.decisions.get(result.student, [])[-1:]:
        if (
            decision.last_attempt == next_number(result.attempts) - 1
            and not result.has_unfiled_work
        ):
            result.decision = decision
        else:
            result.reopened_decision = decision


def _add_counting(
    result: Result, deadlines: Deadlines, spec: AssignmentSpec, book: _Book
) -> Ranking | None:
    if not result.attempts:
        return None
    row = book.earlier_scores.get(result.student)
    graded = {
        work: each
        for work, each in (row.by_work if row else {}).items()
        if each["spec"] == spec.digests
    }
    if result.attempt:
        graded.pop(result.attempt.work, None)
        graded |= {result.attempt.work: result.automatic} if result.graded else {}
    result.flagged_work = {work for work, each in graded.items() if each["is_flagged"]}
    scores = {
        work: _score_range(each["cells"], result.student, spec, book)
        for work, each in graded.items()
    }
    chosen = [a for a in result.attempts if result.decision and a.number == result.decision.attempt]
    ranking = Ranking(result.student, chosen or result.attempts, deadlines, scores, result.points)
    result.counting = counting = ranking.counting()
    if result.attempt and (result.attempt.work, result.attempt.time) == (
        counting.work,
        counting.time,
    ):
        result.attempt = counting  # two attempts may look alike
    return ranking


def _score_range(cells: dict[str, Any], student: str, spec: AssignmentSpec, book: _Book) -> Range:
    """Add up an attempt's automatic scores and the marks that its answers have been given."""
    low = high = 0.0
    for entry in book.notebooks[student]:
        receipt = book.receipts.get(entry.id, Receipt())
        for name, grade in book.grades[entry.id].items():
            automatic, answer = cells.get(entry.name, {}).get(name, (None, None))
            is_in_gradebook = answer in (None, receipt.answers.get(name, ""))
            given = (
                grade._asdict()
                if is_in_gradebook
                else receipt.set_aside.get(name, {}).get(answer, {})
            )
            score = automatic if given.get("manual_score") is None else given["manual_score"]
            if score is None:
                high += spec.cells[entry.name][name].points or 0
            else:
                low += score + (given.get("extra_credit") or 0)
    return Range(low, low + high)


def _add_lateness(
    result: Result, ranking: Ranking | None, deadlines: Deadlines, book: _Book
) -> None:
    result.due = deadlines.due_for(result.student)
    if ranking and (attempt := result.attempt or result.counting):
        result.timestamp, result.seconds_late = attempt.time, ranking.seconds_late(attempt)
    else:
        result.seconds_late = deadlines.seconds_late(result.student, result.timestamp)
    seconds = 0 if result.decision and result.decision.replaces_score else result.seconds_late
    for entry in book.notebooks[result.student] if result.graded else []:
        score = sum(mark.score for mark in result.marks.values() if mark.notebook == entry.name)
        result.penalties[entry.id] = deadlines.penalty(result.student, score, seconds)


def _explain(result: Result, zone: str) -> list[str]:
    lines = [f"The deadline: {show_time(result.due, zone)}."] if result.due else []
    if result.seconds_late:
        cost = f", which cost {result.late_penalty:g} of its points" if result.late_penalty else ""
        lines.append(f"The work was {show_duration(result.seconds_late)} late{cost}.")
    if len(result.attempts) > 1 and (attempt := result.attempt):
        when = f", handed in {show_time(attempt.time, zone)}" if attempt.time else ""
        lines.append(f"This is attempt {attempt.number} of {len(result.attempts)}{when}.")
    return lines + ([str(result.decision)] if result.decision else [])
