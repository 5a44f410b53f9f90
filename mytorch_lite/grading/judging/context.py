"""Prepares what all the submissions of a lesson share: its judge, and the source of its kernels."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat import NotebookNode

from mytorch_lite.checks import torch_stand_in
from mytorch_lite.course.notebook.cells import is_setup
from mytorch_lite.course.notebook.kernels.fork_server import CAN_FORK, ForkServer, scratch_root
from mytorch_lite.course.notebook.statements import split_cell
from mytorch_lite.grading.background import Background
from mytorch_lite.grading.imports import quick_imports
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
    given = [s.source for cell in filter(is_setup, notebook.cells) for s in split_cell(cell.source)]
    imports = [statement for statement in given if statement.startswith("from mytorch_lite")]
    with TemporaryDirectory(prefix="mytorch-lite-", dir=scratch_root()) as folder:
        package = Path(folder).resolve()
        package.chmod(0o755)  # a kernel may run as another user
        server = ForkServer(_PRELOAD.format(str(package), imports), package)
        written = Background(partial(write_package, lesson, package), torch_stand_in.install)
        try:
            with ThreadPoolExecutor(1) as waiter, quick_imports():
                started = waiter.submit(_start, server, written)
                import torch  # this takes about as long as the package and the server together
            started.result()
            torch.set_num_threads(1)  # its threads would not survive a fork
            yield GradingContext(Judge(lesson, notebook, source), package, server)
        finally:
            server.stop()


def _start(server: ForkServer, package: Background[None]) -> None:
    package.result()
    if CAN_FORK:
        server.start()
