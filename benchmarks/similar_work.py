"""How well the class report finds copied work: `python -m benchmarks.similar_work [FOLDER...]`.

A FOLDER is named for a lesson, such as `07_packed_sequences`, and holds a Python file for each
student. The files must have been written independently. Each one defines the lesson's exercises at
its top level, and assigns each written answer as a string to the question's id, as in
`why_sort = "No, ..."`. Helpers, imports and comments go with the next exercise below them.
"""

import ast
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import nbformat
from nbgrader.coursedir import CourseDirectory
from tabulate import tabulate

from benchmarks.classroom import Classroom
from benchmarks.disguises import PARTIAL_COPIES, WHOLE_COPIES
from mytorch_lite.course.notebook.cells import is_solution
from mytorch_lite.grading.course import open_assignment
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.reports.matches import Answer, Work, find_matches
from mytorch_lite.grading.reports.similar_work import read_answers, similar_work

SOLUTIONS = Path(__file__).with_name("solutions")
SMALL_CLASSES = 100
_LONG_OR_CALLED = r"\b[a-z]{7,}\b|\w+(?=\()"
Row = tuple[str, str, str, bool]  # what, the figure, its target, and whether that is met


def answers_in(path: Path, names: set[str]) -> dict[str, str]:
    source = path.read_text(encoding="utf-8")
    lines, answers, start = source.split("\n"), {}, 0
    for node in ast.parse(source).body:
        name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else None
        if name in names:
            answers[name], start = ast.literal_eval(node.value), node.end_lineno
        elif getattr(node, "name", None) in names:
            answers[node.name], start = "\n".join(lines[start : node.end_lineno]), node.end_lineno
    return answers


def graded_class(folder: Path, root: Path) -> CourseDirectory:
    lesson = folder.name
    room = Classroom.with_lessons(root, lesson)
    for path in sorted(folder.glob("*.py")):
        notebook = room.read("release", lesson)
        cells = {cell.id: cell for cell in notebook.cells if is_solution(cell)}
        for name, text in answers_in(path, set(cells)).items():
            cells[name].source = text
        room.hand_in(lesson, path.stem, notebook)
    grading = room.start("mytorch-lite", "grade", lesson)
    output, _ = grading.communicate()
    if grading.returncode:
        raise RuntimeError(output)
    return open_assignment(root, lesson)


def false_alarms(works: dict[str, Work], model: Work, given: list[Answer]) -> Iterator[Row]:
    alarms = find_matches(works, model, given)
    for match in alarms:
        print("False alarm:", match.student, match.other or "model", *match.shared)
    yield f"false alarms among {len(works)} solutions", str(len(alarms)), "0", not alarms
    rng = Random(0)
    fives = [dict(rng.sample(sorted(works.items()), 5)) for _ in range(SMALL_CLASSES)]
    count = sum(bool(find_matches(five, model, given)) for five in fives)
    yield "classes of five with a false alarm", f"{count} of {SMALL_CLASSES}", "0", not count


def copies_found(works: dict[str, Work], model: Work, given: list[Answer]) -> Iterator[Row]:
    """Each trial adds one copy to the class. It is found if the report pairs it with its source."""
    rng = Random(0)

    def is_found(disguise, source: str | None, size: int) -> bool:
        classmates = rng.sample(sorted(works.keys() - {source}), size - 1)
        room = {name: works[name] for name in [*classmates, source] if name}
        room["the copy"] = disguise(works[source] if source else model, rng)
        pairs = [{match.student, match.other} for match in find_matches(room, model, given)]
        return {source, "the copy"} in pairs

    whole = []
    for what, disguise in (WHOLE_COPIES | PARTIAL_COPIES).items():
        found, in_five = ([is_found(disguise, s, n) for s in works] for n in (len(works), 4))
        of_model = is_found(disguise, None, len(works))
        whole += [*found, of_model] if what in WHOLE_COPIES else []
        figure = f"{sum(found)} of {len(works)}; {sum(in_five)} in a class of five"
        yield what, f"{figure}; the model's {'is' if of_model else 'is not'} found", "", True
    share = sum(whole) / len(whole)
    yield "copies of all code that are found", f"{share:.0%}", "90%", share >= 0.9


def seconds_for(size: int, course: CourseDirectory, graded: list[Result]) -> float:
    """Read, compare and lay out graded notebooks whose answers are drawn from the class's.

    Each thirty students get their own ending for long words and called names. Otherwise nothing
    would be rare in a large class, and there would be nothing to compare.
    """
    rng, file = Random(0), f"{course.assignment_id}.ipynb"
    notebooks = [nbformat.read(result.submission.autograded / file, 4) for result in graded]
    answers = [{c.id: c.source for c in each.cells if is_solution(c)} for each in notebooks]
    results = []
    for number in range(size):
        result, notebook = graded[number % len(graded)], notebooks[number % len(graded)]
        ending = "".join(chr(ord("a") + int(digit)) for digit in str(number // 30))
        for cell in filter(is_solution, notebook.cells):
            cell.source = re.sub(_LONG_OR_CALLED, rf"\g<0>{ending}", rng.choice(answers)[cell.id])
        submission = result.submission._replace(student=f"one of {size}, number {number}")
        submission.autograded.mkdir(parents=True)
        (submission.autograded / file).write_text(nbformat.v4.writes_json(notebook), "utf-8")
        results.append(replace(result, submission=submission))
    start = time.process_time()
    similar_work(course, results)
    return time.process_time() - start


def measure(folder: Path) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        course = graded_class(folder, Path(scratch, "course"))
        graded = read_results(course)
        answers = read_answers(course, graded)
        yield from false_alarms(*answers)
        yield from copies_found(*answers)
        small, large = (seconds_for(size, course, graded) for size in (240, 1000))
    yield "CPU seconds for 1,000 submissions", f"{large:.1f}", "60", large < 60
    growth = (large / 1000) / (small / 240)
    yield "time for each, over that in a class of 240", f"{growth:.2f}", "1.3", growth <= 1.3


def main(folders: list[Path]) -> bool:
    """Return whether any figure missed its target."""
    missed = False
    for folder in folders:
        rows = list(measure(folder.resolve()))
        table = [(what, figure, aim + " **missed**" * (not met)) for what, figure, aim, met in rows]
        print(tabulate(table, [folder.name, "measured", "target"], "github"), end="\n\n")
        missed |= not all(met for *_, met in rows)
    return missed


if __name__ == "__main__":
    sys.exit(main([*map(Path, sys.argv[1:])] or sorted(SOLUTIONS.iterdir())))
