"""Generates an assignment in temporary folders, so that it takes effect whole or not at all."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import SaveCells

from mytorch_lite.course.authoring.build import Master
from mytorch_lite.course.authoring.handout import package_for_a_lesson
from mytorch_lite.course.authoring.layout import Course
from mytorch_lite.course.files import replacing_folder, write_whole
from mytorch_lite.course.notebook.blank import RELEASE_COPIES, lesson_of
from mytorch_lite.grading.course import settings_of
from mytorch_lite.grading.records.assignment import open_records
from mytorch_lite.grading.releases import exchange, gradebook_cells
from mytorch_lite.grading.releases.open_lessons import open_lessons
from mytorch_lite.grading.releases.versions import Notebooks, Release, Versions, lessons_in
from mytorch_lite.grading.submission import Submission


@dataclass(frozen=True)
class StagedRelease:
    course: CourseDirectory  # with the assignment selected
    staged_course: CourseDirectory  # the same, but its source and release folders are temporary
    master: Master | None  # None if no lesson file has the assignment's name
    release: Release
    with_hidden_tests: Notebooks

    @property
    def versions(self) -> Versions:
        return Versions(self.course, self.course.assignment_id)

    def warnings(self, to_send: bool) -> list[str]:
        """Say what the instructor should know before this takes effect, a line for each thing."""
        with open_records(self.course) as records:
            warnings = gradebook_cells.consequences(records, self.with_hidden_tests)
            warnings += open_lessons(records)
        if to_send and exchange.would_lose_submissions(self.staged_course):
            warnings.append(
                "The exchange keeps its old version, because ngshare would delete the submissions "
                f"with it. Send students {self.versions.release_folder}, which they give to "
                "`mytorch-lite update --from`."
            )
        return warnings

    def take_effect(self, to_send: bool) -> bool:
        """Make this the current version, and return whether it went to the exchange.

        If sending fails, nothing changes. Sending cannot be undone, so every step that can be
        undone comes before it.
        """
        is_sent = to_send and not exchange.would_lose_submissions(self.staged_course)
        versions = self.versions
        versions.keep_what_was_generated()
        with open_records(self.course) as records:
            marks = gradebook_cells.follow(records, self.with_hidden_tests)
            is_new = versions.keep(self.release)  # before any student can hold it
            try:
                if is_sent:
                    exchange.send(self.staged_course)
            except Exception:
                if is_new:
                    shutil.rmtree(versions.folder / self.release.identity)
                raise
            if marks:
                log = versions.folder / "removed_marks.jsonl"
                earlier = log.read_text(encoding="utf-8") if log.exists() else ""
                write_whole(log, earlier + "".join(f"{json.dumps(mark)}\n" for mark in marks))
            records.commit()
        versions.make_current(self.release)
        self.replace_release_folder()
        if self.master:
            self.master.write()
        return is_sent

    def replace_release_folder(self) -> None:
        with replacing_folder(self.versions.release_folder) as draft:
            shutil.move(Submission(self.staged_course, self.course.assignment_id).release, draft)


@contextmanager
def staging(stock: GenerateAssignment, assignment: str) -> Iterator[StagedRelease]:
    """Generate the lesson's current text with the settings of `stock`, and change nothing."""
    course = _copy_of(stock.coursedir, assignment_id=assignment, notebook_id="*")
    with (
        TemporaryDirectory(prefix=".source-", dir=course.root) as source,
        TemporaryDirectory(prefix=".release-", dir=course.root) as release,
    ):
        names = {"source_directory": Path(source).name, "release_directory": Path(release).name}
        staged = _copy_of(course, **names)
        master = _stage_source(course, staged)
        with_hidden_tests = _generate(stock, staged)
        folder = Submission(staged, assignment).release
        lessons = lessons_in(folder)
        _add_student_files(folder, lessons, int(str(stock.permissions), 8))
        hidden = [[cell.source for cell in with_hidden_tests[name].cells] for name in lessons]
        yield StagedRelease(course, staged, master, Release.of(lessons, hidden), with_hidden_tests)


def _stage_source(course: CourseDirectory, staged: CourseDirectory) -> Master | None:
    source, copy = (Submission(each, course.assignment_id).source for each in (course, staged))
    if source.is_dir():
        shutil.copytree(source, copy, ignore=shutil.ignore_patterns(*course.ignore))
    authored, lesson = Course(Path(course.root).parent), course.assignment_id
    if lesson not in authored.lesson_names() or authored.master(lesson).parent != source:
        return None
    master = Master(authored, lesson)
    write_whole(copy / master.path.name, master.text_to_release())
    return master


class _StockGenerator(GenerateAssignment):
    """Generates as nbgrader does. hooks.py replaces GenerateAssignment, but not a subclass."""


def _generate(stock: GenerateAssignment, staged: CourseDirectory) -> Notebooks:
    """Generate, and return the notebooks as they were before their hidden tests were removed."""
    seen: Notebooks = {}

    def remember(notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        seen[resources["nbgrader"]["notebook"]] = deepcopy(notebook)
        return notebook, resources

    converter = _StockGenerator(coursedir=staged, config=stock.config.copy(), log=stock.log)
    converter.no_database = True
    converter.preprocessors = [
        remember if step in (SaveCells, "nbgrader.preprocessors.SaveCells") else step
        for step in stock.preprocessors
    ]
    converter.start()
    return seen


def _add_student_files(folder: Path, lessons: Notebooks, permissions: int) -> None:
    # `progress` and `update` compare a student's notebook with this copy, as grading will.
    paths = (folder / f"{name}.ipynb" for name in lessons)
    files = {f"{RELEASE_COPIES}/{path.name}": path.read_bytes() for path in paths}
    # Two lessons would need two packages, and we cannot know what a renamed copy needs.
    if len(lessons) == 1 and (name := next(iter(lessons))) == lesson_of(lessons[name]):
        files |= package_for_a_lesson(name)
    for name, content in files.items():
        write_whole(folder / name, content)
        (folder / name).chmod(permissions)


def _copy_of(course: CourseDirectory, **changes: str) -> CourseDirectory:
    return CourseDirectory(config=settings_of(course), **course.trait_values(config=True) | changes)
