"""The part of running a lesson that happens inside its kernel."""

import builtins
import os
import sys
import traceback
from functools import lru_cache
from typing import Any

from IPython import get_ipython


def prepare() -> None:
    shell: Any = get_ipython()
    os.environ["NBGRADER_EXECUTION"] = "autograde"
    # IPython's own would end the kernel a moment later, during whichever cell has begun by then.
    shell.push({"exit": sys.exit, "quit": sys.exit}, interactive=False)
    vars(builtins)["__run_check__"] = run_check
    shell.events.register("post_run_cell", _describe_error)
    # ipykernel has each cell tokenized twice, which takes longer than most cells take to run.
    transformers = shell.input_transformer_manager
    transformers.transform_cell = lru_cache(maxsize=1)(transformers.transform_cell)


def run_check(source: str) -> None:
    """Run in a copy of the namespace, so that a learner's own `check` stays theirs."""
    from mytorch_lite.checks import check

    shell: Any = get_ipython()
    exec(source, shell.user_ns | {"check": check})


def use_package(folder: str) -> None:
    """From now on, `import mytorch_lite` finds the copy in `folder`."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "mytorch_lite"]:
        del sys.modules[name]
    sys.path.insert(0, folder)


def _describe_error(result: Any) -> None:
    """Send what `cells.facts_of` keeps, along with the kernel's reply."""
    error = result.error_before_exec or result.error_in_exec
    if error is None:
        return
    shell: Any = get_ipython()
    lines = [
        line
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is shell.user_ns and frame.f_code.co_name == "<module>"
    ] or [0]
    in_magic = result.info.raw_cell.lstrip().startswith("%%")  # which runs the rest of its cell
    send = shell.payload_manager.write_payload
    send({"source": "error", "stopped_at": lines[-1] if in_magic else lines[0]})
    if type(error).__name__ == "CheckFailed":
        send({"source": "failure", **facts_of_failure(error)})


def facts_of_failure(error: Any) -> dict[str, Any]:
    """Return what a notebook keeps of a CheckFailed, which may come from a lesson's own package."""
    return {key: getattr(error, key) for key in ("headline", "mistake", "unwritten")}
