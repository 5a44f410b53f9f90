"""What a NotImplementedError means: the learner's own stub, or one in an old handout."""

import traceback
from pathlib import Path

from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.showing.report import Report
from mytorch_lite.course import resources


def report_stub(failure: Failure) -> Report:
    name = failure.exercise.name
    if (
        failure.error
        and failure.error.__traceback__
        and (lacking := lacking_in_handout(failure.error))
    ):
        return Report(name, lacking[0], facts=[lacking[1]])
    stub = failure.lines[-1].function if failure.lines else name
    if stub.partition(".")[0] == name:
        advice = "Replace its `raise NotImplementedError()`, run that cell, and check again."
        return Report(name, f"`{stub}` is not written yet. {advice}", unwritten=True)
    return Report(name, f"`{name}` needs your `{stub}`, which is not written yet.", unwritten=True)


def lacking_in_handout(error: BaseException) -> tuple[str, str] | None:
    """Say what is wrong and what to do, if the error came from a stub in a class's handout."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    ours = Path(frame.f_code.co_filename).resolve().is_relative_to(resources.PACKAGE)
    if not ours or resources.LESSON_SOURCES.is_dir():
        return None
    return (
        f"This needs `{frame.f_code.co_qualname.partition('.')[0]}`, which your copy of "
        "mytorch_lite lacks: it is a handout for an earlier lesson.",
        "Run `mytorch-lite update` to fetch this lesson's own package, or install this lesson's "
        "handout. Then restart the kernel.",
    )
