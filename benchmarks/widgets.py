"""Times every widget from a change of a control to the new picture's HTML, in the kernel.

Each control is moved through its settings. A setting's time is the median of several visits,
and a widget's time is that of its slowest setting.
"""

import inspect
import sys
from collections.abc import Iterator
from statistics import median
from time import perf_counter
from typing import Any

import ipywidgets

from mytorch_lite import widgets
from mytorch_lite.course.syllabus import MODEL_ANSWERS
from mytorch_lite.widgets.toolkit.explorer import Explorer

TARGET = 0.020
VISITS = 7
LARGEST_BATCH = "1, 10, 2, 9, 3, 8, 4, 3"


def arguments(name: str) -> list[Any]:
    """Model answers for whatever a widget can take from the learner, which is its slower path."""
    if name == "derivative_explorer":
        return [a.load() for a in MODEL_ANSWERS.values() if a.lesson == "01_tensor_ops"]
    parameters = inspect.signature(getattr(widgets, name)).parameters
    return [MODEL_ANSWERS[p].load() for p in parameters if p in MODEL_ANSWERS]


def explorers() -> Iterator[tuple[str, Explorer]]:
    for name in widgets.__all__:
        if name.endswith("_explorer"):
            yield f"`{name}`", getattr(widgets, name)(*arguments(name))
    largest = widgets.packing_explorer(*arguments("packing_explorer"))
    largest.controls["lengths"].value = LARGEST_BATCH
    yield "`packing_explorer`, largest batch", largest


def settings(control: ipywidgets.ValueWidget) -> list[tuple[str, Any]]:
    """Traits to set one after another, each to a new value."""
    if hasattr(control, "options"):
        return [("index", index) for index in range(len(control.options))]
    if isinstance(control.value, bool):
        values = [not control.value, control.value]
    elif isinstance(control.value, str):
        values = [control.value + " ", control.value]
    elif isinstance(control.value, tuple):
        values = [(control.min, control.max), control.value]
    else:
        values = [control.min, control.max, control.value]
    return [("value", value) for value in values]


def seconds_to_set(control: ipywidgets.ValueWidget, trait: str, value: Any) -> float:
    start = perf_counter()
    setattr(control, trait, value)
    return perf_counter() - start


def slowest_redraw(explorer: Explorer) -> float:
    medians = []
    for control in explorer.controls.values():
        tour = settings(control)
        tours = [[seconds_to_set(control, *setting) for setting in tour] for _ in range(VISITS)]
        medians += map(median, zip(*tours, strict=True))
    return max(medians)


def main() -> int:
    times = {name: slowest_redraw(explorer) for name, explorer in explorers()}
    print("| widget | slowest redraw | target | |\n|---|---|---|---|")
    for name, seconds in times.items():
        verdict = "met" if seconds <= TARGET else "MISSED"
        print(f"| {name} | {seconds * 1000:.1f} ms | {TARGET * 1000:.0f} ms | {verdict} |")
    return int(max(times.values()) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
