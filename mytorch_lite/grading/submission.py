"""Finds things in nbgrader's folders, in whatever structure the course has configured."""

import glob
import re
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.notebook.record import read_graded


class Submission(NamedTuple):
    course: CourseDirectory
    assignment: str
    student: str

    @classmethod
    def find_all(cls, course: CourseDirectory) -> list["Submission"]:
        """Those of the assignment and the students that `course` selects."""
        step = course.submitted_directory
        ids = course.format_path(step, "(?P<student>.*)", "(?P<assignment>.*)", escape=True)
        folders = glob.glob(course.format_path(step, course.student_id, course.assignment_id))  # noqa: PTH207
        matches = (re.fullmatch(ids, folder) for folder in sorted(folders))
        excluded = course.student_id_exclude.split(",")
        return [cls(course, **m.groupdict()) for m in matches if m and m["student"] not in excluded]

    @property
    def submitted(self) -> Path:
        return self._folder(self.course.submitted_directory, self.student)

    @property
    def autograded(self) -> Path:
        return self._folder(self.course.autograded_directory, self.student)

    @property
    def source(self) -> Path:
        return self._folder(self.course.source_directory, ".")

    @property
    def release(self) -> Path:
        return self._folder(self.course.release_directory, ".")

    def graded_notebooks(self) -> dict[str, NotebookNode]:
        """By name. Empty if grading has not finished, or the student has handed in again since."""
        new, old = (
            self.course.get_existing_timestamp(f) for f in (self.submitted, self.autograded)
        )
        names = {path.name for path in self.autograded.glob("*.ipynb")}
        names |= {path.name for path in self.submitted.glob("*.ipynb")}
        names &= {path.name for path in self.source.glob("*.ipynb")}
        found = {Path(name).stem: read_graded(self.autograded / name) for name in sorted(names)}
        graded = {name: notebook for name, notebook in found.items() if notebook}
        return {} if len(graded) < len(found) or (new and old and new > old) else graded

    def _folder(self, step: str, student: str) -> Path:
        return Path(self.course.format_path(step, student, self.assignment))
