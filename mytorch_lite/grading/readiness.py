"""What must be said, or refused, before any submission runs."""

from pathlib import Path

import nbformat
from traitlets.config import Config

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.resources import LESSON_SOURCES, PACKAGE
from mytorch_lite.grading.judging.execute import GradeLesson
from mytorch_lite.grading.sandbox.settings import Confinement


def check_grader(config: Config, source: Path) -> list[str]:
    """Warnings about grading the assignment whose masters are in `source`."""
    if not LESSON_SOURCES.is_dir():
        raise UserError(
            f"{PACKAGE} is a class's handout. It lacks some model answers, so right work would "
            "lose points. Grade with the full package."
        )
    executor = GradeLesson(config=config)
    masters = (nbformat.read(path, as_version=4) for path in source.glob("*.ipynb"))
    kernels = {executor.own_kernel(master) for master in masters}
    reasons = [f"they run on your kernel {name}" for name in sorted(filter(None, kernels))]
    if None in kernels and (reason := Confinement(config=config).why_not()):
        reasons.append(reason)
    return [
        f"Submissions are not confined by mytorch-lite: {reason}. See docs/confinement.md."
        for reason in reasons
    ]
