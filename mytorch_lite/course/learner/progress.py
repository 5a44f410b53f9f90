"""`mytorch-lite progress` grades the saved notebooks as an instructor would. Nothing is stored."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nbformat import NotebookNode, v4

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.learner.folder import home_of, notebooks_in
from mytorch_lite.course.learner.packages import package_of_lesson, run_on
from mytorch_lite.course.notebook.blank import lesson_of, release_at_home
from mytorch_lite.course.notebook.choose_file import Choice, choose
from mytorch_lite.course.notebook.kernels.limits import GradingLimits
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.read_file import lesson_in_name, read_notebook
from mytorch_lite.course.notebook.verdicts import verdicts_of
from mytorch_lite.course.resources import MASTERS
from mytorch_lite.course.syllabus import PART_TWO


@dataclass(frozen=True)
class ExerciseResult:
    name: str
    status: Literal["passes", "fails", "not written"]
    earned: float
    points: float
    reason: str = ""


@dataclass(frozen=True)
class LessonResult:
    lesson: str
    folder: Path
    notebook: NotebookNode  # rebuilt and run
    exercises: list[ExerciseResult]
    notes: list[str]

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
    """Return the result of each graded lesson that has a notebook in `folder`."""
    results = []
    for lesson, found in sorted(_notebooks_by_lesson(folder).items()):
        first = min(found, key=lambda path: (path.stem != lesson, len(path.parts), path))
        home = home_of(first, folder)
        release = release_at_home(lesson, home, found[first], masters)
        if any(verdict.points for verdict in verdicts_of(release)) or not found[first].cells:
            results.append(_result(home / f"{lesson}.ipynb", found, release))
    return results


def counted(results: list[LessonResult]) -> list[LessonResult]:
    """Return the results that make up the total. Part two counts once the learner begins it."""
    optional = [e for result in results if result.lesson in PART_TWO for e in result.exercises]
    if any(exercise.status != "not written" for exercise in optional):
        return results
    return [result for result in results if result.lesson not in PART_TWO] or results


def _notebooks_by_lesson(folder: Path) -> dict[str, dict[Path, NotebookNode]]:
    """Group notebooks by lesson. A file's content, name and folder may each point to a lesson."""
    found: dict[str, dict[Path, NotebookNode]] = defaultdict(dict)
    for path in notebooks_in(folder):
        notebook = v4.new_notebook()
        with suppress(UserError):  # `choose` reports an unreadable file
            notebook = read_notebook(path)
        lies_in = lesson_in_name(home_of(path, folder).relative_to(folder))
        for lesson in filter(None, [lesson_of(notebook), lesson_in_name(path), lies_in]):
            found[lesson][path] = notebook
    return found


def _result(expected: Path, paths: Iterable[Path], release: NotebookNode) -> LessonResult:
    choice = choose(expected, paths, release, GradingLimits().notebook_mb)
    if choice.work:
        run_on(package_of_lesson(expected.parent), choice.notebook, expected.parent)
    names = dict.fromkeys(verdict.exercise for verdict in verdicts_of(release))
    exercises = [_exercise(name, choice) for name in names]
    notes = Notes.of(choice.notebook)
    shown = [*notes.flags, *notes.remarks]
    return LessonResult(expected.stem, expected.parent, choice.notebook, exercises, shown)


def _exercise(name: str, choice: Choice) -> ExerciseResult:
    verdicts = [verdict for verdict in verdicts_of(choice.notebook) if verdict.exercise == name]
    points = sum(verdict.points for verdict in verdicts)
    if not choice.work or (name not in choice.work.answers and all(v.unwritten for v in verdicts)):
        return ExerciseResult(name, "not written", 0, points)
    earned = sum(verdict.earned for verdict in verdicts)
    reason = next((verdict.reason for verdict in verdicts if verdict.error), "")
    return ExerciseResult(name, "fails" if reason else "passes", earned, points, reason)
