"""Explains where a run from top to bottom differs from what the learner saw in their kernel."""

from nbformat import NotebookNode

from mytorch_lite.course.notebook.cells import facts_of, is_as_built, is_locked
from mytorch_lite.course.notebook.executed_code import ExecutedCode
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.statements import Statement
from mytorch_lite.course.notebook.verdicts import error_in, one_line, verdicts_of


def explain_run(notebook: NotebookNode) -> None:
    executed, notes = ExecutedCode(notebook), Notes.of(notebook)
    failed = [verdict.exercise for verdict in verdicts_of(notebook) if verdict.error]
    needs = {name: executed.needed_by(name, executed.statements) for name in failed}
    missed = {statement for needed in needs.values() for statement in needed}
    for place, cell in enumerate(executed.cells):
        if _is_the_learners(cell) and "stopped_at" in facts_of(cell) and (error := error_in(cell)):
            lost = [s for s in executed.statements if s.cell == place and not executed.has_run(s)]
            where = f" at `{lost[0].source.splitlines()[0][:60]}`" if lost else ""
            note = f"Cell {_number(cell)} stopped{where} with {one_line(error).rstrip('.')}."
            if names := sorted({name for s in lost[1:] if s in missed for name in s.defines}):
                notes.flags.append(f"{note} So it never defined {', '.join(names)}.")
            else:
                notes.remarks.append(note)
    notes.flags += _lost_without_torch(executed, missed)
    others = (_other_definitions(executed, name, needed) for name, needed in needs.items())
    notes.remarks += dict.fromkeys(note for some in others for note in some)


def _lost_without_torch(executed: ExecutedCode, missed: set[Statement]) -> list[str]:
    """Flag each statement that grading skipped, if a failed check needs it. At home it runs."""
    return [
        f"A failed check needs `{s.source.splitlines()[0][:60]}`, which uses torch. "
        "There is no torch in grading."
        for s in executed.statements
        if s in missed
        and any(
            s.node.lineno <= line <= (s.node.end_lineno or 0)
            for line in facts_of(executed.cells[s.cell]).get("skipped", [])
        )
    ]


def _other_definitions(executed: ExecutedCode, exercise: str, needed: list[Statement]) -> list[str]:
    """Name other definitions of what a failed check needs. The learner may have meant those."""
    own = [s for s in executed.statements if _is_the_learners(executed.cells[s.cell])]
    seen = {
        name: statement for statement in needed if statement in own for name in statement.defines
    }
    notes = []
    for other in own:
        for name in sorted(other.defines & seen.keys()):
            used, unused = (_number(executed.cells[s.cell]) for s in (seen[name], other))
            if other in needed or other.source == seen[name].source:
                continue
            if not executed.is_above_check(other, exercise):
                notes.append(
                    f"The check of {exercise} uses the `{name}` of cell {used}. The one in cell "
                    f"{unused} comes after it. If that is the right one, move it up."
                )
            elif name == exercise:
                notes.append(
                    f"The check uses the `{name}` of cell {used}, not that of cell {unused}."
                )
    return notes


def _is_the_learners(cell: NotebookNode) -> bool:
    return "number" in facts_of(cell) and not is_locked(cell) and not is_as_built(cell)


def _number(cell: NotebookNode) -> int:
    return facts_of(cell)["number"]
