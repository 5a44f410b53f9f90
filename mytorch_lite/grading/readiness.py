"""Warns, refuses and prepares, before any submission runs."""

from contextlib import ExitStack
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat
from traitlets.config import Config

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.blank import lesson_of
from mytorch_lite.course.notebook.kernels.fork_server import CAN_FORK, WITH_TORCH
from mytorch_lite.course.resources import LESSON_SOURCES, PACKAGE
from mytorch_lite.grading.imports import quick_imports
from mytorch_lite.grading.judging.execute import GradeLesson
from mytorch_lite.grading.preparation import with_hidden_tests
from mytorch_lite.grading.records.provenance import AssignmentSpec
from mytorch_lite.grading.sandbox.settings import Confinement
from mytorch_lite.grading.sandbox.trial import try_sandbox


def check_grader(config: Config, source: Path) -> list[str]:
    """Return warnings about grading the assignment whose masters are in `source`."""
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
    if reasons and not executor.kernel_name:  # to name a kernel in the settings is to agree
        Confinement(config=config).require_consent("; ".join(reasons))
    return [
        f"Submissions are not confined by mytorch-lite: {reason}. See docs/confinement.md."
        for reason in reasons
    ]


def prepare_grading(
    spec: AssignmentSpec, source: Path, config: Config, clean_up: ExitStack
) -> dict[str, Any]:
    """Return each lesson's `GradingContext`, once a trial has shown that the sandbox works."""
    contexts = {}
    for name, release in spec.lessons.items():
        with quick_imports():  # an assignment that is no lesson does without the checks
            from mytorch_lite.grading.judging.context import grading_context

        notebook = with_hidden_tests(deepcopy(release), name, spec)
        context = grading_context(lesson_of(release) or name, notebook, source)
        contexts[name] = clean_up.enter_context(context)
    servers = [context.server for context in contexts.values()]
    if CAN_FORK and spec.cells.keys() - spec.lessons.keys():
        WITH_TORCH.start()  # one, which the workers share
        servers.append(WITH_TORCH)
    for server in servers:
        try_sandbox(config, server)
    return contexts
