"""Finds a learner's notebooks: in a flat folder from `start`, or in a class's folder a lesson."""

from pathlib import Path

from mytorch_lite.common.errors import UserError

DEFAULT_FOLDER = Path("my_notebooks")


def learner_folder() -> Path:
    """The folder meant when none is named: where we are, if the notebooks are here."""
    here = Path()
    if any(here.glob("[0-9][0-9]_*.ipynb")):
        in_one_assignment = (here / f"{Path.cwd().name}.ipynb").exists()
        return Path("..") if in_one_assignment else here
    if not DEFAULT_FOLDER.is_dir() and any(here.glob("[0-9][0-9]_*/*.ipynb")):
        return here
    return DEFAULT_FOLDER


def notebooks_in(folder: Path) -> list[Path]:
    paths = sorted([*folder.glob("*.ipynb"), *folder.glob("[0-9][0-9]_*/*.ipynb")])
    if not paths:
        raise UserError(
            f"there are no notebooks in {folder.resolve()}. Name their folder, or run "
            "`mytorch-lite start` to write them."
        )
    return paths
