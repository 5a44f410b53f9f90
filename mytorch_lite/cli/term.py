"""The commands for a whole term."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from mytorch_lite.cli.registry import LESSON, Group, argument, command
from mytorch_lite.course.errors import UserError


@command(Group.PREPARING, 20, argument("file", type=Path, metavar="FILE"))
def roster(args: argparse.Namespace) -> None:
    """Read students from nbgrader's CSV, a Canvas gradebook export or a Moodle worksheet."""
    from mytorch_lite.grading.term.enrol import enrol

    _say(enrol(Path.cwd(), args.file))


@command(
    Group.PREPARING,
    40,
    LESSON,
    argument("when", nargs="+", metavar="WHEN", help='such as "12 March 2027 17:00 CET", or none'),
    argument("--student", metavar="ID", help="give this one an extension"),
)
def due(args: argparse.Namespace) -> None:
    """Set a deadline, or one student's extension."""
    from mytorch_lite.grading.term.due import set_due

    _say([set_due(Path.cwd(), args.lesson, " ".join(args.when), args.student)])


@command(
    Group.GRADING, 10, argument("lesson", nargs="?", metavar="LESSON", help="name everyone in it")
)
def status(args: argparse.Namespace) -> None:
    """Show how each lesson stands, and what to run next."""
    from mytorch_lite.grading.term.status import status

    print(status(Path.cwd(), args.lesson))


@command(
    Group.GRADING,
    20,
    LESSON,
    argument("zip", nargs="?", type=Path, metavar="ZIP", help="a download from Canvas or Moodle"),
    argument(
        "--sheet",
        type=Path,
        metavar="FILE",
        help="when each handed in: Moodle's worksheet, or the columns student and time",
    ),
)
def collect(args: argparse.Namespace) -> None:
    """Collect from the exchange, or from a Canvas or Moodle download."""
    from mytorch_lite.grading.term.collect import collect

    _say(collect(Path.cwd(), args.lesson, args.zip, args.sheet))


@command(
    Group.GRADING,
    40,
    LESSON,
    argument("files", nargs="*", type=Path, metavar="FILE", help="marked sheets to read back"),
    argument("--among", nargs="+", default=[], metavar="TA", help="write a sheet for each"),
    argument("--all", action="store_true", help="also the answers that are marked already"),
)
def marks(args: argparse.Namespace) -> None:
    """Write a sheet of answers for each written question, or read marked ones back."""
    from mytorch_lite.grading.term.marking import read_sheets, write_sheets

    if not args.files:
        _say(write_sheets(Path.cwd(), args.lesson, args.among, args.all))
    elif args.among or args.all:
        raise UserError("--among and --all are for writing sheets, so they take no FILE")
    else:
        _say(read_sheets(Path.cwd(), args.lesson, args.files))


@command(
    Group.GRADING,
    70,
    argument("--into", type=Path, metavar="FILE", help="a Canvas export or a Moodle worksheet"),
    argument("--out", type=Path, metavar="FILE", help="default: grades.csv, or FILE-filled.csv"),
    argument("--lesson", metavar="LESSON", help="only this one"),
    argument("--column", metavar="TITLE", help="what Canvas calls that lesson"),
)
def grades(args: argparse.Namespace) -> int:
    """Write the course's grades as CSV, or fill in the LMS's own file."""
    from mytorch_lite.grading.term.grades import write_grades

    outcome = write_grades(Path.cwd(), args.into, args.out, args.lesson, args.column)
    _say(str(outcome).split("\n"))
    return 1 if outcome.left_out else 0


def _say(lines: Iterable[str]) -> None:
    from mytorch_lite.grading.plugins.notice import printable

    print(*map(printable, lines), sep="\n")
