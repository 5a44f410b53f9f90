"""The check of `rnn_step`."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch.nn.functional import linear

from mytorch_lite.checks.declaration import Case, Exercise, Mistake
from mytorch_lite.checks.inputs import leaf, numbers, tensor


def _torch_step(
    projected: torch.Tensor,
    hidden: torch.Tensor,
    weight_hh: torch.Tensor,
    nonlinearity: str = "tanh",
) -> torch.Tensor:
    cell = torch.rnn_relu_cell if nonlinearity == "relu" else torch.rnn_tanh_cell
    return cell(projected, hidden, torch.eye(len(weight_hh), dtype=hidden.dtype), weight_hh)


def _step_cases(rng: np.random.Generator) -> Iterator[Case]:
    for batch, size in [(1, 1), (1, 2), (2, 2), (3, 1), (2, 3), (5, 4)]:
        # Small weights keep tanh off its flat ends; the third decimal keeps relu off its corner.
        projected, weight = (
            numbers(rng, batch, size) + 0.005,
            (numbers(rng, size, size) / 3).round(1),
        )
        arguments = leaf(projected), tensor(rng, batch, size), leaf(weight)
        yield Case(*arguments)
        yield Case(*arguments, nonlinearity="relu")
    yield Case(leaf([[1000, -1000]]), tensor(rng, 1, 2), tensor(rng, 2, 2))
    for nonlinearity in ("tanh", "relu"):
        weight = leaf([[0.5, -0.2], [0.3, 0.4]])
        yield Case(leaf([[0.7, -2.0]]), leaf([[0.6, 1.5]]), weight, nonlinearity=nonlinearity)


def _step_with(total: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """A step that computes `total(f, projected, hidden, weight_hh)`."""
    return lambda projected, hidden, weight_hh, nonlinearity="tanh": total(
        getattr(torch, nonlinearity), projected, hidden, weight_hh
    )


EXERCISE = Exercise(
    "rnn_step",
    _torch_step,
    _step_cases,
    [
        Mistake(
            "no nonlinearity",
            "This is the sum before f. Without f, any number of steps is one linear map.",
            like=_step_with(lambda f, x, h, w: x + linear(h, w)),
        ),
        Mistake(
            "ignores nonlinearity",
            "This is always tanh. The argument `nonlinearity` says which f to apply.",
            like=_step_with(lambda f, x, h, w: torch.tanh(x + linear(h, w))),
        ),
        Mistake(
            "ignores nonlinearity",
            "This is always ReLU. The argument `nonlinearity` says which f to apply.",
            like=_step_with(lambda f, x, h, w: torch.relu(x + linear(h, w))),
        ),
        Mistake(
            "weight not transposed",
            "As in torch, row j of `weight_hh` holds the weights of new unit j. The matrix is "
            "square, so no shape error warns you.",
            like=_step_with(lambda f, x, h, w: f(x + h @ w)),
        ),
        Mistake(
            "nonlinearity on one term",
            "f applies to the whole sum, after the input's term and the state's are added.",
            like=_step_with(lambda f, x, h, w: x + f(linear(h, w))),
        ),
        Mistake(
            "states taken for columns",
            "Each sequence's state is a row of `hidden`, (B, H), so the weight multiplies it "
            "from the right.",
            like=_step_with(lambda f, x, h, w: f(x + w @ h)),
        ),
        Mistake(
            "an elementwise product",
            "`*` multiplies entry by entry. Every old unit feeds every new one, which takes a "
            "matrix product, `@`.",
            like=_step_with(lambda f, x, h, w: f(x + h * w.T)),
        ),
    ],
)
