"""Writes a folder of generated files, and never replaces a file that someone has edited."""

import hashlib
import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing_folder, write_whole

Files = dict[str, bytes]  # by path, with forward slashes

_RECORD = ".generated.json"


def read_files(folder: Path, skip: Collection[str] = ()) -> Files:
    """Read the files under `folder`, without caches and the top-level entries in `skip`."""
    paths = {name: folder / name for name in _names_in(folder, skip)}
    return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}


def _names_in(folder: Path, skip: Collection[str] = ()) -> Iterator[str]:
    """Yield the path of each file or link under `folder`. Hidden ones are left out."""
    for path in sorted(folder.iterdir()):
        if path.name in (*skip, "__pycache__") or path.name[0] == "." or path.suffix == ".pyc":
            continue
        if path.is_dir() and not path.is_symlink():
            yield from (f"{path.name}/{name}" for name in _names_in(path))
        else:
            yield path.name


def require_replaceable(folder: Path) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    way_out = "Move it away, or choose another --out."
    try:
        written = json.loads((folder / _RECORD).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        raise UserError(f"{folder} exists, and this command did not write it. {way_out}") from None
    for name in _names_in(folder):
        if not (path := folder / name).is_file() or written.get(name) != _digest(path.read_bytes()):
            raise UserError(f"{path} is your own work, and would be lost. {way_out}")


def write_files(folder: Path, files: Files) -> None:
    """Make `files` the contents of `folder`. Hidden entries, such as .git, stay."""
    require_replaceable(folder)
    names = {Path(name).parts[0] for name in files}
    # Replace the entries and not `folder` itself, which may be a terminal's current folder.
    # No entry is replaced until all are written.
    with ExitStack() as stack:
        drafts = {name: stack.enter_context(replacing_folder(folder / name)) for name in names}
        for name, content in files.items():
            top, *below = Path(name).parts
            write_whole(drafts[top].joinpath(*below), content)
    for stale in [entry for entry in folder.glob("[!.]*") if entry.name not in names]:
        shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
    record = {name: _digest(content) for name, content in files.items()}
    write_whole(folder / _RECORD, json.dumps(record, indent=1))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
