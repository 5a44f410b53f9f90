"""The commands that make a course and get its lessons to students."""

import argparse
from pathlib import Path

from mytorch_lite.cli.registry import Group, argument, command


@command(
    Group.PREPARING, 10, argument("dir", type=Path, metavar="DIR", help="the new course's folder")
)
def init(args: argparse.Namespace) -> None:
    """Make an nbgrader course of your own, with its own seed for the hidden tests."""
    from mytorch_lite.grading.new_course import new_course

    course = new_course(args.dir)
    print(f"Your course is in {course.root}. Keep it from students: it holds the answers.")
    print("To prepare a lesson, run there: nbgrader generate_assignment 01_tensor_ops")


@command(
    Group.PREPARING,
    50,
    argument("names", nargs="*", metavar="NAME", help="only these lessons, such as 05"),
    argument(
        "--check", action="store_true", help="write nothing, and fail if a master is out of date"
    ),
)
def build(args: argparse.Namespace) -> None:
    """Turn the lessons of the course in this folder into nbgrader masters."""
    from mytorch_lite.authoring.build import build, require_up_to_date
    from mytorch_lite.authoring.layout import Course

    course = Course.around(Path.cwd())
    if args.check:
        require_up_to_date(course, args.names)
    else:
        for path in build(course, args.names):
            print(f"Wrote {path.relative_to(course.root)}")
    print("The masters are up to date.")


@command(
    Group.PREPARING,
    60,
    argument("--lesson", required=True, metavar="NN", help="the lesson that is open"),
    argument("--out", required=True, type=Path, help="the folder to write"),
)
def handout(args: argparse.Namespace) -> None:
    """Write the package that a class installs, without the answers that are still due."""
    from mytorch_lite.authoring.handout import write_handout

    lesson = write_handout(args.lesson, args.out)
    print(f"Wrote {args.out}, with no answer for {lesson} or later.")
    print(f'To install it: pip install "{args.out.resolve()}"')
