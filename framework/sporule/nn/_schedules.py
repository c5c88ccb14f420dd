"""Learning rates that change: lists with one for each step, and Cells that are given the step."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

from sporule._core import check
from sporule._core.check import Count, NotNegative, Positive
from sporule._core.tensor import Tensor
from sporule.nn._cell import Cell


def _by_epoch(total_step: int, step_per_epoch: int, rate: Callable[[int], float]) -> list[float]:
    return [rate(step // step_per_epoch) for step in range(total_step)]


def _require_order(min_lr: float, max_lr: float) -> None:
    if min_lr >= max_lr:
        check.refuse("max_lr", f"greater than 'min_lr' ({min_lr})", max_lr)


@check.arguments
def piecewise_constant_lr(
    milestone: tuple[Count, ...], learning_rates: tuple[check.Real, ...]
) -> list[float]:
    """Each rate, up to its milestone."""
    counts = [end - start for start, end in itertools.pairwise((0, *milestone))]
    if len(counts) != len(learning_rates) or any(count < 0 for count in counts):
        check.refuse("milestone", "a rising step for each rate", milestone)
    return [rate for rate, count in zip(learning_rates, counts) for _ in range(count)]


@check.arguments
def exponential_decay_lr(
    learning_rate: Positive,
    decay_rate: Positive,
    total_step: Count,
    step_per_epoch: Count,
    decay_epoch: Count,
    is_stair: bool = False,
) -> list[float]:
    """A rate that is multiplied by `decay_rate` in every `decay_epoch` epochs."""

    def rate(epoch: int) -> float:
        return learning_rate * decay_rate ** (
            epoch // decay_epoch if is_stair else epoch / decay_epoch
        )

    return _by_epoch(total_step, step_per_epoch, rate)


@check.arguments
def natural_exp_decay_lr(
    learning_rate: Positive,
    decay_rate: Positive,
    total_step: Count,
    step_per_epoch: Count,
    decay_epoch: Count,
    is_stair: bool = False,
) -> list[float]:
    """The rate times `exp(-decay_rate * epoch)`. With `is_stair`, it moves every `decay_epoch`."""

    def rate(epoch: int) -> float:
        epoch -= epoch % decay_epoch if is_stair else 0
        return learning_rate * math.exp(-decay_rate * epoch)

    return _by_epoch(total_step, step_per_epoch, rate)


@check.arguments
def inverse_decay_lr(
    learning_rate: Positive,
    decay_rate: Positive,
    total_step: Count,
    step_per_epoch: Count,
    decay_epoch: Count,
    is_stair: bool = False,
) -> list[float]:
    """The rate over `1 + decay_rate * epoch / decay_epoch`."""

    def rate(epoch: int) -> float:
        epoch -= epoch % decay_epoch if is_stair else 0
        return learning_rate / (1 + decay_rate * epoch / decay_epoch)

    return _by_epoch(total_step, step_per_epoch, rate)


@check.arguments
def cosine_decay_lr(
    min_lr: NotNegative,
    max_lr: Positive,
    total_step: Count,
    step_per_epoch: Count,
    decay_epoch: Count,
) -> list[float]:
    """A rate that falls along half a cosine, and then stays."""
    _require_order(min_lr, max_lr)

    def rate(epoch: int) -> float:
        return (
            min_lr + (max_lr - min_lr) * (1 + math.cos(math.pi * min(epoch / decay_epoch, 1))) / 2
        )

    return _by_epoch(total_step, step_per_epoch, rate)


@check.arguments
def polynomial_decay_lr(
    learning_rate: Positive,
    end_learning_rate: NotNegative,
    total_step: Count,
    step_per_epoch: Count,
    decay_epoch: Count,
    power: Positive,
    update_decay_epoch: bool = False,
) -> list[float]:
    """A rate that falls as a power of the time left. `update_decay_epoch` keeps adding time."""

    def rate(epoch: int) -> float:
        span = decay_epoch * (max(math.ceil(epoch / decay_epoch), 1) if update_decay_epoch else 1)
        left = 1 - min(epoch / span, 1)
        return (learning_rate - end_learning_rate) * left**power + end_learning_rate

    return _by_epoch(total_step, step_per_epoch, rate)


@check.arguments
def warmup_lr(
    learning_rate: Positive, total_step: Count, step_per_epoch: Count, warmup_epoch: Count
) -> list[float]:
    """A rate that rises evenly from zero, and then stays."""
    return _by_epoch(total_step, step_per_epoch, lambda n: learning_rate * min(n / warmup_epoch, 1))


class LearningRateSchedule(Cell):
    """The base of Cells that give the learning rate for a step, counted from 0."""


class ExponentialDecayLR(LearningRateSchedule):
    """A rate that is multiplied by `decay_rate` in every `decay_steps` steps."""

    @check.arguments
    def __init__(
        self,
        learning_rate: Positive,
        decay_rate: Positive,
        decay_steps: Count,
        is_stair: bool = False,
    ) -> None:
        super().__init__()
        self.learning_rate, self.decay_rate = learning_rate, decay_rate
        self.decay_steps, self.is_stair = decay_steps, is_stair

    def _rounds(self, global_step: Tensor) -> Tensor:
        rounds = global_step.float() / self.decay_steps
        return rounds.floor() if self.is_stair else rounds

    def construct(self, global_step: Tensor) -> Tensor:
        return self.learning_rate * self.decay_rate ** self._rounds(global_step)


class NaturalExpDecayLR(ExponentialDecayLR):
    """The rate times `exp(-decay_rate * step)`. With `is_stair`, it moves every `decay_steps`."""

    def construct(self, global_step: Tensor) -> Tensor:
        exponent = self._rounds(global_step) * (-self.decay_rate * self.decay_steps)
        return self.learning_rate * exponent.exp()


class InverseDecayLR(ExponentialDecayLR):
    """The rate over `1 + decay_rate * step / decay_steps`."""

    def construct(self, global_step: Tensor) -> Tensor:
        return self.learning_rate / (self._rounds(global_step) * self.decay_rate + 1)


class CosineDecayLR(LearningRateSchedule):
    """A rate that falls along half a cosine, and then stays."""

    @check.arguments
    def __init__(self, min_lr: NotNegative, max_lr: Positive, decay_steps: Count) -> None:
        super().__init__()
        _require_order(min_lr, max_lr)
        self.min_lr, self.max_lr, self.decay_steps = min_lr, max_lr, decay_steps

    def construct(self, global_step: Tensor) -> Tensor:
        angle = (global_step.float() / self.decay_steps).minimum(1) * math.pi
        return self.min_lr + (angle.cos() + 1) * ((self.max_lr - self.min_lr) / 2)


class PolynomialDecayLR(LearningRateSchedule):
    """A rate that falls as a power of the time left. `update_decay_steps` keeps adding time."""

    @check.arguments
    def __init__(
        self,
        learning_rate: Positive,
        end_learning_rate: NotNegative,
        decay_steps: Count,
        power: Positive,
        update_decay_steps: bool = False,
    ) -> None:
        super().__init__()
        self.learning_rate, self.end_learning_rate = learning_rate, end_learning_rate
        self.decay_steps, self.power, self.update_decay_steps = (
            decay_steps,
            power,
            update_decay_steps,
        )

    def construct(self, global_step: Tensor) -> Tensor:
        done = global_step.float() / self.decay_steps
        done = done / done.ceil().maximum(1) if self.update_decay_steps else done.minimum(1)
        fall = self.learning_rate - self.end_learning_rate
        return (1 - done) ** self.power * fall + self.end_learning_rate


class WarmUpLR(LearningRateSchedule):
    """A rate that rises evenly from zero, and then stays."""

    @check.arguments
    def __init__(self, learning_rate: NotNegative, warmup_steps: Count) -> None:
        super().__init__()
        self.learning_rate, self.warmup_steps = learning_rate, warmup_steps

    def construct(self, global_step: Tensor) -> Tensor:
        return (global_step.float() / self.warmup_steps).minimum(1) * self.learning_rate
