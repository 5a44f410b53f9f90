"""Makes the gradebook's cells follow a corrected assignment.

nbgrader's SaveCells refuses to add or remove a cell once there are submissions. This keeps the
scores, marks and comments of every cell that stays. It commits nothing.
"""

import json
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode
from nbgrader import api, utils

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.cells import grade_id
from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.releases.versions import Notebooks

Rows = dict[tuple[type, str | None], dict[str, Any]]  # (table, grade id) -> columns


def follow(records: Records, notebooks: Notebooks) -> list[dict[str, Any]]:
    """Update the cells, and return the marks and comments that were given for removed ones."""
    db, course_id = records.gradebook.db, records.gradebook.course_id
    assignment = records.entry() or api.Assignment(name=records.lesson, course_id=course_id)
    db.add(assignment)
    stored = {notebook.name: notebook for notebook in assignment.notebooks}
    removed = []
    for notebook_name in sorted(stored.keys() | notebooks.keys()):
        row = stored.get(notebook_name) or api.Notebook(name=notebook_name, assignment=assignment)
        db.add(row)
        if notebook := notebooks.get(notebook_name):
            row.kernelspec = json.dumps(notebook.metadata.get("kernelspec", {}))
            removed += _follow_cells(db, row, _rows_for(notebook))
        else:
            _follow_cells(db, row, {})
            db.delete(row)
    db.flush()
    return removed


def consequences(records: Records, notebooks: Notebooks) -> list[str]:
    """Say what `follow` would do to the scores. Raise a UserError if it cannot be done."""
    name, assignment = records.lesson, records.entry()
    if assignment is None or not assignment.submissions:
        return []
    if {notebook.name for notebook in assignment.notebooks} != notebooks.keys():
        raise UserError(f"{name} has graded submissions, so no notebook can be added or removed")
    lines: list[str] = []
    total = 0.0
    for notebook in assignment.notebooks:
        old = {cell.name: cell for cell in [*notebook.grade_cells, *notebook.task_cells]}
        rows = _rows_for(notebooks[notebook.name]).items()
        new = {cell: columns["max_score"] for (_, cell), columns in rows if "max_score" in columns}
        lines += _changes(old, new)
        total += sum(new.values())
    if total != assignment.max_score:
        lines.append(f"Full marks go from {assignment.max_score:g} to {total:g}.")
    return lines


def _changes(old: dict[str, Any], new: dict[Any, float]) -> Iterator[str]:
    for name, points in new.items():
        if name not in old:
            yield f"{name} is new, and worth {points:g}. Work that lacks it earns 0 there."
        elif points != old[name].max_score:
            marks = [g.manual_score for g in old[name].grades if g.manual_score is not None]
            above = sum(mark > points for mark in marks)
            note = f" Marks given by hand are not scaled: {len(marks)}, {above} above {points:g}."
            yield f"{name} goes from {old[name].max_score:g} to {points:g}.{note if marks else ''}"
    for name, cell in old.items():
        if name not in new:
            earners = sum(grade.score > 0 for grade in cell.grades)
            yield (
                f"{name}, worth {cell.max_score:g}, is removed. "
                f"Submissions that lose points from it: {earners} of {len(cell.grades)}."
            )


def _rows_for(notebook: NotebookNode) -> Rows:
    rows: Rows = {}
    for cell in filter(grade_id, notebook.cells):
        name, about = grade_id(cell), cell.metadata.nbgrader
        for table, belongs in [(api.GradeCell, utils.is_grade), (api.TaskCell, utils.is_task)]:
            if belongs(cell):
                rows[table, name] = {"max_score": float(about.points), "cell_type": cell.cell_type}
        if utils.is_solution(cell):
            rows[api.SolutionCell, name] = {}
        if utils.is_solution(cell) or utils.is_locked(cell) or utils.is_task(cell):
            rows[api.SourceCell, name] = {
                "cell_type": cell.cell_type,
                "locked": utils.is_locked(cell),
                "source": cell.source,
                "checksum": about.get("checksum"),
            }
    return rows


def _follow_cells(db: Any, notebook: api.Notebook, wanted: Rows) -> list[dict[str, Any]]:
    cells = [*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells]
    stored = {(type(cell), cell.name): cell for cell in [*cells, *notebook.source_cells]}
    by_hand = []
    for key, cell in stored.items():
        if key not in wanted:
            for row in [*getattr(cell, "grades", []), *getattr(cell, "comments", [])]:
                by_hand += _given_by_hand(row)
                db.delete(row)
            db.delete(cell)
    db.flush()  # a new cell may take a removed one's name
    for (table, name), columns in wanted.items():
        if cell := stored.get((table, name)):
            for column, value in columns.items():
                setattr(cell, column, value)
            continue
        db.add(cell := table(name=name, notebook=notebook, **columns))
        for submission in notebook.submissions:
            if table in (api.GradeCell, api.TaskCell):
                db.add(api.Grade(cell=cell, notebook=submission))
            if table in (api.SolutionCell, api.TaskCell):
                db.add(api.Comment(cell=cell, notebook=submission))
    return by_hand


def _given_by_hand(row: api.Grade | api.Comment) -> list[dict[str, Any]]:
    columns = ("manual_score", "extra_credit", "manual_comment")
    given = {name: value for name in columns if (value := getattr(row, name, None)) is not None}
    return [{"student": row.student.id, "cell": row.cell.name, **given}] if given else []
