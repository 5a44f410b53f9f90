"""The expected results of a case: computed by torch, or read from a recording of that."""

import hashlib
import pickle
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from mytorch_lite.checks.declaration import Case, Exercise
from mytorch_lite.checks.running.ties import stable_rows, stable_sort
from mytorch_lite.checks.torch_stand_in import TorchIsAbsent
from mytorch_lite.checks.values import Upstream, Values, snapshot

VISIBLE_SEED = 0

RECORDINGS: dict[str, bytes] = {}  # by exercise; each is of the visible seed


class VersionRaised(Exception):
    """The reference, or a wrong version of it, raised an error on this case."""


@dataclass(frozen=True)
class Expected:
    """What one torch version gives for one case.

    If it raised, `error` has the message. The stage that raised, and any after it, are None.
    """

    forward: Values | None = None
    upstream: Upstream = field(default_factory=dict)
    backward: Values | None = None
    error: str = ""

    @property
    def outputs(self) -> Values:
        if self.forward is None:
            raise VersionRaised(self.error)
        return self.forward

    @property
    def gradients(self) -> Values:
        if self.backward is None:
            raise VersionRaised(self.error)
        return self.backward

    def with_ties_as_in(self, observed: Values) -> "Expected":
        """Repack the result under the observed `sorted_indices`, if they are a valid sort."""
        sizes, stable, order = (
            getattr(values.get(f"result.{name}"), "array", None)
            for values, name in [
                (self.outputs, "batch_sizes"),
                (self.outputs, "sorted_indices"),
                (observed, "sorted_indices"),
            ]
        )
        if sizes is None or stable is None or order is None or order.dtype.kind not in "iu":
            return self
        if order.shape != stable.shape or (order[stable_sort(sizes, order)] != stable).any():
            return self
        rows = stable_rows(sizes, order)
        repacked = {
            "result.data": np.asarray(self.outputs["result.data"].array)[rows],
            "result.sorted_indices": order.astype(np.int64),
            "result.unsorted_indices": np.argsort(order).astype(np.int64),
        }
        outputs = {label: replace(self.outputs[label], array=a) for label, a in repacked.items()}
        upstream = {label: grad[rows] for label, grad in self.upstream.items()}
        return replace(self, forward=self.outputs | outputs, upstream=upstream)


@dataclass(frozen=True)
class Question:
    """What to ask torch about a case.

    version:  the reference, the wrong version of a known mistake, or the exercise's steps
    backward: whether gradients are wanted
    ones:     send back gradients of all ones, in place of random ones
    """

    case: Case
    version: Callable[..., Any]
    backward: bool
    ones: bool = False


def look_up(exercise: Exercise, question: Question, seed: int, position: int | None) -> Expected:
    """Answer from a recording if there is one, and else from torch."""
    if seed != VISIBLE_SEED or exercise.name not in RECORDINGS:
        from mytorch_lite.checks.running.torch_results import compute

        return compute(exercise, question, seed)
    try:
        results = _unpacked(RECORDINGS[exercise.name])
        return pickle.loads(results[key_of(exercise, question, position)])
    except KeyError:
        raise TorchIsAbsent(f"the recording of {exercise.name} lacks a result") from None


def key_of(exercise: Exercise, question: Question, position: int | None) -> tuple[Any, ...]:
    """Name a result in a recording. It holds the case's numbers, so other numbers find nothing."""
    case, digest = question.case, hashlib.sha256()
    for value in snapshot({"": (case.args, case.kwargs)}).values():
        if value.array is not None and value.array.dtype.kind in "biuf":
            digest.update(value.array.astype(np.float64).round(6).tobytes())
    version = [*exercise.versions, exercise.steps, exercise.backward_steps].index(question.version)
    return position, digest.digest()[:8], version, question.ones


def packed(results: dict[tuple[Any, ...], Expected]) -> bytes:
    """Return a recording. Only trusted code writes one, so it can be a pickle.

    Each result is pickled by itself, because a check needs only a few of them.
    """
    return zlib.compress(pickle.dumps({key: pickle.dumps(each) for key, each in results.items()}))


@cache
def _unpacked(recording: bytes) -> dict[tuple[Any, ...], bytes]:
    return pickle.loads(zlib.decompress(recording))
