"""The check of `has_leak`, which must tell layers that leak from layers that do not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.exercises.shared.end_to_end import offsets
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.nn.validation import require_cu_seqlens
from mytorch_lite.validation import require_tensor

ROUNDING = 1e-9  # a smaller weight is no leak

# Weights for a row that is further back, one back, the same, one ahead and further ahead.
_NONE, _ALL, _EARLIER = (0, 0, 0, 0, 0), (1, 1, 1, 1, 1), (1, 1, 1, 0, 0)


@dataclass(frozen=True)
class _Layer:
    """Adds to each row some of the others. It is all numbers: no name gives the answer away."""

    own: tuple[float, ...]  # the weights of the rows of its own sequence
    others: tuple[float, ...] = _NONE  # those of other sequences' rows
    scale: float = 1  # of `others`
    sequences: tuple[int, int] | None = None  # only the first sees another, which is the second
    rows: tuple[int, int] | None = None  # the same for two rows
    centred: bool = False
    one_column: bool = False
    bias: float = 0

    def __call__(self, x: Tensor, cu_seqlens: np.ndarray) -> Tensor:
        require_tensor("x", x, ("N", "E"))
        require_cu_seqlens(cu_seqlens, len(x))
        seen = x
        if self.centred:  # with a weight for each column, so that they do not add up to 0
            seen = (x - x.mean(1, keepdims=True)) * np.arange(1.0, x.shape[1] + 1)
        if self.one_column:
            seen = x * np.eye(x.shape[1])[-1]
        return x + Tensor(self.weights(cu_seqlens)) @ seen + self.bias

    def weights(self, cu_seqlens: np.ndarray) -> np.ndarray:
        i, j = np.indices((cu_seqlens[-1], cu_seqlens[-1]))
        a, b = (np.searchsorted(cu_seqlens, rows, side="right") - 1 for rows in (i, j))
        distance = np.clip(j - i, -2, 2) + 2
        others = np.array(self.others, float)[distance] * self.scale
        for pair, (looking, seen) in [(self.sequences, (a, b)), (self.rows, (i, j))]:
            if pair:
                others *= (looking == pair[0]) & (seen == pair[1])
        return np.where(a == b, np.array(self.own, float)[distance], others)


_BACK, _AHEAD = (0, 1, 0, 0, 0), (0, 0, 0, 1, 0)
_TINY = "gives other sequences a weight of 1e-8"
_LAYERS = {
    "treats each row by itself": _Layer((0, 0, 1, 0, 0)),
    "looks at the earlier rows of its own sequence": _Layer(_EARLIER),
    "looks at all of its own sequence": _Layer(_ALL),
    "is right, but rounds differently in a batch": _Layer(_ALL, _ALL, 1e-13),
    "looks at all earlier rows": _Layer(_EARLIER, _EARLIER),
    "looks at all later rows": _Layer(_EARLIER[::-1], _EARLIER[::-1]),
    "looks one row back, also over a boundary": _Layer(_BACK, _BACK),
    "looks one row ahead, also over a boundary": _Layer(_AHEAD, _AHEAD),
    "lets only sequence 2 look at sequence 1": _Layer(_NONE, _ALL, sequences=(2, 1)),
    "lets only sequence 1 look at sequence 2": _Layer(_NONE, _ALL, sequences=(1, 2)),
    "lets only sequence 0 look at sequence 2": _Layer(_NONE, _ALL, sequences=(0, 2)),
    "gives other sequences a weight of 0.01": _Layer(_ALL, _ALL, 0.01),
    "adds a thousandth of row 0 to row 3": _Layer(_NONE, _ALL, 0.001, rows=(3, 0)),
    "adds row 3 to row 6": _Layer(_NONE, _ALL, rows=(6, 3)),
    _TINY: _Layer(_ALL, _ALL, 1e-8),
    f"{_TINY}, and adds 100000 to every entry": _Layer(_ALL, _ALL, 1e-8, bias=1e5),
    "subtracts each row's mean, as layer norm does, and then looks at all earlier rows": _Layer(
        _EARLIER, _EARLIER, centred=True
    ),
    "looks at all earlier rows, but only in the last column": _Layer(
        _EARLIER, _EARLIER, one_column=True
    ),
}


def _goes_only(triangle: Callable[..., Any]) -> Callable[[Failure], bool]:
    """Make a test of whether a layer leaks, with all its leaks in this triangle of its weights."""

    def goes(f: Failure) -> bool:
        leaks = replace(f["layer"], own=_NONE).weights(f["cu_seqlens"])
        return leaks.any() and (triangle(leaks) == leaks).all()

    return goes


_missed = partial(Mistake, "misses a leak", when=lambda f: f.problem == "values" and f.expected)
_MISSED = [
    _missed(
        "It misses only tiny leaks. A difference above 1e-9 counts, however large the results are.",
        hints={
            r"^(?!.*rtol=).*np\.\w+close\(": "NumPy's test also allows a relative difference.",
            r"^(?!.*atol=).*np\.\w+close\(": "NumPy's test allows 1e-8 by default.",
        },
        only_if=lambda f: f["layer"].scale == 1e-8,
    ),
    _missed(
        "It misses only a layer that ignores a change if all the entries of a row change alike.",
        only_if=lambda f: f["layer"].centred,
    ),
    _missed(
        "It misses only leaks that lower the result. A difference counts whatever its sign.",
        only_if=lambda f: (f["x"] < 0).all(),
    ),
    _missed("Each missed leak goes into an earlier sequence.", only_if=_goes_only(np.triu)),
    _missed("Each missed leak goes into a later sequence.", only_if=_goes_only(np.tril)),
    _missed(
        "The comment below says what this layer does. That is a leak: some entry of the result "
        "depends on some entry of another sequence, and one such pair is enough."
    ),
]
_FALSE_ALARM = Mistake(
    "reports a leak that is not there",
    "The comment below says what this layer does. That is no leak: a row may depend on its own "
    "sequence, and a difference below 1e-9 is rounding.",
    when=lambda f: f.problem == "values" and f.yours,
)


def _torch_has_leak(layer: _Layer, x: torch.Tensor, cu_seqlens: np.ndarray) -> bool:
    within = torch.block_diag(*(torch.ones(n, n) for n in np.diff(cu_seqlens))).bool()
    return bool((torch.from_numpy(layer.weights(cu_seqlens))[~within] > ROUNDING).any())


def _case(about: str, x: np.ndarray, *lengths: int) -> Case:
    call = f"has_leak(layer, x, cu_seqlens={offsets(*lengths).tolist()})\n# layer {about}"
    return Case(_LAYERS[about], Tensor(x), offsets(*lengths), shown_as=call)


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for sign, lengths in [(1, (2, 3, 2)), (-1, (3, 1, 2, 2))]:
        for about in rng.permutation(list(_LAYERS)):  # so that no place gives the answer away
            x = np.abs(numbers(rng, sum(lengths), 2))  # with one sign, no two leaks cancel
            x[0] = 0.9, 0.4  # so that no leak is as small as rounding
            yield _case(about, sign * x, *lengths)
    yield _case(_TINY, 0.1 + np.abs(numbers(rng, 8, 2)) / 30, 4, 4)  # a leak of 4e-9 to 8e-9


EXERCISE = Exercise("has_leak", _torch_has_leak, _cases, [*_MISSED, _FALSE_ALARM], judge="expected")
