"""Shuts a process in, for good and with all that it starts. Linux only, and needs no privilege.

Landlock decides which files it reaches; `syscalls` closes the ways that Landlock does not govern.
"""

import os
import resource
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import landlockpy
import seccompy
from landlockpy import AccessFS, Ruleset, Scope

from mytorch_lite.course.notebook.kernels import linux
from mytorch_lite.grading.sandbox import syscalls

_READ = AccessFS.READ_FILE | AccessFS.EXECUTE
_DEVICES = AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV
_ANYTHING = landlockpy.fs_for_abi(landlockpy.flags.LATEST_ABI) & ~_DEVICES


def obstacle() -> str | None:
    """Return why this Linux cannot confine a process, or None if it can."""
    try:
        if not landlockpy.supported():
            return "this kernel has no Landlock, which needs Linux 5.13 and must be turned on"
        if not seccompy.supported():
            return "this kernel has no seccomp filters for this processor"
    except OSError as error:
        return f"this system forbids Landlock or seccomp ({error.strerror})"
    return None


@dataclass(frozen=True)
class Sandbox:
    readable: tuple[str, ...]  # files, and folders with all that is in them
    listable: tuple[str, ...]  # folders in which the names can be seen
    scratch: Path
    largest_file: int

    def enter(self) -> None:
        """Call it while the process has one thread: Landlock binds the calling thread alone."""
        # Left open, or Linux could drop the folder from its cache, and the rule with it.
        os.open("/proc/self", os.O_PATH)
        with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
            for paths, access in [(self.readable, _READ), (self.listable, AccessFS.READ_DIR)]:
                for path in paths:
                    with suppress(FileNotFoundError, PermissionError):
                        rules.allow_path(path, access)
            rules.allow_path("/proc/self", AccessFS.READ_FILE | AccessFS.READ_DIR)
            rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE)
            rules.allow_path(self.scratch, _ANYTHING)
            rules.restrict()
        _lower(resource.RLIMIT_FSIZE, self.largest_file)
        _lower(resource.RLIMIT_CORE, 0)
        os.umask(0o077)
        linux.drop_capabilities()
        if Scope.SIGNAL not in rules.scoped:  # before Linux 6.12
            syscalls.signals_to(os.getpid()).load()
        syscalls.ordinary_work().load()


def _lower(kind: int, limit: int) -> None:
    _, hard = resource.getrlimit(kind)
    if hard == resource.RLIM_INFINITY or limit < hard:
        resource.setrlimit(kind, (limit, limit))
