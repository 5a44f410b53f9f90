"""Runs a rebuilt lesson within limits, so that one bad cell costs no more than it must."""

import os
from typing import Any

from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, ValidationError, v4

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.cells import (
    CHECK_CALL,
    facts_of,
    is_check,
    is_run,
    is_setup,
    name_of,
)
from mytorch_lite.course.notebook.explain_run import explain_run
from mytorch_lite.course.notebook.kernels.guarded import GuardedExecute
from mytorch_lite.course.notebook.kernels.limits import GradingLimits
from mytorch_lite.course.notebook.kernels.outputs import (
    error_output,
    freeze_widgets,
    shorten_errors,
    verdict_only,
)
from mytorch_lite.course.notebook.kernels.replies import facts_in
from mytorch_lite.course.notebook.notes import Notes

SECONDS_AFTER_A_TIMEOUT = 10  # what hung once is likely to hang in each cell that calls it

_OUTPUTS = {"stream", "display_data", "update_display_data", "execute_result", "error"}
# The notebook's folder comes last, so that a stray torch.py hides nothing.
_PREPARE = """
import sys
sys.path[:] = [*filter(None, sys.path), ""]
from mytorch_lite.course.notebook.kernels.inside import prepare
prepare()
"""


class ExecuteLesson(GuardedExecute):
    """Runs the cells from top to bottom. An error ends only its own cell."""

    limits: GradingLimits
    kernel_environment = {"PYTHONSAFEPATH": "1"}  # noqa: RUF012

    def preprocess(self, nb: NotebookNode, resources: Any = None, km: Any = None) -> Any:
        self.shutdown_kernel = "immediate"
        self.store_widget_state = self.record_timing = False
        self.limits, self.notes = GradingLimits(parent=self), Notes.of(nb)
        self.kernel_lost = self._timed_out = False
        super().preprocess(nb, resources, km)
        explain_run(nb)
        return nb, resources

    def preparation(self) -> str:
        """Return the code that the kernel runs before the first cell."""
        return _PREPARE

    async def on_notebook_start(self, **_: Any) -> None:
        code = f"exec({self.preparation()!r}, {{}})"
        request = self.kc.execute(code, silent=True, stop_on_error=False)
        reply: Any = await self.async_wait_for_reply(request)
        if (content := reply["content"])["status"] != "ok":
            raise UserError(f"the kernel cannot run a lesson: {content.get('evalue')}")

    def seconds_for(self, cell: NotebookNode) -> int | None:
        if is_setup(cell):  # it is the instructor's, and may have torch to import
            return None
        seconds = super().seconds_for(cell)
        return min(seconds, SECONDS_AFTER_A_TIMEOUT) if seconds and self._timed_out else seconds

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        if self.kernel_lost:
            if is_check(cell):
                cell.outputs = [error_output("NotRun", "the run stopped before this check")]
        elif is_run(cell) and self.calls_check(cell):
            self.run_check(cell, index)
        elif is_run(cell):  # an instructor's own test too: nbgrader's rules score that
            self.run(cell, index)
        return cell, resources

    def calls_check(self, cell: NotebookNode) -> bool:
        return is_check(cell) and bool(CHECK_CALL.search(cell.source))

    def run_check(self, cell: NotebookNode, index: int) -> None:
        self.run(cell, index, f"__run_check__({cell.source!r})")

    def run(self, cell: NotebookNode, index: int, check: str = "") -> dict[str, Any]:
        """Run the cell, or the code `check` in its place. Return the kernel's reply."""
        self._name, self._room = name_of(cell), self.limits.output_kb * 1000
        self._reply: dict[str, Any] = {}
        self._runs_check, source = bool(check), cell.source
        cell.source = check or source
        try:
            super().preprocess_cell(cell, self.resources, index)
        except DeadKernelError:
            # That is no fault of the student's, so it must not become a score.
            if "NBGRADER_EXECUTION" in os.environ and self.was_killed_from_outside():
                raise UserError(
                    "its kernel was killed, as when the machine is out of memory. "
                    "Grade again, with fewer --jobs."
                ) from None
            self._give_up(cell, self.watchdog.cause or "The kernel died")
        cell.source = source
        freeze_widgets(cell.outputs)
        shorten_errors(cell.outputs, self.limits.output_kb * 1000)
        return self._reply

    def take_reply(self, cell: NotebookNode, reply: dict[str, Any]) -> None:
        self._reply = reply
        facts_of(cell).update(facts_in(reply))
        if reply.get("ename") == "CellTimeoutError":
            reply["evalue"] = f"stopped at the limit of {self.seconds_for(cell)} seconds"
            self.notes.flags.append(f"Timed out: {self._name} was {reply['evalue']}.")
            self._timed_out = True
        elif reply["status"] == "error" and is_setup(cell):
            problem = f"{reply['ename']}: {reply['evalue']:.200}"
            self.notes.flags.append(f"The given cell {self._name} failed with {problem}")
        if self._runs_check:
            cell.outputs = verdict_only(cell.outputs, reply)
        else:
            super().take_reply(cell, reply)

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> Any:
        try:
            return self._take_message(msg, cell, cell_index)
        except (AttributeError, LookupError, TypeError, ValidationError):
            return None  # code may send what no notebook can hold

    def _take_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> Any:
        # No widget lives on, so what is printed into one stays with its cell.
        if msg["msg_type"].startswith("comm"):
            return None
        # A check cell's verdict comes last, and what comes before it is dropped in any case.
        if self._runs_check:
            msg["content"].pop("transient", None)  # or an update would look for what is dropped
            del cell.outputs[:-2]
        elif msg["msg_type"] in _OUTPUTS and not self._fits(msg["content"], cell):
            return None
        return super().process_message(msg, cell, cell_index)

    def _fits(self, content: dict[str, Any], cell: NotebookNode) -> bool:
        room = self._room
        if room < 0:
            return False
        self._room -= len(str(content))
        if self._room < 0:
            cut = f"cut at the limit of {self.limits.output_kb} kB"
            text = f"{content.get('text', '')[:room]}\n[The output was {cut}.]\n"
            cell.outputs.append(v4.new_output("stream", name="stdout", text=text))
            self.notes.repairs.append(f"The output of {self._name} was {cut}.")
        return self._room >= 0

    def _give_up(self, cell: NotebookNode, cause: str) -> None:
        self.kernel_lost = True
        kept = [] if is_check(cell) else cell.outputs
        cell.outputs = [*kept, error_output("KernelLost", f"{cause}.")]
        self.notes.flags.append(f"{cause} in {self._name}. The checks from there on earn 0.")
