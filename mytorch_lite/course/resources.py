"""Finds the files that come with the package.

A checkout keeps `notebooks/` and `assets/` beside the package. A wheel carries the same two
folders inside it, under `bundled/`. A class's handout has the assets alone.
"""

import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent

ASSETS = ROOT / "assets"
LESSON_SOURCES = ROOT / "notebooks" / "lessons"
MASTERS = ROOT / "notebooks" / "source"

IN_BROWSER = sys.platform == "emscripten"
# torch's results. Only the package that `mytorch-lite site` builds for the browser has them.
RECORDED_CHECKS = ROOT / "recorded" / "checks"
RECORDED_LOSSES = ROOT / "recorded" / "first_losses.json"
RECORDED_OUTPUTS = ROOT / "recorded" / "outputs.json"


def master_path(masters: Path, lesson: str) -> Path:
    return masters / lesson / f"{lesson}.ipynb"
