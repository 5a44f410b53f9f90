"""The `mytorch-lite` command. Each command imports what it needs, so that `--help` is instant."""

import argparse
import io
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from mytorch_lite.common.errors import UserError
from mytorch_lite.learner.folder import learner_folder

Command = Callable[[argparse.Namespace], int | None]


def start(args: argparse.Namespace) -> None:
    """Write your notebooks, never over your work, and open JupyterLab on them."""
    from mytorch_lite.learner.start import open_lab, write_notebooks

    added = write_notebooks(args.dir)
    print(f"Your notebooks are in {args.dir.resolve()}. New: {len(added) or 'none'}.", flush=True)
    if not args.no_lab:
        open_lab(args.dir)


def progress(args: argparse.Namespace) -> int:
    """Run the answers in your saved notebooks, and show which pass."""
    from mytorch_lite.learner.progress import progress
    from mytorch_lite.learner.progress_view import as_text

    results = progress(args.dir)
    print(as_text(results))
    return 0 if all(result.passes for result in results) else 1


def save(args: argparse.Namespace) -> None:
    """Put all your work in one zip, in this folder."""
    from mytorch_lite.learner.archive import save

    print(f"Saved your work in {save(args.dir, Path()).resolve()}")


def restore(args: argparse.Namespace) -> None:
    """Bring back the work in a zip from `save`, never over newer work."""
    from mytorch_lite.learner.archive import restore

    print("\n".join(restore(args.file, args.dir)))
    print(f"Your notebooks are in {args.dir.resolve()}.")


def export(args: argparse.Namespace) -> None:
    """Write the package my_mytorch from your passing answers."""
    from mytorch_lite.learner.export import export

    print(export(args.dir, args.out or args.dir))


def handout(args: argparse.Namespace) -> None:
    """Write the package that a class installs, without the answers that are still due."""
    from mytorch_lite.authoring.handout import write_handout

    lesson = write_handout(args.lesson, args.out)
    print(f"Wrote {args.out}, with no answer for {lesson} or later.")
    print(f'To install it: pip install "{args.out.resolve()}"')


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


def init(args: argparse.Namespace) -> None:
    """Make an nbgrader course of your own, with its own seed for the hidden tests."""
    from mytorch_lite.grading.new_course import new_course

    course = new_course(args.dir)
    print(f"Your course is in {course.root}. Keep it from students: it holds the answers.")
    print("To prepare a lesson, run there: nbgrader generate_assignment 01_tensor_ops")


def grade(args: argparse.Namespace) -> int:
    """Grade an assignment as `nbgrader autograde` does, in parallel on warm kernels."""
    from mytorch_lite.grading.grade import grade

    return 0 if grade(Path.cwd(), args.assignment, args.force, args.jobs) else 1


def report(args: argparse.Namespace) -> None:
    """Write the class's results and commonest mistakes, as HTML and CSV."""
    from mytorch_lite.grading.records.report import write_report

    for path in write_report(Path.cwd(), args.assignment):
        print(f"Wrote {path}")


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
        default = learner_folder()
        command.add_argument(
            "dir", nargs="?", type=Path, default=default, metavar="DIR", help=about
        )

    command = add(start)
    add_folder(command)
    command.add_argument("--no-lab", action="store_true", help="only write the notebooks")

    add_folder(add(progress))
    add_folder(add(save))

    command = add(restore)
    command.add_argument("file", type=Path, metavar="FILE")
    add_folder(command)

    command = add(export)
    add_folder(command)
    command.add_argument("--out", type=Path, help="the folder to put my_mytorch in (default: DIR)")

    command = add(handout)
    command.add_argument("--lesson", required=True, metavar="NN", help="the lesson that is open")
    command.add_argument("--out", required=True, type=Path, help="the folder to write")

    command = add(build)
    command.add_argument("names", nargs="*", metavar="NAME", help="only these lessons, such as 05")
    command.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a master is out of date"
    )

    add(init).add_argument("dir", type=Path, metavar="DIR", help="the new course's folder")

    def add_assignment(command: argparse.ArgumentParser) -> None:
        command.add_argument("assignment", metavar="ASSIGNMENT", help="its name, or such as 05")

    command = add(grade)
    add_assignment(command)
    command.add_argument("--force", action="store_true", help="also what is graded already")
    command.add_argument("--jobs", type=int, metavar="N", help="at once (default: cores + 1)")

    add_assignment(add(report))

    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack some of a user's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return args.run(args) or 0
    except (UserError, OSError) as error:
        print(f"mytorch-lite: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
