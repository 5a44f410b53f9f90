"""`mytorch-lite save` and `restore`: all of a learner's work as one zip.

The zip holds their files, and `mytorch_work.json`: {"format": 1, "modified": {path: seconds}}.
A zip's own dates would not do, as they have no time zone.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from mytorch_lite.common.errors import UserError
from mytorch_lite.common.resources import MASTERS, master_path
from mytorch_lite.learner.folder import notebooks_in
from mytorch_lite.notebook.files import lesson_in_name, read_notebook
from mytorch_lite.notebook.release import learner_notebook
from mytorch_lite.notebook.work import work_in

ARCHIVE_NAME = "mytorch_work.zip"
MANIFEST = "mytorch_work.json"
FORMAT = 1
SET_ASIDE = "set_aside"
_NOT_WORK = (".*", "__pycache__", "my_mytorch", "mytorch_work*")


@dataclass(frozen=True)
class _Version:
    """A file, as the zip or the folder has it."""

    content: bytes
    modified: float
    texts: list[str] | None  # the cells, if it is a notebook that can be read
    has_work: bool

    @classmethod
    def of(cls, path: Path) -> "_Version":
        texts, has_work = None, path.suffix != ".ipynb"
        if not has_work:
            try:
                texts = [cell.source for cell in read_notebook(path).cells]
                has_work = bool(work_in(path))
            except UserError:
                pass  # a broken notebook gives way to a whole one
        return cls(path.read_bytes(), path.stat().st_mtime, texts, has_work)

    def same_as(self, other: "_Version") -> bool:
        return self.content == other.content or (bool(self.texts) and self.texts == other.texts)

    def beats(self, other: "_Version") -> bool:
        # On a new server the untouched notebooks are the newest, so work counts before dates.
        return (self.has_work, self.modified) > (other.has_work, other.modified)

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content)
        os.utime(path, (self.modified, self.modified))


def save(folder: Path, destination: Path) -> Path:
    """Zip the work in `folder` into the folder `destination`, and return the file."""
    # A class fetches its lessons into folders of their own, often among unrelated files.
    homes = {notebook.parent for notebook in notebooks_in(folder) if lesson_in_name(notebook)}
    paths = [path for home in sorted(homes or [folder]) for path in _work_files(home)]
    files = {path.relative_to(folder).as_posix(): path for path in paths}
    modified = {name: path.stat().st_mtime for name, path in files.items()}
    archive = next(p for p in _numbered(destination / ARCHIVE_NAME) if _may_replace(p, folder))
    partial = archive.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
        zipped.writestr(MANIFEST, json.dumps({"format": FORMAT, "modified": modified}, indent=1))
        for name, path in files.items():
            zipped.write(path, name)
    return partial.replace(archive)


def restore(archive: Path, folder: Path) -> list[str]:
    """Unpack into `folder`, and say what happened. Of two versions, the loser is set aside."""
    report = []
    for name, saved in _read(archive, folder).items():
        path = folder / name
        if not path.exists():
            saved.write(path)
            report.append(f"Restored {name}")
        elif not saved.same_as(here := _Version.of(path)):
            if saved.beats(here):
                report.append(f"Restored {name}" + _set_aside(here, name, folder))
                saved.write(path)
            elif saved.has_work or here.has_work or not saved.texts:
                report.append(f"Kept the newer {name}" + _set_aside(saved, name, folder))
    return report or ["All of that work is here already."]


def _work_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if any(map(path.match, _NOT_WORK)) or (path / "pyvenv.cfg").exists():
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _work_files(path)


def _may_replace(archive: Path, folder: Path) -> bool:
    """An earlier zip must stay if it holds work that has not been restored yet."""
    if not archive.exists():
        return True
    try:
        saved = _read(archive, folder)
    except UserError:
        return False
    for name, version in saved.items():
        here = _Version.of(folder / name) if (folder / name).exists() else None
        if version.has_work and not (here and (version.same_as(here) or here.beats(version))):
            return False
    return True


def _read(archive: Path, folder: Path) -> dict[str, _Version]:
    """Everything is read and checked first, so a bad zip changes nothing."""
    if not archive.is_file():
        raise UserError(f"there is no file {archive.resolve()}")
    try:
        with zipfile.ZipFile(archive) as zipped, TemporaryDirectory() as scratch:
            manifest = json.loads(zipped.read(MANIFEST))
            if manifest["format"] != FORMAT:
                raise UserError(f"{archive} is from a newer mytorch_lite: upgrade, and try again")
            versions = {}
            for name, modified in manifest["modified"].items():
                _require_inside(folder, name, archive)
                path = Path(zipped.extract(name, scratch))
                os.utime(path, (modified, modified))
                versions[name] = _Version.of(path)
            return versions
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError) as error:
        raise UserError(f"{archive} is damaged, or was not made by `save`: {error}") from error


def _require_inside(folder: Path, name: str, archive: Path) -> None:
    anywhere = PureWindowsPath(name)  # knows both separators, and drives
    inside = (folder / name).resolve().is_relative_to(folder.resolve())
    if anywhere.anchor or ".." in anywhere.parts or not inside:
        raise UserError(f"{archive} names a file outside the notebooks' folder: {name}")


def _set_aside(version: _Version, name: str, folder: Path) -> str:
    master = master_path(MASTERS, Path(name).stem)
    if master.is_file() and version.texts == [c.source for c in learner_notebook(master).cells]:
        return ""  # `start` can write this one again
    for path in _numbered(folder / SET_ASIDE / name):
        if not path.exists() or path.read_bytes() == version.content:
            break
    version.write(path)
    return f"; the other version is {path.relative_to(folder).as_posix()}"


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}_{number}")
