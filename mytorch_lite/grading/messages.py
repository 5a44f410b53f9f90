"""Writes the text of messages. It may come from students, so it is made safe to print."""

from mytorch_lite.course.errors import UserError


def printable(line: str) -> str:
    """Replace the characters that could control a terminal, or that cannot be encoded."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in line)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def show_number(points: float) -> str:
    return f"{round(points, 2):g}"


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
