"""The check of `transformer_block`, on tiny random weights."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.end_to_end import offsets, pieces, with_heads
from mytorch_lite.checks.inputs import leaf, numbers, tensor
from mytorch_lite.nn.attention import varlen_attention

_OWN_ATTENTION = Mistake(
    "does not call attend once",
    "Only `attend` knows where each text ends, and it may keep a cache. So it does the attention, "
    "in exactly one call.",
)


def _run(
    answer: Callable[..., Any], x: Tensor, weights: Any, heads: int, cu_seqlens: np.ndarray
) -> Any:
    calls = 0

    def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        nonlocal calls
        calls += 1
        return varlen_attention(query, key, value, cu_seqlens, is_causal=True)

    result = answer(x, weights, heads, attend)
    if calls != 1:
        raise Violation(f"it called `attend` {calls} times", _OWN_ATTENTION)
    return result


def _block(x: Any, weights: Any, heads: int, cu_seqlens: np.ndarray, slip: str = "") -> Any:
    return _steps(x, weights, heads, cu_seqlens, slip)["the second residual sum"]


def _steps(x: Any, weights: Any, heads: int, cu_seqlens: np.ndarray, slip: str = "") -> Any:
    """GPT-2's block in torch, step by step, with at most one `slip` in it."""

    def norm(name: str, x: Any) -> Any:
        return functional.layer_norm(
            x, x.shape[1:], weights[f"{name}.weight"], weights[f"{name}.bias"]
        )

    def linear(name: str, x: Any) -> Any:
        return functional.linear(x, weights[f"{name}.weight"].T, weights[f"{name}.bias"])

    def add(x: Any, normal: Any, change: Any) -> Any:
        return change + {"no residual": 0, "adds to normal": normal}.get(slip, x)

    steps = {}
    steps["the result of `ln_1`"] = normal = norm("ln_1", x)
    steps["the result of `attn.c_attn`"] = qkv = linear("attn.c_attn", normal)
    texts = pieces(qkv.reshape(len(x), 3, heads, -1), cu_seqlens)
    mixed = torch.cat([with_heads(*text.unbind(1), is_causal=True) for text in texts])
    steps["the result of `attend`"] = mixed
    steps["the result of `attn.c_proj`"] = change = linear("attn.c_proj", mixed.flatten(1))
    steps["the first residual sum"] = middle = add(x, normal, change)

    normal = norm("ln_1" if slip == "ln_1 twice" else "ln_2", x if slip == "reads old" else middle)
    steps["the result of `ln_2`"] = normal
    steps["the result of `mlp.c_fc`"] = wide = linear("mlp.c_fc", normal)
    wide = wide if slip == "no GELU" else functional.gelu(wide, approximate="tanh")
    steps["the result of GELU"] = wide
    steps["the result of `mlp.c_proj`"] = change = linear("mlp.c_proj", wide)
    steps["the second residual sum"] = add(x if slip == "adds to old" else middle, normal, change)
    return steps


def _weights(rng: np.random.Generator, size: int) -> dict[str, Tensor]:
    shapes = {
        "ln_1": (size,),
        "attn.c_attn": (size, 3 * size),
        "attn.c_proj": (size, size),
        "ln_2": (size,),
        "mlp.c_fc": (size, 4 * size),
        "mlp.c_proj": (4 * size, size),
    }
    return {
        f"{name}.{kind}": leaf(numbers(rng, *its_shape) / 4)
        for name, shape in shapes.items()
        for kind, its_shape in [("weight", shape), ("bias", shape[-1:])]
    }


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    for lengths, heads, size in [([1], 1, 3), ([3], 2, 6), ([2], 3, 3), ([1, 3], 2, 4)]:
        shown = (
            f"transformer_block(x, weights, heads={heads}, attend)\n"
            f"# x has shape {sum(lengths), size}, and holds sequences of lengths {lengths}"
        )
        x = tensor(rng, sum(lengths), size)
        yield Case(x, _weights(rng, size), heads, offsets(*lengths), shown_as=shown)
    shown = "transformer_block(x, weights, heads=1, attend)\n# weights has each bias first"
    weights = dict(sorted(_weights(rng, 7).items()))  # the largest, so shown only if it must be
    yield Case(tensor(rng, 2, 7), weights, 1, offsets(2), shown_as=shown)


EXERCISE = Exercise(
    "transformer_block",
    _block,
    _cases,
    [
        Mistake(name, advice, like=partial(_block, slip=slip))
        for slip, name, advice in [
            (
                "no residual",
                "no residual connections",
                "Each half's result replaces `x`. It must be added.",
            ),
            (
                "adds to normal",
                "adds to the normalised x",
                "Each half adds to what its layer norm gave. It must add to `x` from before that.",
            ),
            (
                "reads old",
                "the second half reads the old x",
                "ln_2 works on the block's input. It must get the result of the first half.",
            ),
            (
                "adds to old",
                "the second half adds to the old x",
                "The second half is added to the block's input, so the first half's sum is lost.",
            ),
            (
                "ln_1 twice",
                "ln_1 in both halves",
                "The second half has ln_1's weights, and not ln_2's.",
            ),
            ("no GELU", "no GELU", "mlp.c_proj gets the result of mlp.c_fc as it is."),
        ]
    ],
    drive=_run,
    steps=_steps,
)
