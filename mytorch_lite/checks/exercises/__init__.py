"""The course's checks: a folder for each lesson, and in it a file for each exercise.

A file defines `EXERCISE`, and has that exercise's name in lower case. An op's file ends in `_op`,
which keeps `Cat` apart from `cat` on any file system. The files import torch, so they are loaded
at the first check.
"""

import difflib
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from mytorch_lite.checks.declaration import DECLARED, Exercise
from mytorch_lite.course.syllabus import LESSONS, MODEL_ANSWERS


def all_exercises() -> dict[str, Exercise]:
    """Return the course's exercises and the declared ones, by name."""
    return _of_the_course() | DECLARED


def exercise_named(name: str) -> Exercise:
    exercises = all_exercises()
    if name not in exercises:
        similar = difflib.get_close_matches(name, exercises, n=1)
        hint = f" Did you mean {similar[0]}?" if similar else ""
        raise ValueError(f"No exercise is named {name}. An answer keeps its stub's name.{hint}")
    return exercises[name]


def exercise_for(answer: Any, variables: dict[str, Any]) -> Exercise:
    """Find the exercise by the answer's name, or by the caller's variable that holds it.

    A decorator may hide a function's own name, but not that of the variable.
    """
    name = getattr(answer, "__name__", None)
    exercises = all_exercises()
    if name not in exercises and callable(answer):
        name = next((known for known in exercises if variables.get(known) is answer), name)
    if name is None:
        raise TypeError(
            f"check() takes the function or class itself, as in check(Exp); got {answer!r}"
        )
    return exercise_named(name)


@cache
def _of_the_course() -> dict[str, Exercise]:
    exercises = {}
    for lesson in LESSONS:
        folder = Path(__file__).with_name(f"lesson_{lesson[:2]}")
        names = [f"{__name__}.{folder.name}.{path.stem}" for path in folder.glob("[a-z]*.py")]
        for exercise in sorted((import_module(name).EXERCISE for name in names), key=_as_taught):
            exercises[exercise.name] = replace(exercise, lesson=lesson)
    return exercises


def _as_taught(exercise: Exercise) -> tuple[int, str]:
    return [*MODEL_ANSWERS, exercise.name].index(exercise.name), exercise.name
