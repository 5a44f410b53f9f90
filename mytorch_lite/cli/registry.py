"""How a module of this package declares a command.

A command is a function: its name is the command's, and its docstring is its help. It imports what
it needs when it runs, so that `--help` is instant.
"""

import argparse
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

Run = Callable[[argparse.Namespace], int | None]
Argument = Callable[[argparse.ArgumentParser], object]


class Group(Enum):
    LEARNING = "for a learner"
    PREPARING = "for an instructor, to prepare"
    GRADING = "for an instructor, to grade"


class Command(NamedTuple):
    run: Run
    group: Group
    place: int  # within its group, in `--help`
    arguments: tuple[Argument, ...]


COMMANDS: list[Command] = []


def command(group: Group, place: int, *arguments: Argument) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        COMMANDS.append(Command(run, group, place, arguments))
        return run

    return register


def argument(*names: str, **options: Any) -> Argument:
    """Takes what argparse's `add_argument` takes."""
    return lambda parser: parser.add_argument(*names, **options)


LESSON = argument("lesson", metavar="LESSON", help="an assignment's name, or a number such as 05")
