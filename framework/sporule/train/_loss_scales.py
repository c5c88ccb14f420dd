"""What tells `Model` and `amp.build_train_network` how to scale the loss."""

from __future__ import annotations

from sporule._core import check
from sporule._core.check import Count
from sporule.nn._cell import Cell
from sporule.nn._training import (
    _LEAST_SCALE,
    _MOST_SCALE,
    DynamicLossScaleUpdateCell,
    FixedLossScaleUpdateCell,
    _Scale,
)


class LossScaleManager:
    """The base class of loss scale managers. It has a scale of 1 that never changes."""

    loss_scale: float = 1.0

    def get_loss_scale(self) -> float:
        """The factor that the loss is multiplied by."""
        return self.loss_scale

    def get_drop_overflow_update(self) -> bool:
        """Whether a step whose gradients overflow is skipped."""
        return True

    def update_loss_scale(self, overflow: bool) -> None:
        """Note whether a step overflowed."""

    def get_update_cell(self) -> Cell | None:
        """A Cell that adjusts the scale inside the step, or None if overflow goes unchecked."""
        return None


class FixedLossScaleManager(LossScaleManager):
    """One scale. Without `drop_overflow_update`, the optimizer's `loss_scale` has to undo it."""

    @check.arguments
    def __init__(self, loss_scale: _Scale = 128.0, drop_overflow_update: bool = True) -> None:
        self.loss_scale, self._drops = loss_scale, drop_overflow_update

    def get_drop_overflow_update(self) -> bool:
        return self._drops

    def get_update_cell(self) -> Cell | None:
        return FixedLossScaleUpdateCell(self.loss_scale) if self._drops else None


class DynamicLossScaleManager(LossScaleManager):
    """A scale that falls at an overflow, and rises after `scale_window` steps with none."""

    @check.arguments
    def __init__(
        self,
        init_loss_scale: _Scale = 2**24,
        scale_factor: _Scale = 2,
        scale_window: Count = 2000,
    ) -> None:
        self.loss_scale, self.scale_factor, self.scale_window = (
            init_loss_scale,
            scale_factor,
            scale_window,
        )
        self._good_steps = 0

    def update_loss_scale(self, overflow: bool) -> None:
        self._good_steps = 0 if overflow else self._good_steps + 1
        higher = self.loss_scale * self.scale_factor
        if overflow:
            self.loss_scale = min(max(self.loss_scale / self.scale_factor, 1), _MOST_SCALE)
        elif self._good_steps % self.scale_window == 0 and _LEAST_SCALE <= higher <= _MOST_SCALE:
            self.loss_scale = higher

    def get_update_cell(self) -> Cell:
        return DynamicLossScaleUpdateCell(self.loss_scale, self.scale_factor, self.scale_window)
