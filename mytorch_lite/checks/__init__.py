"""Holds an answer against torch, and explains a failure.

Learners need `check`, `debug` and `trying`. Authors describe an exercise with `declare`.
"""

from mytorch_lite.checks.debugging import debug, failing_input
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation, declare
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.verdict import CheckFailed, check, passes, trying

__all__ = [
    "Case",
    "CheckFailed",
    "Exercise",
    "Failure",
    "Mistake",
    "Violation",
    "check",
    "debug",
    "declare",
    "failing_input",
    "passes",
    "trying",
]
