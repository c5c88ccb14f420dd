"""Normalisation layers."""

from __future__ import annotations

from typing import Any, ClassVar

from sporule import nn
from sporule._core import check, dtypes
from sporule._core.check import MOST_AXES, Count
from sporule._core.groups import _WORLD, GlobalComm, _group
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import _assign_value
from sporule._ops.arrays.shapes import ones_like, zeros_like
from sporule._ops.neural import normalization
from sporule._ops.training.collectives import _SyncBatchNorm
from sporule.mint.nn._functions.normalization import _scratch
from sporule.nn._cell import Cell
from sporule.nn._layers import _parameter
from sporule.nn._norms import _vector


class LayerNorm(Cell):
    """Normalises over the last axes, which have this shape, and applies `weight` and `bias`."""

    _twin = nn.LayerNorm

    @check.arguments
    def __init__(
        self,
        normalized_shape: check.Counts,
        eps: check.NotNegative = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        shape = (normalized_shape,) if isinstance(normalized_shape, int) else normalized_shape
        if not shape:
            check.refuse("normalized_shape", "of at least one axis", shape)
        self.normalized_shape, self.eps, self.elementwise_affine = shape, eps, elementwise_affine
        dtype, shifts = dtype or dtypes.float32, elementwise_affine and bias
        self.weight = _parameter("weight", "ones", shape, dtype) if elementwise_affine else None
        self.bias = _parameter("bias", "zeros", shape, dtype) if shifts else None

    def construct(self, input: Tensor) -> Tensor:
        options = self.normalized_shape, self.weight, self.bias, self.eps
        return normalization.layer_norm(input, *options)

    def extend_repr(self) -> str:
        return f"{self.normalized_shape}, eps={self.eps}"


class GroupNorm(Cell):
    """Normalises each group of channels of each sample. `affine` trains `weight` and `bias`."""

    _twin = nn.GroupNorm

    @check.arguments
    def __init__(
        self,
        num_groups: Count,
        num_channels: Count,
        eps: check.NotNegative = 1e-5,
        affine: bool = True,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        if num_channels % num_groups:
            check.refuse("num_channels", f"a multiple of 'num_groups' ({num_groups})", num_channels)
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine, dtype = eps, affine, dtype or dtypes.float32
        self.weight = _vector("weight", "ones", num_channels, dtype, affine)
        self.bias = _vector("bias", "zeros", num_channels, dtype, affine)

    def construct(self, input: Tensor) -> Tensor:
        return normalization.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extend_repr(self) -> str:
        return f"{self.num_groups}, {self.num_channels}, eps={self.eps}"


class _BatchNorm(Cell):
    _ranks: ClassVar[tuple[int, int]]

    @check.arguments
    def __init__(
        self,
        num_features: Count,
        eps: check.Positive = 1e-5,
        momentum: check.Chance | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        self.dtype = dtype or dtypes.float32

        def vector(name: str, init: str, exists: bool, learns: bool) -> Any:
            return _vector(name, init, num_features, self.dtype, learns) if exists else None

        self.weight = vector("weight", "ones", affine, True)
        self.bias = vector("bias", "zeros", affine, True)
        self.running_mean = vector("running_mean", "zeros", track_running_stats, False)
        self.running_var = vector("running_var", "ones", track_running_stats, False)
        count = Parameter(Tensor(0, dtypes.int64), "num_batches_tracked", requires_grad=False)
        self.num_batches_tracked: Any = count if track_running_stats else None

    def reset_running_stats(self) -> None:
        """Forget every batch so far."""
        if self.running_mean is not None:
            _assign_value(self.running_mean, 0)
            _assign_value(self.running_var, 1)
            _assign_value(self.num_batches_tracked, 0)

    def reset_parameters(self) -> None:
        """Give every Parameter its first value again."""
        self.reset_running_stats()
        if self.affine:
            _assign_value(self.weight, 1)
            _assign_value(self.bias, 0)

    def _by_batch(self, input: Tensor, mean: Tensor, variance: Tensor, momentum: float) -> Tensor:
        options = self.weight, self.bias, True, momentum, float(self.eps)
        return normalization.batch_norm(input, mean, variance, *options)

    def construct(self, input: Tensor) -> Tensor:
        check.rank_for(self.cls_name, input, *self._ranks)
        running = self.running_mean, self.running_var
        if not self.training and self.running_mean is not None:
            options = self.weight, self.bias
            return normalization.batch_norm(input, *running, *options, eps=float(self.eps))
        if not self.track_running_stats or self.running_mean is None:
            return self._by_batch(input, *_scratch(input), 1.0)
        _assign_value(self.num_batches_tracked, self.num_batches_tracked + 1)
        if self.momentum is not None:
            return self._by_batch(input, *running, float(self.momentum))
        # The share of this batch is a tensor, so that one graph serves every step.
        latest = zeros_like(running[0]), zeros_like(running[1])
        result = self._by_batch(input, *latest, 1.0)
        for old, new in zip(running, latest):
            _assign_value(old, old + (new - old) / self.num_batches_tracked)
        return result

    def extend_repr(self) -> str:
        return f"{self.num_features}, eps={self.eps}, momentum={self.momentum}"


class BatchNorm1d(_BatchNorm):
    """`BatchNorm2d` for inputs of shape (batch, channels) or (batch, channels, length)."""

    _ranks, _twin = (2, 3), nn.BatchNorm1d


class BatchNorm2d(_BatchNorm):
    """Normalises each channel of a batch of images, and applies `weight` and `bias`.

    Training uses the batch's statistics, and moves `running_mean` and `running_var` towards them by
    the share `momentum`. With a momentum of None, all batches count alike. Evaluation uses the
    running statistics, if they are tracked.
    """

    _ranks, _twin = (4, 4), nn.BatchNorm2d


class BatchNorm3d(_BatchNorm):
    """`BatchNorm2d` for volumes."""

    _ranks, _twin = (5, 5), nn.BatchNorm3d


class SyncBatchNorm(_BatchNorm):
    """Batch norm that trains on the statistics of a whole group of ranks, by default all."""

    _ranks, _twin = (2, MOST_AXES), nn.SyncBatchNorm

    @check.arguments
    def __init__(
        self,
        num_features: Count,
        eps: check.Positive = 1e-5,
        momentum: check.Chance | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: str | None = None,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, dtype)
        self.process_group = process_group or _WORLD
        is_alone = process_group is None and not GlobalComm.INITED
        self.world_size = 1 if is_alone else _group(self.process_group).size

    def _by_batch(self, input: Tensor, mean: Tensor, variance: Tensor, momentum: float) -> Tensor:
        if self.world_size == 1 or not self.training:
            return super()._by_batch(input, mean, variance, momentum)
        affine = (self.weight, self.bias) if self.affine else (ones_like(mean), zeros_like(mean))
        normalize = _SyncBatchNorm(float(self.eps), momentum, self.process_group)
        return normalize(input, *affine, mean, variance)
