"""The steps of an op's backward, worked out from those of its forward."""

from collections.abc import Callable
from typing import Any

import torch

Steps = Callable[..., dict[str, Any]]


def gradients_of(steps: Steps) -> Steps:
    """Return `backward_steps`: the steps' gradients, in reverse. The last step is the result."""

    def backward_steps(grad: torch.Tensor, *args: Any) -> dict[str, Any]:
        if not (values := steps(*args)):
            return {}
        last, *names = reversed(values)
        grads = torch.autograd.grad(values[last], [values[name] for name in names], grad)
        return {f"the gradient of {name}": each for name, each in zip(names, grads, strict=True)}

    return backward_steps
