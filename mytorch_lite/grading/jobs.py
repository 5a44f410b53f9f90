"""Grades many submissions at once, in worker processes that each take one after another."""

import gc
import logging
import math
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, cast

from nbgrader.coursedir import CourseDirectory
from sqlalchemy import make_url
from sqlalchemy.exc import SAWarning
from tqdm import tqdm
from traitlets.config import Config

from mytorch_lite.course.notebook.kernels import fork_server, linux
from mytorch_lite.grading.course import open_assignment
from mytorch_lite.grading.plugins.autograde import Grader
from mytorch_lite.grading.plugins.notice import printable
from mytorch_lite.grading.readiness import check_grader
from mytorch_lite.grading.submission import Submission


def run_jobs(folder: Path, waiting: list[Submission], jobs: int | None) -> None:
    """Grade these submissions of the course around `folder`, graded already or not."""
    course = waiting[0].course
    for warning in check_grader(course.config, waiting[0].source):
        print(warning, file=sys.stderr)
    if fork_server.CAN_FORK:
        fork_server.WITH_TORCH.start()  # one, which the workers share
    tqdm.monitor_interval = 0  # no thread, in a process that forks
    with tqdm(total=len(waiting), desc=course.assignment_id, unit=" submissions") as bar:
        for _ in _share_out(folder, waiting, jobs or default_jobs()):
            bar.update()


def default_jobs(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """One more than there are cores, since a job spends part of its time waiting for its kernel."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container may have a quota of less than all it sees
        quota, period = map(int, (cgroup / "cpu.max").read_text(encoding="ascii").split())
        cores = min(cores, math.ceil(quota / period))
    return cores + 1


def _share_out(folder: Path, waiting: list[Submission], jobs: int) -> Iterator[None]:
    """Yields as each submission is done with."""
    course = waiting[0].course
    students = [submission.student for submission in reversed(waiting)]
    workers: dict[Any, multiprocessing.Process] = {}
    idle: list[Connection] = []
    busy: dict[Any, str] = {}
    try:
        while students or busy:
            while students and len(busy) < jobs:
                line = idle.pop() if idle else _start_worker(folder, course, workers)
                busy[line] = students.pop()
                with suppress(ConnectionError):  # reading from it will tell
                    line.send(busy[line])
            for ready in wait(busy):
                line, student = cast(Connection, ready), busy.pop(ready)
                try:
                    line.recv()
                    idle.append(line)
                except (EOFError, ConnectionError):
                    problem = f"{student}: not graded: the process that graded it was killed"
                    tqdm.write(printable(problem), file=sys.stderr)
                yield
    finally:
        for worker in workers.values():
            worker.kill()
            worker.join()


def _start_worker(folder: Path, course: CourseDirectory, workers: dict) -> Connection:
    context: Any = multiprocessing.get_context("fork" if fork_server.CAN_FORK else "spawn")
    ours, theirs = context.Pipe()
    # A configuration may hold functions, which only a fork can take along.
    known = course if fork_server.CAN_FORK else None
    workers[ours] = context.Process(
        target=_work, args=(theirs, folder, course.assignment_id, known)
    )
    gc.freeze()  # or the fork's first collection would copy every page
    workers[ours].start()
    theirs.close()
    return ours


def _work(line: Connection, folder: Path, assignment: str, course: CourseDirectory | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends its workers
    if fork_server.CAN_FORK:
        linux.die_with_parent()
    warnings.simplefilter("ignore", SAWarning)  # about nbgrader's own queries
    config = _patient(course or open_assignment(folder, assignment))
    course, log = CourseDirectory(config=config), logging.Logger("grade", logging.ERROR)
    log.addHandler(logging.StreamHandler())
    grader = Grader(coursedir=course, config=config, log=log)
    with suppress(EOFError, ConnectionError):
        while True:
            line.send(grader.try_to_grade(Submission(course, assignment, line.recv())))


def _patient(course: CourseDirectory) -> Config:
    """The course's configuration, with which parallel writers to SQLite wait their turn."""
    config, url = course.config.copy(), make_url(course.db_url)
    if url.get_backend_name() == "sqlite":
        config.CourseDirectory.db_url = course.db_url + ("&" if url.query else "?") + "timeout=300"
    return config
