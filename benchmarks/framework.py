"""The framework's speed and memory, beside torch's: forward plus backward, one thread each.

docs/benchmarks.md gives the method.
"""

import gc
import os
import sys
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from functools import partial

# NumPy and torch read these as they load.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from benchmarks import workloads
from benchmarks.timing import Row, Work, best_single_calls, print_table, race, tenfold


def against_rivals() -> Iterator[Row]:
    # A Python number is a tensor to the learner's Mul and Add, which work out its gradient too.
    # Only a way round them would be faster, so that chain is reported and has no target.
    for kind, target in zip(workloads.CHAINS, (1.5, None), strict=True):
        name = f"3,000 chained ops on 8 numbers, {kind}"
        yield race(name, partial(workloads.chain, kind, 3000), target)
        yield race("the same, over HIPS autograd", partial(workloads.chain_and_hips, kind, 3000))
    packing = partial(workloads.packing, 64, 50)
    yield race("pack and unpack 64 sequences, lengths 1 to 50", packing, 0.35)
    layers = [("GRU", 50, 0.6), ("GRU", 500, 0.15), ("LSTM", 50, 0.8), ("RNN", 50, 1.2)]
    for mode, longest, target in layers:
        name = f"packed {mode}, batch 32, lengths 1 to {longest}"
        yield race(name, partial(workloads.recurrent, mode, 32, longest), target)
    gru = partial(workloads.recurrent, "GRU", 32, 50)
    yield race(
        "packed GRU, lengths 1 to 50, best single calls", gru, 0.65, method=best_single_calls
    )
    for mode, limit in [("GRU", 0.7), ("LSTM", None), ("RNN", None)]:
        single = partial(workloads.recurrent, mode, 32, 50, dtype="float32")
        yield race(f"packed {mode} in float32, lengths 1 to 50", single, limit)
    for mode, longest, _ in layers:
        padded = partial(workloads.recurrent, mode, 32, longest, torch_pads=True)
        yield race(f"packed {mode} over torch's padded, lengths 1 to {longest}", padded)


def large_and_small(make: Callable[[int], workloads.Rivals], size: int) -> tuple[Work, Work]:
    return make(10 * size).ours, make(size).ours


def grown(what: str, make: Callable[[int], workloads.Rivals], size: int) -> Iterable[Row]:
    return tenfold(f"{what} from {size:,} to {10 * size:,}", partial(large_and_small, make, size))


def growth() -> Iterator[Row]:
    yield from grown("chain, depth", partial(workloads.chain, "with tensors"), 3000)
    yield from grown("packing, longest", partial(workloads.packing, 64), 50)
    yield from grown("packing, batch", partial(workloads.packing, longest=50), 64)
    yield from grown("packing one of 10n beside n of length 1, n", workloads.uneven_packing, 200)
    yield from grown("packed GRU, longest", partial(workloads.recurrent, "GRU", 32), 50)
    yield from grown("packed GRU, batch", partial(workloads.recurrent, "GRU", longest=50), 32)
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
    slow = print_table("ours / torch's", against_rivals())
    grows = print_table("large / small", growth())
    return int(slow or grows)


if __name__ == "__main__":
    sys.exit(main())
