"""Makes a wrong version of an op whose forward is right."""

from collections.abc import Callable
from typing import Any

import torch


def with_backward(forward: Callable[..., Any], backward: Callable[..., Any]) -> Callable[..., Any]:
    """Give `forward` the gradients that `backward(*grads, *forward's arguments)` returns.

    `backward` returns the first argument's gradient, or a tuple with those of the first few.
    """
    return lambda *args: _Op.apply(forward, backward, *args)


class _Op(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, forward: Any, backward: Any, *args: Any) -> Any:
        ctx.formula, ctx.args = backward, args
        return forward(*args)

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[Any, ...]:
        returned = ctx.formula(*grads, *ctx.args)
        gradients = returned if isinstance(returned, tuple) else (returned,)
        return None, None, *gradients, *[None] * (len(ctx.args) - len(gradients))
