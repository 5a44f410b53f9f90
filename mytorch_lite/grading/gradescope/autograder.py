"""Grades one upload on Gradescope. `run_autograder` starts this in /autograder."""

import json
import logging
import os
import pickle
import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbformat import NotebookNode
from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import determine_grade

from mytorch_lite.course.files import write_whole
from mytorch_lite.course.notebook.cells import KEY, grade_id, is_blank, is_check, is_written_answer
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.course.notebook.verdicts import error_in, one_line, verdict_of
from mytorch_lite.grading.judging.execute import GradeLesson
from mytorch_lite.grading.messages import cause_of
from mytorch_lite.grading.preparation import copy_files, prepare_lesson
from mytorch_lite.grading.readiness import prepare_grading
from mytorch_lite.grading.sandbox.landlock import obstacle
from mytorch_lite.grading.submission import Submission, contents_of
from mytorch_lite.grading.unzip import open_zips

NOBODY = 65534
_NOT_GRADED = "This upload was not graded, and the score means nothing. Tell your instructor: {}."


def main() -> None:
    # This result remains if the process is killed.
    _write([], _NOT_GRADED.format("the autograder was stopped, perhaps for lack of memory"))
    try:
        with TemporaryDirectory() as folder:
            notebook = _grade(Path(folder))
        _write(_tests_of(notebook), "\n".join(Notes.of(notebook).all()))
    except Exception as error:
        logging.exception("It was raised here:")
        _write([], _NOT_GRADED.format(cause_of(error).rstrip(".")))


def _grade(folder: Path) -> NotebookNode:
    spec, config = pickle.loads(Path("source/assignment.pickle").read_bytes())
    config.CourseDirectory.root = str(Path("source").resolve())
    if obstacle():  # without Landlock, only file permissions protect source/ and results/
        if os.getuid() != 0:
            raise PermissionError("without Landlock, the autograder must run as root")
        config.ConfinedExecute.user = NOBODY
    [name] = spec.lessons
    course = CourseDirectory(root=str(folder), config=config)
    submission = Submission(course, spec.name, "student")
    Path("submission").mkdir(exist_ok=True)
    shutil.copytree("submission", submission.submitted, symlinks=True)
    faults = open_zips(submission.submitted, course.max_dir_size / 1000)
    handed_in = submission.contents()
    notebook = prepare_lesson(submission, name, handed_in, spec)
    Notes.of(notebook).flags += [*faults, *handed_in.oddities]

    submission.autograded.mkdir(parents=True)
    if Path("source/files").is_dir():
        shutil.copytree("source/files", submission.source)
    copy_files(submission, handed_in, contents_of(submission.source, [], trusted=True).files)
    with ExitStack() as clean_up:
        context = prepare_grading(spec, submission.source, config, clean_up)[name]
        executor = GradeLesson(config=config, log=logging.Logger("quiet", logging.CRITICAL))
        if not executor.is_confined(notebook):
            raise PermissionError("the kernel named python3 belongs to another Python")
        resources = {KEY: context, "metadata": {"path": str(submission.autograded)}}
        executor.preprocess(notebook, resources)
    return notebook


def _tests_of(notebook: NotebookNode) -> list[dict[str, Any]]:
    """Return an entry for each exercise, and one with no score for each written answer."""
    tests: dict[str, dict[str, Any]] = {}
    for cell in notebook.cells:
        if is_check(cell):
            name = verdict_of(cell).exercise
            test = tests.setdefault(name, {"name": name, "score": 0, "max_score": 0, "output": ""})
            score, points = determine_grade(cell)
            test["score"] += score
            test["max_score"] += points
            test["output"] = f"{test['output']}\n\n{_diagnosis(cell)}".strip()
        elif is_written_answer(cell):
            points = cell.metadata.nbgrader.get("points", 0)
            name = f"{grade_id(cell)} (to be marked by a person, out of {points:g})"
            tests[name] = {"name": name, "output": "No answer." if is_blank(cell) else cell.source}
    return [test | {"visibility": "visible"} for test in tests.values()]


def _diagnosis(check: NotebookNode) -> str:
    if error := error_in(check):
        return error.evalue if error.ename == "CheckFailed" else one_line(error)
    return "".join(output.get("data", {}).get("text/plain", "") for output in check.outputs[-1:])


def _write(tests: list[dict[str, Any]], output: str) -> None:
    as_text = dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text")
    score = sum(test.get("score", 0) for test in tests)
    results = {"score": score, "output": output, "tests": tests, **as_text}
    write_whole(Path("results/results.json"), json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
