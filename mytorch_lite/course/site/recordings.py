"""Records all that the lessons ask of torch, since a browser cannot run it."""

import io
import json
from collections.abc import Iterable
from contextlib import redirect_stdout

import numpy as np
from nbformat import NotebookNode

from mytorch_lite.capstone import in_torch
from mytorch_lite.checks import recording
from mytorch_lite.course.generated import Files
from mytorch_lite.course.notebook.cells import exercise_checked_by, has_tag, is_check
from mytorch_lite.course.notebook.statements import bound_in, used_in
from mytorch_lite.course.resources import RECORDED_CHECKS, RECORDED_LOSSES, RECORDED_OUTPUTS, ROOT


def record(lessons: Iterable[NotebookNode]) -> Files:
    """Return the recordings, by their paths among the package's bundled files."""
    outputs: dict[str, str] = {}
    files = {RECORDED_LOSSES: json.dumps(in_torch.torch_losses()).encode()}
    for lesson in lessons:
        outputs |= outputs_of_torch_cells(lesson)
        for name in {exercise_checked_by(cell) for cell in lesson.cells if is_check(cell)}:
            files[RECORDED_CHECKS / name] = recording.record(name)
    files[RECORDED_OUTPUTS] = json.dumps(outputs).encode()
    return {path.relative_to(ROOT).as_posix(): content for path, content in files.items()}


def outputs_of_torch_cells(lesson: NotebookNode) -> dict[str, str]:
    """Run the cells that use torch, and return what each prints, by its source."""
    namespace, outputs = {"np": np}, {}
    for source in (cell.source for cell in lesson.cells if has_tag(cell, "slow")):
        if "torch" in bound_in(source) | used_in(source):
            with redirect_stdout(io.StringIO()) as printed:
                exec(source, namespace)
            outputs[source.strip()] = printed.getvalue()
    return outputs
