"""The grader's side of a lesson's checks. It alone knows the seed and the expected results."""

import ast
import hashlib
import io
import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from nbformat import NotebookNode

from mytorch_lite.checks import CheckFailed
from mytorch_lite.checks.declaration import DECLARED
from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.checks.recording import record
from mytorch_lite.checks.remote import RemoteCheck
from mytorch_lite.checks.running.expected import VISIBLE_SEED
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.cells import is_check, is_run, is_setup
from mytorch_lite.course.notebook.statements import split_cell, used_in
from mytorch_lite.grading.background import Background
from mytorch_lite.grading.judging import GIVEN_MODULE

Call = tuple[str, str | None]  # of `check`: the exercise and the part


class Judge:
    """Works out a lesson's expected results once, for all its submissions.

    checks:    for each check cell, by its id, the calls of `check` in it
    own_tests: for each check cell, its other statements, which an instructor may have added
    """

    def __init__(self, lesson: str, notebook: NotebookNode, source: Path) -> None:
        self.checks: dict[str, dict[Call, RemoteCheck]] = {}
        self.own_tests: dict[str, str] = {}
        self._lesson = lesson
        self._errors: list[str] = []
        self._passed: set[tuple[RemoteCheck, bytes]] = set()
        used = {name for cell in filter(is_check, notebook.cells) for name in used_in(cell.source)}
        self._of_the_course = Background(partial(_record, used & all_exercises().keys()))
        with _as_in_a_notebook(source) as namespace:
            for cell in filter(is_run, notebook.cells):
                if is_check(cell):
                    self._add_checks(cell)
                elif is_setup(cell) or "declare" in used_in(cell.source):
                    self._run_given(cell, namespace)
            self._declared = _record(used & DECLARED.keys())

    def recordings(self) -> dict[str, bytes]:
        """Return torch's results on the visible seed, with which a kernel explains a failure."""
        return self._of_the_course.result() | self._declared

    def failure_of(self, check: RemoteCheck, response: bytes) -> CheckFailed | None:
        """Judge a response. Right answers often give the very same bytes, which are read once."""
        key = check, hashlib.sha256(response).digest()
        failure = None if key in self._passed else check.judge(response)
        if failure is None:
            self._passed.add(key)
        return failure

    def _run_given(self, cell: NotebookNode, namespace: dict[str, object]) -> None:
        """Run a cell that may declare an exercise. Parts of it may need a kernel, or an answer."""
        for statement in split_cell(cell.source):
            if statement.source.startswith("from mytorch_lite.widgets "):
                continue  # they are slow to load, and only draw
            try:
                exec(statement.source, namespace)
            except Exception as error:
                self._errors.append(f"The given cell {cell.id} raised {error!r}.")

    def _add_checks(self, cell: NotebookNode) -> None:
        seeds: dict[Call, list[int]] = {}
        others = []
        for statement in split_cell(cell.source):
            if found := _call_of_check(statement.node):
                call, seed = found
                seeds.setdefault(call, []).append(seed_for(self._lesson, seed))
            else:
                others.append(statement.source)
        self.own_tests[cell.id] = "\n".join(others)
        try:
            self.checks[cell.id] = {call: RemoteCheck(*call, seeds[call]) for call in seeds}
        except Exception as error:
            problem = f"{cell.id} of {self._lesson} cannot be checked: {error!r}."
            raise UserError(" ".join([problem, *self._errors])) from error


def _record(names: set[str]) -> dict[str, bytes]:
    return {name: record(name) for name in names}


def seed_for(lesson: str, seed: int | None) -> int:
    """Derive a lesson's own seed from the course's. It tells nothing about another lesson's."""
    if not seed:
        return VISIBLE_SEED
    return int.from_bytes(hashlib.sha256(f"{seed} {lesson}".encode()).digest()[:16])


def _call_of_check(statement: ast.stmt) -> tuple[Call, int | None] | None:
    """Read a statement such as `check(Cat, "forward", seed=7)`."""
    match statement:
        case ast.Expr(ast.Call(ast.Name("check"), [ast.Name(name), *parts], keywords)):
            with suppress(ValueError):  # an argument is no plain value
                options = {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
                part = ast.literal_eval(parts[0]) if parts else options.get("part")
                return (name, part), options.get("seed")
    return None


@contextmanager
def _as_in_a_notebook(source: Path) -> Iterator[dict[str, object]]:
    """Yield a namespace, in a copy of the folder. What it declares and imports there is undone."""
    declared, path = DECLARED.copy(), sys.path.copy()
    sys.modules[GIVEN_MODULE] = given = ModuleType(GIVEN_MODULE)
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        if source.is_dir():
            shutil.copytree(source, folder, dirs_exist_ok=True)
        sys.path.append(folder)
        loaded = set(sys.modules)
        try:
            yield vars(given)
        finally:
            for name in sys.modules.keys() - loaded:
                if str(getattr(sys.modules[name], "__file__", "")).startswith(folder):
                    del sys.modules[name]
            del sys.modules[GIVEN_MODULE]
            sys.path[:] = path
            DECLARED.clear()
            DECLARED.update(declared)
