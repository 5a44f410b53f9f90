"""Runs each answered lesson from top to bottom, training included, and reports its peak memory."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import nbformat
import psutil
from nbclient import NotebookClient

from benchmarks.memory import peak_memory
from mytorch_lite.course.resources import MASTERS

TARGET, WITH_GPT2 = 700, 1400  # MB


def run(notebook: Path) -> tuple[float, float]:
    """Seconds, and the megabytes of the kernel with whatever it starts."""
    client = NotebookClient(nbformat.read(notebook, as_version=4), force_raise_errors=True)
    with client.setup_kernel(cwd=str(notebook.parent)):
        start = perf_counter()
        with peak_memory(psutil.Process(client.km.provisioner.pid)) as peak:
            for index, cell in enumerate(client.nb.cells):
                client.execute_cell(cell, index)
        return perf_counter() - start, peak.megabytes


def main() -> int:
    print("| lesson | run all | peak memory | target |\n|---|---|---|---|")
    missed = False
    with TemporaryDirectory() as folder:
        notebooks = [Path(shutil.copy(m, folder)) for m in sorted(MASTERS.glob("*/*.ipynb"))]
        for notebook in notebooks:
            seconds, megabytes = run(notebook)
            target = WITH_GPT2 if notebook.stem == "14_gpt2" else TARGET
            missed |= megabytes >= target
            verdict = f"under {target} MB: {'met' if megabytes < target else 'MISSED'}"
            print(f"| {notebook.stem} | {seconds:.0f} s | {megabytes:.0f} MB | {verdict} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
