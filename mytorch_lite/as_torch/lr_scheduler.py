"""torch's schedules for the learning rate."""

import math
from typing import Any

from mytorch_lite.as_torch.optim import Optimizer


class LRScheduler:
    """A subclass gives `get_lr`: the rate of each group, after `last_epoch` calls of `step`."""

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self.optimizer, self.last_epoch = optimizer, last_epoch
        groups = optimizer.param_groups
        self.base_lrs: list[Any] = [group.setdefault("initial_lr", group["lr"]) for group in groups]
        self.step()

    def get_lr(self) -> list[float]:
        raise NotImplementedError

    def get_last_lr(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]

    def step(self) -> None:
        self.last_epoch += 1
        for group, lr in zip(self.optimizer.param_groups, self.get_lr(), strict=True):
            group["lr"] = lr

    def state_dict(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if name not in ("optimizer", "lr_lambda")}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


class LambdaLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1) -> None:
        groups = len(optimizer.param_groups)
        self.lr_lambda = [lr_lambda] * groups if callable(lr_lambda) else lr_lambda
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return [
            lr * f(self.last_epoch) for lr, f in zip(self.base_lrs, self.lr_lambda, strict=True)
        ]


class StepLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer)

    def get_lr(self) -> list[float]:
        is_due = self.last_epoch > 0 and self.last_epoch % self.step_size == 0
        return [lr * self.gamma if is_due else lr for lr in self.get_last_lr()]


class MultiStepLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, milestones: Any, gamma: float = 0.1) -> None:
        self.milestones, self.gamma = list(milestones), gamma
        super().__init__(optimizer)

    def get_lr(self) -> list[float]:
        factor = self.gamma ** self.milestones.count(self.last_epoch)
        return [lr * factor for lr in self.get_last_lr()]


class ExponentialLR(StepLR):
    def __init__(self, optimizer: Optimizer, gamma: float) -> None:
        super().__init__(optimizer, 1, gamma)


class CosineAnnealingLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer)

    def get_lr(self) -> list[float]:
        """Like torch, go on from the present rate, which a warm-up may have changed."""
        before, now = (1 + math.cos(math.pi * (self.last_epoch - i) / self.T_max) for i in (1, 0))
        if self.last_epoch == 0:
            return self.get_last_lr()
        if (self.last_epoch - 1 - self.T_max) % (2 * self.T_max) == 0:  # `before` is 0
            return [self.eta_min + (lr - self.eta_min) * now / 2 for lr in self.base_lrs]
        return [self.eta_min + (lr - self.eta_min) * now / before for lr in self.get_last_lr()]


class ReduceLROnPlateau(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        *,
        min_lr: float = 0,
    ) -> None:
        self.optimizer, self.factor, self.patience = optimizer, factor, patience
        self.threshold, self.min_lr = threshold, min_lr
        self.sign = {"min": -1, "max": 1}[mode]
        self.best, self.num_bad_epochs = -self.sign * math.inf, 0

    def step(self, metrics: Any) -> None:  # type: ignore[override]
        self.num_bad_epochs += 1
        if self.sign * float(metrics) > self.sign * self.best * (1 + self.sign * self.threshold):
            self.best, self.num_bad_epochs = float(metrics), 0
        if self.num_bad_epochs > self.patience:
            self.num_bad_epochs = 0
            for group in self.optimizer.param_groups:
                if group["lr"] - (lower := max(group["lr"] * self.factor, self.min_lr)) > 1e-8:
                    group["lr"] = lower
