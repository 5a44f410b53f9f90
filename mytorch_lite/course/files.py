"""Writes files so that each appears whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` if the block ends well."""
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def numbered(path: Path) -> Iterator[Path]:
    """Names to try, until one is free."""
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}_{number}")


def replace_folder(path: Path, draft: Path) -> None:
    """Move the folder `draft` into the place of `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.with_name(f".{secrets.token_hex(8)}.old")
    if path.exists():
        path.rename(old)
    try:
        shutil.move(draft, path)
    except BaseException:
        if old.exists() and not path.exists():
            old.rename(path)
        raise
    shutil.rmtree(old, ignore_errors=True)
