"""Defines a learner's commands."""

from pathlib import Path

import click

from mytorch_lite.course.learner.folder import learner_folder

commands = click.Group("For a learner")
_FOLDER = click.argument("folder", metavar="[DIR]", type=Path, default=learner_folder)
_ABOUT_FOLDER = (
    "DIR is your notebooks' folder. The default is this folder if it holds them, and "
    "otherwise my_notebooks."
)


@commands.command(epilog=_ABOUT_FOLDER)
@_FOLDER
@click.option("--no-lab", is_flag=True, help="Only write the notebooks.")
def start(folder: Path, no_lab: bool) -> None:
    """Write your notebooks, never over your work, and open JupyterLab on them."""
    from mytorch_lite.course.learner.start import open_lab, write_notebooks

    added = write_notebooks(folder)
    print(f"Your notebooks are in {folder.resolve()}. New: {len(added) or 'none'}.", flush=True)
    if not no_lab:
        open_lab(folder)


@commands.command(epilog=_ABOUT_FOLDER)
@_FOLDER
def progress(folder: Path) -> int:
    """Run the answers in your saved notebooks, and show which pass."""
    from mytorch_lite.course.learner.progress import counted, progress
    from mytorch_lite.course.learner.progress_view import as_text

    results = progress(folder)
    print(as_text(results))
    return 0 if all(result.passes for result in counted(results)) else 1


@commands.command(epilog=_ABOUT_FOLDER)
@_FOLDER
@click.option(
    "--from",
    "released",
    type=Path,
    metavar="FOLDER",
    help="A corrected lesson's folder, if your class has no exchange.",
)
def update(folder: Path, released: Path | None) -> int:
    """Give your notebooks the corrected text and checks, and keep your work."""
    from mytorch_lite.course.learner.update import update

    return 0 if update(folder, released) else 1


@commands.command(epilog=_ABOUT_FOLDER)
@_FOLDER
def save(folder: Path) -> None:
    """Put all your work in one zip, in this folder."""
    from mytorch_lite.course.learner.save_and_restore import save

    print(f"Saved your work in {save(folder, Path()).resolve()}")


@commands.command(epilog=_ABOUT_FOLDER)
@click.argument("file", type=Path)
@_FOLDER
def restore(file: Path, folder: Path) -> None:
    """Bring back the work in a zip from `save`, never over newer work."""
    from mytorch_lite.course.learner.save_and_restore import restore

    print("\n".join(restore(file, folder)))
    print(f"Your notebooks are in {folder.resolve()}.")


@commands.command(epilog=_ABOUT_FOLDER)
@_FOLDER
@click.option("--out", type=Path, help="The folder to put my_mytorch in (default: DIR).")
def export(folder: Path, out: Path | None) -> None:
    """Write the package my_mytorch from your passing answers."""
    from mytorch_lite.course.learner.export import export

    print(export(folder, out or folder))
