"""The check of `has_leak`, which must tell layers that leak from layers that do not."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.end_to_end import offsets
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.nn.validation import require_cu_seqlens
from mytorch_lite.validation import require_tensor

# Each layer adds to row i some rows j, weighted by a function of i, j and their sequences a, b.
_Weights = Callable[[Any, Any, Any, Any], Any]
_SOUND: dict[str, _Weights] = {
    "treats each row by itself": lambda i, j, a, b: i == j,
    "looks at the earlier rows of its own sequence": lambda i, j, a, b: (a == b) & (j <= i),
    "looks at all of its own sequence": lambda i, j, a, b: a == b,
    "is right, but rounds differently in a batch": lambda i, j, a, b: (a == b) + 1e-13 * (a != b),
}
_CENTRED = "subtracts each row's mean, as layer norm does, and then looks at all earlier rows"
_ONE_COLUMN = "looks at all earlier rows, but only in the last column"
_LEAKY: dict[str, _Weights] = {
    "looks at all earlier rows": lambda i, j, a, b: j <= i,
    "looks at all later rows": lambda i, j, a, b: j >= i,
    "looks one row back, also over a boundary": lambda i, j, a, b: j == i - 1,
    "looks one row ahead, also over a boundary": lambda i, j, a, b: j == i + 1,
    "lets only sequence 2 look at sequence 1": lambda i, j, a, b: (a == 2) & (b == 1),
    "lets only sequence 1 look at sequence 2": lambda i, j, a, b: (a == 1) & (b == 2),
    "lets only sequence 0 look at sequence 2": lambda i, j, a, b: (a == 0) & (b == 2),
    "gives other sequences a weight of 0.01": lambda i, j, a, b: (a == b) + 0.01 * (a != b),
    "adds a thousandth of row 0 to row 3": lambda i, j, a, b: (
        0.001 * (i == 3) * (j == 0) * (a != b)
    ),
    "gives other sequences a weight of 1e-8": lambda i, j, a, b: (a == b) + 1e-8 * (a != b),
    _CENTRED: lambda i, j, a, b: j <= i,
    _ONE_COLUMN: lambda i, j, a, b: j <= i,
}

_MISSED = Mistake(
    "misses a leak",
    "Every sequence must be tested against all the others, on all of its rows. A difference may "
    "be positive or negative, in one row only, and tiny: `np.allclose` overlooks it unless you set "
    "both `atol` and `rtol`. If you change the other rows, change each entry by another amount: a "
    "layer may ignore a common shift.",
)
_FALSE_ALARM = Mistake(
    "reports a leak that is not there",
    "A row may depend on any row of its own sequence, and results may differ by rounding. The "
    "offsets that `layer` gets must describe the rows that it gets.",
)


def _layer(name: str) -> Callable[[Tensor, np.ndarray], Tensor]:
    weights = (_SOUND | _LEAKY)[name]

    def layer(x: Tensor, cu_seqlens: np.ndarray) -> Tensor:
        require_tensor("x", x, ("N", "E"))
        require_cu_seqlens(cu_seqlens, len(x))
        rows = np.arange(len(x))
        owners = np.searchsorted(cu_seqlens, rows, side="right") - 1
        seen = x
        if name == _CENTRED:  # with a weight for each column, lest they add up to 0
            seen = (x - x.mean(1, keepdims=True)) * np.arange(1.0, x.shape[1] + 1)
        if name == _ONE_COLUMN:
            seen = x * np.eye(x.shape[1])[-1]
        return x + Tensor(weights(rows[:, None], rows, owners[:, None], owners) * 1.0) @ seen

    return layer


def _judge(answer: Callable[..., Any], layer: str, x: Tensor, cu_seqlens: np.ndarray) -> bool:
    before = x.data.copy()
    verdict = answer(_layer(layer), x, cu_seqlens)
    if not np.array_equal(x.data, before):
        return False  # the changed input is reported, and it explains any wrong verdict
    if not isinstance(verdict, bool | np.bool_):
        raise Violation(f"it must return True or False, but returned {verdict!r:.60}")
    if verdict != (layer in _LEAKY):
        mistake = _FALSE_ALARM if verdict else _MISSED
        raise Violation(f"it returned {verdict} for a layer that {layer}", mistake)
    return bool(verdict)


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for sign, lengths in [(1, (2, 3, 2)), (-1, (3, 1, 2, 2))]:
        for layer in _SOUND | _LEAKY:
            # With one sign, no two leaks cancel.
            x = Tensor(sign * np.abs(numbers(rng, sum(lengths), 2)))
            x.data[0] = sign * 0.9, sign * 0.4  # so that no leak is as small as rounding
            call = f"has_leak(layer, x, cu_seqlens={offsets(*lengths).tolist()})\n# layer {layer}"
            yield Case(layer, x, offsets(*lengths), shown_as=call)


EXERCISE = Exercise(
    "has_leak", lambda layer, x, cu_seqlens: layer in _LEAKY, _cases, drive=_judge, judge="expected"
)
