"""Times one piece of work against another. docs/benchmarks.md gives the method."""

import gc
import os
import time
import tracemalloc
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from statistics import median
from unittest.mock import patch

Work = Callable[[], object]
Contest = Callable[[], tuple[Work, Work]]

PROCESSES = 7
SECONDS_A_PROCESS = 1.0
SHORTEST_TURN = 0.02
FEWEST_TURNS = 3
SINGLE_CALLS = 50
# glibc returns a large heap to the system and keeps a small one. Only the larger of two sizes would
# then pay for fresh pages: a step in the cost, which says nothing about how the work grows.
KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**30), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    ratio: float
    target: float | None

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio > self.target

    def __str__(self) -> str:
        target = "none" if self.target is None else f"at most {self.target}"
        verdict = " **missed**" if self.missed else ""
        return f"| {self.work} | {self.measured} | {self.ratio:.2f} | {target}{verdict} |"


def cpu_time(work: Work, repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats


def peak_memory(work: Work) -> int:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def take_turns(make: Contest) -> tuple[float, float, float]:
    """The ratio of two times, and each of them."""
    ours, theirs = make()
    gc.freeze()  # or whoever sets off a full collection pays for a walk through torch's modules
    ours(), theirs()  # the first call pays for caches
    estimates = cpu_time(ours), cpu_time(theirs)
    our_repeats, their_repeats = (round(max(SHORTEST_TURN, *estimates) / t) for t in estimates)
    turns: list[tuple[float, float]] = []
    deadline = time.process_time() + SECONDS_A_PROCESS
    while len(turns) < FEWEST_TURNS or time.process_time() < deadline:
        turns.append((cpu_time(ours, our_repeats), cpu_time(theirs, their_repeats)))
    mine, others = zip(*turns, strict=True)
    return median(a / b for a, b in turns), median(mine), median(others)


def best_single_calls(make: Contest) -> tuple[float, float, float]:
    """Like `take_turns`, but the sides alternate call by call, and each one's quickest counts."""
    ours, theirs = make()
    gc.freeze()
    calls = [(cpu_time(ours), cpu_time(theirs)) for _ in range(SINGLE_CALLS)]
    mine, others = map(min, zip(*calls, strict=True))
    return mine / others, mine, others


def race(
    work: str,
    make: Contest,
    target: float | None = None,
    processes: int = PROCESSES,
    method: Callable[[Contest], tuple[float, float, float]] = take_turns,
) -> Row:
    """In new processes: how a heap happens to lie can change either side's time by a third."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        results = sorted(pool.map(method, [make] * processes))
    ratio, *times = results[processes // 2]
    measured = " / ".join(f"{seconds * 1e3:.1f} ms" for seconds in times)
    return Row(work, f"{measured}; {results[0][0]:.2f} to {results[-1][0]:.2f}", ratio, target)


def tenfold(what: str, large_and_small: Contest) -> Iterable[Row]:
    with patch.dict(os.environ, KEEP_FREED_MEMORY):
        timed = race(f"{what}: time", large_and_small, 13)
    yield timed
    large, small = (peak_memory(work) for work in large_and_small())
    yield Row(
        "the same: peak memory", f"{large / 1e6:.1f} MB / {small / 1e6:.1f} MB", large / small, 13
    )


def print_table(heading: str, rows: Iterable[Row]) -> bool:
    """Return whether any row missed its target."""
    print(f"| work | {heading} | ratio | target |\n|---|---|---|---|")
    missed = False
    for row in rows:
        print(row, flush=True)
        missed |= row.missed
    print()
    return missed
