"""The part of grading a lesson that happens inside its kernel. The grader trusts none of it."""

import builtins
import dis
import pickle
import sys
from base64 import b64decode, b64encode
from contextlib import suppress
from types import CodeType
from typing import Any

from IPython import get_ipython

from mytorch_lite.checks import remote, torch_stand_in
from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.checks.recording import replay
from mytorch_lite.course.notebook.kernels import light_kernel
from mytorch_lite.course.notebook.kernels.inside import run_check
from mytorch_lite.grading.judging import GIVEN_MODULE

_BUILD_SANDBOX = """
from mytorch_lite.grading.sandbox import landlock, syscalls
landlock.obstacle()  # the first call starts two programs, to find the C library
syscalls.ordinary_work().program
"""

_namespaces: dict[str, dict[str, Any]] = {}  # as each check saw it


def preload(folder: str, imports: list[str]) -> None:
    """Load in the fork server what each of its kernels would load."""
    torch_stand_in.install()
    all_exercises()
    light_kernel.build(folder)
    for statement in [_BUILD_SANDBOX, *imports]:
        with suppress(Exception):  # it will fail again where it matters, and say why
            exec(statement, {})


def prepare() -> None:
    shell: Any = get_ipython()
    torch_stand_in.install()
    sys.modules[GIVEN_MODULE] = shell.user_module
    vars(builtins).update(__respond__=respond, __explain__=explain)
    _SkipTorch(shell)


def respond(key: str, answer: Any) -> None:
    """Run an answer on the grader's inputs, and send its results along with the cell's reply."""
    shell: Any = get_ipython()
    _namespaces[key] = shell.user_ns.copy()
    response = b64encode(remote.respond(answer, _data_sent_along())).decode()
    shell.payload_manager.write_payload({"source": "response", "response": response})


def explain(key: str, call: str) -> None:
    """Run a visible check for its report, with the variables that the graded check saw."""
    for name, recording in pickle.loads(_data_sent_along()).items():
        replay(name, recording)
    shell: Any = get_ipython()
    latest = shell.user_ns.copy()
    _replace(shell.user_ns, _namespaces[key])
    try:
        run_check(call)
    finally:
        _replace(shell.user_ns, latest)  # or the pictures would follow the older answers


def _data_sent_along() -> bytes:
    shell: Any = get_ipython()
    return b64decode(shell.kernel.get_parent()["metadata"]["mytorch_lite"])


def _replace(namespace: dict[str, Any], variables: dict[str, Any]) -> None:
    namespace.clear()
    namespace.update(variables)


class _SkipTorch:
    """Skips a cell's statement if it needs torch, or a variable that such a statement would set.

    At home a try-out of torch works, so here it must not cost the answer that follows it.
    """

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._unset: set[str] = set()
        self._lines: dict[int, list[int]] = {}  # by the number of the cell's run
        self._stock_run, self._stock_show = shell.run_code, shell.showtraceback
        shell.run_code, shell.showtraceback = self._run_statement, self._show_traceback

    def _needs_torch(self, error: BaseException | None) -> bool:
        is_unset = isinstance(error, NameError) and error.name in self._unset
        return is_unset or isinstance(error, torch_stand_in.TorchIsAbsent)

    def _show_traceback(self, *args: Any, **kwargs: Any) -> None:
        if not self._needs_torch(sys.exception()):
            self._stock_show(*args, **kwargs)

    async def _run_statement(self, code: CodeType, result: Any = None, **kwargs: Any) -> bool:
        failed = await self._stock_run(code, result, **kwargs)
        if not (failed and result and self._needs_torch(result.error_in_exec)):
            return failed
        place, result.error_in_exec = result.error_in_exec.__traceback__.tb_next, None
        for step in dis.get_instructions(code):
            if step.opname == "STORE_NAME" and step.offset > place.tb_lasti:
                self._unset.add(step.argval)
                self._shell.user_ns.pop(step.argval, None)  # an older value would mislead
        lines = self._lines.setdefault(result.execution_count, [])
        if not lines:
            print("[There is no torch in grading, so the lines that need it were skipped.]")
        lines.append(place.tb_lineno)
        self._shell.payload_manager.write_payload({"source": "skipped", "skipped": lines})
        return False
