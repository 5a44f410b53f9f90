"""The zip that `save` writes and `restore` reads.

It holds the files, and `mytorch_work.json`:

    {"format": 1, "modified": {path: seconds}, "versions_of": {path: path}}

A zip's own dates would not do, as they have no time zone. "versions_of" is optional. It names the
entries that are further versions of another file, and that file.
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

# zipfile passes on whatever its decompressors raise.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError)
_NOT_OURS = (KeyError, ValueError, TypeError, AttributeError, OverflowError)


@dataclass(frozen=True)
class WorkZip:
    path: Path
    files: list[FileVersion]  # two may have one name
    damaged: list[str]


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
    """Unpack under `scratch`, so that a bad zip is known before it has changed anything."""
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
                    found.files.append(FileVersion(_as_this_system_allows(name), content, modified))
    except (*_DAMAGE, *_NOT_OURS) as error:
        raise UserError(f"{path} is damaged, or was not made by `save`: {error}") from error
    return found


def _members_beside_manifest(zipped: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Name each member by its path from the manifest's folder.

    Safari unpacks a download, and zipping it again puts a folder around the files.
    """
    members = {_real_name(member): member for member in zipped.infolist()}
    manifests = (name for name in members if name.rpartition("/")[2] == MANIFEST)
    top = min(manifests, key=len, default="").removesuffix(MANIFEST)
    return {name[len(top) :]: member for name, member in members.items() if name.startswith(top)}


def _real_name(member: zipfile.ZipInfo) -> str:
    """macOS writes names in decomposed UTF-8 without saying so, and zipfile reads cp437."""
    name = member.filename
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return normalize("NFC", name)


def stays_inside(name: str) -> bool:
    anywhere = PureWindowsPath(name)  # knows both separators
    return bool(anywhere.parts) and not anywhere.root and ".." not in anywhere.parts


def name_aside(name: str, will_do: Callable[[str], bool]) -> str:
    return next(filter(will_do, (path.as_posix() for path in numbered(Path(SET_ASIDE, name)))))


def _as_this_system_allows(name: str) -> str:
    return re.sub(r'[<>:"|?*]', "_", name) if os.name == "nt" else name
