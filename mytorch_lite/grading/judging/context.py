"""Prepares what all the submissions of a lesson share: its judge, and the source of its kernels."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from nbformat import NotebookNode

from mytorch_lite.course.notebook.cells import is_setup
from mytorch_lite.course.notebook.kernels.fork_server import CAN_FORK, ForkServer, scratch_root
from mytorch_lite.course.notebook.statements import split_cell
from mytorch_lite.grading.judging.judge import Judge
from mytorch_lite.grading.judging.package import write_package

_PRELOAD = "from mytorch_lite.grading.judging.inside import preload; preload({!r}, {!r})"


@dataclass(frozen=True)
class GradingContext:
    judge: Judge
    package: Path  # the folder from which kernels import `mytorch_lite`
    server: ForkServer


@contextmanager
def grading_context(lesson: str, notebook: NotebookNode, source: Path) -> Iterator[GradingContext]:
    """`notebook` has the hidden tests and no student's work. `source` holds its other files."""
    torch.set_num_threads(1)  # its threads would not survive the fork of a worker
    given = [s.source for cell in filter(is_setup, notebook.cells) for s in split_cell(cell.source)]
    imports = [statement for statement in given if statement.startswith("from mytorch_lite")]
    with TemporaryDirectory(prefix="mytorch-lite-", dir=scratch_root()) as folder:
        write_package(lesson, package := Path(folder).resolve())
        package.chmod(0o755)  # a kernel may run as another user
        server = ForkServer(_PRELOAD.format(str(package), imports), package)
        try:
            if CAN_FORK:
                server.start()  # it loads on one core, while the judge works on another
            yield GradingContext(Judge(lesson, notebook, source), package, server)
        finally:
            server.stop()
