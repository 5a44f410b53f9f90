"""A confined kernel's scratch folder: what goes in, how full it is, and what comes out."""

import errno
import math
import os
import shutil
from contextlib import suppress
from pathlib import Path

WORK, HOME = "work", "home"

_BLOCK = 4096  # the least that a file counts for, so that their number is bounded too


def furnish(scratch: Path, folder: Path, with_notebooks: bool) -> None:
    left_out = None if with_notebooks else shutil.ignore_patterns("*.ipynb")
    shutil.copytree(
        folder, scratch / WORK, symlinks=True, ignore=left_out, copy_function=shutil.copyfile
    )
    (scratch / HOME).mkdir()
    # Each kernel that plots would take seconds to list the fonts again.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "matplotlib"
    with suppress(OSError):
        for fonts in Path(os.environ.get("MPLCONFIGDIR") or cache).glob("fontlist-*.json"):
            shutil.copyfile(fonts, scratch / HOME / fonts.name)


def bytes_under(scratch: Path) -> float:
    total, folders = 0, [str(scratch)]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        total += max(entry.stat(follow_symlinks=False).st_size, _BLOCK)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except OSError as error:  # any other means that the folder has just gone
            if error.errno == errno.ENAMETOOLONG:
                return math.inf
    return total


def bring_back(scratch: Path, folder: Path) -> None:
    """Copy plain files to `folder`, but none that grading itself reads."""
    work = scratch / WORK
    if work.is_symlink():
        return
    for parent, _, names in os.walk(work):
        for path in (Path(parent, name) for name in names):
            is_graders = path.suffix == ".ipynb" or path.name == "timestamp.txt"
            with suppress(OSError):
                if path.is_file() and not path.is_symlink() and not is_graders:
                    copy = folder / path.relative_to(work)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.unlink(missing_ok=True)
                    shutil.copyfile(path, copy)
