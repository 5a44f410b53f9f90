from collections.abc import Iterable

from mytorch_lite.checks.exercises import all_exercises


def prepare(calls: Iterable[object]) -> None:
    all_exercises()
