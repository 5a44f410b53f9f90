"""The framework's speed and memory, beside torch's: forward plus backward, one thread each.

docs/benchmarks.md gives the method.
"""

import gc
import os
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from statistics import median

# NumPy and torch read these as they load.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from benchmarks import workloads
from benchmarks.workloads import Work

Contest = Callable[[], tuple[Work, Work]]

PROCESSES = 7
SECONDS_A_PROCESS = 1.0
SHORTEST_TURN = 0.02
FEWEST_TURNS = 3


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


def race(work: str, make: Contest, target: float | None = None) -> Row:
    """In new processes: how a heap happens to lie can change either side's time by a third."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        results = sorted(pool.map(take_turns, [make] * PROCESSES))
    ratio, *times = results[PROCESSES // 2]
    measured = " / ".join(f"{seconds * 1e3:.1f} ms" for seconds in times)
    return Row(work, f"{measured}; {results[0][0]:.2f} to {results[-1][0]:.2f}", ratio, target)


def against_rivals() -> Iterator[Row]:
    # A Python number is a tensor to the learner's Mul and Add, which work out its gradient too.
    # Only a way round them would be faster, so that chain is reported and has no target.
    for kind, target in zip(workloads.CHAINS, (1.3, None), strict=True):
        name = f"3,000 chained ops on 8 numbers, {kind}"
        yield race(name, partial(workloads.chain, kind, 3000), target)
        yield race("the same, over HIPS autograd", partial(workloads.chain_and_hips, kind, 3000))
    packing = partial(workloads.packing, 64, 50)
    yield race("pack and unpack 64 sequences, lengths 1 to 50", packing, 0.35)
    layers = [("GRU", 50, 0.6), ("GRU", 500, 0.15), ("LSTM", 50, 0.8), ("RNN", 50, 1.2)]
    for mode, longest, target in layers:
        name = f"packed {mode}, batch 32, lengths 1 to {longest}"
        yield race(name, partial(workloads.recurrent, mode, 32, longest), target)
    for mode in ("GRU", "LSTM", "RNN"):
        single = partial(workloads.recurrent, mode, 32, 50, dtype="float32")
        yield race(f"packed {mode} in float32, lengths 1 to 50", single)
    for mode, longest, _ in layers:
        padded = partial(workloads.recurrent, mode, 32, longest, torch_pads=True)
        yield race(f"packed {mode} over torch's padded, lengths 1 to {longest}", padded)


def large_and_small(make: Callable[[int], workloads.Rivals], size: int) -> tuple[Work, Work]:
    return make(10 * size).ours, make(size).ours


def tenfold(what: str, make: Callable[[int], workloads.Rivals], size: int) -> Iterator[Row]:
    both = partial(large_and_small, make, size)
    yield race(f"{what} from {size:,} to {10 * size:,}: time", both, 13)
    peaks = [peak_memory(work) for work in both()]
    measured = f"{peaks[0] / 1e6:.1f} MB / {peaks[1] / 1e6:.1f} MB"
    yield Row("the same: peak memory", measured, peaks[0] / peaks[1], 13)


def growth() -> Iterator[Row]:
    yield from tenfold("chain, depth", partial(workloads.chain, "with tensors"), 3000)
    yield from tenfold("packing, longest", partial(workloads.packing, 64), 50)
    yield from tenfold("packing, batch", partial(workloads.packing, longest=50), 64)
    yield from tenfold("packing one of 10n beside n of length 1, n", workloads.uneven_packing, 200)
    yield from tenfold("packed GRU, longest", partial(workloads.recurrent, "GRU", 32), 50)
    yield from tenfold("packed GRU, batch", partial(workloads.recurrent, "GRU", longest=50), 32)
    yield memory_over_training()


def memory_over_training() -> Row:
    step = workloads.training_step()
    tracemalloc.start()
    held = []
    for steps in (100, 900):
        for _ in range(steps):
            step()
        gc.collect()  # empties Python's own caches of spare tuples
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    measured = f"{held[1] / 1e6:.2f} MB / {held[0] / 1e6:.2f} MB"
    return Row("memory held after 1,000 training steps, over 100", measured, held[1] / held[0], 1.1)


def main() -> int:
    missed = False
    for heading, rows in (("ours / torch's", against_rivals), ("large / small", growth)):
        print(f"| work | {heading} | ratio | target |\n|---|---|---|---|")
        for row in rows():
            print(row, flush=True)
            missed |= row.missed
        print()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
