"""torch's optimizers, with groups of parameters and a state that can be saved."""

import copy
from collections import defaultdict
from typing import Any

import numpy as np

from mytorch_lite.as_torch.autograd import enable_grad
from mytorch_lite.as_torch.dtypes import Absent
from mytorch_lite.as_torch.options import by_name, taking
from mytorch_lite.as_torch.tensor import Tensor, listed, wrap
from mytorch_lite.validation import require_between

Group = dict[str, Any]
_ADAM = {"lr": 1e-3, "betas": (0.9, 0.999), "eps": 1e-8, "weight_decay": 0, "amsgrad": False}


class Optimizer:
    _direction: Any  # a subclass says in which direction each parameter moves

    def __init__(self, params: Any, defaults: Group) -> None:
        if isinstance(params, Tensor) or not (params := list(params)):
            raise ValueError("params must be a list of one tensor or more")
        require_between("lr", defaults.get("lr", 0), 0)
        self.defaults, self.param_groups = defaults, list[Group]()
        self.state: dict[Tensor, Any] = defaultdict(dict)
        for group in params if isinstance(params[0], dict) else [{"params": params}]:
            self.add_param_group(group)

    def _set_up(self) -> None:
        defaults = {name: vars(self).pop(name) for name in vars(self).pop("_defaults")}
        Optimizer.__init__(self, vars(self).pop("params"), defaults)

    def add_param_group(self, param_group: Group) -> None:
        params = listed(param_group["params"])
        if not all(each.is_leaf for each in params) or set(params) & set(self._params()):
            raise ValueError("each parameter must be a leaf, and be in one group only")
        param_group |= self.defaults | param_group | {"params": params}  # the script may keep it
        self.param_groups.append(param_group)

    def _params(self) -> list[Tensor]:
        return [param for group in self.param_groups for param in group["params"]]

    def zero_grad(self, set_to_none: bool = True) -> None:
        for each in self._params():
            each.grad = None if set_to_none or each.grad is None else each.grad.zero_()

    def state_dict(self) -> dict[str, Any]:
        numbers = {param: number for number, param in enumerate(self._params())}
        groups = [g | {"params": [numbers[p] for p in g["params"]]} for g in self.param_groups]
        return {"state": {numbers[p]: own for p, own in self.state.items()}, "param_groups": groups}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        saved, params = copy.deepcopy(state_dict), dict[int, Tensor]()
        for group, saved_group in zip(self.param_groups, saved["param_groups"], strict=True):
            params.update(zip(saved_group.pop("params"), group["params"], strict=True))
            group.update(saved_group)
        self.state = defaultdict(dict, {params[n]: own for n, own in saved["state"].items()})

    def step(self, closure: Any = None) -> Any:
        loss = enable_grad()(closure)() if closure else None
        for group in self.param_groups:
            for option in filter(group.get, ("maximize", "dampening", "centered", "lr_decay")):
                raise Absent(f"the optimizer's option {option}")
            lr, decay = float(group["lr"]), group.get("weight_decay", 0)
            for param in (each for each in group["params"] if each.grad is not None):
                weight, grad = param.core.data, param.grad.core.data
                if group.get("decoupled_weight_decay"):
                    weight *= 1 - lr * decay
                elif decay:
                    grad = grad + decay * weight
                weight -= lr * self._direction(param, grad, group)
        return loss

    def _running(self, param: Tensor, name: str, keep: Any, new: Any) -> np.ndarray:
        """Update a running sum in the parameter's state to `keep * old + new`, and return it."""
        state = self.state[param]
        state[name] = wrap(np.array(keep * state[name].numpy() + new if name in state else new))
        return state[name].numpy()


class SGD(Optimizer):
    __init__ = taking("params", lr=1e-3, momentum=0, dampening=0, weight_decay=0, nesterov=False)

    def _direction(self, param: Tensor, grad: np.ndarray, group: Group) -> np.ndarray:
        if not group["momentum"]:
            return grad
        velocity = self._running(param, "momentum_buffer", group["momentum"], grad)
        return grad + group["momentum"] * velocity if group["nesterov"] else velocity


class Adam(Optimizer):
    __init__ = taking("params", **_ADAM, **by_name(decoupled_weight_decay=False))

    def _direction(self, param: Tensor, grad: np.ndarray, group: Group) -> np.ndarray:
        beta1, beta2 = group["betas"]
        steps = float(self._running(param, "step", 1, np.float32(1)))
        mean = self._running(param, "exp_avg", beta1, (1 - beta1) * grad)
        square = self._running(param, "exp_avg_sq", beta2, (1 - beta2) * grad * grad)
        if group["amsgrad"]:
            largest = self._running(param, "max_exp_avg_sq", 1, np.zeros_like(grad))
            square = np.maximum(largest, square, out=largest)
        return mean / (1 - beta1**steps) / (np.sqrt(square / (1 - beta2**steps)) + group["eps"])


class AdamW(Adam):
    _LATER = by_name(decoupled_weight_decay=True, fused=None)  # scripts look for `fused`
    __init__ = taking("params", **_ADAM | {"weight_decay": 0.01}, **_LATER)


class SparseAdam(Optimizer):
    """It updates only the rows that an Embedding with `sparse=True` has looked up."""

    __init__ = taking("params", lr=1e-3, betas=(0.9, 0.999), eps=1e-8)

    def _direction(self, param: Tensor, grad: np.ndarray, group: Group) -> np.ndarray:
        if "_looked_up" not in vars(param):
            raise RuntimeError("SparseAdam needs the weight of an Embedding with sparse=True")
        is_used = np.isin(range(len(grad)), param._looked_up)[:, None].astype(grad.dtype)
        beta1, beta2 = group["betas"]
        steps = float(self._running(param, "step", 1, np.float32(1)))
        mean = self._running(param, "exp_avg", beta1**is_used, (1 - beta1) * grad)
        square = self._running(param, "exp_avg_sq", beta2**is_used, (1 - beta2) * grad * grad)
        correction = (1 - beta2**steps) ** 0.5 / (1 - beta1**steps)
        return is_used * correction * mean / (np.sqrt(square) + group["eps"])


class RMSprop(Optimizer):
    __init__ = taking("params", lr=1e-2, alpha=0.99, eps=1e-8, weight_decay=0, momentum=0)

    def _direction(self, param: Tensor, grad: np.ndarray, group: Group) -> np.ndarray:
        square = self._running(param, "square_avg", group["alpha"], (1 - group["alpha"]) * grad**2)
        direction = grad / (np.sqrt(square) + group["eps"])
        return self._running(param, "momentum_buffer", group["momentum"], direction)


class Adagrad(Optimizer):
    __init__ = taking("params", lr=1e-2, lr_decay=0, weight_decay=0, **by_name(eps=1e-10))

    def _direction(self, param: Tensor, grad: np.ndarray, group: Group) -> np.ndarray:
        return grad / (np.sqrt(self._running(param, "sum", 1, grad**2)) + group["eps"])


class Adadelta(Optimizer):
    __init__ = taking("params", lr=1.0, rho=0.9, eps=1e-6, weight_decay=0)

    def _direction(self, param: Tensor, grad: np.ndarray, group: Group) -> np.ndarray:
        rho, eps = group["rho"], group["eps"]
        square = self._running(param, "square_avg", rho, (1 - rho) * grad**2)
        earlier = self._running(param, "acc_delta", 1, np.zeros_like(grad))
        delta = grad * np.sqrt((earlier + eps) / (square + eps))
        self._running(param, "acc_delta", rho, (1 - rho) * delta**2)
        return delta
