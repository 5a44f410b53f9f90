"""`mytorch-lite save` and `restore` keep all of a learner's work in one zip.

Neither command ever loses work. If an earlier zip holds work that the folder lacks, the new zip
gets that work too. If a file has two versions, one stays and the other goes to `set_aside/`.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import numbered, write_whole
from mytorch_lite.course.learner.file_version import FileVersion, digest_of
from mytorch_lite.course.learner.folder import notebooks_in
from mytorch_lite.course.learner.zip_format import (
    SET_ASIDE,
    WorkZip,
    name_aside,
    read_zip,
    stays_inside,
    write_zip,
)
from mytorch_lite.course.notebook.blank import RELEASE_COPIES
from mytorch_lite.course.notebook.read_file import lesson_in_name, write_notebook
from mytorch_lite.course.notebook.written_work import joined

ARCHIVE_NAME = "mytorch_work.zip"
# This file lists the digest of every file that was saved from this folder, or restored into it.
# If a file in a zip is on the list, the learner has had it here. Any change since was on purpose.
HISTORY = ".mytorch_work_history"
# This mark follows a digest if its file replaced a notebook. If that notebook was open, the editor
# may have written the old text back. So the learner may never have seen the restored file.
_OVER_ANOTHER = "+"
_NOT_WORK = (".*", "__pycache__", "my_mytorch", "mytorch_work*.zip", "mytorch_work.json")


def save(folder: Path, destination: Path) -> Path:
    """Zip the work in `folder` into the folder `destination`, and return the file."""
    files = list(_work_files(folder))
    history = _history(folder)
    with TemporaryDirectory() as scratch:
        carried: dict[tuple[str, str], FileVersion] = {}
        replaceable = []
        for earlier in _zips_in([destination, folder], Path(scratch)):
            lacking = [file for file in earlier.files if _would_be_lost(file, files, history)]
            carried |= {(file.name, file.digest): file for file in lacking}
            if not earlier.damaged and (not lacking or digest_of(earlier.path) in history):
                replaceable.append(earlier.path.resolve())
        paths = numbered(destination / ARCHIVE_NAME)
        archive = next(path for path in paths if not path.exists() or path.resolve() in replaceable)
        write_zip(archive, [*files, *carried.values()])
    _remember(folder, [digest_of(archive), *(file.digest for file in files)])
    if names := ", ".join(sorted({name for name, _ in carried})):
        print(
            f"An earlier zip has work that this folder lacks, in {names}. "
            f"That work is now in {archive.name} too. Restore that zip to get it back."
        )
    return archive


def restore(archive: Path, folder: Path, open_notebook: Path | None = None) -> list[str]:
    """Unpack into `folder`, and return what happened. `open_notebook` is never changed."""
    with TemporaryDirectory() as scratch:
        # A browser renames a second download, so the usual name also means its renamed copies.
        places = [archive.parent, folder] if archive.name == ARCHIVE_NAME else []
        others = [
            other for other in _zips_in(places, Path(scratch)) if other.path != archive.resolve()
        ]
        named = [read_zip(archive, Path(scratch))] if archive.exists() or not others else []
        report = [line for found in named for line in _unpack(found, folder, open_notebook)]
        for other in others:
            if not named or any(_has_newer_work(file, folder) for file in other.files):
                lines = _unpack(other, folder, open_notebook)
                report += [f"From {other.path.name}:", *lines] if lines else []
        if all(file.is_untouched for found in named + others for file in found.files):
            report.append(f"{archive.name} holds no work: its notebooks are untouched.")
    return report or ["All of that work is here already."]


def _work_files(folder: Path) -> Iterator[FileVersion]:
    for path in _walk(_entries_with_work(folder)):
        name = path.relative_to(folder).as_posix()
        if cause := _why_not_saved(path, name):
            print(f"Left out {name.encode(errors='replace').decode()}: {cause}.")
        else:
            yield FileVersion.in_folder(folder, path)


def _entries_with_work(folder: Path) -> Iterable[Path]:
    """List what to save. A class fetches each lesson into a folder, often among unrelated files."""
    entries = {folder / path.relative_to(folder).parts[0] for path in notebooks_in(folder)}
    notebooks = set(filter(Path.is_file, entries))
    if notebooks == entries or any(map(lesson_in_name, notebooks)):
        return folder.iterdir()
    return [*entries, *folder.glob(SET_ASIDE)]


def _walk(entries: Iterable[Path]) -> Iterator[Path]:
    for path in sorted(entries):
        is_clutter = any(map(path.match, _NOT_WORK)) or os.path.exists(path / "pyvenv.cfg")  # noqa: PTH110
        if is_clutter and path.name != RELEASE_COPIES:
            continue
        if path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK):
            yield from _walk(path.iterdir())
        else:
            yield path


def _why_not_saved(path: Path, name: str) -> str | None:
    if name.encode(errors="replace").decode() != name or not stays_inside(name):
        return "a zip cannot hold that name, so rename it"
    if not os.access(path, os.R_OK):
        return "it cannot be read"
    if not path.is_file():
        return "it is a link to a folder" if path.is_dir() else "it is not an ordinary file"
    return None


def _zips_in(places: list[Path], scratch: Path) -> Iterator[WorkZip]:
    """Yield the saved zips in these folders that can be read, the newest first."""
    paths = {path.resolve() for place in places for path in place.glob("mytorch_work*.zip")}
    for path in sorted(filter(Path.is_file, paths), key=lambda p: (-p.stat().st_mtime, p)):
        with suppress(UserError):
            yield read_zip(path, scratch)


def _would_be_lost(saved: FileVersion, files: list[FileVersion], history: set[str]) -> bool:
    """Tell whether some work in `saved` would be lost if only `files` were kept."""
    if saved.is_untouched or any(f.holds_all_of(saved) for f in files if f.name == saved.name):
        return False
    in_use = [file for file in files if SET_ASIDE not in Path(file.name).parts]
    was_seen_here = saved.digest in history or (
        saved.digest + _OVER_ANOTHER in history and any(map(saved.shares_an_answer, in_use))
    )
    # If the learner had this version here, they changed or deleted it on purpose. But keep it all
    # the same if one of its answers is now blank.
    return not (was_seen_here and saved.answered <= {n for f in in_use for n in f.answered})


def _has_newer_work(saved: FileVersion, folder: Path) -> bool:
    """Tell whether `saved` is a notebook with work that the one in the folder should get."""
    path = folder / saved.name
    if not saved.work or saved.name.startswith(f"{SET_ASIDE}/"):
        return False
    if not path.is_file():
        return True
    here = FileVersion.in_folder(folder, path)
    fills_a_blank = not saved.answered <= here.answered
    return fills_a_blank or (saved.is_preferred_to(here) and not here.holds_all_of(saved))


def _unpack(found: WorkZip, folder: Path, open_notebook: Path | None) -> list[str]:
    digests, lines = [], []
    for file in found.files:
        is_over_another = file.answered and (folder / file.name).exists()
        digests.append(file.digest + (_OVER_ANOTHER if is_over_another else ""))
        lines.append(_restore_file(file, folder, open_notebook))
    lines += [f"Left out {name}: it is damaged in {found.path.name}." for name in found.damaged]
    _remember(folder, digests)
    return list(filter(None, lines))


def _restore_file(saved: FileVersion, folder: Path, open_notebook: Path | None) -> str | None:
    name, path = saved.name, folder / saved.name
    here = FileVersion.in_folder(folder, path) if path.is_file() else None
    if here and here.holds_all_of(saved):
        return None
    if not _can_hold_a_file(path, folder):
        return f"{name} cannot go in its own place, so it is restored as {set_aside(saved, folder)}"
    if here is None:
        saved.copy_to(path)
        return f"Restored {name}"

    winner, loser = (saved, here) if saved.is_preferred_to(here) else (here, saved)
    must_join = not loser.answered <= winner.answered
    if (must_join or winner is saved) and open_notebook and path.samefile(open_notebook):
        # The editor holds the old text, and would write it back at its next save.
        beside = Path(name).with_stem(f"{path.stem}_restored").as_posix()
        if _restore_file(replace(saved, name=beside), folder, None):
            return f"{name} is open, so its saved version is restored as {beside}"
        return None
    adds_nothing = loser.is_untouched or winner.holds_all_of(loser)
    aside = "" if adds_nothing else f"; the other version is {set_aside(loser, folder)}"
    if must_join:
        write_notebook(path, joined(winner.path, loser.path))
        os.utime(path, (winner.modified, winner.modified))  # a third version may be newer
        return f"Joined the answers of two versions of {name}{aside}"
    if winner is saved:
        saved.copy_to(path)
        return f"Restored {name}{aside}"
    return f"Kept your {name}{aside}"


def _can_hold_a_file(path: Path, folder: Path) -> bool:
    """Tell whether a file can be written at `path`, and would then be inside `folder`."""
    is_inside = Path(os.path.realpath(path)).is_relative_to(folder.resolve())
    is_free = path.is_file() or not os.path.lexists(path)
    return is_inside and is_free and all(p.is_dir() or not os.path.lexists(p) for p in path.parents)


def set_aside(file: FileVersion, folder: Path) -> str:
    """Copy `file` into `set_aside/` without replacing another file, and return its name."""

    def is_usable(name: str) -> bool:
        path = folder / name
        return digest_of(path) == file.digest if path.is_file() else not os.path.lexists(path)

    fits = _can_hold_a_file((folder / SET_ASIDE / file.name).with_name(".new"), folder)
    name = name_aside(file.name if fits else Path(file.name).name, is_usable)
    file.copy_to(folder / name)
    return name


def _history(folder: Path) -> set[str]:
    path = folder / HISTORY
    return set(path.read_text(encoding="ascii", errors="replace").split() if path.exists() else [])


def _remember(folder: Path, digests: list[str]) -> None:
    with suppress(PermissionError):  # without a history, `save` only keeps more than it needs to
        write_whole(folder / HISTORY, "\n".join(sorted(_history(folder) | set(digests))))
