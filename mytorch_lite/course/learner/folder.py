"""Finds a learner's notebooks: all in one folder, or, in a class, in a folder for each lesson."""

from pathlib import Path

from mytorch_lite.course.errors import UserError

DEFAULT_FOLDER = Path("my_notebooks")


def learner_folder() -> Path:
    """Return the folder to use when none is named: this one if the notebooks are here."""
    here = Path()
    if any(here.glob("[0-9][0-9]_*.ipynb")):
        in_one_assignment = (here / f"{Path.cwd().name}.ipynb").exists()
        return Path("..") if in_one_assignment else here
    if not DEFAULT_FOLDER.is_dir() and any(here.glob("[0-9][0-9]_*/*.ipynb")):
        return here
    return DEFAULT_FOLDER


def notebooks_in(folder: Path) -> list[Path]:
    """List the notebooks in `folder`, and those at any depth in its lessons' folders."""
    found = sorted([*folder.glob("*.ipynb"), *folder.glob("[0-9][0-9]_*/**/*.ipynb")])
    paths = [p for p in found if not any(n.startswith(".") for n in p.relative_to(folder).parts)]
    if not paths:
        raise UserError(
            f"there are no notebooks in {folder.resolve()}. Name their folder, or run "
            "`mytorch-lite start` to write them."
        )
    return paths


def home_of(notebook: Path, folder: Path) -> Path:
    """Return the folder in which `notebook` runs: its lesson's own folder, or else `folder`."""
    return folder.joinpath(*notebook.relative_to(folder).parent.parts[:1])
