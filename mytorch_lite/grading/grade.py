"""`mytorch-lite grade`: nbgrader's Autograde, run for each submission in a process of its own."""

import glob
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

from nbgrader.converters import Autograde, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import capture_log
from sqlalchemy import make_url
from sqlalchemy.exc import SAWarning
from tqdm import tqdm
from traitlets.config import Config

from mytorch_lite.common.errors import UserError
from mytorch_lite.grading.course import open_assignment
from mytorch_lite.grading.plugins.exporter import released_lessons
from mytorch_lite.grading.records.results import Result, read_results
from mytorch_lite.grading.submission import Submission
from mytorch_lite.notebook.kernels.warm import CAN_FORK, WarmKernelManager, die_with_parent


def grade(folder: Path, assignment: str, force: bool = False, jobs: int | None = None) -> bool:
    """Grade what is new, or with `force` everything. Returns whether all are now graded."""
    if jobs is not None and jobs < 1:
        raise UserError(f"--jobs must be 1 or more; got {jobs}")
    course = open_assignment(folder, assignment)
    submissions = Submission.find_all(course)
    if not submissions:
        raise UserError(
            f"nobody has handed in {course.assignment_id}. "
            f"`nbgrader collect {course.assignment_id}` fetches the submissions."
        )
    try:
        has_lessons = bool(released_lessons(submissions[0]))
    except NbGraderException as error:
        raise UserError(str(error)) from error

    waiting = [each for each in submissions if force or not each.graded_notebooks()]
    if waiting:
        config = _config_for_jobs(course, warm=CAN_FORK and has_lessons)
        tqdm.monitor_interval = 0  # no thread, in a process that forks
        with tqdm(total=len(waiting), desc=course.assignment_id, unit=" submissions") as bar:
            for _ in _run_jobs(waiting, config, jobs or _default_jobs()):
                bar.update()

    results = read_results(course)
    done = {each.student for each in waiting} & {each.student for each in results if each.graded}
    print(f"Graded {len(done)} of {len(submissions)} submissions in this run.")
    print(_closing_list(results))
    return all(result.graded for result in results)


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
            "grading.plugins.scores",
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
    course = CourseDirectory(
        config=config, assignment_id=glob.escape(assignment), student_id=glob.escape(student)
    )
    log = logging.Logger(student, logging.ERROR)
    outcome = capture_log(_AutogradeOne(coursedir=course, config=config, force=True, log=log))
    if not outcome["success"]:
        print(f"\n{student}: {outcome.get('log') or outcome['error']}", file=sys.stderr)


class _AutogradeOne(Autograde):
    def init_notebooks(self) -> None:
        """As nbgrader's, but a folder with no notebook in it is no error."""
        pattern = f"{self.coursedir.notebook_id}.ipynb"
        folders = [submission.submitted for submission in Submission.find_all(self.coursedir)]
        self.assignments = {str(f): [str(path) for path in f.glob(pattern)] for f in folders}


def _closing_list(results: list[Result]) -> str:
    lines = []
    for title, notes in [
        ("Repaired", [(result.student, note) for result in results for note in result.repairs]),
        ("Needs a person", [(result.student, flag) for result in results for flag in result.flags]),
    ]:
        if notes:
            lines += ["", f"{title}:", *(_printable(f"  {who}: {note}") for who, note in notes)]
    if not any(result.flags for result in results):
        lines += ["", "No submission is flagged."]
    if unmarked := sum(result.to_mark for result in results):
        lines += ["", f"Answers to mark by hand in Formgrader: {unmarked}"]
    return "\n".join(lines)


def _printable(line: str) -> str:
    """A student's file name must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in line)
