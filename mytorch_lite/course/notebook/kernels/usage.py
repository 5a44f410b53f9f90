"""Measures what a kernel uses, together with the processes that it has started."""

import os
import signal
import stat
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

# The clock advances by at least this share of the real time, so that every wait has an end.
_LEAST_SHARE = 0.02
_EXIT_STATUS = 49


class Clock:
    """Counts the time that a kernel computes or sleeps, and not the time that it has to queue.

    So it reads the same on a busy machine as on an idle one.
    """

    def __init__(self, processes: list[psutil.Process], reader: int) -> None:
        """`reader` is the thread that takes in the kernel's messages, for which it may wait."""
        self.seconds = 0.0
        self._reader = f"/proc/self/task/{reader}"
        self._cpu = _cpu_seconds(processes)

    def advance(self, processes: list[psutil.Process], elapsed: float) -> None:
        before, self._cpu = self._cpu, _cpu_seconds(processes)
        computed = self._cpu - before
        if sys.platform == "linux":
            asleep = not any(map(_wants_a_core, [*threads_of(processes), self._reader]))
        else:
            asleep = computed < elapsed / 20
        self.seconds += max(computed, elapsed if asleep else elapsed * _LEAST_SHARE)


def descendants_of(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        kernel = psutil.Process(pid)
        return [kernel, *kernel.children(recursive=True)]
    return []


def group_of(leader: int) -> list[psutil.Process]:
    """List a process group, with its leader first. It includes orphans, which have no parent."""
    members = []
    for pid in sorted(psutil.pids(), key=lambda pid: pid != leader):
        try:
            if os.getpgid(pid) == leader:
                members.append(psutil.Process(pid))
        except (OSError, psutil.Error):
            continue
    return members


def exit_code_of(pid: int) -> int | None:
    """Return the exit code of a forked kernel, or None if it is running.

    The fork server leaves a dead kernel as a zombie. So if it is gone, the server was killed.
    """
    fields = _status_of(f"/proc/{pid}")
    if not fields:
        return -signal.SIGKILL
    return os.waitstatus_to_exitcode(int(fields[_EXIT_STATUS])) if fields[0] == b"Z" else None


def end_group(leader: int) -> None:
    os.killpg(leader, signal.SIGKILL)
    while _total(group_of(leader), lambda process: process.status() != psutil.STATUS_ZOMBIE):
        time.sleep(0.01)


def threads_of(processes: list[psutil.Process]) -> list[str]:
    """Return the folder under /proc of each of their threads."""
    threads: list[str] = []
    for process in processes:
        with suppress(OSError):
            threads += map(str, Path(f"/proc/{process.pid}/task").iterdir())
    return threads


def memory_bytes(processes: list[psutil.Process]) -> float:
    """Add up their memory. A page that a child shares with others counts only in part."""
    kernel, children = processes[:1], processes[1:]
    return _total(kernel, lambda process: process.memory_info().rss) + _total(children, _share)


def deleted_bytes(processes: list[psutil.Process]) -> int:
    """Add up the sizes of open files that have no name, such as a TemporaryFile."""
    sizes = {}
    for process in processes:
        with suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    file = descriptor.stat()
                    if stat.S_ISREG(file.st_mode) and file.st_nlink == 0:
                        sizes[file.st_ino] = file.st_size
    return sum(sizes.values())


def _share(process: psutil.Process) -> int:
    if psutil.LINUX:  # no other system tells the share
        with suppress(psutil.AccessDenied):
            return process.memory_full_info().pss
    return process.memory_info().rss


def _cpu_seconds(processes: list[psutil.Process]) -> float:
    """Add up their CPU time, and that of their children that have ended."""
    return _total(processes, lambda process: sum(process.cpu_times()[:4]))


def _wants_a_core(thread: str) -> bool:
    return _status_of(thread)[:1] == [b"R"]


def _status_of(task: str) -> list[bytes]:
    """Return the fields of a task's `stat` file that follow its name. The first is its state."""
    try:
        return Path(task, "stat").read_bytes().rpartition(b") ")[2].split()
    except OSError:
        return []


def _total(processes: Iterable[psutil.Process], measure: Callable[[psutil.Process], Any]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):  # it has just ended
            total += measure(process)
    return total
