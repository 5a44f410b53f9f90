"""Says where a course keeps its files. An instructor's course folder looks like a checkout:

    notebooks/lessons/NN_name.py              the lessons, which authors edit
    notebooks/source/NN_name/NN_name.ipynb    the masters, which `build` writes
    notebooks/hidden_seed.txt                 one whole number: the seed of the hidden tests

`notebooks/` is nbgrader's course root.
"""

import glob
from collections.abc import Sequence
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.resources import LESSON_SOURCES, master_path
from mytorch_lite.course.syllabus import LESSONS


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.lessons = root / "notebooks" / "lessons"
        self.masters = root / "notebooks" / "source"
        self.set_aside = root / "notebooks" / "set_aside"
        self.seed_file = root / "notebooks" / "hidden_seed.txt"

    @classmethod
    def around(cls, folder: Path) -> "Course":
        """Find the course in `folder`, or in a folder above it."""
        for root in [folder.resolve(), *folder.resolve().parents]:
            if cls(root).lessons.is_dir():
                return cls(root)
        raise UserError(
            f"{folder.resolve()} is not in a course: there is no notebooks/lessons folder here or "
            "above. `mytorch-lite init DIR` makes a course."
        )

    def lesson_names(self) -> list[str]:
        return sorted(path.stem for path in self.lessons.glob("[0-9]*.py"))

    def master(self, lesson: str) -> Path:
        return master_path(self.masters, lesson)

    def seed(self) -> int:
        text = self.seed_file.read_text(encoding="utf-8-sig") if self.seed_file.exists() else ""
        if not text.strip().isdecimal():
            raise UserError(f"{self.seed_file} must hold one whole number: the hidden tests' seed")
        return int(text)


def pick_lesson(wanted: str, lessons: Sequence[str]) -> str:
    """Find the lesson that a user means by "05_concat_and_split", "05", "5" or its file's path.

    If an instructor's own lesson has the same number as one of ours, the number means theirs.
    """
    for lesson in sorted(lessons, key=lambda lesson: lesson in LESSONS):
        if Path(wanted).stem == lesson or wanted.zfill(2) == lesson.split("_")[0]:
            return lesson
    raise UserError(f"there is no lesson {wanted}. The lessons are: {', '.join(lessons)}")


def require_plain_path(root: Path) -> None:
    if glob.escape(str(root)) != str(root):
        raise UserError(
            f"nbgrader finds nothing in {root}, because it reads [, * and ? in a path as "
            "wildcards. Choose a folder without them."
        )


def require_full_package() -> None:
    if not LESSON_SOURCES.is_dir():
        raise UserError("this is a class's handout, which has no lessons: install the full package")
