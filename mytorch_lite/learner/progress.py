"""`mytorch-lite progress`: runs the answers in the saved notebooks. Nothing is stored."""

import ast
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mytorch_lite.common.definitions import Definition, is_stub
from mytorch_lite.common.errors import UserError
from mytorch_lite.common.resources import MASTERS
from mytorch_lite.learner.folder import notebooks_in
from mytorch_lite.learner.runner import Runner, WorkerLost
from mytorch_lite.learner.workbook import Check, Workbook, lesson_in_name, read_workbook
from mytorch_lite.notebook.statements import Statement, needed_for, split_cell

SECONDS_FOR_A_STATEMENT = 20


@dataclass(frozen=True)
class ExerciseResult:
    name: str
    status: Literal["passes", "fails", "not written"]
    earned: float
    points: float
    reason: str = ""


@dataclass
class LessonResult:
    lesson: str
    path: Path
    exercises: list[ExerciseResult] = field(default_factory=list)  # empty if it cannot be read
    notes: list[str] = field(default_factory=list)
    code: list[Statement] = field(default_factory=list)  # what ran without an error

    @property
    def earned(self) -> float:
        return sum(exercise.earned for exercise in self.exercises)

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)

    @property
    def passes(self) -> bool:
        return bool(self.exercises) and all(e.status == "passes" for e in self.exercises)


def progress(folder: Path, masters: Path = MASTERS) -> list[LessonResult]:
    with closing(Runner()) as runner:
        return measure(folder, runner, masters)


def measure(folder: Path, runner: Runner, masters: Path = MASTERS) -> list[LessonResult]:
    """The result of each graded lesson that has a notebook in `folder`."""
    results = []
    copies: dict[str, list[Workbook]] = defaultdict(list)
    for path in notebooks_in(folder):
        try:
            workbook = read_workbook(path, masters)
        except UserError as error:
            if lesson := lesson_in_name(path):
                results.append(LessonResult(lesson, path, notes=[str(error)]))
            continue
        if workbook.lesson and any(check.points for check in workbook.checks):
            copies[workbook.lesson].append(workbook)

    for lesson, workbooks in copies.items():
        workbook, *others = sorted(workbooks, key=_preference, reverse=True)
        result = LessonResult(lesson, workbook.path)
        for other in filter(lambda other: other.has_work, others):
            result.notes.append(f"{workbook.path.name} counts; {other.path.name} holds work too")
        _run(workbook, runner, result)
        results.append(result)
    return sorted(results, key=lambda result: result.lesson)


def _preference(workbook: Workbook) -> tuple[bool, bool, float]:
    return workbook.has_work, workbook.path.stem == workbook.lesson, workbook.path.stat().st_mtime


def _run(workbook: Workbook, runner: Runner, result: LessonResult) -> None:
    result.code = _code_to_run(workbook, result.notes)
    unwritten = {name for name in workbook.exercises if _is_unwritten(name, result.code)}
    faults: dict[Check, str | None] = {}
    loaded = False
    for check in workbook.checks:
        if check.exercise in unwritten:
            continue
        if not loaded:
            _load(runner, result)
            loaded = True
        try:
            faults[check] = runner.ask("check", check.exercise, check.part)
        except WorkerLost as loss:
            faults[check], loaded = f"it {loss}", False

    for name in workbook.exercises:
        checks = [check for check in workbook.checks if check.exercise == name]
        points = sum(check.points for check in checks)
        if name in unwritten:
            result.exercises.append(ExerciseResult(name, "not written", 0, points))
            continue
        earned = sum(check.points for check in checks if not faults[check])
        reason = next((fault for check in checks if (fault := faults[check])), "")
        status: Literal["passes", "fails"] = "fails" if reason else "passes"
        result.exercises.append(ExerciseResult(name, status, earned, points, reason))


def _code_to_run(workbook: Workbook, notes: list[str]) -> list[Statement]:
    """The set-up, the learner's cells, and of the lesson's examples only what the answers use."""
    cells = [cell for cell in workbook.cells if cell.role != "prose"]
    if setup := next((cell for cell in cells if cell.role == "setup"), None):
        cells.sort(key=lambda cell: cell is not setup)
    end = max((cell.number for cell in cells if cell.role in ("answer", "check")), default=0)
    statements, optional = [], set()
    for cell in cells:
        if cell.role == "given" and cell.number > end:
            continue
        try:
            found = split_cell(cell.source, cell.number)
        except (SyntaxError, ValueError) as error:
            notes.append(f"cell {cell.number} does not run: {getattr(error, 'msg', error)}")
            continue
        statements += [s for s in found if not _reuses_a_checked_name(s, workbook)]
        if cell.role in ("given", "check"):
            optional.update(found)
    used = {name for s in statements if s not in optional for name in s.uses}
    optional.difference_update(needed_for([*workbook.exercises, *used], statements))
    return [statement for statement in statements if statement not in optional]


def _reuses_a_checked_name(statement: Statement, workbook: Workbook) -> bool:
    """Below its check, `from torch import cat` or `split = 0.8` is no answer."""
    if isinstance(statement.node, Definition) or statement.uses & statement.defines:
        return False
    checks = [check for check in workbook.checks if check.exercise in statement.defines]
    return bool(checks) and all(0 < check.cell < statement.cell for check in checks)


def _is_unwritten(name: str, code: list[Statement]) -> bool:
    last = next((s.node for s in reversed(code) if name in s.defines | s.changes), ast.Pass())
    return isinstance(last, Definition) and is_stub(last)


def _load(runner: Runner, result: LessonResult) -> None:
    """Run `result.code`. As in a kernel, an error ends its cell, and the next cell runs."""
    try:
        runner.ask("open_notebook", str(result.path.parent.resolve()), seconds=600)
    except WorkerLost as loss:
        raise UserError(f"`import mytorch_lite.checks` {loss}. Run it to see why.") from loss
    ran = 0
    while ran < len(result.code):
        statement = result.code[ran]
        try:
            fault = runner.ask("run", statement.source, seconds=SECONDS_FOR_A_STATEMENT)
        except WorkerLost as loss:
            _drop_rest_of_cell(result, ran, str(loss))
            return _load(runner, result)
        if fault:
            _drop_rest_of_cell(result, ran, fault)
        else:
            ran += 1


def _drop_rest_of_cell(result: LessonResult, index: int, fault: str) -> None:
    failed = result.code[index]
    result.notes.append(f"cell {failed.cell}: `{failed.source.splitlines()[0][:60]}` {fault}")
    result.code[index:] = [s for s in result.code[index:] if s.cell != failed.cell]
