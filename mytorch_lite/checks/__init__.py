"""Holds an answer against torch, and explains a failure.

Learners need `check` and `trying`. Authors describe an exercise with `declare`.
"""

from mytorch_lite.checks import exercises
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation, declare
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.text_report import mistake_named_in
from mytorch_lite.checks.verdict import CheckFailed, check, trying

exercises.declare_all()

__all__ = [
    "Case",
    "CheckFailed",
    "Exercise",
    "Failure",
    "Mistake",
    "Violation",
    "check",
    "declare",
    "mistake_named_in",
    "trying",
]
