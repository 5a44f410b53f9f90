"""The commands that grade a lesson and tell how it went."""

import argparse
from pathlib import Path

from mytorch_lite.cli.registry import LESSON, Group, argument, command


@command(
    Group.GRADING,
    30,
    LESSON,
    argument("--student", metavar="ID", help="only this one"),
    argument("--force", action="store_true", help="also what is current"),
    argument("--jobs", type=int, metavar="N", help="at once (default: cores + 1)"),
)
def grade(args: argparse.Namespace) -> int:
    """Grade whatever is new or out of date, several submissions at once."""
    from mytorch_lite.grading.head_start import head_start

    head_start()
    from mytorch_lite.grading.grade import grade

    return 0 if grade(Path.cwd(), args.lesson, args.force, args.jobs, args.student) else 1


@command(
    Group.GRADING,
    50,
    LESSON,
    argument("--zip", type=Path, metavar="FILE", help="also write the zip that the LMS takes back"),
)
def feedback(args: argparse.Namespace) -> int:
    """Write and send whatever feedback is new or out of date."""
    from mytorch_lite.grading.feedback.send import feedback

    return 0 if feedback(Path.cwd(), args.lesson, args.zip) else 1


@command(Group.GRADING, 60, LESSON)
def report(args: argparse.Namespace) -> None:
    """Write the class's results and commonest mistakes, as HTML and CSV."""
    from mytorch_lite.grading.records.report import write_report

    for path in write_report(Path.cwd(), args.lesson):
        print(f"Wrote {path}")
