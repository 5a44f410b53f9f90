"""torch's schedules for the learning rate."""

# mypy: disable-error-code="attr-defined"
import math
from bisect import bisect
from typing import Any

import numpy as np

from mytorch_lite.as_torch.options import by_name, taking
from mytorch_lite.validation import require_between, require_integer


class LRScheduler:
    """A subclass defines `get_lr`, or only `_factor`, by which each step multiplies the rates."""

    __init__ = taking("optimizer", last_epoch=-1)
    last_epoch = -1

    def _set_up(self) -> None:
        groups = self.optimizer.param_groups
        self.base_lrs: list[Any] = [group.setdefault("initial_lr", group["lr"]) for group in groups]
        self.step()

    def get_lr(self) -> list[float]:
        return [lr * self._factor(self.last_epoch) for lr in self._present_rates()]

    def _present_rates(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]

    def _set_rates(self, rates: list[float]) -> None:
        self._last_lr = list(rates)
        for group, lr in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"] = lr

    def get_last_lr(self) -> list[float]:
        return self._last_lr

    def step(self) -> None:
        self.last_epoch += 1
        self._set_rates(self.get_lr())

    def state_dict(self) -> dict[str, Any]:
        left_out = "optimizer", "lr_lambda", "schedulers"
        return {name: x for name, x in vars(self).items() if name not in left_out}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


class LambdaLR(LRScheduler):
    __init__ = taking("optimizer lr_lambda", last_epoch=-1)

    def get_lr(self) -> list[float]:
        factors = np.broadcast_to(self.lr_lambda, len(self.base_lrs))
        return [lr * f(self.last_epoch) for lr, f in zip(self.base_lrs, factors, strict=True)]


class StepLR(LRScheduler):
    __init__ = taking("optimizer step_size", gamma=0.1, last_epoch=-1)

    def _factor(self, epoch: int) -> float:
        return self.gamma if epoch > 0 and epoch % self.step_size == 0 else 1


class MultiStepLR(LRScheduler):
    __init__ = taking("optimizer milestones", gamma=0.1, last_epoch=-1)

    def _factor(self, epoch: int) -> float:
        return self.gamma ** list(self.milestones).count(epoch)


class ExponentialLR(StepLR):
    __init__ = taking("optimizer gamma")
    step_size = 1


class LinearLR(LRScheduler):
    __init__ = taking("optimizer", start_factor=1 / 3, end_factor=1.0, total_iters=5)

    def _factor(self, epoch: int) -> float:
        ends = (0, self.total_iters), (self.start_factor, self.end_factor)
        return float(np.interp(epoch, *ends) / np.interp(epoch - 1, *ends, left=1))


class ConstantLR(LRScheduler):
    __init__ = taking("optimizer", factor=1 / 3, total_iters=5)

    def _factor(self, epoch: int) -> float:
        return self.factor if epoch == 0 else 1 / self.factor if epoch == self.total_iters else 1


class SequentialLR(LRScheduler):
    __init__ = taking("optimizer schedulers milestones")

    def step(self) -> None:
        self.last_epoch += 1
        turn = bisect(self.milestones, self.last_epoch)
        scheduler, start = self.schedulers[turn], [0, *self.milestones][turn]
        if self.last_epoch == start:
            self._set_rates(self.base_lrs)
        scheduler.last_epoch = self.last_epoch - start - 1
        scheduler.step()
        self._last_lr = scheduler.get_last_lr()

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"_schedulers": [s.state_dict() for s in self.schedulers]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        for scheduler, state in zip(self.schedulers, self._schedulers, strict=True):
            scheduler.load_state_dict(state)


class OneCycleLR(LRScheduler):
    _SHAPE = by_name(pct_start=0.3, anneal_strategy="cos", div_factor=25.0, final_div_factor=1e4)
    _SHAPE |= by_name(cycle_momentum=True, base_momentum=0.85, max_momentum=0.95)
    __init__ = taking("optimizer max_lr", total_steps=None, epochs=1, steps_per_epoch=0, **_SHAPE)

    def _set_up(self) -> None:
        groups = self.optimizer.param_groups
        for group, max_lr in zip(groups, np.broadcast_to(self.max_lr, len(groups)), strict=True):
            group["initial_lr"] = float(max_lr) / self.div_factor
        super()._set_up()

    def get_lr(self) -> list[float]:
        """The rate rises to `max_lr` and falls again, while the momentum falls and rises."""
        total = self.total_steps or self.epochs * self.steps_per_epoch
        require_between("the number of steps", self.last_epoch, 0, total)
        peak, groups = self.pct_start * total - 1, self.optimizer.param_groups
        is_rising = self.last_epoch <= peak
        away = abs(self.last_epoch - peak) / (peak if is_rising else total - 1 - peak)
        away = {"linear": away, "cos": (1 - math.cos(math.pi * away)) / 2}[self.anneal_strategy]
        beta = self.base_momentum + (self.max_momentum - self.base_momentum) * away
        for group in groups if self.cycle_momentum else ():
            betas = group.get("betas")
            group |= {"betas": (beta, betas[1])} if betas else {"momentum": beta}
        lowest = 1 if is_rising else 1 / self.final_div_factor
        return [lr * (self.div_factor * (1 - away) + lowest * away) for lr in self.base_lrs]


class CosineAnnealingLR(LRScheduler):
    __init__ = taking("optimizer T_max", eta_min=0.0)

    def get_lr(self) -> list[float]:
        """Start from the present rate, as torch does. A warm-up may have changed it."""
        before, now = (1 + math.cos(math.pi * (self.last_epoch - i) / self.T_max) for i in (1, 0))
        if self.last_epoch == 0:
            return self._present_rates()
        if (self.last_epoch - 1 - self.T_max) % (2 * self.T_max) == 0:  # `before` is 0
            return [self.eta_min + (lr - self.eta_min) * now / 2 for lr in self.base_lrs]
        return [self.eta_min + (lr - self.eta_min) * now / before for lr in self._present_rates()]


class CosineAnnealingWarmRestarts(LRScheduler):
    __init__ = taking("optimizer T_0", T_mult=1, eta_min=0.0)

    def step(self, epoch: Any = None) -> None:
        self.last_epoch = self.last_epoch if epoch is None else epoch - 1
        super().step()

    def get_lr(self) -> list[float]:
        require_integer("each of T_0 and T_mult", min(self.T_0, self.T_mult), at_least=1)
        done, period = self.last_epoch, self.T_0
        while done >= period:
            done, period = done - period, period * self.T_mult
        share = (1 + math.cos(math.pi * done / period)) / 2
        return [self.eta_min + (lr - self.eta_min) * share for lr in self.base_lrs]


class ReduceLROnPlateau(LRScheduler):
    __init__ = taking(
        "optimizer", mode="min", factor=0.1, patience=10, threshold=1e-4, **by_name(min_lr=0)
    )

    def _set_up(self) -> None:
        self.sign = {"min": -1, "max": 1}[self.mode]
        self.best, self.num_bad_epochs = -self.sign * math.inf, 0
        self.last_epoch, self._last_lr = 0, self._present_rates()

    def step(self, metrics: Any) -> None:  # type: ignore[override]
        self.last_epoch += 1
        self.num_bad_epochs += 1
        if self.sign * float(metrics) > self.sign * self.best * (1 + self.sign * self.threshold):
            self.best, self.num_bad_epochs = float(metrics), 0
        if self.num_bad_epochs > self.patience:
            self.num_bad_epochs = 0
            for group in self.optimizer.param_groups:
                if group["lr"] - (lower := max(group["lr"] * self.factor, self.min_lr)) > 1e-8:
                    group["lr"] = lower
        self._last_lr = self._present_rates()
