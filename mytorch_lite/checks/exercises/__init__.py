"""The course's checks: a folder for each lesson, and in it a file for each exercise.

A file defines `EXERCISE`, and has that exercise's name in lower case. An op's file ends in `_op`,
which keeps `Cat` apart from `cat` on any file system.
"""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from mytorch_lite.checks.declaration import Exercise, declare
from mytorch_lite.course.syllabus import LESSONS, MODEL_ANSWERS


def declare_all() -> None:
    for lesson in LESSONS:
        folder = Path(__file__).with_name(f"lesson_{lesson[:2]}")
        names = [f"{__name__}.{folder.name}.{path.stem}" for path in folder.glob("[a-z]*.py")]
        for exercise in sorted((import_module(name).EXERCISE for name in names), key=_as_taught):
            declare(replace(exercise, lesson=lesson))


def _as_taught(exercise: Exercise) -> tuple[int, str]:
    return [*MODEL_ANSWERS, exercise.name].index(exercise.name), exercise.name
