"""The check of `rnn_step`."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch.nn.functional import linear

from mytorch_lite import Tensor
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
    plain = leaf([[0.7, -2.0]]), leaf([[0.6, 1.5]]), leaf([[0.5, -0.2], [0.3, 0.4]])
    for nonlinearity in ("tanh", "relu"):
        yield Case(leaf([[1000, -1000]]), *plain[1:], nonlinearity=nonlinearity)
        yield Case(*plain, nonlinearity=nonlinearity)
    for i, x in enumerate(plain):  # each in turn is all zeros, and then needs no gradient
        for other in (leaf(np.zeros(x.shape)), Tensor(x.data)):
            yield Case(*plain[:i], other, *plain[i + 1 :])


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
            "weight_hh is read the wrong way round",
            "Your new unit j gets the weights in column j. As in torch, they are in row j.",
            like=_step_with(lambda f, x, h, w: f(x + h @ w)),
        ),
        *(
            Mistake(
                "nonlinearity before the sum",
                "f applies to the whole sum, after the input's term and the state's are added.",
                like=_step_with(total),
            )
            for total in (
                lambda f, x, h, w: x + f(linear(h, w)),
                lambda f, x, h, w: f(x) + f(linear(h, w)),
            )
        ),
        Mistake(
            "states taken for columns",
            "This mixes the rows of `hidden`. Each is one sequence's state, and affects no other.",
            like=_step_with(lambda f, x, h, w: f(x + w @ h)),
        ),
        Mistake(
            "an elementwise product",
            "Here each new unit gets only one old unit. Every old unit must feed every new one.",
            like=_step_with(lambda f, x, h, w: f(x + h * w.T)),
        ),
    ],
)
