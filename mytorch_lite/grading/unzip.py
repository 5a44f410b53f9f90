"""Unpacks zips that other people made, within limits."""

import errno
import lzma
import os
import re
import shutil
import zlib
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import numbered, replacing_folder
from mytorch_lite.course.lesson_package import ARCHIVE
from mytorch_lite.grading.submission import ADDED_BY_EXCHANGE

MAX_FILES_OF_A_STUDENT = 5_000
MAX_DEPTH = 50  # of folders. Python copies a folder by recursion
# zipfile passes on whatever its decompressors raise.
DAMAGE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeDecodeError)
_BAD_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EEXIST, errno.EINVAL)


def files_in(zipped: ZipFile) -> list[ZipInfo]:
    """List a zip's files, without those that macOS adds."""
    added = re.compile(r"__MACOSX/|\.DS_Store$|[/\\]$")
    return [entry for entry in zipped.infolist() if not added.search(entry.filename)]


def require_within(entries: list[ZipInfo], max_megabytes: float, max_files: int) -> None:
    megabytes = sum(entry.file_size for entry in entries) / 1e6
    if megabytes > max_megabytes or len(entries) > max_files:
        raise UserError(
            f"it unpacks to {megabytes:,.0f} MB in {len(entries):,} files. The limit is "
            f"{max_megabytes:,g} MB in {max_files:,}"
        )


def safe_path(name: str) -> Path:
    """Turn a name in a zip into a relative path that every system allows."""
    path = PureWindowsPath(re.sub(r'[<>:"|?*]', "_", name))  # knows both separators
    if path.anchor or ".." in path.parts:
        raise UserError(f"it names a file outside its folder: {name}")
    if len(path.parts) > MAX_DEPTH:
        raise UserError(f"its folders are nested more than {MAX_DEPTH} deep")
    return Path(*path.parts)


def extract(zipped: ZipFile, entry: ZipInfo, path: Path) -> None:
    """Write an entry to `path`, or to a numbered name beside it if that is taken."""
    if path.name.lower() in ADDED_BY_EXCHANGE:  # students may not set their own timestamp
        path = path.with_name(f"their_{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        free = next(each for each in numbered(path) if not os.path.lexists(each))
        with zipped.open(entry) as source, free.open("wb") as target:
            shutil.copyfileobj(source, target)
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise
        raise UserError(f"{path.name:.60} cannot be written: {error.strerror}") from error


def open_zips(folder: Path, max_megabytes: float) -> list[str]:
    """Unpack each zip in a student's folder that holds a notebook. Return what went wrong."""
    # Beside a notebook, the zip from `save` is only a backup of it.
    passed_over = [ARCHIVE, *(["mytorch_work*.zip"] if any(folder.glob("*.ipynb")) else [])]
    faults = []
    for path in sorted(folder.glob("*.[zZ][iI][pP]")):
        if path.is_file() and not path.is_symlink() and not any(map(path.match, passed_over)):
            try:
                max_megabytes -= _open(path, max_megabytes)
            except (UserError, *DAMAGE) as error:
                faults.append(f"{path.name} was not opened: {error}")
    return faults


def _open(archive: Path, max_megabytes: float) -> float:
    """Unpack one zip beside itself, and return how many megabytes that took."""
    folder = archive.parent
    target = next(path for path in numbered(folder / "unzipped") if not os.path.lexists(path))
    with ZipFile(archive) as zipped:
        entries = files_in(zipped)
        if not any(entry.filename.endswith(".ipynb") for entry in entries):
            return 0
        require_within(entries, max_megabytes, MAX_FILES_OF_A_STUDENT)
        paths = [safe_path(entry.filename) for entry in entries]
        top = os.path.commonpath([path.parent for path in paths])
        with replacing_folder(target) as draft:
            for entry, path in zip(entries, paths, strict=True):
                extract(zipped, entry, draft / path.relative_to(top))
    # The files move up beside the zip, where a notebook finds its helpers, if there is room.
    if not any(os.path.lexists(folder / path.name) for path in target.iterdir()):
        for path in list(target.iterdir()):
            path.rename(folder / path.name)
        target.rmdir()
    return sum(entry.file_size for entry in entries) / 1e6
