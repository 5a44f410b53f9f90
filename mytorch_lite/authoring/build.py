"""`mytorch-lite build`: lessons to masters. See `layout` for where a course keeps them."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import nbformat

from mytorch_lite.authoring.layout import Course, pick_lesson
from mytorch_lite.authoring.lesson import read_lesson
from mytorch_lite.authoring.master import make_master
from mytorch_lite.common.errors import UserError
from mytorch_lite.common.files import write_whole


def build(course: Course, names: Sequence[str] = ()) -> list[Path]:
    """Write the masters of these lessons, or of all. Returns those that changed."""
    stale = _stale_masters(course, names)
    for path, text in stale.items():
        write_whole(path, text)
    return list(stale)


def require_up_to_date(course: Course, names: Sequence[str] = ()) -> None:
    problems = [
        f"{path} is out of date: run `mytorch-lite build`" for path in _stale_masters(course, names)
    ]
    if not names:
        problems += [f"{path} has no lesson: delete it" for path in _orphans(course)]
    if problems:
        raise UserError("\n".join(problems))


def _stale_masters(course: Course, names: Sequence[str]) -> dict[Path, str]:
    """The right text of each master that differs from it."""
    lessons = course.lesson_names()
    following = dict(pairwise(lessons))
    stale = {}
    for lesson in [pick_lesson(name, lessons) for name in names] or lessons:
        cells = read_lesson(course.lessons / f"{lesson}.py")
        master = make_master(lesson, cells, course.seed(), following.get(lesson))
        path, text = course.master(lesson), nbformat.writes(master) + "\n"
        if not path.exists() or path.read_text(encoding="utf-8", errors="replace") != text:
            stale[path] = text
    return stale


def _orphans(course: Course) -> list[Path]:
    built = {course.master(lesson) for lesson in course.lesson_names()}
    return sorted(set(course.masters.glob("*/*.ipynb")) - built)
