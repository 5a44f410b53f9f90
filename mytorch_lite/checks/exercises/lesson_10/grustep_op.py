"""The check of `GRUStep`."""

from dataclasses import replace
from functools import partial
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


def _with_right_gradients(wrong_cell: Any, *args: Any) -> Any:
    """On zeros a wrong forward may be right, and a backward written by hand then passes."""
    return _sloped(wrong_cell(*args), (gru_cell(*args), 1))


_FORWARD = [
    replace(m, like=partial(_with_right_gradients, m.like)) for m in FORWARD_MISTAKES if m.like
]
_BACKWARD = [
    Mistake(
        "the bias's gradient has a row for each sequence",
        "All rows of the batch share one `bias_hh`. Its gradient has its shape, (3H,), for every "
        "B.",
        when=lambda f: f.label.endswith("bias_hh") and f.yours.shape == f["projected"].shape,
    ),
    Mistake(
        "the weight's gradient is transposed",
        "Entry [i, j] of the gradient belongs to `weight_hh[i, j]`, so it is (3H, H) as well.",
        when=lambda f: f.label.endswith("weight_hh") and f.yours_is(f.expected.T),
    ),
    Mistake(
        "forgets the direct path to hidden",
        "`hidden` gets only the gradient that comes through u. It is also used in z * h.",
        like=cell_with(mix=lambda n, h, z: torch.lerp(n, h.detach(), z)),
    ),
    Mistake(
        "forgets the path through the gates",
        "`hidden` gets only the gradient that comes through z * h. It is also used in u.",
        like=cell_with(recurrent=lambda h, w, b: h.detach() @ w.T + b),
    ),
    Mistake(
        "one gradient for x_n and u_n",
        "u_n gets the same gradient as x_n. They must differ: x_n enters the tanh as it is, but "
        "u_n enters times r.",
        like=cell_with(reset=lambda s: _sloped(s.r * s.u_n, (s.r, s.u_n), (s.u_n, 1))),
    ),
    Mistake(
        "h where u_n belongs",
        "r gets the gradient that it would get from r * h. But what r multiplied was u_n.",
        like=cell_with(reset=lambda s: _sloped(s.r * s.u_n, (s.r, s.h), (s.u_n, s.r))),
    ),
    Mistake(
        "r's gradient misses u_n",
        "r multiplied u_n, so u_n is a factor of the gradient that goes back to r.",
        like=cell_with(reset=lambda s: _sloped(s.r * s.u_n, (s.r, 1), (s.u_n, s.r))),
    ),
    Mistake(
        "only the bias's gradient is wrong",
        "`bias_hh` reaches the result only as a part of u.",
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
        "The inputs of r and z get the gradients of r and z themselves, without the sigmoid's "
        "slope.",
        like=cell_with(gate=lambda a: _sloped(a.sigmoid(), (a, 1))),
    ),
    Mistake(
        "skips the tanh's derivative",
        "The input of n gets the gradient of n itself, without the tanh's slope.",
        like=cell_with(squash=lambda a: _sloped(a.tanh(), (a, 1))),
    ),
    Mistake(
        "the tanh's slope at the wrong point",
        "The tanh's slope is taken at n, which is its result. It must be the slope at its input.",
        like=cell_with(squash=lambda a: _sloped(a.tanh(), (a, 1 - a.tanh().tanh() ** 2))),
    ),
    Mistake(
        "the sigmoid's slope at the wrong point",
        "The slopes are taken at r and z, which are results. They must be those at the inputs.",
        like=cell_with(gate=lambda a: _sloped(s := a.sigmoid(), (a, s.sigmoid() * (-s).sigmoid()))),
    ),
]


EXERCISE = Exercise(
    "GRUStep",
    gru_cell,
    gru_cases,
    FORWARD_MISTAKES + _FORWARD + _BACKWARD,
    by_hand=True,
    steps=gru_steps,
    backward_steps=gradients_of(gru_steps),
)
