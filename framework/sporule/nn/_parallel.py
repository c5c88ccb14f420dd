"""The Cells of data-parallel training."""

from __future__ import annotations

import functools
import warnings
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sporule import communication
from sporule._core import check, dtypes
from sporule._core.check import Count, Index
from sporule._core.groups import _WORLD, _group
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor, memory_of
from sporule._ops.training.collectives import _SumAll, _SyncBatchNorm
from sporule.nn._cell import Cell
from sporule.nn._norms import _BatchNorm
from sporule.parallel import ParallelMode, get_auto_parallel_context
from sporule_compiler.transforms.collectives import described

# An eager backward pass is kept under the op that follows it, so equal ones must be one object.
_shared_sum = functools.lru_cache(64)(_SumAll)


def _check_replicas(
    parameters: Iterable[Parameter], group_name: str, learnt: Sequence[Parameter]
) -> None:
    """Refuse ranks whose Parameters differ in shape, and broadcast them if that is asked for."""
    group, named = _group(group_name), [(x.name, memory_of(x).numpy()) for x in parameters]
    group.agree("\n".join(f"the Parameter '{name}', {described(data)}" for name, data in named))
    if get_auto_parallel_context("parameter_broadcast"):
        for name, data in named:
            group.broadcast(f"the broadcast of '{name}'", data, 0)
        return
    own = np.array([zlib.crc32(memory_of(x).numpy().tobytes()) for x in learnt], np.int64)
    group.gather("a check of the weights", own, sums := np.empty((group.size, len(own)), np.int64))
    differing = [x.name for x, column in zip(learnt, sums.T) if len(set(column)) > 1]
    if differing and group.rank == 0:
        warnings.warn(
            f"The ranks start with different values of '{differing[0]}', and will never agree. "
            "Give them one seed, or set 'parameter_broadcast'.",
            RuntimeWarning,
            stacklevel=4,
        )


def _align_if_reduced(step: Cell) -> None:
    """For a step of the user's own, what `TrainOneStepCell` does before its first call."""
    for _, cell in step.cells_and_names():
        if isinstance(cell, DistributedGradReducer):
            reduced = [x for x in step.get_parameters() if x.name in cell._names]
            return _check_replicas(step.get_parameters(), cell.group, reduced)


def _mean_over_ranks(value: float) -> float:
    """Ranks that steer their training by a value must all have the same one."""
    if get_auto_parallel_context("parallel_mode") != ParallelMode.DATA_PARALLEL:
        return value
    _group(_WORLD).sum("the mean of a callback's value", total := np.array([value]))
    return total.item() / communication.get_group_size()


class DistributedGradReducer(Cell):
    """Sums the gradients of `parameters` over the ranks. With `mean`, it divides by `degree`.

    By default those are `gradients_mean` and the group's size. Under `parameter_broadcast`, making
    it gives all ranks the first one's Parameters.
    """

    @check.arguments
    def __init__(
        self,
        parameters: Sequence[Parameter],
        mean: bool | None = None,
        degree: Count | None = None,
        fusion_type: int = 1,
        group: str = _WORLD,
    ) -> None:
        super().__init__(auto_prefix=False)
        size, declared = communication.get_group_size(), get_auto_parallel_context("device_num")
        if declared != size:
            check.refuse("device_num", f"the count of ranks that were started ({size})", declared)
        self.mean = get_auto_parallel_context("gradients_mean") if mean is None else mean
        self.degree, self.group = degree or communication.get_group_size(group), group
        if own := [parameter.name for parameter in parameters if parameter.layerwise_parallel]:
            raise ValueError(
                f"'{own[0]}' has 'layerwise_parallel', which divides a model between the ranks. "
                "Sporule has only DATA_PARALLEL."
            )
        self._names = tuple(parameter.name for parameter in parameters)
        if get_auto_parallel_context("parameter_broadcast"):
            _check_replicas(parameters, group, ())

    @property
    def _sum(self) -> _SumAll:
        return _shared_sum(self.group, self._names, self.degree if self.mean else 1)

    def construct(self, grads: Sequence[Tensor]) -> tuple[Tensor, ...]:
        if len(grads) != len(self._names):
            raise ValueError(
                f"For 'DistributedGradReducer', 'grads' must have a tensor for each of the "
                f"{len(self._names)} Parameters, but has {len(grads)}."
            )
        return self._sum(grads) if len(grads) else ()


class SyncBatchNorm(_BatchNorm):
    """Batch norm whose statistics are those of all ranks' samples.

    `process_groups` instead divides the ranks into lists that each keep their own.
    """

    _ranks = 2, 5

    @check.arguments
    def __init__(
        self,
        num_features: Count,
        eps: check.Positive = 1e-5,
        momentum: check.Chance = 0.9,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        moving_mean_init: Any = "zeros",
        moving_var_init: Any = "ones",
        use_batch_statistics: bool | None = None,
        process_groups: tuple[tuple[Index, ...], ...] | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        starts = gamma_init, beta_init, moving_mean_init, moving_var_init
        super().__init__(
            num_features, eps, momentum, affine, *starts, use_batch_statistics, dtype=dtype
        )
        self.process_groups, self.group_name = process_groups, _WORLD
        if process_groups is not None:
            size = communication.get_group_size()
            if sorted(rank for ranks in process_groups for rank in ranks) != list(range(size)):
                check.refuse("process_groups", f"a division of {size} ranks", process_groups)
            (own,) = (ranks for ranks in process_groups if communication.get_rank() in ranks)
            self.group_name = f"batch norm of {list(own)}"
            communication.create_group(self.group_name, own)

    def construct(self, x: Tensor) -> Tensor:
        trains = self.training if self.use_batch_statistics is None else self.use_batch_statistics
        if not trains or communication.get_group_size(self.group_name) == 1:
            return super().construct(x)
        check.rank_for(self.cls_name, x, *self._ranks)
        normalize = _SyncBatchNorm(float(self.eps), self.momentum, self.group_name)
        return normalize(x, self.gamma, self.beta, self.moving_mean, self.moving_variance)
