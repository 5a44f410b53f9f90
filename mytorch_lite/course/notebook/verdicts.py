"""Reads the result of each check from a notebook that has run."""

from dataclasses import dataclass

from nbformat import NotebookNode

from mytorch_lite.course.notebook.cells import exercise_checked_by, facts_of, is_check


@dataclass(frozen=True)
class Verdict:
    exercise: str
    points: float
    error: str = ""  # the name of what the check raised; nothing if it passed
    reason: str = ""  # in one line
    mistake: str | None = None
    unwritten: bool = False

    @property
    def earned(self) -> float:
        return 0 if self.error else self.points


def verdicts_of(notebook: NotebookNode) -> list[Verdict]:
    return [verdict_of(cell) for cell in notebook.cells if is_check(cell)]


def verdict_of(check: NotebookNode) -> Verdict:
    exercise, points = exercise_checked_by(check), check.metadata.nbgrader.get("points", 0)
    if not (error := error_in(check)):
        return Verdict(exercise, points)
    if error.ename != "CheckFailed" or not (failure := facts_of(check).get("failure")):
        return Verdict(exercise, points, error.ename, one_line(error))
    reason = (failure["mistake"] or failure["headline"]).replace("`", "")
    return Verdict(exercise, points, error.ename, reason, failure["mistake"], failure["unwritten"])


def error_in(cell: NotebookNode) -> NotebookNode | None:
    return next((out for out in cell.get("outputs", [])[::-1] if out.output_type == "error"), None)


def one_line(error: NotebookNode) -> str:
    return f"{error.ename}: {error.evalue}".splitlines()[0].rstrip(": ")[:200]
