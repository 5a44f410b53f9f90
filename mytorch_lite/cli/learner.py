"""A learner's commands."""

import argparse
from pathlib import Path

from mytorch_lite.cli.registry import Group, argument, command
from mytorch_lite.course.learner.folder import learner_folder


def folder(parser: argparse.ArgumentParser) -> None:
    about = "your notebooks' folder (default: this one if it holds them, else my_notebooks)"
    default = learner_folder()
    parser.add_argument("dir", nargs="?", type=Path, default=default, metavar="DIR", help=about)


@command(
    Group.LEARNING,
    10,
    folder,
    argument("--no-lab", action="store_true", help="only write the notebooks"),
)
def start(args: argparse.Namespace) -> None:
    """Write your notebooks, never over your work, and open JupyterLab on them."""
    from mytorch_lite.course.learner.start import open_lab, write_notebooks

    added = write_notebooks(args.dir)
    print(f"Your notebooks are in {args.dir.resolve()}. New: {len(added) or 'none'}.", flush=True)
    if not args.no_lab:
        open_lab(args.dir)


@command(Group.LEARNING, 20, folder)
def progress(args: argparse.Namespace) -> int:
    """Run the answers in your saved notebooks, and show which pass."""
    from mytorch_lite.course.learner.progress import counted, progress
    from mytorch_lite.course.learner.progress_view import as_text

    results = progress(args.dir)
    print(as_text(results))
    return 0 if all(result.passes for result in counted(results)) else 1


@command(Group.LEARNING, 30, folder)
def save(args: argparse.Namespace) -> None:
    """Put all your work in one zip, in this folder."""
    from mytorch_lite.course.learner.archive import save

    print(f"Saved your work in {save(args.dir, Path()).resolve()}")


@command(Group.LEARNING, 40, argument("file", type=Path, metavar="FILE"), folder)
def restore(args: argparse.Namespace) -> None:
    """Bring back the work in a zip from `save`, never over newer work."""
    from mytorch_lite.course.learner.archive import restore

    print("\n".join(restore(args.file, args.dir)))
    print(f"Your notebooks are in {args.dir.resolve()}.")


@command(
    Group.LEARNING,
    60,
    folder,
    argument("--out", type=Path, help="the folder to put my_mytorch in (default: DIR)"),
)
def export(args: argparse.Namespace) -> None:
    """Write the package my_mytorch from your passing answers."""
    from mytorch_lite.course.learner.export import export

    print(export(args.dir, args.out or args.dir))
