"""Optimizers and gradient clipping, with torch's update rules."""

from collections.abc import Iterable

import numpy as np

from mytorch_lite.tensor import Tensor
from mytorch_lite.validation import require_between, require_tensors


class Optimizer:
    """Holds the parameters. A subclass says in which direction each one moves."""

    def __init__(self, params: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        if isinstance(params, Tensor):
            raise TypeError("params must be a list of Tensors, but got one Tensor")
        self.params = list(params)
        require_tensors("params", self.params)
        if len(set(self.params)) < len(self.params):  # torch would update it twice
            raise ValueError("params must hold each Tensor once: use `dict.fromkeys(params)`")
        for i, param in enumerate(self.params):
            if not param.is_leaf:
                raise ValueError(f"params[{i}] must be a leaf, but was made by {param.grad_fn}")
        require_between("lr", lr, 0)
        require_between("weight_decay", weight_decay, 0)
        self.lr = lr
        self.weight_decay = weight_decay

    def zero_grad(self) -> None:
        for param in self.params:
            param.grad = None

    def step(self) -> None:
        """Update, in place, each parameter that has a gradient."""
        for param in self.params:
            if param.grad is not None:
                grad = param.grad.data
                if self.weight_decay:
                    grad = grad + self.weight_decay * param.data
                param.data -= self.lr * self._direction(param, grad)

    def _direction(self, param: Tensor, grad: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class SGD(Optimizer):
    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float = 1e-3,
        momentum: float = 0.0,
        *,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        require_between("momentum", momentum, 0)
        self.momentum = momentum
        self._velocity: dict[Tensor, np.ndarray] = {}

    def _direction(self, param: Tensor, grad: np.ndarray) -> np.ndarray:
        if not self.momentum:
            return grad
        self._velocity[param] = self.momentum * self._velocity.get(param, 0) + grad
        return self._velocity[param]


class Adam(Optimizer):
    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        if len(betas) != 2 or not all(0 <= beta < 1 for beta in betas):
            raise ValueError(f"betas must be two numbers from 0 to below 1, but got {betas}")
        require_between("eps", eps, 0)
        self.betas, self.eps = betas, eps
        self._moments: dict[Tensor, tuple[int, np.ndarray, np.ndarray]] = {}

    def _direction(self, param: Tensor, grad: np.ndarray) -> np.ndarray:
        beta1, beta2 = self.betas
        steps, mean, square = self._moments.get(param, (0, 0.0, 0.0))
        steps += 1
        mean = beta1 * mean + (1 - beta1) * grad
        square = beta2 * square + (1 - beta2) * grad**2
        self._moments[param] = steps, mean, square
        # Both averages started at 0, so they are too small at first. The divisors correct that.
        return mean / (1 - beta1**steps) / (np.sqrt(square / (1 - beta2**steps)) + self.eps)


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor], max_norm: float, norm_type: float = 2.0
) -> Tensor:
    """Scale the gradients in place to a joint norm of at most `max_norm`. Return the old norm."""
    require_between("max_norm", max_norm, 0)
    tensors = [parameters] if isinstance(parameters, Tensor) else parameters
    grads = [tensor.grad.data for tensor in tensors if tensor.grad is not None]
    norms = [np.linalg.norm(grad.ravel(), norm_type) for grad in grads]
    norm = np.linalg.norm(norms, norm_type) if norms else 0.0
    for grad in grads:
        grad *= np.minimum(max_norm / (norm + 1e-6), 1)
    return Tensor(norm)
