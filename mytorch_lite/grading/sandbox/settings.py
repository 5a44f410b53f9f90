"""The instructor's settings for confinement, and the files that they leave a submission."""

import asyncio
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import gettempdir

import click
from traitlets import Enum, Integer, List, Unicode
from traitlets.config import Configurable

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.notebook.kernels import fork_server
from mytorch_lite.course.resources import ASSETS, MASTERS, PACKAGE

_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /etc /nix/store /sys/devices/system/cpu
    /proc/cpuinfo /proc/meminfo /proc/stat /dev/zero /dev/random /dev/urandom
"""
_OF_PYTHON = ["bin", "lib", "lib64", "share", "pyvenv.cfg"]


class Confinement(Configurable):
    """Set in nbgrader_config.py, as in `c.Confinement.mode = "required"`."""

    mode = Enum(
        ["auto", "required", "if_possible", "off"],
        "auto",
        help="Where the system cannot confine, auto asks, required refuses and if_possible grades.",
    ).tag(config=True)
    scratch_mb = Integer(200, min=1, help="What a submission may write.").tag(config=True)
    readable = List(Unicode(), help="More files and folders that it may read.").tag(config=True)
    environment = List(Unicode(), help="More variables that it may see.").tag(config=True)

    def why_not(self) -> str | None:
        """Return why submissions run unconfined, if they do. Raise if that is not allowed."""
        if self.mode == "off":
            return 'c.Confinement.mode is "off"'
        reason = _obstacle()
        if reason and self.mode == "required":
            raise UserError(f'submissions cannot be confined: {reason}. Confinement is "required".')
        return reason

    def require_consent(self, reason: str) -> None:
        """Raise unless the instructor agrees that submissions run unconfined, for `reason`."""
        if self.mode in ("if_possible", "off"):
            return
        risk = (
            f"Submissions are not confined by mytorch-lite: {reason}. Students' code would run "
            "with your rights, so it could read, change or delete your files and the grades."
        )
        if self.mode == "required" or not (_can_ask() and _agrees(risk)):
            raise UserError(
                f"nothing was graded. {risk} To allow that, answer yes to `mytorch-lite grade` in "
                'a terminal, or put c.Confinement.mode = "if_possible" in nbgrader_config.py.'
            )

    def visible(self, package: Path | None = None) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the paths that a submission may read, and those that it may list.

        A kernel that has a `package` of its own may read neither ours nor torch.
        """
        private = [Path.home(), Path(gettempdir()), *self._course_paths()]
        return _visible(_resolved(private), _resolved(self.readable), package)

    def _course_paths(self) -> Iterator[str | Path]:
        root = Path(self.config.CourseDirectory.get("root", Path.cwd()))
        yield root.parent if (root.parent / "nbgrader_config.py").exists() else root
        yield self.config.Exchange.get("root", "/usr/local/share/nbgrader/exchange")
        if (url := self.config.CourseDirectory.get("db_url", "")).startswith("sqlite:///"):
            yield root / url.removeprefix("sqlite:///").partition("?")[0]


def _can_ask() -> bool:
    with suppress(RuntimeError):
        asyncio.get_running_loop()
        return False  # this is a server, such as Formgrader's, and nobody watches its terminal
    return sys.stdin is not None and sys.stdin.isatty()


@cache  # one command may grade in several rounds
def _agrees(risk: str) -> bool:
    with suppress(click.Abort):  # Ctrl+C, or the end of the input
        return click.confirm(f"{risk}\nRun it all the same?", err=True)
    return False


def _obstacle() -> str | None:
    if not fork_server.CAN_FORK:
        return "confinement needs Linux"
    from mytorch_lite.grading.sandbox.landlock import obstacle

    return obstacle()


@cache
def _visible(
    private: frozenset[Path], extra: frozenset[Path], package: Path | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Python may lie inside the course or the home folder, and either of those inside /usr."""
    unreadable = private | {MASTERS.parent, *_not_for_everyone(Path("/etc"))}
    python = [Path(prefix, part) for prefix in (sys.prefix, sys.base_prefix) for part in _OF_PYTHON]
    # A folder on the path that holds a course or its masters is a checkout, not a library.
    libraries = [
        entry
        for entry in map(Path, fork_server.import_path())
        if entry.name == "site-packages" or not any(p.is_relative_to(entry) for p in unreadable)
    ]
    roots = _resolved([*_SYSTEM.split(), *python, *libraries, PACKAGE, ASSETS])
    withheld = _installed(["torch", "mytorch_lite"]) | {PACKAGE} if package else set()
    readable = {part for root in roots for part in _without(root, unreadable | withheld)}
    readable |= {part for root in extra for part in _without(root, withheld)}
    listable = {*extra, *(part for root in roots for part in _without(root, private))}
    if package:
        readable.add(package)
        listable.add(package)
    return tuple(map(str, readable)), tuple(str(path) for path in listable if path.is_dir())


def _installed(names: list[str]) -> frozenset[Path]:
    """Find these packages on the import path, and in the system's other Pythons."""
    prefixes = map(Path, (sys.prefix, sys.base_prefix, "/usr", "/usr/local"))
    others = [folder for prefix in prefixes for folder in prefix.glob("lib*/python*/*-packages")]
    paths = (folder / name for folder in [*map(Path, sys.path), *others] for name in names)
    return _resolved(path for path in paths if path.is_dir())


def _without(path: Path, excluded: Iterable[Path]) -> Iterator[Path]:
    """Yield the parts of `path` around what is excluded. Landlock can allow, but not forbid."""
    within = [each for each in excluded if each.is_relative_to(path)]
    if not within:
        yield path
    elif path not in within:
        for entry in _entries(path):
            yield from _without(entry, within)


def _not_for_everyone(folder: Path) -> Iterator[Path]:
    """Find files such as /etc/shadow, which a grader that runs as root could read."""
    for entry in _entries(folder):
        if not entry.stat().st_mode & stat.S_IROTH:
            yield entry
        elif entry.is_dir():
            yield from _not_for_everyone(entry)


def _entries(folder: Path) -> list[Path]:
    """List a folder without its links, since Landlock looks only at where a link leads."""
    try:
        return [entry for entry in folder.iterdir() if not entry.is_symlink()]
    except OSError:
        return []


def _resolved(paths: Iterable[str | Path]) -> frozenset[Path]:
    return frozenset(Path(path).expanduser().resolve() for path in paths)
