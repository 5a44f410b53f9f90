"""Shortens the start of `mytorch-lite grade`. Call it before nbgrader is imported."""

import gc
import sys
from importlib import import_module

from mytorch_lite.course.notebook.kernels import fork_server


def head_start() -> None:
    if fork_server.CAN_FORK:
        fork_server.start()  # it loads torch on one core while nbgrader loads on another
    # jsonschema would spend seconds on this optional grammar, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.disable()  # imports make little garbage
    try:
        import_module("mytorch_lite.grading.grade")
    finally:
        gc.freeze()
        gc.enable()
