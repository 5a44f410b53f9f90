"""Derives each student's result in an assignment, for every command, report and export."""

from dataclasses import replace

from nbgrader.api import SubmittedNotebook
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.records.assignment import Records, open_records
from mytorch_lite.grading.records.attempts import (
    Attempt,
    is_placed_by_hand,
    last_number,
    read_attempts,
    work_digest,
)
from mytorch_lite.grading.records.deadlines import Deadlines
from mytorch_lite.grading.records.decisions import read_decisions
from mytorch_lite.grading.records.holds import HoldFinder
from mytorch_lite.grading.records.migration import migrate
from mytorch_lite.grading.records.ranking import Ranking
from mytorch_lite.grading.records.read_scores import StoredScores
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.submission import Contents, selects, timestamp_or_none


def read_results(course: CourseDirectory, assignment: str = "") -> list[Result]:
    with open_records(course, assignment) as records:
        return results_in(records)


def read_term(course: CourseDirectory) -> dict[str, list[Result]]:
    """Return the results of each assignment that has points, or of the one that is selected."""
    with open_gradebook(course) as gradebook:
        names = sorted(each.name for each in gradebook.assignments if each.max_score)
        wanted = [name for name in names if course.assignment_id in ("", name)]
        return {name: results_in(Records(course, name, gradebook)) for name in wanted}


def results_in(records: Records) -> list[Result]:
    """Return a result for each student who is in the gradebook or has handed in, in order of id.

    The course may select only some of them.
    """
    migrate(records)
    attempts = {each.student: read_attempts(each) for each in records.submissions()}
    scores, deadlines, roster = StoredScores(records), Deadlines(records), records.roster
    decisions = {student: made[-1] for student, made in read_decisions(records).items() if made}
    finder = HoldFinder(records, attempts, decisions)
    with_alias = {own for name in attempts if (own := roster.find(name)) not in (None, name)}
    students = {roster.find(name) or name for name in [*attempts, *roster.students]}
    results = []
    for student in sorted(each for each in students if selects(records.course, each)):
        submission = records.submission(student)
        handed_in = submission.contents() if submission.submitted.exists() else None
        result = Result(submission, points=scores.points, due=deadlines.due_for(student))
        result.attempts = attempts.get(student, []).copy()
        result.has_work_under_alias = student in with_alias
        scores.add_to(result, handed_in)
        if handed_in:
            _find_attempt_in_submitted(result, handed_in)
        if decision := decisions.get(student):
            if decision.last_attempt == last_number(result.attempts) and student not in with_alias:
                result.decision = decision
            else:
                result.reopened_decision = decision
        ranking = _rank_attempts(result, deadlines, scores) if result.attempts else None
        _add_lateness(result, ranking, deadlines, scores)
        accepted = result.decision.accepted if result.decision else []
        result.holds = [h for h in finder.find(result, ranking) if h.reason not in accepted]
        results.append(result)
    return results


def store_penalties(records: Records, results: list[Result]) -> None:
    """Copy the late penalties, which we derive, to the column in which nbgrader looks for them."""
    for result in results:
        for entry, penalty in result.penalties.items():
            stored = records.gradebook.db.query(SubmittedNotebook).filter_by(id=entry)
            stored.update({"late_submission_penalty": penalty or None})
    records.commit()


def _find_attempt_in_submitted(result: Result, handed_in: Contents) -> None:
    folder, work = result.submission.submitted, work_digest(handed_in)
    if is_placed_by_hand(result.submission, handed_in):  # the next command will keep it
        number = last_number(result.attempts) + 1
        result.attempts.append(replace(Attempt.by_hand(folder), work=work, number=number))
    found = (work, timestamp_or_none(folder))
    result.attempt = next((a for a in result.attempts[::-1] if (a.work, a.time) == found), None)


def _rank_attempts(result: Result, deadlines: Deadlines, scores: StoredScores) -> Ranking:
    graded = scores.of_attempts(result)
    flagged = {work for work, each in graded.items() if each["is_flagged"]}
    ranges = {work: scores.range_of(result.student, each["cells"]) for work, each in graded.items()}
    chosen = [a for a in result.attempts if result.decision and a.number == result.decision.attempt]
    attempts = chosen or result.attempts
    ranking = Ranking(result.student, attempts, deadlines, ranges, flagged, result.points)
    result.counting = best = ranking.counting()
    if result.attempt and (result.attempt.work, result.attempt.time) == (best.work, best.time):
        result.attempt = best  # another attempt may have the same files and time
    return ranking


def _add_lateness(
    result: Result, ranking: Ranking | None, deadlines: Deadlines, scores: StoredScores
) -> None:
    if ranking and (attempt := result.attempt or result.counting):
        result.timestamp, result.seconds_late = attempt.time, ranking.seconds_late(attempt)
    else:
        result.seconds_late = deadlines.seconds_late(result.student, result.timestamp)
    seconds = 0 if result.decision and result.decision.replaces_score else result.seconds_late
    for entry in scores.notebooks[result.student] if result.graded else []:
        score = sum(mark.score for mark in result.marks.values() if mark.notebook == entry.name)
        result.penalties[entry.id] = deadlines.penalty(result.student, score, seconds)
