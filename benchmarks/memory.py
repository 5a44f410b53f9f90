"""Measures the peak memory of a process together with all that it starts."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil


@dataclass
class Peak:
    megabytes: float = 0.0


def _megabytes(root: psutil.Process) -> float:
    total = 0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):  # it has just ended
            memory = process.memory_full_info()
            # Linux shares out the pages that processes have in common, such as torch's code.
            total += getattr(memory, "pss", memory.rss)
    return total / 1e6


@contextmanager
def peak_memory(root: psutil.Process) -> Iterator[Peak]:
    peak, done = Peak(), threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            with suppress(psutil.Error):
                peak.megabytes = max(peak.megabytes, _megabytes(root))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
