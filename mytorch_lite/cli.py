"""The `mytorch-lite` command. Each command imports what it needs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from mytorch_lite.common.errors import UserError

Command = Callable[[argparse.Namespace], int | None]


def start(args: argparse.Namespace) -> None:
    """Write your notebooks, never over your work, and open JupyterLab on them."""
    from mytorch_lite.course.folder import learner_folder
    from mytorch_lite.course.start import open_lab, write_notebooks

    folder = args.dir or learner_folder()
    added = write_notebooks(folder)
    print(f"Your notebooks are in {folder.resolve()}. New: {len(added) or 'none'}.", flush=True)
    if not args.no_lab:
        open_lab(folder)


def build(args: argparse.Namespace) -> None:
    """Turn the lessons of the course in this folder into nbgrader masters."""
    from mytorch_lite.course.build import build, require_up_to_date
    from mytorch_lite.course.layout import Course

    course = Course.around(Path.cwd())
    if args.check:
        require_up_to_date(course, args.names)
    else:
        for path in build(course, args.names):
            print(f"Wrote {path.relative_to(course.root)}")
    print("The masters are up to date.")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mytorch-lite", description="Learn autograd and packed sequences by building them."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(run: Command) -> argparse.ArgumentParser:
        command = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        return command

    def add_folder(command: argparse.ArgumentParser) -> None:
        about = "your notebooks' folder (default: this one if it holds them, else my_notebooks)"
        command.add_argument("dir", nargs="?", type=Path, metavar="DIR", help=about)

    command = add(start)
    add_folder(command)
    command.add_argument("--no-lab", action="store_true", help="only write the notebooks")

    command = add(build)
    command.add_argument("names", nargs="*", metavar="NAME", help="only these lessons, such as 05")
    command.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a master is out of date"
    )

    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    try:
        return args.run(args) or 0
    except (UserError, OSError) as error:
        print(f"mytorch-lite: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
