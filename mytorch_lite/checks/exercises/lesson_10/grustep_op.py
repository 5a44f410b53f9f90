"""The check of `GRUStep`."""

from typing import Any

import torch

from mytorch_lite.checks.declaration import Exercise, Mistake
from mytorch_lite.checks.exercises.shared.gru import (
    FORWARD_MISTAKES,
    cell_with,
    gru_cases,
    gru_cell,
    gru_steps,
)
from mytorch_lite.checks.exercises.shared.steps import gradients_of


def _sloped(value: Any, *slopes: tuple[Any, Any]) -> Any:
    """Return `value`, with only these derivatives: `slope` for each pair (x, slope)."""
    changes = [(x - x.detach()) * torch.as_tensor(slope).detach() for x, slope in slopes]
    return value.detach() + sum(changes)


_BACKWARD = [
    Mistake(
        "forgets the direct path to hidden",
        "h is used twice: in the product with the weights, and in z * h. Add both gradients.",
        like=cell_with(mix=lambda n, h, z: torch.lerp(n, h.detach(), z)),
    ),
    Mistake(
        "forgets the path through the gates",
        "h is used twice: in z * h, and in the product with the weights. Add both gradients.",
        like=cell_with(recurrent=lambda h, w, b: h.detach() @ w.T + b),
    ),
    Mistake(
        "one gradient for x_n and u_n",
        "x_n enters the tanh as it is, but u_n enters times r. So the last third of the state's "
        "gradient is not the last third of `projected`'s.",
        like=cell_with(reset=lambda s: _sloped(s.r * s.u_n, (s.r, s.u_n), (s.u_n, 1))),
    ),
    Mistake(
        "skips the sigmoid's derivative",
        "That is the gradient of r and z themselves. It has still to go back through the sigmoid.",
        like=cell_with(gate=lambda a: _sloped(a.sigmoid(), (a, 1))),
    ),
    Mistake(
        "skips the tanh's derivative",
        "That is the gradient of n itself. It has still to go back through the tanh.",
        like=cell_with(squash=lambda a: _sloped(a.tanh(), (a, 1))),
    ),
]


EXERCISE = Exercise(
    "GRUStep",
    gru_cell,
    gru_cases,
    FORWARD_MISTAKES + _BACKWARD,
    by_hand=True,
    steps=gru_steps,
    backward_steps=gradients_of(gru_steps),
)
