"""Writes a folder of generated files, and never replaces a file that someone has edited."""

import hashlib
import json
import shutil
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing_folder, write_whole

Files = dict[str, bytes]  # by path, with forward slashes

_RECORD = ".generated.json"


def read_files(folder: Path, skip: Collection[str] = ()) -> Files:
    """Read the files under `folder`, without caches and the top-level entries in `skip`."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        path.as_posix(): (folder / path).read_bytes()
        for path in paths
        if path.parts[0] not in skip
        and path.suffix != ".pyc"
        and not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    }


def require_replaceable(folder: Path) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    way_out = "Move it away, or choose another --out."
    try:
        written = json.loads((folder / _RECORD).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        raise UserError(f"{folder} exists, and this command did not write it. {way_out}") from None
    for name, content in read_files(folder).items():
        if written.get(name) != _digest(content):
            raise UserError(f"{folder / name} is your own work, and would be lost. {way_out}")


def write_files(folder: Path, files: Files) -> None:
    """Make `files` the contents of `folder`. Hidden entries, such as .git, stay."""
    require_replaceable(folder)
    names = {Path(name).parts[0] for name in files}
    # Entry by entry, since a shell may stand in `folder`. None is replaced until all are written.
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
