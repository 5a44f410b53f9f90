"""Grades a class with `mytorch-lite grade`, and with `nbgrader autograde` as it comes.

Then it grades a large class, to see that time and memory stay in proportion; `--large 0` does not.
"""

import argparse
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil

from benchmarks.classroom import Classroom
from benchmarks.memory import peak_memory

LESSON = "07_packed_sequences"
SPEED_UP, GROWTH = 4, 1.2
STOCK_CONFIG = 'c.CourseDirectory.root = "{root}"\nc.CourseDirectory.course_id = "course"\n'


@dataclass
class Run:
    seconds: float
    megabytes: float
    scores: dict[str, dict[str, float | None]]


def enrol(room: Classroom, size: int) -> None:
    """Of ten students, five are right, three have a mistake, one stops halfway, one never began."""
    slips = {
        1: {"invert_permutation": "return np.array(arguments[0])"},
        3: {"unpack_sequence": "return []"},
        5: {"pack_sequence": "return arguments[1]"},
        7: dict.fromkeys(["pack_sequence", "unpack_sequence"], "raise NotImplementedError"),
    }
    kinds = [room.solved(LESSON, slips.get(kind, {})) for kind in range(9)]
    kinds.append(room.read("release", LESSON))
    for number in range(size):
        room.hand_in(LESSON, f"student{number:03}", kinds[number % len(kinds)])


def run(course: Classroom, size: int, stock: bool = False, watch_memory: bool = False) -> Run:
    room = Classroom(shutil.copytree(course.root, course.root.with_name("copy")))
    enrol(room, size)
    if stock:
        config = STOCK_CONFIG.format(root=room.notebooks.as_posix())
        (room.root / "nbgrader_config.py").write_text(config, encoding="utf-8")
    command = ("nbgrader", "autograde") if stock else ("mytorch-lite", "grade")
    start, megabytes = perf_counter(), 0.0
    process = room.start(*command, LESSON)
    if watch_memory:
        with peak_memory(psutil.Process(process.pid)) as peak:
            output, _ = process.communicate()
        megabytes = peak.megabytes
    else:
        output, _ = process.communicate()
    seconds = perf_counter() - start
    if process.returncode:
        sys.exit(output)
    scores = room.scores(LESSON)
    shutil.rmtree(room.root)
    return Run(seconds, megabytes, scores)


def row(what: str, measured: str, target: str, met: bool) -> bool:
    print(f"| {what} | {measured} | {target} | {'met' if met else 'MISSED'} |", flush=True)
    return met


def against_stock(course: Classroom, size: int) -> list[bool]:
    stock, ours = run(course, size, stock=True), run(course, size)
    ratio = stock.seconds / ours.seconds
    times = f"{stock.seconds:.0f} s / {ours.seconds:.0f} s = {ratio:.1f}"
    same = sum(ours.scores.get(student) == scores for student, scores in stock.scores.items())
    return [
        row(f"autograde / grade, {size} submissions", times, f">= {SPEED_UP}", ratio >= SPEED_UP),
        row("submissions with the same scores", f"{same}", f"{size}", same == size),
    ]


def at_scale(course: Classroom, size: int, large_size: int) -> list[bool]:
    """Watching memory takes processor time, so both of these runs are watched."""
    small, large = (run(course, n, watch_memory=True) for n in (size, large_size))
    return [
        row(
            f"{what}, {large_size} / {size} submissions",
            f"{new:{style}} {unit} / {old:{style}} {unit} = {new / old:.2f}",
            f"<= {GROWTH}",
            new / old <= GROWTH,
        )
        for what, unit, style, old, new in [
            ("time for each", "s", ".2f", small.seconds / size, large.seconds / large_size),
            ("peak memory", "MB", ".0f", small.megabytes, large.megabytes),
        ]
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=30)
    parser.add_argument("--large", type=int, default=300, metavar="SIZE")
    args = parser.parse_args()
    print("| grading lesson 07 | measured | target | |\n|---|---|---|---|")
    with TemporaryDirectory() as folder:
        course = Classroom.with_lesson(Path(folder) / "course", LESSON)
        met = against_stock(course, args.size)
        if args.large:
            met += at_scale(course, args.size, args.large)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
