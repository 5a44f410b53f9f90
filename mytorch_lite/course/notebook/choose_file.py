"""Chooses the notebook that counts among the files in a learner's folder."""

import os
import pkgutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path

from nbformat import NotebookNode, ValidationError, validate

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.lesson_package import LOADER
from mytorch_lite.course.notebook.blank import lesson_of
from mytorch_lite.course.notebook.cells import facts_of
from mytorch_lite.course.notebook.correction import corrected, own_version
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.read_file import read_notebook
from mytorch_lite.course.notebook.rebuild import rebuild
from mytorch_lite.course.notebook.written_work import Work, work_of


@dataclass(frozen=True)
class Choice:
    notebook: NotebookNode  # rebuilt, and ready to run
    work: Work


def choose(
    expected: Path,
    paths: Iterable[Path],
    release: NotebookNode,
    max_mb: int,
    older: Sequence[NotebookNode] = (),
) -> Choice:
    """Choose the notebook with the most answers in it, whatever its file is called.

    It may have begun as `release`, or as one of the `older` versions of that.
    """
    readings, flags = {}, []
    for path in sorted(paths, key=lambda path: (path != expected, path)):
        try:
            readings[os.path.relpath(path, expected.parent)] = _read(path, release, older, max_mb)
        except (UserError, OSError) as error:
            flags.append(f"{error}.")

    answers = {name: reading.work.answers for name, reading in readings.items()}
    chosen = max(answers, key=lambda name: len(answers[name]), default=None)
    choice = readings[chosen] if chosen else _rebuilt(release, release)
    notes = Notes.of(choice.notebook)
    notes.flags += flags
    if chosen is None:
        notes.flags.append(_nothing_to_grade(expected.parent))
        return choice
    if chosen != expected.name:
        notes.repairs.insert(0, f"Graded {chosen} as {expected.name}.")
        if not answers[chosen]:
            notes.flags.append(f"{expected.name} is missing, and {chosen} holds no answer to it.")
    if rivals := [name for name in answers if answers[name] and answers[name] != answers[chosen]]:
        notes.flags.append(f"{chosen} is graded, but there is other work in {', '.join(rivals)}.")
    notes.repairs += [
        f"Ignored {name}, which hides an installed module." for name in _shadowing(expected.parent)
    ]
    return choice


def _read(path: Path, release: NotebookNode, older: Sequence[NotebookNode], max_mb: int) -> Choice:
    megabytes = path.stat().st_size / 1e6
    if megabytes > max_mb:
        raise UserError(f"{path.name} has {megabytes:.1f} MB, and the limit is {max_mb} MB")
    notebook = read_notebook(path)
    try:
        for number, cell in enumerate(notebook.cells, 1):
            facts_of(cell).number = number
        began_as = own_version(notebook, [release, *older])
        choice = _rebuilt(corrected(notebook, began_as, release), release)
        validate(choice.notebook)
    except (AttributeError, LookupError, TypeError, ValidationError) as error:
        raise UserError(f"{path.name} breaks the notebook format: {error!r:.200}") from error
    found, wanted = lesson_of(notebook), lesson_of(release)
    if found not in (wanted, None) and not choice.work.answers:
        raise UserError(f"{path.name} holds lesson {found}, not {wanted}")
    return choice


def _rebuilt(notebook: NotebookNode, release: NotebookNode) -> Choice:
    return Choice(rebuild(release, notebook), work_of(notebook, release))


def _nothing_to_grade(folder: Path) -> str:
    others = sorted(p.name for p in folder.glob("[!.]*") if p.suffix != ".ipynb")
    listed = ", ".join([name for name in others if name != "timestamp.txt"][:5])
    found = f" Only .ipynb files are read, and the folder holds: {listed}." if listed else ""
    return f"There is no notebook to grade, so the score is 0.{found}"


def _shadowing(folder: Path) -> list[str]:
    """List the learner's modules that would hide an installed module of the same name."""
    installed = [entry for entry in sys.path if Path(entry).resolve() != folder.resolve()]
    return [
        module.name + ("" if module.ispkg else ".py")
        for module in pkgutil.iter_modules([str(folder)])
        if PathFinder.find_spec(module.name, installed)
        and (module.ispkg or f"{module.name}.py" != LOADER)
    ]
