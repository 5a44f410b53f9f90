"""Finds the line on which the wrong entries depend, and none of the right ones."""

from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.drafts import Draft
from mytorch_lite.checks.locating.edits import nudges_of
from mytorch_lite.checks.locating.source import Lines
from mytorch_lite.checks.running.trials import Evidence, spread
from mytorch_lite.checks.values import Value, how_different, mismatches

MAX_LINES = 2
MAX_NUDGES = 40
CONFIRMATIONS = 4  # other failures, since on one small input many lines feed the same entries


def lines_behind(evidence: Evidence, example: Failure, drafts: list[Draft]) -> Lines:
    if example.problem != "values" or example.yours.dtype.kind != "f":
        return []
    wrong = _changed(example.observed, example.wanted)
    floats = [v.array for v in example.observed.values() if v.array is not None]
    if len(wrong) == sum(array.size for array in floats if array.dtype.kind == "f"):
        return []  # every line leads to the whole
    alike = [f for f in evidence.failures if (f.stage, f.problem) == (example.stage, "values")]

    def matches(failure: Failure) -> bool:
        nudged = evidence.trials.run(evidence.answer, failure.case)
        wrong = _changed(failure.observed, failure.wanted)
        return nudged is not None and _changed(nudged.observed, failure.observed) == wrong

    lines = []
    nudges = [(draft, edit) for draft in drafts for edit in nudges_of(draft.tree)]
    for draft, edit in nudges[:MAX_NUDGES]:
        with draft.edited(edit) as runnable:
            if runnable and all(map(matches, [example, *spread(alike, CONFIRMATIONS)])):
                lines.append((draft.original, edit.line))
    return lines if len(lines) <= MAX_LINES else []


def _changed(one: dict[str, Value], other: dict[str, Value]) -> set[tuple[str, int]]:
    """The entries that differ, each as a label and a position."""
    entries = set()
    for label in one.keys() & other.keys():
        a, b = one[label].array, other[label].array
        if a is not None and b is not None and how_different(one[label], other[label]) == "values":
            entries |= {(label, int(i)) for i in mismatches(a, b).ravel().nonzero()[0]}
    return entries
