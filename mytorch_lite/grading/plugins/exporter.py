"""Hands nbgrader a rebuilt submission, where it would read the student's file as it is."""

from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import NbGraderException
from nbgrader.utils import rmtree

from mytorch_lite.grading.submission import Submission
from mytorch_lite.notebook.cells import is_lesson
from mytorch_lite.notebook.choice import choose
from mytorch_lite.notebook.files import notebooks_under
from mytorch_lite.notebook.kernels.limits import GradingLimits


class SubmissionExporter(NotebookExporter):
    """`Autograde.exporter_class`. Its parent is the Autograde converter."""

    parent: Any

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.optimistic_validation = True  # validates once, not after each preprocessor
        self._lessons: dict[Path, list[str]] = {}
        # Autograde has listed the notebooks that were handed in, and would turn away one that is
        # misnamed. List every lesson under its own name; `from_filename` finds the real file.
        course, listed = self.parent.coursedir, self.parent.assignments
        for submission in Submission.find_all(course):
            folder = submission.submitted
            if lessons := self._lessons_of(submission):
                paths = {*listed.get(str(folder), []), *(str(folder / name) for name in lessons)}
                listed[str(folder)] = sorted(paths)
                # Autograde would skip what a killed run left half done.
                half_done = submission.autograded.exists() and not submission.graded_notebooks()
                if half_done and course.notebook_id == "*":
                    rmtree(str(submission.autograded))

    def from_filename(
        self, filename: str, resources: Any = None, **kwargs: Any
    ) -> tuple[Any, dict[str, Any]]:
        ids, path = resources["nbgrader"], Path(filename)
        submission = Submission(self.parent.coursedir, ids["assignment"], ids["student"])
        if path.parent != submission.submitted or path.name not in self._lessons_of(submission):
            return super().from_filename(filename, resources, **kwargs)
        return self.from_notebook_node(self._rebuilt(submission, path), resources, **kwargs)

    def _rebuilt(self, submission: Submission, path: Path) -> NotebookNode:
        release = nbformat.read(submission.release / path.name, as_version=4)
        others = {other.name for other in submission.release.glob("*.ipynb")} - {path.name}
        paths = [found for found in notebooks_under(path.parent) if found.name not in others]
        return choose(path, paths, release, GradingLimits(parent=self).notebook_mb).notebook

    def _lessons_of(self, submission: Submission) -> list[str]:
        if submission.source not in self._lessons:
            self._lessons[submission.source] = released_lessons(submission)
        return self._lessons[submission.source]


def released_lessons(submission: Submission) -> list[str]:
    """The file names of those notebooks of the assignment that `build` made."""
    masters = submission.source.glob(f"{submission.course.notebook_id}.ipynb")
    names = [path.name for path in masters if is_lesson(nbformat.read(path, as_version=4))]
    for name in names:
        if not (submission.release / name).exists():
            message = (
                f"Submissions are rebuilt from {submission.release / name}, which is missing. "
                f"Run `nbgrader generate_assignment {submission.assignment} --force`."
            )
            submission.course.log.error(message)
            raise NbGraderException(message)
    return names
