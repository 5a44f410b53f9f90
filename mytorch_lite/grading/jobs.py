"""Runs nbgrader's Autograde on many submissions at once."""

import logging
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from nbgrader.coursedir import CourseDirectory
from sqlalchemy import make_url
from sqlalchemy.exc import SAWarning
from tqdm import tqdm
from traitlets.config import Config

from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.plugins.autograde import Grader
from mytorch_lite.grading.records.basis import Standard
from mytorch_lite.grading.submission import Submission
from mytorch_lite.notebook.kernels.warm import CAN_FORK, WarmKernelManager, die_with_parent


def run_jobs(folder: Path, waiting: list[Submission], jobs: int | None) -> None:
    """Grade these submissions of the course around `folder`, graded already or not."""
    course = waiting[0].course
    with open_gradebook(course) as gradebook:
        lessons = Standard.read(course, course.assignment_id, gradebook).lessons
    config = _config_for_jobs(course, warm=CAN_FORK and bool(lessons))
    tqdm.monitor_interval = 0  # no thread, in a process that forks
    with tqdm(total=len(waiting), desc=course.assignment_id, unit=" submissions") as bar:
        for _ in _run_jobs(waiting, config, jobs or _default_jobs()):
            bar.update()


def _default_jobs() -> int:
    """One more than there are cores, since a job spends part of its time waiting for its kernel."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return (cores or 1) + 1


def _config_for_jobs(course: CourseDirectory, warm: bool) -> Config:
    config = course.config.copy()
    url = make_url(course.db_url)
    if url.get_backend_name() == "sqlite":  # parallel writers wait their turn
        config.CourseDirectory.db_url = course.db_url + ("&" if url.query else "?") + "timeout=300"
    if warm:
        for module in (
            "notebook.kernels.execute",
            "notebook.kernels.preload",
        ):
            import_module(f"mytorch_lite.{module}")
        config.ExecuteLesson.lesson_kernel_manager = WarmKernelManager
    return config


def _run_jobs(waiting: list[Submission], config: Config, jobs: int) -> Iterator[None]:
    """Yields as each submission is done."""
    context: Any = multiprocessing.get_context("fork" if CAN_FORK else "spawn")
    queue = waiting[::-1]
    running: dict[Any, multiprocessing.Process] = {}
    try:
        while queue or running:
            while queue and len(running) < jobs:
                _, assignment, student = queue.pop()
                job = context.Process(target=_job, args=(config, assignment, student))
                job.start()
                running[job.sentinel] = job
            for sentinel in wait(running):
                running.pop(sentinel).join()
                yield
    finally:
        for job in running.values():
            job.kill()


def _job(config: Config, assignment: str, student: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends its jobs
    if CAN_FORK:
        die_with_parent()
    warnings.simplefilter("ignore", SAWarning)  # about nbgrader's own queries
    course, log = CourseDirectory(config=config), logging.Logger(student, logging.ERROR)
    log.addHandler(logging.StreamHandler())
    grader = Grader(coursedir=course, config=config, log=log)
    grader.try_to_grade(Submission(course, assignment, student))
