"""The steps of an op's backward, worked out from those of its forward."""

from collections.abc import Callable
from typing import Any

import torch

Steps = Callable[..., dict[str, Any]]


def gradients_of(steps: Steps, *wanted: str) -> Steps:
    """Return `backward_steps`: the gradients of the wanted steps. The last step is the result."""

    def backward_steps(grad: torch.Tensor, *args: Any) -> dict[str, Any]:
        if not (values := steps(*args)):
            return {}
        *_, result = values.values()
        grads = torch.autograd.grad(result, [values[k] for k in wanted], grad, create_graph=True)
        return {f"the gradient of {name}": each for name, each in zip(wanted, grads, strict=True)}

    return backward_steps
