"""Runs a rebuilt lesson inside the calling kernel, for a browser, which has no other process.

The lesson gets a namespace of its own. A limit on a cell's steps replaces the limit on its time.
"""

import os
import sys
import traceback
from contextlib import chdir
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import patch

from IPython import get_ipython
from IPython.utils.capture import capture_output
from nbformat import NotebookNode, v4

from mytorch_lite.checks import CheckFailed, check
from mytorch_lite.checks.step_limit import MAX_STEPS, step_limit
from mytorch_lite.course.notebook.cells import facts_of, is_as_built, is_check, is_run
from mytorch_lite.course.notebook.explain_run import explain_run
from mytorch_lite.course.notebook.kernels.inside import facts_of_failure


def run_in_process(notebook: NotebookNode, folder: Path) -> None:
    shell: Any = get_ipython()
    module, namespace = shell.prepare_user_module()
    namespace |= {"get_ipython": get_ipython, "input": _refuse_input}
    with (
        chdir(folder),
        capture_output(),
        patch.object(shell, "user_module", module),  # where a magic runs its code
        patch.object(shell, "_user_ns", namespace),
        patch.dict(os.environ, NBGRADER_EXECUTION="autograde"),
    ):
        caller, sys.modules["__main__"] = sys.modules["__main__"], module
        try:
            for cell in filter(is_run, notebook.cells):
                if not (is_as_built(cell) and cell.id.startswith("picture")):
                    _run_cell(cell, namespace)
        finally:
            sys.modules["__main__"] = caller
    explain_run(notebook)


def _run_cell(cell: NotebookNode, namespace: dict[str, Any]) -> None:
    shell: Any = get_ipython()
    try:
        source = shell.transform_cell(cell.source)
        code = compile(source, shell.compile.cache(source), "exec")
        if is_check(cell):  # an answer may have a `check` of its own
            exec(code, namespace | {"check": check})
        else:
            with step_limit(5 * MAX_STEPS):
                exec(code, namespace)
    except BaseException as error:
        name = type(error).__name__
        cell.outputs = [v4.new_output("error", ename=name, evalue=str(error), traceback=[])]
        frames = traceback.walk_tb(error.__traceback__)
        lines = (line for frame, line in frames if frame.f_globals is namespace)
        facts_of(cell).stopped_at = next(lines, 0)
        if isinstance(error, CheckFailed):
            facts_of(cell).failure = facts_of_failure(error)


def _refuse_input(prompt: object = "") -> NoReturn:
    raise EOFError("nobody can answer `input` while a notebook is being checked")
