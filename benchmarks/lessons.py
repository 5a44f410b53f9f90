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
from mytorch_lite.common.resources import MASTERS

TARGET = 700  # MB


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
    print(f"| lesson | run all | peak memory | under {TARGET} MB |\n|---|---|---|---|")
    peaks = []
    with TemporaryDirectory() as folder:
        notebooks = [Path(shutil.copy(m, folder)) for m in sorted(MASTERS.glob("*/*.ipynb"))]
        for notebook in notebooks:
            seconds, megabytes = run(notebook)
            peaks.append(megabytes)
            verdict = "met" if megabytes < TARGET else "MISSED"
            print(f"| {notebook.stem} | {seconds:.0f} s | {megabytes:.0f} MB | {verdict} |")
    return int(max(peaks) >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
