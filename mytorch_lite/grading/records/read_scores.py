"""Reads an assignment's scores and marks from the gradebook, and checks that they are current."""

from collections import defaultdict
from typing import Any

from nbgrader.api import BaseCell, Comment, Grade, Notebook, SubmittedAssignment, SubmittedNotebook

from mytorch_lite.course.notebook.verdicts import Verdict
from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.provenance import CHANGES
from mytorch_lite.grading.records.ranking import Range
from mytorch_lite.grading.records.receipts import Receipt, read_receipts
from mytorch_lite.grading.records.result import Mark, Result, State
from mytorch_lite.grading.records.tables import EARLIER_SCORES
from mytorch_lite.grading.records.write_scores import GIVEN_BY_HAND
from mytorch_lite.grading.submission import Contents, Submission


class StoredScores:
    """Reads everything in a few queries, however large the class is."""

    def __init__(self, records: Records) -> None:
        assignment = records.gradebook.find_assignment(records.lesson)
        query, entry = records.gradebook.db.query, SubmittedNotebook
        ours = entry.notebook_id.in_([notebook.id for notebook in assignment.notebooks])
        self.points: float = assignment.max_score
        self._spec = records.spec
        self._earlier = records.rows(EARLIER_SCORES)
        self._receipts = read_receipts(records.gradebook, ours)

        self.notebooks: dict[str, list[Any]] = defaultdict(list)  # by student
        columns = (SubmittedAssignment.student_id, SubmittedAssignment.timestamp, Notebook.name)
        rows = query(entry.id, entry.flagged, *columns).select_from(entry).filter(ours)
        for row in rows.join(entry.assignment).join(entry.notebook).order_by(Notebook.name):
            self.notebooks[row.student_id].append(row)

        def by_cell(kind: Any, *columns: str) -> dict[str, dict[str, Any]]:
            found: dict[str, dict[str, Any]] = defaultdict(dict)
            rows = query(kind.notebook_id, BaseCell.name, *(getattr(kind, c) for c in columns))
            for row in rows.select_from(kind).join(kind.cell).join(kind.notebook).filter(ours):
                found[row.notebook_id][row.name] = row
            return found

        self._comments = by_cell(Comment, *GIVEN_BY_HAND[Comment])
        self._grades = by_cell(Grade, *GIVEN_BY_HAND[Grade], "auto_score", "needs_manual_grade")

    def add_to(self, result: Result, handed_in: Contents | None) -> None:
        """Set the result's state. Add its marks too, if they are for the work in `submitted/`."""
        entries = self.notebooks[result.student]
        receipts = {e: self._receipts[e.id] for e in entries if e.id in self._receipts}
        has_work = result.attempts or result.has_work_under_alias or handed_in
        if not entries or (has_work and not receipts):
            result.state = State.UNGRADED if has_work else State.MISSING
            return
        if has_work and not handed_in:
            result.why = "its folder in submitted/ is gone"
        for entry in entries if has_work else receipts:
            result.why = result.why or self._change(result.submission, entry, handed_in)
        if result.why:
            result.state = State.OUT_OF_DATE
            return

        result.state, result.timestamp = State.CURRENT, entries[0].timestamp
        for entry in entries:
            self._add_notebook(result, entry, receipts.get(entry, Receipt()))
        if not has_work:
            result.flags += ["The submission's folder is gone, so nothing vouches for this score."]
        cells = {
            entry.name: {name: [score, r.answers.get(name, "")] for name, score in r.scores.items()}
            for entry, r in receipts.items()
        }
        is_flagged = bool(result.flags)
        result.automatic = {"spec": self._spec.digests, "cells": cells, "is_flagged": is_flagged}

    def of_attempts(self, result: Result) -> dict[str, Any]:
        """Return `Result.automatic` for each `Attempt.work` that has a current score."""
        earlier = row.by_work if (row := self._earlier.get(result.student)) else {}
        graded = earlier | ({result.attempt.work: result.automatic} if result.attempt else {})
        return {
            work: each for work, each in graded.items() if each.get("spec") == self._spec.digests
        }

    def range_of(self, student: str, cells: dict[str, Any]) -> Range:
        """Add up an attempt's automatic scores and the marks that its answers have been given."""
        earned = unmarked = 0.0
        for entry in self.notebooks[student]:
            receipt = self._receipts.get(entry.id, Receipt())
            for name, grade in self._grades[entry.id].items():
                automatic, answer = cells.get(entry.name, {}).get(name, (None, None))
                given = grade._asdict()
                if answer not in (None, receipt.answers.get(name, "")):
                    given = receipt.set_aside.get(name, {}).get(answer, {})
                score = automatic if given.get("manual_score") is None else given["manual_score"]
                if score is None:
                    unmarked += self._spec.cells[entry.name][name].points or 0
                else:
                    earned += score + (given.get("extra_credit") or 0)
        return Range(earned, earned + unmarked)

    def _change(self, submission: Submission, entry: Any, handed_in: Contents | None) -> str:
        """Say what has changed since the notebook was graded, if anything."""
        spec, receipt = self._spec, self._receipts.get(entry.id)
        if not (receipt and receipt.provenance):
            return "its grading was not finished"
        now = spec.provenance(handed_in) if handed_in else {"release": spec.digests["release"]}
        for part in filter(now.__contains__, CHANGES):
            # New limits matter only if the old ones stopped the work, and then it is flagged.
            if receipt.provenance[part] != now[part] and (part != "limits" or receipt.flags):
                return CHANGES[part]
        for name, grade in self._grades[entry.id].items():
            if grade.auto_score != receipt.scores.get(name):
                return "its scores in the gradebook have changed"
            if (grade.manual_score or 0) > (spec.cells[entry.name][name].points or 0):
                return f"its mark for {name} is above the points"
        if handed_in and receipt.handed_in:
            path = submission.autograded / f"{entry.name}.ipynb"
            if not path.is_file() or receipt.stamp.encode() not in path.read_bytes():
                return "its graded notebook is not there"
        return ""

    def _add_notebook(self, result: Result, entry: Any, receipt: Receipt) -> None:
        spec, grades, comments = self._spec, self._grades[entry.id], self._comments[entry.id]
        result.repairs += receipt.repairs
        if entry.flagged:
            result.flags += receipt.flags or ["Flagged in Formgrader."]
        if receipt.handed_in:
            result.stamps[entry.name] = receipt.stamp
            result.is_reworded |= receipt.provenance.get("wording", spec.wording) != spec.wording

        prefix = f"{entry.name}/" if len(spec.cells) > 1 else ""
        for name in [name for name in {**receipt.answers, **grades} if name in grades]:
            verdict = Verdict(**receipt.verdicts[name]) if name in receipt.verdicts else None
            exercise, grade = verdict.exercise if verdict else name, grades[name]
            mark = result.marks.setdefault(prefix + exercise, Mark(entry.name))
            mark.cells.append(name)
            mark.points += spec.cells[entry.name][name].points or 0
            mark.by_hand |= not spec.cells[entry.name][name].is_test
            if (score := grade.manual_score) is None:
                score = grade.auto_score
                mark.to_mark |= score is None or grade.needs_manual_grade
            else:
                mark.given = (mark.given or 0) + score
            mark.score += 0 if score is None else score + (grade.extra_credit or 0)
            mark.answer = receipt.answers.get(name, "")
            mark.set_aside |= receipt.set_aside.get(name, {})
            if exercise in comments:
                mark.comment = comments[exercise].manual_comment or ""
            if verdict and verdict.error:
                mark.failures.append(verdict)
