"""Grades classes with `mytorch-lite grade`, confined, and with `nbgrader autograde` as it comes.

Then it grades a small class and a large one, a tenth of them mishaps, to see that every score is
right and that time and memory stay in proportion.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil

from benchmarks.classroom import Classroom
from benchmarks.submissions import (
    LARGE_LESSON,
    LIMITS,
    SLIPS,
    enrol_mixed,
    in_own_words,
    ordinary_ten,
)

SPEED_UP, GROWTH = 10, 1.2
OURS, STOCK = ("mytorch-lite", "grade"), ("nbgrader", "autograde")
STOCK_CONFIG = 'c.CourseDirectory.root = "{root}"\nc.CourseDirectory.course_id = "course"\n'
SECONDS_BETWEEN_LOOKS = 0.5  # a look at the memory takes some hundredths of a second


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    scores: dict[str, dict[str, float | None]]


@contextmanager
def copy_of(course: Classroom, settings: str = "") -> Iterator[Classroom]:
    room = Classroom(shutil.copytree(course.root, course.root.with_name("copy")))
    with (room.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write(f'c.Confinement.mode = "required"\n{settings}')
    yield room
    shutil.rmtree(room.root)


def run(room: Classroom, command: tuple[str, str], lesson: str, watch_memory: bool = False) -> Run:
    start, cpu, peak = perf_counter(), sum(os.times()[2:4]), 0.0
    process = room.start(*command, lesson)
    while True:
        try:
            output, _ = process.communicate(timeout=SECONDS_BETWEEN_LOOKS if watch_memory else None)
            break
        except subprocess.TimeoutExpired:
            peak = max(peak, megabytes_of_descendants())
    seconds, cpu = perf_counter() - start, sum(os.times()[2:4]) - cpu
    if process.returncode:
        sys.exit(output)
    return Run(seconds, cpu, peak, room.scores(lesson))


def megabytes_of_descendants() -> float:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # it has just ended
            total += process.memory_full_info().pss  # pages that are shared count once
    return total / 1e6


def grade_ordinary(course: Classroom, command: tuple[str, str], lesson: str, size: int) -> Run:
    with copy_of(course) as room:
        kinds = ordinary_ten(room, lesson)
        for number in range(size):
            notebook = in_own_words(kinds[number % len(kinds)], number)
            room.hand_in(lesson, f"student{number:04}", notebook)
        if command == STOCK:
            config = STOCK_CONFIG.format(root=room.notebooks.as_posix())
            (room.root / "nbgrader_config.py").write_text(config, encoding="utf-8")
        return run(room, command, lesson)


def grade_mixed(course: Classroom, size: int) -> tuple[Run, int]:
    """The run, and how many submissions have exactly the right score for each check."""
    cells = course.read("source", LARGE_LESSON).cells
    points = {c.id: c.metadata.nbgrader.points for c in cells if c.id.startswith("check_")}
    with copy_of(course, LIMITS) as room:
        losses = enrol_mixed(room, size)
        graded = run(room, OURS, LARGE_LESSON, watch_memory=True)
    right = 0
    for student, lost in losses.items():
        due = {key: 0 if key.removeprefix("check_") in lost else points[key] for key in points}
        if due.items() <= graded.scores[student].items():
            right += 1
        else:
            print(f"{student} should lose {lost}: {graded.scores[student]}", file=sys.stderr)
    return graded, right


def row(what: str, measured: str, target: str = "", met: bool = True) -> bool:
    verdict = ("met" if met else "MISSED") if target else ""
    print(f"| {what} | {measured} | {target} | {verdict} |", flush=True)
    return met


def ratio_of(first: float, second: float, unit: str, digits: int = 1) -> str:
    return f"{first:.{digits}f} {unit} / {second:.{digits}f} {unit} = {first / second:.2f}"


def against_stock(course: Classroom, lesson: str, size: int) -> list[bool]:
    stock, ours = (grade_ordinary(course, command, lesson, size) for command in (STOCK, OURS))
    same = sum(ours.scores.get(student) == scores for student, scores in stock.scores.items())
    is_fast = stock.seconds / ours.seconds >= SPEED_UP
    times, cpu = (stock.seconds, ours.seconds), (stock.cpu_seconds, ours.cpu_seconds)
    what = f"lesson {lesson[:2]}, {size} submissions"
    return [
        row(f"{what}: autograde / grade", ratio_of(*times, "s"), f">= {SPEED_UP}", is_fast),
        row(f"{what}: the same in CPU time", ratio_of(*cpu, "s")),
        row(f"{what}: with the same scores", f"{same}", f"{size}", same == size),
    ]


def at_scale(course: Classroom, few: int, many: int) -> list[bool]:
    (small, right_of_few), (large, right_of_many) = (grade_mixed(course, n) for n in (few, many))
    met = [
        row(f"{size} mixed submissions: graded rightly", f"{right}", f"{size}", right == size)
        for size, right in [(few, right_of_few), (many, right_of_many)]
    ]
    for what, unit, digits, old, new in [
        ("time for each", "s", 2, small.seconds / few, large.seconds / many),
        ("peak memory", "MB", 0, small.megabytes, large.megabytes),
    ]:
        measured, is_flat = ratio_of(new, old, unit, digits), new / old <= GROWTH
        met.append(row(f"{what}, {many} / {few} submissions", measured, f"<= {GROWTH}", is_flat))
    return met


def main() -> int:
    lessons = {lesson[:2]: lesson for lesson in SLIPS}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--lessons", nargs="*", choices=lessons, default=[*lessons], help="none skips that part")
    add("--size", type=int, default=30, help="of each lesson's class")
    add("--small", type=int, default=100, metavar="SIZE", help="of the small mixed class")
    add("--large", type=int, default=1000, metavar="SIZE", help="0 skips both mixed classes")
    add("--cpu", action="store_true", help="only the CPU time of `grade`, for a busy machine")
    args = parser.parse_args()
    print("| grading | measured | target | |\n|---|---|---|---|")
    met = []
    with TemporaryDirectory() as folder:
        course = Classroom.with_lessons(Path(folder) / "course", *lessons.values())
        for lesson in map(lessons.__getitem__, args.lessons):
            if args.cpu:
                cpu = grade_ordinary(course, OURS, lesson, args.size).cpu_seconds
                row(f"lesson {lesson[:2]}, {args.size} submissions: CPU time", f"{cpu:.1f} s")
            else:
                met += against_stock(course, lesson, args.size)
        if args.large and not args.cpu:
            met += at_scale(course, args.small, args.large)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
