"""Writes a folder of generated files, and rewrites it later, but never over anyone's own files."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from mytorch_lite.course.errors import UserError

Files = dict[str, bytes]  # by path, with forward slashes

_RECORD = ".generated.json"


def read_files(folder: Path, skip: Collection[str] = ()) -> Files:
    """The files under `folder`, without caches and the top-level entries in `skip`."""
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
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    record = json.dumps({name: _digest(content) for name, content in files.items()}, indent=1)
    with TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        for name, content in (files | {_RECORD: record.encode()}).items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        # Only now that all is written does the old version go, and by renaming alone.
        old.mkdir()
        folder.mkdir(exist_ok=True)
        for entry in list(folder.glob("[!.]*")):
            entry.rename(old / entry.name)
        for entry in sorted(new.iterdir()):
            entry.replace(folder / entry.name)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
