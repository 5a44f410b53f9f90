"""The capstone's time and accuracy, and what packing buys: `python -m benchmarks.capstone`."""

import os

# One core. NumPy reads these as it is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import sys
import time

import nbformat
import numpy as np

from benchmarks.widgets import slowest_redraw
from mytorch_lite.capstone import first_losses, load_words, stress_explorer, train
from mytorch_lite.capstone.training import Run
from mytorch_lite.capstone.words import shares
from mytorch_lite.course.resources import MASTERS

SEEDS = range(3)


def model_answers() -> list:
    names: dict = {"__name__": "capstone"}
    for cell in nbformat.read(MASTERS / "11_capstone" / "11_capstone.ipynb", as_version=4).cells:
        is_answer = cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution")
        if is_answer or "setup" in cell.metadata.get("tags", []):
            exec(cell.source, names)
    return [names["collate"], names["StressModel"], names["training_step"]]


def measure(answers: list, padded: bool) -> np.ndarray:
    """CPU seconds of training, accuracy in batches and accuracy word by word, for each seed."""
    rows = []
    for seed in SEEDS:
        start = time.process_time()
        run = train(*answers, padded=padded, seed=seed)
        rows.append((time.process_time() - start, run.accuracy(), run.accuracy(batch_size=1)))
    return np.transpose(rows)


def spread(values: np.ndarray, form: str = ".1%") -> str:
    return f"{values.mean():{form}} ({values.min():{form}} to {values.max():{form}})"


def main() -> bool:
    answers = model_answers()
    seconds, batched, alone = measure(answers, padded=False)
    padded_seconds, padded_batched, padded_alone = measure(answers, padded=True)
    gap = np.abs(np.diff(first_losses(*answers))).max()
    redraw = 1000 * slowest_redraw(stress_explorer(Run(answers)))
    rows = [
        ("packed: CPU seconds to train", spread(seconds, ".1f"), "under 60", seconds.max() < 60),
        ("packed: held-out accuracy", spread(batched), "at least 79%", batched.min() >= 0.79),
        ("packed: one word at a time", spread(alone), "the same", (alone == batched).all()),
        ("padded: CPU seconds to train", spread(padded_seconds, ".1f"), "", True),
        ("padded: held-out accuracy", spread(padded_batched), "", True),
        ("padded: one word at a time", spread(padded_alone), "", True),
        ("always the commonest class", f"{shares(load_words()[1]).max():.1%}", "", True),
        ("first losses: largest gap to torch's", f"{gap:.0e}", "under 1e-10", gap < 1e-10),
        ("`stress_explorer`: a redraw", f"{redraw:.1f} ms", "20 ms", redraw <= 20),
    ]
    print(f"| capstone, on one core | mean (range) of {len(SEEDS)} seeds | target |\n|---|---|---|")
    for name, measured, target, met in rows:
        print(f"| {name} | {measured} | {target}{'' if met else ': MISSED'} |")
    return not all(met for *_, met in rows)


if __name__ == "__main__":
    sys.exit(main())
