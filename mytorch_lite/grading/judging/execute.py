"""Runs a submission in grading: its kernel gets inputs and returns values, for the judge."""

import pickle
import shutil
from base64 import b64decode, b64encode
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from jupyter_client import KernelManager
from nbformat import NotebookNode, from_dict
from traitlets import Type

from mytorch_lite.course.notebook.cells import KEY, facts_of, is_check, is_lesson, name_of
from mytorch_lite.course.notebook.kernels.execute import ExecuteLesson
from mytorch_lite.course.notebook.kernels.inside import facts_of_failure
from mytorch_lite.course.notebook.kernels.manager import ForkedKernelManager
from mytorch_lite.course.notebook.kernels.outputs import error_output
from mytorch_lite.course.notebook.kernels.replies import payloads_of
from mytorch_lite.course.notebook.verdicts import error_in
from mytorch_lite.grading.sandbox.execute import ConfinedExecute

if TYPE_CHECKING:  # they load the checks, which an assignment that is no lesson does without
    from mytorch_lite.checks import CheckFailed
    from mytorch_lite.grading.judging.context import GradingContext
    from mytorch_lite.grading.judging.judge import Call

# A kernel that is no fork may have loaded anything, and one of the instructor's may be far away.
_USE_PACKAGE = """
import base64, io, os, sys, tempfile, zipfile
for name in [name for name in sys.modules if name.split(".")[0] in ("mytorch_lite", "torch")]:
    del sys.modules[name]
if not os.path.isdir(folder := {folder!r}):
    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode({archive!r})))
    archive.extractall(folder := tempfile.mkdtemp())
sys.path.insert(0, folder)
"""
_PREPARE = "from mytorch_lite.grading.judging.inside import prepare; prepare()"


class GradeLesson(ExecuteLesson, ConfinedExecute):
    """Takes the place of nbgrader's Execute, and leaves other notebooks to nbgrader's rules.

    For a lesson, `resources[KEY]` is its `GradingContext`.
    """

    lesson_kernel_manager = Type(
        None,
        KernelManager,
        allow_none=True,
        help="A kernel manager of the instructor's own. Its kernels are not confined.",
    ).tag(config=True)

    shares_folder = False  # a lesson's notebook holds the hidden tests

    def preprocess(self, nb: NotebookNode, resources: Any = None, km: Any = None) -> Any:
        if not is_lesson(nb):
            return ConfinedExecute(parent=self.parent).preprocess(nb, resources, km)
        self._context: GradingContext = resources[KEY]
        self._judge, self.server = self._context.judge, self._context.server
        self._to_explain: list[tuple[int, Call]] = []
        return super().preprocess(nb, resources, km)

    def own_kernel(self, notebook: NotebookNode) -> str | None:
        if not is_lesson(notebook):
            return ConfinedExecute(parent=self.parent, config=self.config).own_kernel(notebook)
        if self.lesson_kernel_manager:
            return self.lesson_kernel_manager.__name__
        return super().own_kernel(notebook)

    def create_kernel_manager(self) -> Any:
        self.kernel_manager_class = self.lesson_kernel_manager or self.kernel_manager_class
        return super().create_kernel_manager()

    def preparation(self) -> str:
        steps = [super().preparation(), _PREPARE]
        if not isinstance(self.km, ForkedKernelManager):
            archive = _zipped(self._context.package) if self.own_kernel(self.nb) else ""
            steps.insert(0, _USE_PACKAGE.format(folder=str(self._context.package), archive=archive))
        return "\n".join(steps)

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        super().preprocess_cell(cell, resources, index)
        if is_check(cell) and facts_of(cell).get("skipped"):
            cell.outputs = [error_output("TorchIsAbsent", "there is no torch in grading")]
            self.notes.flags.append(f"{name_of(cell)} needs torch, so a person must mark it.")
        # Only now is every verdict final, so that the kernel may see some expected results.
        if index == len(self.nb.cells) - 1:
            for number, (place, call) in enumerate(self._to_explain):
                self._explain(place, call, {} if number else self._judge.recordings())
        return cell, resources

    def calls_check(self, cell: NotebookNode) -> bool:
        return bool(self._judge.checks.get(cell.id))

    def run_check(self, cell: NotebookNode, index: int) -> None:
        """The cell's own text holds the seed, so it never goes to the kernel."""
        for call, check in self._judge.checks[cell.id].items():
            source = f"__respond__({cell.id!r}, {call[0]})"
            reply = self._run_with(check.request, cell, index, source)
            if error_in(cell):
                return
            if failure := self._judge.failure_of(check, _response_in(reply)):
                _show_failure(cell, failure)
                self._to_explain.append((index, call))
                return
        if own_test := self._judge.own_tests[cell.id]:
            self.run(cell, index, f"__run_check__({own_test!r})")
        if not error_in(cell):
            cell.outputs = [_shown(*check.confirmation)]

    def _explain(self, index: int, call: "Call", recordings: dict[str, bytes]) -> None:
        """Ask the kernel for a fuller report. It is only text, and the check stays failed.

        The kernel keeps the recordings that it is sent.
        """
        if self.kernel_lost:
            return
        cell, flags = self.nb.cells[index], self.notes.flags.copy()
        visible = f"check({call[0]}, {call[1]!r})"
        source, explained = f"__explain__({cell.id!r}, {visible!r})", deepcopy(cell)
        reply = self._run_with(pickle.dumps(recordings), explained, index, source)
        self.nb.cells[index] = cell  # nbclient has put the copy in its place
        self.notes.flags[:] = flags  # whatever happened, it cost no points
        if reply.get("ename") == "CheckFailed":
            # Only words are taken. The judge's error stays, and that is what nbgrader scores.
            error = cell.outputs[-1]
            error.evalue = reply["evalue"][: self.limits.output_kb * 1000]
            report = [each for each in explained.outputs if each.output_type == "display_data"]
            cell.outputs = [*report, error]
            facts_of(cell).failure = facts_of(explained).failure

    def _run_with(self, data: bytes, cell: NotebookNode, index: int, source: str) -> dict[str, Any]:
        """Send data along with the code. Inside the code, IPython would be slow to read it."""
        session: Any = self.kc.session
        session.metadata[KEY] = b64encode(data).decode()
        try:
            return self.run(cell, index, source)
        finally:
            del session.metadata[KEY]


def _response_in(reply: dict[str, Any]) -> bytes:
    for payload in payloads_of(reply):
        with suppress(KeyError, TypeError, ValueError):
            return b64decode(payload["response"])
    return b""


def _show_failure(cell: NotebookNode, failure: "CheckFailed") -> None:
    error = error_output("CheckFailed", str(failure))
    error.traceback = [f"{failure.exercise} does not pass yet."]
    cell.outputs = [_shown(str(failure), failure.html), error]
    facts_of(cell).failure = facts_of_failure(failure)


def _shown(text: str, html: str) -> NotebookNode:
    data = {"text/plain": text, "text/html": html}
    return from_dict({"output_type": "display_data", "data": data, "metadata": {}})


def _zipped(package: Path) -> str:
    with TemporaryDirectory() as folder:
        archive = shutil.make_archive(f"{folder}/package", "zip", package)
        return b64encode(Path(archive).read_bytes()).decode()
