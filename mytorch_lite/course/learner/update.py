"""`mytorch-lite update` gives a learner's notebooks the corrected lessons, and keeps their work.

A class's lesson is fetched again from the exchange. Any other comes from the installed package.
"""

import logging
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from nbformat import NotebookNode, v4

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole
from mytorch_lite.course.learner.file_version import FileVersion
from mytorch_lite.course.learner.folder import notebooks_in
from mytorch_lite.course.learner.save_and_restore import set_aside
from mytorch_lite.course.lesson_package import ARCHIVE, LOADER
from mytorch_lite.course.notebook.blank import RELEASE_COPIES, learner_notebook, lesson_of
from mytorch_lite.course.notebook.cells import (
    KEY,
    fingerprint,
    grade_id,
    is_answer,
    is_as_built,
    is_lesson,
)
from mytorch_lite.course.notebook.correction import corrected, guess_version
from mytorch_lite.course.notebook.read_file import lesson_in_name, read_notebook, write_notebook
from mytorch_lite.course.resources import MASTERS, master_path

_TASK = "task-"


def update(folder: Path, released: Path | None = None, masters: Path = MASTERS) -> bool:
    """Print what changes, and return whether every lesson could be updated.

    `released` is a lesson's folder as the instructor sent it, for a class with no exchange.
    """
    lessons: dict[tuple[Path, str], list[Path]] = {}
    report, problems = [], []
    for path in notebooks_in(folder):
        try:
            if lesson := lesson_of(read_notebook(path)) or lesson_in_name(path):
                lessons.setdefault((path.parent, lesson), []).append(path)
        except UserError as error:
            problems.append(f"{error}.")
    if released:
        lessons = {k: v for k, v in lessons.items() if (released / f"{k[1]}.ipynb").is_file()}
        if not lessons or any(home.samefile(released) for home, _ in lessons):
            raise UserError(
                f"{released} holds no corrected lesson for the notebooks in {folder.resolve()}. "
                "Unpack the new files in a folder of their own, and name that folder."
            )
    with TemporaryDirectory() as scratch:
        for (home, lesson), paths in lessons.items():
            try:
                if released or _is_from_a_class(paths):
                    source = released or _fetch(home, lesson, paths, Path(mkdtemp(dir=scratch)))
                    report += _update_from_release(source, lesson, paths, folder)
                elif (master := master_path(masters, lesson)).is_file():
                    report += _correct(paths, None, learner_notebook(master), folder)
            except UserError as error:
                problems.append(f"{lesson} was not updated: {error}")
    if report:
        report.append(
            "If one of these is open, choose File > Reload Notebook from Disk, "
            "and restart its kernel."
        )
    print(*(report + problems or ["Your notebooks are up to date."]), sep="\n")
    return not problems


def _is_from_a_class(paths: list[Path]) -> bool:
    """Tell whether an instructor released these. Only a release gives cells a checksum."""
    cells = (cell for path in paths for cell in read_notebook(path).cells)
    has_checksum = any("checksum" in cell.metadata.get("nbgrader", {}) for cell in cells)
    return has_checksum or (paths[0].parent / RELEASE_COPIES).is_dir()


def _fetch(home: Path, lesson: str, paths: list[Path], scratch: Path) -> Path:
    from nbgrader.apps import NbGrader  # slow to load, and only a class needs it
    from nbgrader.auth import Authenticator
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.exchange import ExchangeError, ExchangeFactory

    app = NbGrader(log_level=logging.CRITICAL)
    with chdir(home.resolve().parent):  # where it was fetched from, with any config of its own
        app.initialize([])
    known = [*(home / RELEASE_COPIES).glob("*.ipynb"), *paths]
    courses = (read_notebook(path).metadata.get(KEY, {}).get("course") for path in known)
    course = CourseDirectory(parent=app, assignment_id=lesson)
    course.course_id = next(filter(None, courses), course.course_id)
    kind = ExchangeFactory(parent=app).FetchAssignment
    fetch = kind(course, Authenticator(parent=app), parent=app)
    fetch.log = logging.Logger("exchange", logging.CRITICAL + 1)  # its errors are raised too
    fetch.assignment_dir, fetch.path_includes_course = str(scratch), False
    try:
        fetch.start()
        if not (scratch / lesson / f"{lesson}.ipynb").is_file():  # ngshare's client only logs it
            raise ExchangeError("The exchange did not send it.")
    except (ExchangeError, OSError) as error:
        raise UserError(
            f"{error}\nIf your class sends files in another way, unpack the new ones in a folder "
            "of their own, and run `mytorch-lite update --from FOLDER`."
        ) from error
    return scratch / lesson


def _update_from_release(source: Path, lesson: str, paths: list[Path], folder: Path) -> list[str]:
    home, name = paths[0].parent, f"{lesson}.ipynb"
    copy, new = home / RELEASE_COPIES / name, read_notebook(source / name)
    report = _correct(paths, read_notebook(copy) if copy.is_file() else None, new, folder)
    for file in sorted(filter(Path.is_file, source.rglob("*"))):
        parts = file.relative_to(source).parts
        path, content = home.joinpath(*parts), file.read_bytes()
        if parts[0] in (name, RELEASE_COPIES, "__pycache__"):
            continue
        if path.exists() and (path.suffix == ".ipynb" or path.read_bytes() == content):
            continue
        report.append(f"Fetched {path.relative_to(folder).as_posix()}")
        if path.exists() and parts[0] not in (LOADER, ARCHIVE):
            aside = set_aside(FileVersion.in_folder(folder, path), folder)
            report[-1] += f"; the earlier version is {aside}"
        write_whole(path, content)
    write_whole(copy, (source / name).read_bytes())
    return report


def _correct(
    paths: list[Path], copy: NotebookNode | None, new: NotebookNode, folder: Path
) -> list[str]:
    report = []
    prose = {cell.source for cell in new.cells if cell.cell_type == "markdown"}
    for path in paths:
        notebook = read_notebook(path)
        if not is_lesson(notebook) and prose.isdisjoint(cell.source for cell in notebook.cells):
            continue  # it is the learner's own, and only uses the name of an exercise or a lesson
        old = copy if copy and _began_as(notebook, copy) else guess_version(notebook, new)
        result = corrected(notebook, old, new)
        cells = list(_with_reworded_tasks(result.cells, old if old is copy else None, new))
        if cells == notebook.cells:
            continue
        result.cells = cells
        result.metadata[KEY] = new.metadata.get(KEY, {})
        saved = FileVersion.in_folder(folder, path)
        aside = f"; the earlier version is {set_aside(saved, folder)}" if saved.work else ""
        write_notebook(path, result)
        report.append(f"Updated {saved.name}{aside}")
    return report


def _began_as(notebook: NotebookNode, copy: NotebookNode) -> bool:
    """Tell whether `notebook` began as `copy`. `restore` may have put back an older version."""

    def given(cells: list[NotebookNode]) -> set[tuple[str, object]]:
        return {
            (cell.metadata.nbgrader.get("checksum"), cell.metadata.nbgrader.get("points"))
            if grade_id(cell)
            else (cell.source, None)
            for cell in cells
            if grade_id(cell) or (is_as_built(cell) and not cell.id.startswith(_TASK))
        }

    return given(notebook.cells) == given(copy.cells)


def _with_reworded_tasks(
    cells: list[NotebookNode], old: NotebookNode | None, new: NotebookNode
) -> Iterator[NotebookNode]:
    """Yield the cells, with a note above each answer whose task (its docstring) has changed."""
    stubs = {grade_id(cell): cell.source for cell in new.cells if is_answer(cell)}
    before = {grade_id(cell): cell.source for cell in old.cells} if old else {}
    shown = {cell.get("id") for cell in cells}
    for cell in cells:
        name = grade_id(cell)
        was = _docstrings(before.get(name, cell.source))
        if name in stubs and was and not _docstrings(stubs[name]) <= was:
            text = f"The task of `{name}` now reads:\n\n````python\n{stubs[name]}\n````"
            if (cell_id := _TASK + fingerprint(text)) not in shown and cell.source != stubs[name]:
                shown.add(cell_id)
                yield v4.new_markdown_cell(text, id=cell_id)
        yield cell


def _docstrings(source: str) -> set[str]:
    return {" ".join(text.split()) for text in source.split('"""')[1::2]}
