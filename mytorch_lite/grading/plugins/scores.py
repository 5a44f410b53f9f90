"""Writes a notebook's scores to the gradebook."""

from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.preprocessors import SaveAutoGrades

from mytorch_lite.grading.plugins.notice import add_notice
from mytorch_lite.notebook.cells import is_lesson
from mytorch_lite.notebook.record import Record, mark_graded


class SaveScores(SaveAutoGrades):
    """nbgrader's SaveAutoGrades, but all the scores are written at once: a grader that is killed
    never leaves half old and half new ones."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> Any:
        if is_lesson(nb):
            add_notice(nb)
            record = Record.of(nb)
            for note in [*record.flags, *record.repairs]:
                self.log.warning("%s: %s", resources["nbgrader"]["student"], note)

        ids = resources["nbgrader"]
        self.notebook_id, self.assignment_id = ids["notebook"], ids["assignment"]
        self.student_id = ids["student"]
        with (
            Gradebook(ids["db_url"]) as self.gradebook,
            self.gradebook.engine.begin() as connection,
        ):
            # Commits of a session that is bound to an open transaction wait for the end of it.
            self.gradebook.db.remove()
            self.gradebook.db.configure(bind=connection)
            for index, cell in enumerate(nb.cells):
                self.preprocess_cell(cell, resources, index)
        mark_graded(nb)
        return nb, resources
