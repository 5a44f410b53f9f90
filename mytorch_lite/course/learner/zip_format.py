"""Writes and reads the zip of `save` and `restore`.

The zip holds the learner's files, and a manifest called `mytorch_work.json`:

    {"format": 1, "modified": {path: seconds}, "versions_of": {path: path}}

"modified" says when each file last changed. A zip's own dates cannot, as they have no time zone.
If the zip holds two versions of one file, the second is stored under another path. "versions_of"
maps that path to the file's real one. It may be missing.
"""

import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import mkdtemp
from unicodedata import normalize

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import numbered, replacing
from mytorch_lite.course.learner.file_version import FileVersion

MANIFEST = "mytorch_work.json"
FORMAT = 1
SET_ASIDE = "set_aside"

# A damaged zip raises one of these, since zipfile lets the errors of its decompressors through.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError)
_BAD_MANIFEST = (KeyError, ValueError, TypeError, AttributeError, OverflowError)


@dataclass(frozen=True)
class WorkZip:
    path: Path
    files: list[FileVersion]  # two versions of one file have the same name
    damaged: list[str]  # the names of files that could not be unpacked


def write_zip(path: Path, files: list[FileVersion]) -> None:
    entries: dict[str, FileVersion] = {}
    for file in files:
        entry = file.name
        if entry in entries:
            entry = name_aside(file.name, lambda name: name not in entries)
        entries[entry] = file
    manifest = {
        "format": FORMAT,
        "modified": {entry: file.modified for entry, file in entries.items()},
        "versions_of": {entry: file.name for entry, file in entries.items() if entry != file.name},
    }
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped,
    ):
        zipped.writestr(MANIFEST, json.dumps(manifest, indent=1))
        for entry, file in entries.items():
            zipped.write(file.path, entry)


def read_zip(path: Path, scratch: Path) -> WorkZip:
    """Unpack the zip under `scratch`. So a bad zip is refused before any notebook has changed."""
    if not path.is_file():
        raise UserError(f"there is no file {path.resolve()}")
    folder = Path(mkdtemp(dir=scratch))
    found = WorkZip(path, [], [])
    try:
        with zipfile.ZipFile(path) as zipped:
            members = _members_beside_manifest(zipped)
            manifest = json.loads(zipped.read(members[MANIFEST]))
            if manifest["format"] != FORMAT:
                raise UserError(f"{path} is from a newer mytorch_lite: upgrade, and try again")
            for entry, modified in manifest["modified"].items():
                name = manifest.get("versions_of", {}).get(entry, entry)
                if not (stays_inside(entry) and stays_inside(name)):
                    raise UserError(f"{path} names a file outside the notebooks' folder: {name}")
                try:
                    content = Path(zipped.extract(members[normalize("NFC", entry)], folder))
                except (*_DAMAGE, KeyError):
                    found.damaged.append(name)
                else:
                    os.utime(content, (modified, modified))
                    found.files.append(FileVersion(_allowed_name(name), content, modified))
    except (*_DAMAGE, *_BAD_MANIFEST) as error:
        raise UserError(f"{path} is damaged, or was not made by `save`: {error}") from error
    return found


def _members_beside_manifest(zipped: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the members of the zip, by their paths from the folder that holds the manifest.

    Safari unpacks a download. If the learner zips it again, all files are in one more folder.
    """
    members = {_real_name(member): member for member in zipped.infolist()}
    manifests = (name for name in members if name.rpartition("/")[2] == MANIFEST)
    top = min(manifests, key=len, default="").removesuffix(MANIFEST)
    return {name[len(top) :]: member for name, member in members.items() if name.startswith(top)}


def _real_name(member: zipfile.ZipInfo) -> str:
    """Repair a name from macOS, which writes UTF-8 that zipfile takes for the encoding cp437."""
    name = member.filename
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return normalize("NFC", name)  # macOS stores an accent apart from its letter


def stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # it takes both / and \ as separators
    return bool(path.parts) and not path.root and ".." not in path.parts


def name_aside(name: str, is_free: Callable[[str], bool]) -> str:
    return next(filter(is_free, (path.as_posix() for path in numbered(Path(SET_ASIDE, name)))))


def _allowed_name(name: str) -> str:
    return re.sub(r'[<>:"|?*]', "_", name) if os.name == "nt" else name
