"""Holds the plug-ins for `nbgrader generate_assignment`, which is also Formgrader's Generate."""

import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import NbGraderPreprocessor

from mytorch_lite.course.authoring.layout import Course
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.cells import KEY, NEXT_LESSON_ID, has_tag, is_lesson
from mytorch_lite.grading.course import assignment_names
from mytorch_lite.grading.releases import exchange
from mytorch_lite.grading.releases.staging import StagedRelease, staging
from mytorch_lite.grading.releases.versions import lessons_in


class LessonGenerator(GenerateAssignment):
    """Generates lessons as `mytorch-lite release` does, and other assignments as nbgrader does."""

    def convert_notebooks(self) -> None:
        course = self.coursedir
        lessons = Course(Path(course.root).parent).lesson_names()
        names = course.format_path(course.source_directory, ".", "(.*)", escape=True)
        for folder in sorted(self.assignments):
            [name] = re.findall(f"^{names}$", folder)
            if name in lessons or lessons_in(Path(folder)):
                del self.assignments[folder]
                with staging(self, name) as staged:
                    self._put_in_place(staged)
        super().convert_notebooks()

    def _put_in_place(self, staged: StagedRelease) -> None:
        versions = staged.versions
        if not self.force and lessons_in(versions.release_folder) == staged.release.notebooks:
            current = versions.current()
            if self.no_database or (current and current.identity == staged.release.identity):
                self.log.info("Skipping existing assignment: %s", versions.release_folder)
                return
        if self.no_database:
            versions.keep_what_was_generated()
            staged.replace_release_folder()
            return
        name = staged.course.assignment_id
        if not self.create_assignment and name not in assignment_names(staged.course):
            raise UserError(f"No assignment called '{name}' exists in the database")
        # Grading will use the new version, so students who can fetch the old one must get it too.
        is_out = exchange.is_released(staged.course)
        for line in staged.warnings(to_send=is_out):
            self.log.warning("%s", line)
        if staged.take_effect(to_send=is_out):
            self.log.info("%s is released, so the exchange now has this version too.", name)


class PrepareForStudents(NbGraderPreprocessor):
    def preprocess(self, nb: NotebookNode, resources: Any) -> Any:
        if is_lesson(nb):
            # `update` asks the exchange for this course. The master's own facts stay behind.
            course = self.config.CourseDirectory.get("course_id", "")
            nb.metadata[KEY] = {"lesson": nb.metadata[KEY].get("lesson"), "course": course}
        return super().preprocess(nb, resources)

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        # Validate runs on students' machines, without this course's config, and heeds this tag.
        if has_tag(cell, "slow") and not has_tag(cell, "skip-execution"):
            cell.metadata.tags.append("skip-execution")
        if cell.get("id") == NEXT_LESSON_ID:  # which may not be released yet, or not fetched
            cell.source = re.sub(r"\[(.*?)\]\(.*?\)", r"`\1`, once it is released", cell.source)
        return cell, resources
