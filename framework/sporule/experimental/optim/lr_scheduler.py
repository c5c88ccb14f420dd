"""Schedulers, which write the learning rates of an optimizer's groups.

Their state is in Parameters and their rules are ops, so `step` may be part of a compiled function.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

from sporule._core import check, dtypes, exports
from sporule._core.check import Chance, Count, Index, NotNegative, Positive, Real
from sporule._core.parameter import Parameter
from sporule._core.state import FullyGuarded, state
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import assign
from sporule._ops.elementwise.arithmetic import maximum, minimum, select
from sporule.experimental.optim.optimizer import Optimizer
from sporule.nn._optimizer import _state

__all__ = [
    "ConstantLR",
    "CosineAnnealingLR",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "MultiplicativeLR",
    "PolynomialLR",
    "ReduceLROnPlateau",
    "SequentialLR",
    "StepLR",
]
__getattr__ = exports.absent(__name__)

_Epoch = Annotated[int, check.Limit("-1 or more", lambda number: number >= -1)]
_Rates = NotNegative | Sequence[NotNegative]


def _wide(x: Any) -> Tensor:
    return x.to(dtypes.float64) if isinstance(x, Tensor) else Tensor(x, dtypes.float64)


def _plain(x: Tensor) -> Any:
    """What a user's function is given: a Python number, unless a graph is being traced."""
    if state.trace is not None:
        return x.value() if isinstance(x, Parameter) else x
    return int(number) if (number := float(x)).is_integer() else number


def _per_group(name: str, given: Any, optimizer: Optimizer) -> list[Any]:
    count = len(optimizer.param_groups)
    listed = list(given) if isinstance(given, list | tuple) else [given] * count
    if len(listed) != count:
        check.refuse(name, f"one for each of the {count} groups", len(listed))
    return listed


class _Scheduler(FullyGuarded):
    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer, self._last_lr = optimizer, list(optimizer.lrs)
        self._states: list[Parameter] = []

    def _kept(self, name: str, value: float) -> Parameter:
        self._states.append(_state(f"{name}_{type(self).__name__}", value, dtypes.float64))
        return self._states[-1]

    def _write(self, rates: Sequence[Any]) -> None:
        for held, rate in zip(self._last_lr, [_wide(x).float() for x in rates], strict=True):
            assign(held, rate.reshape(()))

    def get_last_lr(self) -> list[Tensor]:
        """The learning rate that each group has now."""
        return [rate.copy() for rate in self._last_lr]

    def state_dict(self) -> dict[str, Parameter]:
        """Where the schedule stands. The learning rates themselves are the optimizer's state."""
        return {x.name: x for x in self._states}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Go on from what `state_dict` gave, which may be among a checkpoint's other entries."""
        own = self.state_dict()
        if missing := [name for name in own if name not in state_dict]:
            raise KeyError(f"For '{type(self).__name__}', the state lacks {missing}.")
        for name, held in own.items():
            held.set_data(float(state_dict[name]))


class LRScheduler(_Scheduler):
    """The base class. A subclass's `get_lr` gives each group's rate for `last_epoch`.

    To resume through `last_epoch`, each group needs its "initial_lr".
    """

    @check.arguments
    def __init__(self, optimizer: Optimizer, last_epoch: _Epoch = -1) -> None:
        super().__init__(optimizer)
        self.base_lrs = []
        for number, group in enumerate(optimizer.param_groups):
            if last_epoch >= 0 and "initial_lr" not in group:
                need = "-1, unless each group has an 'initial_lr'"
                check.refuse("last_epoch", need, last_epoch, KeyError)
            start = group.setdefault("initial_lr", float(group["lr"]))
            self.base_lrs.append(self._kept(f"base_lr_{number}", float(start)))
        self.last_epoch = self._kept("last_epoch", last_epoch)
        self._begin(last_epoch + 1)

    def _begin(self, epoch: int) -> None:
        self.step()

    def get_lr(self) -> Sequence[Any]:
        """Each group's learning rate for `last_epoch`."""
        raise NotImplementedError(f"{type(self).__name__} must define 'get_lr'.")

    def _get_closed_form_lr(self) -> Sequence[Any]:
        return self.get_lr()

    def step(self, epoch: Any = None) -> None:
        """Set the rates of the next epoch, or of this `epoch`."""
        if isinstance(epoch, int | float) and epoch < 0:
            raise ValueError(f"For 'step', 'epoch' must be zero or more, but got {epoch}.")
        assign(self.last_epoch, self.last_epoch + 1 if epoch is None else _wide(epoch))
        self._write(self.get_lr() if epoch is None else self._get_closed_form_lr())


class _Curve(LRScheduler):
    """A rate that is `_share(epoch)` of the way from `eta_min` to the first rate."""

    eta_min: float = 0.0

    def _share(self, epoch: Tensor) -> Tensor:
        raise NotImplementedError

    def _at(self, share: Tensor) -> list[Tensor]:
        return [(base - self.eta_min) * share + self.eta_min for base in self.base_lrs]

    def _get_closed_form_lr(self) -> Sequence[Any]:
        return self._at(self._share(self.last_epoch))

    def get_lr(self) -> Sequence[Any]:
        # What another scheduler did to the rate is carried along, but no rounding error is.
        epoch = self.last_epoch
        now, before = self._share(epoch), select(epoch > 0, self._share(epoch - 1), 1)
        ratio = select(before == 0, 1, now / before)
        return [
            new + _wide(rate - old.float()) * ratio
            for rate, old, new in zip(self._last_lr, self._at(before), self._at(now))
        ]


class StepLR(_Curve):
    """Multiplies the rate by `gamma` after every `step_size` epochs."""

    @check.arguments
    def __init__(
        self, optimizer: Optimizer, step_size: Count, gamma: Real = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: Tensor) -> Tensor:
        return self.gamma ** (epoch // self.step_size)


class ExponentialLR(StepLR):
    """Multiplies the rate by `gamma` after every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        super().__init__(optimizer, 1, gamma, last_epoch)


class MultiStepLR(_Curve):
    """Multiplies the rate by `gamma` at each of the `milestones`."""

    @check.arguments
    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Sequence[Index],
        gamma: Real = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = milestones, gamma
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: Tensor) -> Tensor:
        return self.gamma ** sum((_wide(epoch >= x) for x in self.milestones), epoch * 0)


class ConstantLR(_Curve):
    """Multiplies the rate by `factor` for the first `total_iters` epochs."""

    @check.arguments
    def __init__(
        self,
        optimizer: Optimizer,
        factor: Chance = 1 / 3,
        total_iters: Index = 5,
        last_epoch: int = -1,
    ) -> None:
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: Tensor) -> Tensor:
        return select(epoch < self.total_iters, _wide(self.factor), 1)


class LinearLR(_Curve):
    """Multiplies the rate by a factor that moves evenly for `total_iters` epochs."""

    @check.arguments
    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: Annotated[Chance, check.POSITIVE] = 1 / 3,
        end_factor: Chance = 1.0,
        total_iters: Count = 5,
        last_epoch: int = -1,
    ) -> None:
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: Tensor) -> Tensor:
        done = minimum(epoch / self.total_iters, 1)
        return done * (self.end_factor - self.start_factor) + self.start_factor


class PolynomialLR(_Curve):
    """Lowers the rate to 0 over `total_iters` epochs, as a power of the time left."""

    @check.arguments
    def __init__(
        self, optimizer: Optimizer, total_iters: Count = 5, power: Real = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: Tensor) -> Tensor:
        return maximum(1 - epoch / self.total_iters, 0) ** self.power


def _half_cosine(done: Tensor) -> Tensor:
    return ((done * math.pi).cos() + 1) / 2


class CosineAnnealingLR(_Curve):
    """Follows a cosine, which reaches `eta_min` after `T_max` epochs and then rises again."""

    @check.arguments
    def __init__(
        self, optimizer: Optimizer, T_max: Positive, eta_min: Real = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def _begin(self, epoch: int) -> None:
        self.step(epoch or None)

    def _share(self, epoch: Tensor) -> Tensor:
        return _half_cosine(epoch / self.T_max)


class CosineAnnealingWarmRestarts(_Curve):
    """Falls along half a cosine for `T_0` epochs, and starts again for `T_mult` times as long.

    `step` may be given an epoch with a fraction.
    """

    @check.arguments
    def __init__(
        self,
        optimizer: Optimizer,
        T_0: Count,
        T_mult: Count = 1,
        eta_min: Real = 0,
        last_epoch: int = -1,
    ) -> None:
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: Tensor) -> Tensor:
        if self.T_mult == 1:
            return _half_cosine(epoch % self.T_0 / self.T_0)
        # This is a power of `T_mult` at each restart, where the logarithm may round down.
        grown = epoch * ((self.T_mult - 1) / self.T_0) + 1
        restarts = (grown.log() / math.log(self.T_mult) + 1e-12).floor()
        return _half_cosine((grown / self.T_mult**restarts - 1) / (self.T_mult - 1))

    def get_lr(self) -> Sequence[Any]:
        return self._get_closed_form_lr()


class LambdaLR(LRScheduler):
    """The first rate times `lr_lambda(epoch)`. A list has a function for each group."""

    @check.arguments
    def __init__(self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1) -> None:
        self.lr_lambdas = _per_group("lr_lambda", lr_lambda, optimizer)
        if not all(map(callable, self.lr_lambdas)):
            check.refuse("lr_lambda", "a function", check.describe(lr_lambda), TypeError)
        super().__init__(optimizer, last_epoch)

    def _factors(self) -> list[Tensor]:
        return [_wide(function(_plain(self.last_epoch))) for function in self.lr_lambdas]

    def get_lr(self) -> Sequence[Any]:
        return [base * factor for base, factor in zip(self.base_lrs, self._factors())]


class MultiplicativeLR(LambdaLR):
    """Multiplies the rate by `lr_lambda(epoch)` at each epoch after the first."""

    def get_lr(self) -> Sequence[Any]:
        if state.trace is None and self.last_epoch == 0:
            return self.get_last_lr()
        return [
            _wide(rate) * select(self.last_epoch > 0, factor, 1)
            for rate, factor in zip(self._last_lr, self._factors())
        ]


class CyclicLR(LRScheduler):
    """Rises evenly from `base_lr` to `max_lr` and falls back, again and again (Smith, 2017).

    "triangular2" halves each cycle's height, and "exp_range" multiplies it by `gamma` at each step.
    A `scale_fn` of the cycle or of the step, as `scale_mode` says, takes the place of the `mode`.
    """

    @check.arguments
    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: _Rates,
        max_lr: _Rates,
        step_size_up: Positive = 2000,
        step_size_down: Positive | None = None,
        mode: Literal["triangular", "triangular2", "exp_range"] = "triangular",
        gamma: Real = 1.0,
        scale_fn: Callable[[Any], Any] | None = None,
        scale_mode: Literal["cycle", "iterations"] = "cycle",
        last_epoch: int = -1,
    ) -> None:
        self.max_lrs = _per_group("max_lr", max_lr, optimizer)
        self._up, self._down = step_size_up, step_size_down or step_size_up
        self.mode, self.gamma, self._scale_fn, self.scale_mode = mode, gamma, scale_fn, scale_mode
        for group, rate in zip(optimizer.param_groups, _per_group("base_lr", base_lr, optimizer)):
            group["initial_lr"] = rate
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> Sequence[Any]:
        step, period = self.last_epoch, self._up + self._down
        cycles, place = step // period, step % period
        height = minimum(place / self._up, (period - place) / self._down)
        if self._scale_fn is not None:
            given = cycles + 1 if self.scale_mode == "cycle" else step
            height = height * self._scale_fn(_plain(given))
        elif self.mode != "triangular":
            height = height * (0.5**cycles if self.mode == "triangular2" else self.gamma**step)
        return [base + (top - base) * height for base, top in zip(self.base_lrs, self.max_lrs)]


class SequentialLR(LRScheduler):
    """Uses each scheduler in turn. At each milestone, the next one starts from its epoch 0."""

    @check.arguments
    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[LRScheduler],
        milestones: Sequence[Index],
        last_epoch: int = -1,
    ) -> None:
        if any(x.optimizer is not optimizer for x in schedulers):
            check.refuse("schedulers", "those of this optimizer", "another's")
        if len(milestones) != len(schedulers) - 1 or sorted(milestones) != list(milestones):
            check.refuse("milestones", "a rising epoch between each two schedulers", milestones)
        self._schedulers, self._starts = schedulers, (0, *milestones)
        super().__init__(optimizer, last_epoch)

    def _begin(self, epoch: int) -> None:
        # Each scheduler has already set the rates of its own first epoch.
        if not epoch:
            self._write(self.base_lrs)
        self.step(epoch)

    def _rates(self, is_jump: bool) -> Sequence[Any]:
        rates: Sequence[Any] = [_wide(rate) for rate in self._last_lr]
        for start, scheduler in zip(self._starts, self._schedulers):
            epoch = self.last_epoch - start
            assign(scheduler.last_epoch, maximum(epoch, 0))
            own = [_wide(x) for x in scheduler._get_closed_form_lr()]
            if not is_jump:
                own = [select(epoch == 0, x, _wide(y)) for x, y in zip(own, scheduler.get_lr())]
            rates = [select(epoch >= 0, new, old) for new, old in zip(own, rates)]
        return rates

    def get_lr(self) -> Sequence[Any]:
        return self._rates(False)

    def _get_closed_form_lr(self) -> Sequence[Any]:
        return self._rates(True)

    def state_dict(self) -> dict[str, Parameter]:
        return super().state_dict() | {
            f"{number}.{name}": x
            for number, scheduler in enumerate(self._schedulers)
            for name, x in scheduler.state_dict().items()
        }


class ReduceLROnPlateau(_Scheduler):
    """Multiplies the rate by `factor` when a metric has not improved for over `patience` epochs.

    It then ignores `cooldown` epochs. A fall of less than `eps` is not made.
    """

    @check.arguments
    def __init__(
        self,
        optimizer: Optimizer,
        mode: Literal["min", "max"] = "min",
        factor: Annotated[NotNegative, check.Limit("below 1", lambda x: x < 1)] = 0.1,
        patience: Index = 10,
        threshold: Real = 1e-4,
        threshold_mode: Literal["rel", "abs"] = "rel",
        cooldown: Index = 0,
        min_lr: _Rates = 0,
        eps: NotNegative = 1e-8,
    ) -> None:
        super().__init__(optimizer)
        self.mode, self.factor, self.patience, self.cooldown = mode, factor, patience, cooldown
        self.threshold, self.threshold_mode, self.eps = threshold, threshold_mode, eps
        self.min_lrs = _per_group("min_lr", min_lr, optimizer)
        self.best = self._kept("best", math.inf if mode == "min" else -math.inf)
        self.last_epoch, self.wait = self._kept("last_epoch", 0), self._kept("wait", 0)
        self.cooldown_counter = self._kept("cooldown_counter", 0)

    @property
    def in_cooldown(self) -> Tensor:
        """Whether the next epoch is ignored."""
        return self.cooldown_counter > 0

    def step(self, metrics: Any) -> None:
        """Take note of an epoch's metric."""
        found = _wide(metrics).reshape(())
        margin = -self.threshold if self.mode == "min" else self.threshold
        bar = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        is_better = found < bar if self.mode == "min" else found > bar
        wait = select(is_better | self.in_cooldown, 0, self.wait + 1)
        is_stuck, cooler = wait > self.patience, maximum(self.cooldown_counter - 1, 0)
        assign(self.last_epoch, self.last_epoch + 1)
        assign(self.best, select(is_better, found, self.best))
        assign(self.wait, select(is_stuck, 0, wait))
        assign(self.cooldown_counter, select(is_stuck, self.cooldown, cooler))
        old = [_wide(rate) for rate in self._last_lr]
        new = [maximum(rate * self.factor, least) for rate, least in zip(old, self.min_lrs)]
        self._write([select(is_stuck & (x - y > self.eps), y, x) for x, y in zip(old, new)])
