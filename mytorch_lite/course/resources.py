"""Finds the files that travel with the package.

A checkout keeps `notebooks/` and `assets/` beside the package. A wheel carries the same two
folders inside it, under `bundled/`. A class's handout has the assets alone.
"""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent

ASSETS = ROOT / "assets"
LESSON_SOURCES = ROOT / "notebooks" / "lessons"
MASTERS = ROOT / "notebooks" / "source"


def master_path(masters: Path, lesson: str) -> Path:
    return masters / lesson / f"{lesson}.ipynb"
