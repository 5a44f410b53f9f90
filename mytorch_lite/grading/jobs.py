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
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from nbgrader.coursedir import CourseDirectory
from sqlalchemy import make_url
from sqlalchemy.exc import SAWarning
from tqdm import tqdm
from traitlets.config import Config

from mytorch_lite.course.notebook.kernels import fork_server, linux
from mytorch_lite.grading.course import open_assignment
from mytorch_lite.grading.messages import printable
from mytorch_lite.grading.plugins.autograde import Grader
from mytorch_lite.grading.readiness import check_grader
from mytorch_lite.grading.submission import Submission

Job = tuple[Path, str, bool]  # a folder in the course, the assignment, and whether to force


def run_jobs(folder: Path, waiting: list[Submission], jobs: int | None, force: bool) -> None:
    """Grade these submissions of the course around `folder`. With `force`, reuse no earlier run."""
    first, students = waiting[0], [submission.student for submission in waiting]
    for warning in check_grader(first.course.config, first.source):
        print(warning, file=sys.stderr)
    job = folder, first.assignment, force
    _grader_for.cache_clear()
    with closing(_grader_for(*job)) as grader:
        grader.prepare(first)  # forks inherit this; workers that are not forks prepare again
        tqdm.monitor_interval = 0  # no thread, in a process that forks
        with tqdm(total=len(waiting), desc=first.assignment, unit=" submissions") as bar:
            for _ in _share_out(job, students, jobs or default_jobs()):
                bar.update()


def default_jobs(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Return one more than there are cores, since a job often waits for its kernel."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container may have a quota of less than all it sees
        quota, period = map(int, (cgroup / "cpu.max").read_text(encoding="ascii").split())
        cores = min(cores, math.ceil(quota / period))
    return cores + 1


def _share_out(job: Job, students: list[str], jobs: int) -> Iterator[None]:
    """Yield as each submission is done with."""
    unfinished = dict.fromkeys(students)
    with suppress(BrokenExecutor):
        for student in _in_a_pool(job, students, jobs):
            del unfinished[student]
            yield
    # A worker was killed, as when memory runs out. Those that were under way each get a try alone.
    under_way, others = list(unfinished)[:jobs], list(unfinished)[jobs:]
    for student in under_way:
        if jobs > 1:
            yield from _share_out(job, [student], 1)
        else:
            problem = f"{student}: not graded: the process that graded it was killed"
            yield tqdm.write(printable(problem), file=sys.stderr)
    if others:
        yield from _share_out(job, others, jobs)


def _in_a_pool(job: Job, students: list[str], jobs: int) -> Iterator[str]:
    context = multiprocessing.get_context("fork" if fork_server.CAN_FORK else "spawn")
    gc.freeze()  # or a fork's first collection would copy every page
    most = 61 if sys.platform == "win32" else jobs  # there, the pool refuses more
    with ProcessPoolExecutor(min(jobs, most, len(students)), context, _start_worker) as pool:
        try:
            futures = [pool.submit(_grade, job, student) for student in students]
            yield from (future.result() for future in as_completed(futures))
        except BaseException:  # such as Ctrl+C. The pool would wait for all that is left.
            for worker in multiprocessing.active_children():
                worker.kill()
            raise


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends its workers
    if fork_server.CAN_FORK:
        linux.die_with_parent()
    warnings.simplefilter("ignore", SAWarning)  # about nbgrader's own queries


def _grade(job: Job, student: str) -> str:
    grader = _grader_for(*job)
    grader.try_to_grade(Submission(grader.coursedir, job[1], student))
    return student


@cache
def _grader_for(folder: Path, assignment: str, force: bool) -> Grader:
    config, log = (
        _patient(open_assignment(folder, assignment)),
        logging.Logger("grade", logging.ERROR),
    )
    log.addHandler(logging.StreamHandler())
    return Grader(coursedir=CourseDirectory(config=config), config=config, log=log, force=force)


def _patient(course: CourseDirectory) -> Config:
    """Return the course's configuration, changed so that writers to SQLite wait their turn."""
    config, url = course.config.copy(), make_url(course.db_url)
    if url.get_backend_name() == "sqlite":
        config.CourseDirectory.db_url = course.db_url + ("&" if url.query else "?") + "timeout=300"
    return config
