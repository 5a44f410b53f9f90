"""Writes files so that each appears whole or not at all."""

import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a hidden path at which to write a file. It replaces `path` if the block ends well."""
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        try:
            draft.replace(path)
        except PermissionError as error:
            raise PermissionError(f"cannot replace {path}: is it open, or read-only?") from error
    finally:
        delete_file(draft)


def delete_file(path: Path) -> None:
    """Delete a file or a link if it exists, even if it is read-only."""
    if sys.platform == "win32" and path.is_file() and not path.is_symlink():
        path.chmod(stat.S_IWRITE)
    path.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def numbered(path: Path) -> Iterator[Path]:
    """Yield `path`, and then the same name with _2, _3 and so on."""
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}_{number}")


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Give a hidden path at which to make a folder. It replaces `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=path.parent, ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch, "new")
        yield draft
        old = path.rename(path.with_name(f".{secrets.token_hex(8)}.old")) if path.exists() else None
        try:
            draft.rename(path)
        except BaseException:
            if old and not path.exists():
                old.rename(path)
            raise
        if old:
            old.rename(Path(scratch, "old"))  # only now may it be deleted
