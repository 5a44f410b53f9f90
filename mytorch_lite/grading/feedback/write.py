"""Keeps the pages in nbgrader's feedback folder up to date with the grades."""

import shutil
from dataclasses import asdict
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.writers import FilesWriter
from nbgrader.converters import GenerateFeedback
from nbgrader.utils import rmtree

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import delete_file, write_whole
from mytorch_lite.course.notebook.cells import is_lesson
from mytorch_lite.grading.feedback.page import lesson_page
from mytorch_lite.grading.messages import cause_of, printable
from mytorch_lite.grading.records.assignment import open_records
from mytorch_lite.grading.records.provenance import digest
from mytorch_lite.grading.records.read_results import read_results, store_penalties
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.submission import ADDED_BY_EXCHANGE, assignments_handed_in, contents_of

MADE_FROM = ".made_from"  # beside a student's pages, and written after them


def current_pages(result: Result) -> list[Path]:
    """Return the student's pages, or an empty list if they are missing or out of date."""
    folder = result.submission.feedback
    pages = [folder / f"{name}.html" for name in result.stamps]
    if not all(path.is_file() for path in [*pages, folder / MADE_FROM]):
        return []
    return pages if (folder / MADE_FROM).read_bytes() == _made_from(result) else []


def _made_from(result: Result) -> bytes:
    marks = {name: asdict(mark) for name, mark in result.marks.items()}
    graded = (result.submission.autograded / f"{name}.ipynb" for name in result.stamps)
    notebooks = [sha256(path.read_bytes()).hexdigest() for path in graded if path.is_file()]
    about_grade = [result.score, bool(result.holds), result.explanation]
    return digest(notebooks, marks, about_grade, _design()).encode()


@cache
def _design() -> list[str]:
    """Return digests of this folder's files, so that a new layout makes pages out of date."""
    return list(contents_of(Path(__file__).parent, ["__pycache__"]).files.values())


class PageWriter(GenerateFeedback):
    """Writes pages for `mytorch-lite feedback`, `nbgrader generate_feedback` and Formgrader."""

    def init_notebooks(self) -> None:
        """Do nothing: `convert_notebooks` finds the students from their results."""

    def convert_notebooks(self) -> None:
        course = self.coursedir
        results = [r for name in assignments_handed_in(course) for r in read_results(course, name)]
        results = [r for r in results if r.graded or (r.why and r.to_grade)]
        if not results:
            raise UserError("Nothing is graded yet. Run `mytorch-lite grade`.")
        if problems := [
            printable(f"{r.student}: {why}") for r in results if (why := self.update(r))
        ]:
            raise UserError("\n".join(["No feedback was written for", *problems]))

    def update(self, result: Result) -> str:
        """Bring a student's pages up to date. If that fails, remove them and return the cause."""
        if not self.force and current_pages(result):
            return ""
        folder = result.submission.feedback
        try:
            if folder.exists():
                rmtree(str(folder))
            if not result.graded or result.to_grade or not result.stamps:
                cause = " ".join(result.attention) or result.why_no_grade
                return cause or "No notebook was handed in."
            self._write(result)
        except Exception as error:  # whatever it is, the next student's page does not depend on it
            self.log.debug("It was raised here:", exc_info=True)
            return cause_of(error)
        return ""

    def _write(self, result: Result) -> None:
        submission, ids = result.submission, result.submission[1:]
        self.notebooks = [str(submission.autograded / f"{name}.ipynb") for name in result.stamps]
        self.log.info("Writing %s", submission.feedback)
        self.run_pre_convert_hook()
        for name, path in zip(result.stamps, self.notebooks, strict=True):
            graded = nbformat.read(path, as_version=4)
            if is_lesson(graded):
                write_whole(submission.feedback / f"{name}.html", lesson_page(graded, name, result))
            else:  # an instructor's own notebook gets nbgrader's page, with its other files
                with open_records(self.coursedir) as records:
                    store_penalties(records, [result])
                self._prepare_exporter()
                self.init_assignment(*ids)
                self.convert_single_notebook(path)
        for name in ADDED_BY_EXCHANGE:  # by these, an exchange finds the student
            if (submission.autograded / name).is_file():
                delete_file(submission.feedback / name)
                shutil.copyfile(submission.autograded / name, submission.feedback / name)
        write_whole(submission.feedback / MADE_FROM, _made_from(result))
        self.set_permissions(*ids)
        self.run_post_convert_hook()

    def _prepare_exporter(self) -> None:
        """Set up nbgrader's exporter, for when `update` is called without `start`."""
        if not self.trait_has_value("exporter"):
            self.writer = FilesWriter(parent=self, config=self.config)
            self.exporter: Any = self.exporter_class(parent=self, config=self.config)
            for preprocessor in self.preprocessors:
                self.exporter.register_preprocessor(preprocessor)
