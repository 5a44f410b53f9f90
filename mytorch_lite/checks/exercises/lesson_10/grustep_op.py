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
        "the bias's gradient has a row for each sequence",
        "`bias_hh` was broadcast to every row of the batch, so its gradient sums over the rows.",
        when=lambda f: f.label.endswith("bias_hh") and f.yours.shape == f["projected"].shape,
    ),
    Mistake(
        "the weight's gradient is transposed",
        "`forward` multiplied by the transpose of `weight_hh`. Its gradient is (3H, H) as well.",
        when=lambda f: f.label.endswith("weight_hh") and f.yours_is(f.expected.T),
    ),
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
        "h where u_n belongs",
        "r multiplied u_n, the last third of the state's product, and not the state itself. Keep "
        "u_n on `ctx`.",
        like=cell_with(reset=lambda s: _sloped(s.r * s.u_n, (s.r, s.h), (s.u_n, s.r))),
    ),
    Mistake(
        "r's gradient misses u_n",
        "r multiplied u_n, so u_n is a factor of the gradient that goes back to r.",
        like=cell_with(reset=lambda s: _sloped(s.r * s.u_n, (s.r, 1), (s.u_n, s.r))),
    ),
    Mistake(
        "only the bias's gradient is wrong",
        "`bias_hh` was added to every row of the state's product, so its gradient comes from that "
        "product's, and from every row of it.",
        when=lambda f: f.label.endswith("bias_hh") and f.problem == "values",
    ),
    *(
        Mistake(
            "z's gradient misses a term",
            "z stands twice in (1 - z) * n + z * h, once with a minus sign. Both count.",
            like=cell_with(mix=mix),
        )
        for mix in (
            lambda n, h, z: (1 - z.detach()) * n + z * h,
            lambda n, h, z: (1 - z) * n + z.detach() * h,
        )
    ),
    Mistake(
        "z's gradient has the wrong sign",
        "As z grows, the result moves away from n and towards h.",
        like=cell_with(mix=lambda n, h, z: torch.lerp(n, h, _sloped(z, (z, -1)))),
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
    Mistake(
        "tanh applied twice",
        "n is the tanh's result already, and the derivative is written in terms of that result.",
        like=cell_with(squash=lambda a: _sloped(a.tanh(), (a, 1 - a.tanh().tanh() ** 2))),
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
