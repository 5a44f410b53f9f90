"""Makes messages safe to print, since they may hold text from students."""

from mytorch_lite.course.errors import UserError


def printable(line: str) -> str:
    """Replace the characters that could control a terminal, or that cannot be encoded."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in line)


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
