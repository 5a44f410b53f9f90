"""torch's GRU cell, inputs for it, and wrong versions of it."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from mytorch_lite.checks.declaration import Case, Mistake
from mytorch_lite.checks.exercises.shared.frames import variables_of
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.inputs import leaf, numbers
from mytorch_lite.validation import require_multipliable


def gru_cell(projected: Any, hidden: Any, weight_hh: Any, bias_hh: Any) -> torch.Tensor:
    """torch's cell, with input weights that leave `projected` as it is."""
    identity = torch.eye(len(weight_hh), dtype=torch.float64)
    return torch.gru_cell(projected, hidden, identity, weight_hh, 0 * identity[0], bias_hh)


def cell_with(
    recurrent: Callable[..., Any] = torch.nn.functional.linear,
    gate: Callable[..., Any] = torch.sigmoid,
    reset: Callable[..., Any] = lambda s: s.r * s.u_n,
    squash: Callable[..., Any] = torch.tanh,
    mix: Callable[..., Any] = torch.lerp,
    order: tuple[int, int] = (0, 1),
) -> Callable[..., torch.Tensor]:
    """A GRU cell in which some part has been replaced by a wrong one."""

    def cell(projected: Any, hidden: Any, weight_hh: Any, bias_hh: Any) -> torch.Tensor:
        x, h = (y.unflatten(1, (3, -1)) for y in (projected, recurrent(hidden, weight_hh, bias_hh)))
        r, z = gate(x + h)[:, order].unbind(1)
        w_n, b_n = weight_hh.chunk(3)[2], bias_hh.chunk(3)[2]
        state = SimpleNamespace(r=r, h=hidden, x_n=x[:, 2], u_n=h[:, 2], w_n=w_n, b_n=b_n)
        return mix(squash(state.x_n + reset(state)), hidden, z)

    return cell


def gru_steps(projected: Any, hidden: Any, weight_hh: Any, bias_hh: Any) -> dict[str, Any]:
    u = torch.nn.functional.linear(hidden, weight_hh, bias_hh)
    x_r, x_z, x_n = projected.tensor_split(3, dim=1)
    u_r, u_z, u_n = u.tensor_split(3, dim=1)
    into_r, into_z = x_r + u_r, x_z + u_z
    r, z = into_r.sigmoid(), into_z.sigmoid()
    into_n = torch.addcmul(x_n, r, u_n)
    n = into_n.tanh()
    return {
        "`u`": u,
        "`x_r + u_r`": into_r,
        "`r`": r,
        "`x_z + u_z`": into_z,
        "`z`": z,
        "`u_n`": u_n,
        "`x_n + r * u_n`": into_n,
        "`n`": n,
        "the next state": torch.lerp(n, hidden, z),
    }


def gru_cases(rng: np.random.Generator) -> Iterator[Case]:
    def drawn(batch: int, size: int) -> list[np.ndarray]:
        shapes = [(batch, 3 * size), (batch, size), (3 * size, size), (3 * size,)]
        return [numbers(rng, *shape) / 5 for shape in shapes]  # no flat tanh

    # Among them B = H and B = 3H, which hide a missing transpose.
    for batch, size in [(1, 1), (2, 1), (1, 2), (2, 2), (3, 1), (4, 5)]:
        yield Case(*map(leaf, drawn(batch, size)))
    for zeroed in range(4):
        yield Case(*(leaf(np.where(i == zeroed, 0, x)) for i, x in enumerate(drawn(3, 2))))
    huge = [[1000, -1000, 0.5], [-1000, 1000, 0.5], [0.5, -0.5, 1000], [-0.5, 0.5, -1000]]
    _, hidden, weight_hh, bias_hh = drawn(4, 1)
    yield Case(*map(leaf, (huge, hidden + 2, weight_hh, bias_hh)))  # a state may be above 1
    yield Case(*map(leaf, (*drawn(2, 1)[:3], [-1000, -1000, 1000])))
    yield Case(*map(leaf, (huge[:2], *drawn(2, 1)[1:3], [-100, 100, 0.5])))  # only a sum counts


def _fails_in_a_product(f: Failure) -> bool:
    refused = bool(variables_of(require_multipliable, f)) or f.raised(ValueError, "matmul")
    return f.stage == "forward" and refused


FORWARD_MISTAKES = [
    Mistake(
        "the number of pieces does not fit the names",
        "The three gates lie side by side on axis 1, H columns each.",
        hints={
            r"(?<!np\.)\bsplit\((\w+, )?3\b": "`split` takes the size of the pieces.",
            r"\b(chunk|split)\([^,()]+, 3\)|\.chunk\(3\)": "By default, the cut is on axis 0.",
        },
        when=lambda f: (
            f.stage == "forward"
            and f.raised(ValueError, "values to unpack")
            and any(cut in f.lines[-1].source for cut in ("chunk", "split"))
        ),
    ),
    Mistake(
        "the shapes of a matrix product do not fit",
        "`weight_hh` is (3H, H), as in torch: a row for each output. `hidden` is (B, H), and the "
        "product must be (B, 3H).",
        when=_fails_in_a_product,
    ),
    Mistake(
        "r and z swapped",
        "The thirds come in the order r, z, n: reset, update, candidate.",
        like=cell_with(order=(1, 0)),
    ),
    Mistake(
        "z the wrong way round",
        "In this result, z = 1 takes the candidate. It must keep the old state, as in torch.",
        like=cell_with(mix=lambda n, h, z: torch.lerp(h, n, z)),
    ),
    Mistake(
        "forgets bias_hh",
        "`bias_hh` has no effect on this result. It is a part of u, in all three thirds.",
        like=cell_with(recurrent=lambda h, w, b: h @ w.T),
    ),
    Mistake(
        "the bias outside the reset gate",
        "In this result, r does not scale the last third of `bias_hh`. It must: that is a part of "
        "u_n.",
        like=cell_with(reset=lambda s: s.r * (s.u_n - s.b_n) + s.b_n),
    ),
    Mistake(
        "resets before the product",
        "In this result, r scales h before it meets the weights. It must scale u_n, bias included.",
        like=cell_with(reset=lambda s: (s.r * s.h) @ s.w_n.T + s.b_n),
    ),
    Mistake(
        "no reset gate",
        "r has no effect on this result. It must scale the old state's share of the candidate.",
        like=cell_with(reset=lambda s: s.u_n),
    ),
    Mistake(
        "resets the input too",
        "r scales only u_n. The input's share, x_n, always gets through.",
        like=cell_with(reset=lambda s: s.r * (s.x_n + s.u_n) - s.x_n),
    ),
    Mistake(
        "the candidate is squashed like a gate",
        "In this result, the candidate lies between 0 and 1, like a gate. It must reach from -1 to "
        "1.",
        like=cell_with(squash=torch.sigmoid),
    ),
    Mistake(
        "nan for a huge input",
        "A gate's input may be as large as 1000, of either sign. The gate is then exactly 0 or 1, "
        "and the result and all gradients must still be numbers.",
        when=lambda f: np.isnan(f.yours).any() and 1000 in np.append(f["projected"], f["bias_hh"]),
    ),
]
