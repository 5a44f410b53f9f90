"""Runs a submission in grading."""

from typing import Any

from jupyter_client import KernelManager
from nbformat import NotebookNode
from traitlets import Type

from mytorch_lite.course.notebook.cells import is_lesson
from mytorch_lite.course.notebook.kernels.execute import ExecuteLesson
from mytorch_lite.grading.sandbox.execute import ConfinedExecute


class GradeLesson(ExecuteLesson, ConfinedExecute):
    """Takes the place of nbgrader's Execute, and leaves other notebooks to nbgrader's rules."""

    lesson_kernel_manager = Type(
        None,
        KernelManager,
        allow_none=True,
        help="A kernel manager of the instructor's own. Its kernels are not confined.",
    ).tag(config=True)

    shares_folder = False  # a lesson's notebook holds the hidden tests

    def preprocess(self, nb: NotebookNode, resources: Any = None, km: Any = None) -> Any:
        if not is_lesson(nb):
            return ConfinedExecute(parent=self.parent).preprocess(nb, resources, km)
        return super().preprocess(nb, resources, km)

    def own_kernel(self, notebook: NotebookNode) -> str | None:
        if not is_lesson(notebook):
            return ConfinedExecute(parent=self.parent, config=self.config).own_kernel(notebook)
        if self.lesson_kernel_manager:
            return self.lesson_kernel_manager.__name__
        return super().own_kernel(notebook)

    def create_kernel_manager(self) -> Any:
        self.kernel_manager_class = self.lesson_kernel_manager or self.kernel_manager_class
        return super().create_kernel_manager()
