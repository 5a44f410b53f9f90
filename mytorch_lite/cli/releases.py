"""The commands that make a course and get its lessons to students."""

import argparse
import sys
from pathlib import Path

from mytorch_lite.cli.learner import folder
from mytorch_lite.cli.registry import LESSON, Group, argument, command


@command(
    Group.PREPARING,
    10,
    argument("dir", type=Path, metavar="DIR", help="the new course's folder"),
    argument(
        "--hub",
        metavar="EXCHANGE",
        help="use it on a JupyterHub: the exchange's folder, or ngshare's URL",
    ),
)
def init(args: argparse.Namespace) -> None:
    """Make an nbgrader course of your own, with its own seed for the hidden tests."""
    from mytorch_lite.grading.new_course import move_to_a_hub, new_course

    if args.hub and (args.dir / "nbgrader_config.py").exists():
        move_to_a_hub(args.dir, args.hub)
        print(f"The course in {args.dir.resolve()} now uses the exchange {args.hub}.")
        return
    course = new_course(args.dir, args.hub)
    print(f"Your course is in {course.root}. Keep it from students: it holds the answers.")
    print("To give students a lesson, run there: mytorch-lite release 01")


@command(
    Group.PREPARING,
    20,
    LESSON,
    argument("--dry-run", action="store_true", help="only say what it would do to the scores"),
    argument("--yes", action="store_true", help="do not ask before a change to the scores"),
)
def release(args: argparse.Namespace) -> int:
    """Build, generate and release a lesson, or a correction of it: all or nothing."""
    from mytorch_lite.grading.releases.release import release

    def agree() -> bool:
        return args.yes or not sys.stdin.isatty() or input("Go on? [y/N] ").lower() in ("y", "yes")

    return 0 if release(Path.cwd(), args.lesson, agree, args.dry_run) or args.dry_run else 1


@command(
    Group.LEARNING,
    25,
    folder,
    argument(
        "--from",
        dest="released",
        type=Path,
        metavar="FOLDER",
        help="a corrected lesson's folder, if your class has no exchange",
    ),
)
def update(args: argparse.Namespace) -> int:
    """Give your notebooks the corrected text and checks, and keep your work."""
    from mytorch_lite.course.learner.update import update

    return 0 if update(args.dir, args.released) else 1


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
    from mytorch_lite.course.authoring.build import build, require_up_to_date
    from mytorch_lite.course.authoring.layout import Course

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
    from mytorch_lite.course.authoring.handout import write_handout

    lesson = write_handout(args.lesson, args.out)
    print(f"Wrote {args.out}, with no answer for {lesson} or later.")
    print(f'To install it: pip install "{args.out.resolve()}"')
