"""Runs a rebuilt lesson within limits, so that one bad cell costs no more than it must."""

import os
from typing import Any

from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, ValidationError, v4
from nbgrader.preprocessors import Execute
from traitlets import Type

from mytorch_lite.notebook.cells import (
    CHECK_CALL,
    facts_of,
    is_check,
    is_lesson,
    is_run,
    is_setup,
    name_of,
)
from mytorch_lite.notebook.kernels.limits import GradingLimits
from mytorch_lite.notebook.kernels.outputs import (
    error_output,
    freeze_widgets,
    shorten_errors,
    verdict_only,
)
from mytorch_lite.notebook.kernels.watchdog import Watchdog
from mytorch_lite.notebook.record import Record
from mytorch_lite.notebook.surprises import note_surprises

SECONDS_AFTER_A_TIMEOUT = 10  # what hung once is likely to hang in each cell that calls it

_OUTPUTS = {"stream", "display_data", "update_display_data", "execute_result", "error"}
# The notebook's folder comes last, so that a stray torch.py hides nothing.
_PREPARE = """
import sys
sys.path[:] = [*filter(None, sys.path), ""]
from mytorch_lite.notebook.kernels.inside import prepare
prepare()
"""


class ExecuteLesson(Execute):
    """Takes the place of nbgrader's Execute, and leaves other notebooks to it."""

    lesson_kernel_manager = Type("jupyter_client.AsyncKernelManager").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any = None, km: Any = None) -> Any:
        if not is_lesson(nb):
            return Execute(parent=self.parent).preprocess(nb, resources, km)
        self.kernel_manager_class = self.lesson_kernel_manager
        self.shutdown_kernel = "immediate"
        self.store_widget_state = self.record_timing = False
        self.iopub_timeout = SECONDS_AFTER_A_TIMEOUT
        self._limits, self._record = GradingLimits(parent=self), Record.of(nb)
        self._watchdog: Watchdog | None = None
        self._kernel_lost = False
        try:
            super().preprocess(nb, resources, km)
        finally:
            if self._watchdog:
                self._watchdog.dismiss()
        note_surprises(nb)
        return nb, resources

    def start_new_kernel(self, **kwargs: Any) -> None:
        super().start_new_kernel(**kwargs | {"env": os.environ | {"PYTHONSAFEPATH": "1"}})

    async def on_notebook_start(self, **_: Any) -> None:
        await self.kc.execute(f"exec({_PREPARE!r}, {{}})", silent=True, reply=True)
        self._watchdog = Watchdog(self.km.provisioner.pid, self._limits)
        self._watchdog.start()

    def timeout_func(self, cell: NotebookNode) -> int | None:
        # A set-up cell is the instructor's, and a busy machine is slow to import torch.
        return None if is_setup(cell) else self.timeout

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        if self._kernel_lost and is_check(cell):
            cell.outputs = [error_output("NotRun", "the run stopped before this check")]
        if self._kernel_lost or not is_run(cell):
            return cell, resources
        self._name = name_of(cell)
        self._room = self._limits.output_kb * 1000
        source = cell.source
        # An instructor's own test cell is scored by nbgrader's rules, partial credit included.
        self._calls_check = is_check(cell) and bool(CHECK_CALL.search(source))
        if self._calls_check:
            cell.source = f"__run_check__({source!r})"
        try:
            super().preprocess_cell(cell, resources, index)
        except DeadKernelError:
            self._give_up(cell, (self._watchdog and self._watchdog.cause) or "The kernel died")
        except CellTimeoutError:
            self._give_up(cell, "The kernel stopped responding")
        cell.source = source
        freeze_widgets(cell.outputs)
        shorten_errors(cell.outputs, self._limits.output_kb * 1000)
        return cell, resources

    def on_cell_executed(self, **kwargs: Any) -> None:
        cell, reply = kwargs["cell"], kwargs["execute_reply"]["content"]
        for payload in reply.get("payload", []):
            facts_of(cell).update(payload.get("facts", {}))
        if reply.get("ename") == "CellTimeoutError":
            reply["evalue"] = f"stopped at the limit of {self.timeout} seconds"
            self._record.flags.append(f"Timed out: {self._name} was {reply['evalue']}.")
            self.timeout: int = min(self.timeout, SECONDS_AFTER_A_TIMEOUT)
        elif reply["status"] == "error" and is_setup(cell):
            problem = f"{reply['ename']}: {reply['evalue']:.200}"
            self._record.flags.append(f"The given cell {self._name} failed with {problem}")
        if self._calls_check:
            cell.outputs = verdict_only(cell.outputs, reply)
        else:
            super().on_cell_executed(**kwargs)

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> Any:
        # A check cell's verdict comes last, and what comes before it is dropped in any case.
        if self._calls_check:
            del cell.outputs[:-2]
        elif msg["msg_type"] in _OUTPUTS and not self._fits(msg["content"], cell):
            return None
        try:
            return super().process_message(msg, cell, cell_index)
        except ValidationError:  # code may display what no notebook can hold
            return None

    def _fits(self, content: dict[str, Any], cell: NotebookNode) -> bool:
        room = self._room
        if room < 0:
            return False
        self._room -= len(str(content))
        if self._room < 0:
            cut = f"cut at the limit of {self._limits.output_kb} kB"
            text = f"{content.get('text', '')[:room]}\n[The output was {cut}.]\n"
            cell.outputs.append(v4.new_output("stream", name="stdout", text=text))
            self._record.repairs.append(f"The output of {self._name} was {cut}.")
        return self._room >= 0

    def _give_up(self, cell: NotebookNode, cause: str) -> None:
        self._kernel_lost = True
        kept = [] if is_check(cell) else cell.outputs
        cell.outputs = [*kept, error_output("KernelLost", f"{cause}.")]
        self._record.flags.append(f"{cause} in {self._name}. The checks from there on earn 0.")
