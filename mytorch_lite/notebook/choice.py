"""From the files in a student's folder to the one notebook that is graded."""

import pkgutil
import sys
from collections.abc import Collection
from importlib.machinery import PathFinder
from pathlib import Path

from nbformat import NotebookNode, ValidationError, validate
from nbgrader.utils import is_solution, remove, rmtree

from mytorch_lite.common.errors import UserError
from mytorch_lite.learner.workbook import read_notebook
from mytorch_lite.notebook.matching import is_written
from mytorch_lite.notebook.rebuild import rebuild
from mytorch_lite.notebook.record import Record


def notebook_to_grade(
    expected: Path, release: NotebookNode, others: Collection[str], max_mb: int
) -> NotebookNode:
    """The rebuilt notebook with the most work in it, whatever its file is called.

    `others` are the file names of the assignment's other notebooks.
    """
    rebuilt, flags = {}, []
    for path in sorted(expected.parent.rglob("*.ipynb"), key=lambda path: (path != expected, path)):
        name = path.relative_to(expected.parent).as_posix()
        if name in others or any(part.startswith(".") for part in name.split("/")):
            continue
        try:
            rebuilt[name] = _rebuild_file(path, release, max_mb)
        except (UserError, OSError) as error:
            flags.append(f"{error}.")

    work = {name: _work_in(notebook, release) for name, notebook in rebuilt.items()}
    chosen = max(work, key=lambda name: len(work[name]), default=None)
    notebook = rebuilt[chosen] if chosen else rebuild(release, release)
    record = Record.of(notebook)
    record.flags += flags
    if chosen is None:
        record.flags.append("There is no notebook to grade, so the score is 0.")
        return notebook
    if chosen != expected.name:
        record.repairs.insert(0, f"Graded {chosen} as {expected.name}.")
        if not work[chosen]:
            record.flags.append(f"{expected.name} is missing, and {chosen} holds no answer to it.")
    if rivals := [name for name in work if work[name] and work[name] != work[chosen]]:
        record.flags.append(f"Graded {chosen}, but there is other work in {', '.join(rivals)}.")
    return notebook


def _rebuild_file(path: Path, release: NotebookNode, max_mb: int) -> NotebookNode:
    megabytes = path.stat().st_size / 1e6
    if megabytes > max_mb:
        raise UserError(f"{path.name} has {megabytes:.1f} MB, and the limit is {max_mb} MB")
    submitted = read_notebook(path)
    for cell in submitted.cells:  # JSON can hold half of an emoji, which UTF-8 cannot
        cell.source = cell.source.encode("utf-8", errors="replace").decode("utf-8")
    try:
        notebook = rebuild(release, submitted)
        validate(notebook)
    except (AttributeError, LookupError, TypeError, ValidationError) as error:
        raise UserError(f"{path.name} breaks the notebook format: {error!r:.200}") from error
    return notebook


def _work_in(notebook: NotebookNode, release: NotebookNode) -> dict[str, str]:
    stubs = {cell.id: cell for cell in release.cells if is_solution(cell)}
    return {
        cell.id: cell.source
        for cell in notebook.cells
        if cell.id in stubs and is_written(cell, stubs[cell.id])
    }


def remove_shadowing_modules(folder: Path, given: Path) -> list[str]:
    """Delete what an import would find in `folder` in place of an installed module.

    The learner's other modules stay, as do those that the instructor has `given`.
    """
    installed = [entry for entry in sys.path if Path(entry).resolve() != Path.cwd()]
    names = _modules_in(folder) - _modules_in(given)
    shadowing = {n for n in names if n == "mytorch_lite" or PathFinder.find_spec(n, installed)}
    removed = sorted(path for path in folder.iterdir() if path.name.split(".")[0] in shadowing)
    for path in removed:
        (rmtree if path.is_dir() else remove)(str(path))
    return [path.name for path in removed]


def _modules_in(folder: Path) -> set[str]:
    return {module.name for module in pkgutil.iter_modules([str(folder)])}
