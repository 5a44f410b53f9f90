"""A course to grade, made with the real commands."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.api import Gradebook


@dataclass
class Classroom:
    root: Path

    @classmethod
    def with_lessons(cls, root: Path, *lessons: str) -> "Classroom":
        subprocess.run(["mytorch-lite", "init", root], check=True, capture_output=True)
        for lesson in lessons:
            command = ["nbgrader", "generate_assignment", lesson]
            subprocess.run(command, cwd=root, check=True, capture_output=True)
        return cls(root)

    @property
    def notebooks(self) -> Path:
        return self.root / "notebooks"

    def start(self, *command: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            command, cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def read(self, step: str, lesson: str) -> NotebookNode:
        return nbformat.read(self.notebooks / step / lesson / f"{lesson}.ipynb", as_version=4)

    def solved(self, lesson: str, slips: dict[str, str]) -> NotebookNode:
        """With the model answers, but for the functions whose bodies are in `slips`."""
        answers = {cell.id: cell.source for cell in self.read("source", lesson).cells}
        answers |= {name: f"def {name}(*arguments, **_): {body}" for name, body in slips.items()}
        notebook = self.read("release", lesson)
        for cell in notebook.cells:
            if cell.metadata.get("nbgrader", {}).get("solution"):
                cell.source = answers[cell.id]
        return notebook

    def hand_in(self, lesson: str, student: str, notebook: NotebookNode) -> Path:
        folder = self.notebooks / "submitted" / student / lesson
        folder.mkdir(parents=True)
        nbformat.write(notebook, folder / f"{lesson}.ipynb")
        return folder / f"{lesson}.ipynb"

    def scores(self, lesson: str) -> dict[str, dict[str, float | None]]:
        with Gradebook(f"sqlite:///{self.notebooks / 'gradebook.db'}") as gradebook:
            return {
                each.student_id: {g.name: g.auto_score for g in each.notebooks[0].grades}
                for each in gradebook.assignment_submissions(lesson)
            }
