"""Makes `import mytorch_lite` find the package that came with this lesson. Leave it here.

A released lesson carries this file as `mytorch_lite.py`, beside `mytorch_lite.zip`. A notebook's
folder comes before installed packages, so each lesson runs on its own. Grading uses neither file.
"""

import hashlib
import sys
import tempfile
import zipfile
import zlib
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

LOADER, ARCHIVE = "mytorch_lite.py", "mytorch_lite.zip"


def unpacked(folder: Path) -> Path | None:
    """Return the folder to import from, or None if the lesson in `folder` brought no package."""
    archive = folder / ARCHIVE
    if not archive.is_file():
        return None
    # nbgrader hands in no __pycache__, and `save` leaves it out.
    cache = folder.resolve() / "__pycache__"
    try:
        cache.mkdir(exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=cache)
    except OSError:  # the lesson's folder is read-only
        cache = Path(tempfile.mkdtemp())
        scratch = tempfile.TemporaryDirectory(dir=cache)
    target = cache / f"package-{hashlib.sha256(archive.read_bytes()).hexdigest()[:12]}"
    with scratch:
        if not target.exists():
            try:
                with zipfile.ZipFile(archive) as zipped:
                    zipped.extractall(Path(scratch.name, "package"))
            except (zipfile.BadZipFile, zlib.error) as error:
                way_out = "`mytorch-lite update` fetches it again"
                raise ImportError(f"{archive} is damaged: {way_out}") from error
            with suppress(OSError):  # another kernel was quicker
                Path(scratch.name, "package").rename(target)
    return target


def _become_the_package() -> None:
    here = Path(__file__).resolve().parent
    brought = unpacked(here)
    places = [str(brought)] if brought else [p for p in sys.path if Path(p).resolve() != here]
    spec = PathFinder.find_spec(__name__, places)
    if spec is None or spec.loader is None:
        raise ImportError(f"{here / ARCHIVE} is missing: fetch the lesson again")
    sys.modules[__name__] = package = module_from_spec(spec)
    spec.loader.exec_module(package)


if __name__ == "mytorch_lite":
    _become_the_package()
