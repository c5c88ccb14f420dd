"""Cells that join a network to its loss and its optimizer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from sporule._capture.control import branch
from sporule._core import check, dtypes, trees
from sporule._core.assumptions import assumed
from sporule._core.groups import GlobalComm
from sporule._core.parameter import ParameterTuple
from sporule._core.row_tensor import RowTensor
from sporule._core.state import Unguarded, settings, state
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import assign
from sporule._ops.arrays.scalars import mixed_precision_cast
from sporule._ops.arrays.shapes import fill
from sporule._ops.elementwise.arithmetic import addn, maximum, select
from sporule._ops.elementwise.comparisons import LessEqual
from sporule._ops.elementwise.rounding import FloatStatus
from sporule._ops.reductions.basic import ReduceSum
from sporule._ops.training.collectives import AllReduce
from sporule._transforms.composites import HyperMap
from sporule._transforms.gradients import GradOperation
from sporule._transforms.linearization import Linearization
from sporule.nn._cell import Cell
from sporule.nn._optimizer import _state
from sporule.nn._parallel import DistributedGradReducer, _check_replicas
from sporule.parallel import ParallelMode, get_auto_parallel_context
from sporule_runtime.dtypes import FLOAT32, float_limits

# A scale of infinity or zero would stay so whatever it was multiplied by.
_LEAST_SCALE, _MOST_SCALE = 2.0**-126, float_limits(FLOAT32)[0]
_Scale = Annotated[
    check.Real,
    check.Limit("positive and finite in float32", lambda x: _LEAST_SCALE <= x <= _MOST_SCALE),
]


class WithLossCell(Cell):
    """`loss_fn(backbone(data), label)`."""

    def __init__(self, backbone: Any, loss_fn: Any) -> None:
        super().__init__(auto_prefix=False)
        self._backbone, self._loss_fn = backbone, loss_fn

    @property
    def backbone_network(self) -> Any:
        """The network without its loss."""
        return self._backbone

    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), label)


class WithEvalCell(Cell):
    """Gives the loss, the network's outputs and the label."""

    @check.arguments
    def __init__(self, network: Any, loss_fn: Any, add_cast_fp32: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self._network, self._loss_fn, self.add_cast_fp32 = network, loss_fn, add_cast_fp32

    def construct(self, data: Any, label: Any) -> Any:
        outputs = self._network(data)
        if self.add_cast_fp32:
            outputs, label = mixed_precision_cast(dtypes.float32, (outputs, label))
        return self._loss_fn(outputs, label), outputs, label


class WithGradCell(Cell):
    """Gives the gradients of the trainable Parameters. `sens` is the gradient of the loss."""

    @check.arguments
    def __init__(self, network: Cell, loss_fn: Any = None, sens: Any = None) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.sens = network, sens
        self.network_with_loss = network if loss_fn is None else WithLossCell(network, loss_fn)
        self.network_with_loss.set_train()
        self._weights = tuple(network.trainable_params())

    def construct(self, *inputs: Any) -> Any:
        grad = GradOperation(get_by_list=True, sens_param=self.sens is not None)
        seeds = () if self.sens is None else (self.sens,)
        return grad(self.network_with_loss, ParameterTuple(self._weights))(*inputs, *seeds)


class GradAccumulationCell(Cell):
    """The sum of the network's results for `micro_size` equal parts of the batch."""

    @check.arguments
    def __init__(self, network: Cell, micro_size: check.Count) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.micro_size = network, micro_size

    def construct(self, *inputs: Tensor) -> Any:
        count = self.micro_size
        if any(not x.ndim or x.shape[0] % count for x in inputs):
            raise ValueError(
                f"For '{self.cls_name}', 'micro_size' ({count}) must divide each input's first "
                f"axis, but got the shapes {[x.shape for x in inputs]}."
            )
        parts = [x.reshape(count, x.shape[0] // count, *x.shape[1:]) for x in inputs]
        return addn([self.network(*[x[number] for x in parts]) for number in range(count)])


def _unchanged(gradients: Any) -> Any:
    return gradients


class _FirstStep(Unguarded):
    has_begun = False


class TrainOneStepCell(Cell):
    """Computes the loss and its gradients, scaled by `sens`, and lets the optimizer apply them.

    Returns the loss, and with `return_grad` also the gradients by name. If it is made under
    DATA_PARALLEL, it sums the gradients over the ranks.
    """

    @check.arguments
    def __init__(
        self,
        network: Cell,
        optimizer: Any,
        sens: check.Real | None = None,
        return_grad: bool = False,
    ) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.optimizer = network.set_grad(), optimizer
        self.sens, self.return_grad = 1.0 if sens is None else sens, return_grad
        self._weights: Any = tuple(
            getattr(check.convert("optimizer", optimizer, Cell), "parameters", ())
        )
        # Subclasses that were written for MindSpore use these.
        self.grad, self.hyper_map = GradOperation(get_by_list=True, sens_param=True), HyperMap()
        self.grad_reducer: Any = _unchanged
        self.parallel_mode = get_auto_parallel_context("parallel_mode")
        self.reducer_flag = self.is_distributed = self.parallel_mode == ParallelMode.DATA_PARALLEL
        self.mean = get_auto_parallel_context("gradients_mean")
        self.degree = get_auto_parallel_context("device_num")
        self._first_step = _FirstStep()
        if self.reducer_flag:
            self.grad_reducer = DistributedGradReducer(self._weights)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Not sooner, because a checkpoint may be loaded after the step is made.
        if self.reducer_flag and not self._first_step.has_begun:
            self._first_step.has_begun = True
            _check_replicas(self.get_parameters(), GlobalComm.WORLD_COMM_GROUP, self._weights)
        return super().__call__(*args, **kwargs)

    @property
    def weights(self) -> ParameterTuple:
        """The Parameters that get gradients, by default the optimizer's."""
        return ParameterTuple(self._weights)

    @weights.setter
    def weights(self, weights: Any) -> None:
        self._weights = tuple(weights)

    def _differentiated(
        self, inputs: tuple[Any, ...], scale: Any
    ) -> tuple[Any, tuple[Tensor, ...]]:
        # While the call lives, it would have to keep a copy of each weight that is updated.
        call = Linearization(lambda _: self.network(*inputs), (), self._weights)
        losses = trees.tensors_in(call.result)
        is_plain = not isinstance(scale, Tensor) and scale == 1
        seeds = [None if is_plain else fill(loss.dtype, loss.shape, scale) for loss in losses]
        reducer = self.grad_reducer
        if type(reducer) is DistributedGradReducer and len(reducer._names) == len(self._weights):
            # As a part of the backward pass, it overlaps that in PYNATIVE_MODE too.
            return call.result, tuple(call.pull_back(losses, seeds, reducer._sum.compute))
        return call.result, reducer(tuple(call.pull_back(losses, seeds)))

    def construct(self, *inputs: Any) -> Any:
        result, gradients = self._differentiated(inputs, self.sens)
        self.optimizer(gradients)
        if self.return_grad:
            return result, {weight.name: x for weight, x in zip(self._weights, gradients)}
        return result


def _all_finite(inputs: Sequence[Tensor]) -> Tensor:
    """Whether no element of any tensor is infinite or NaN."""
    held = [x.values if isinstance(x, RowTensor) else x for x in inputs]
    return addn([FloatStatus()(x) for x in held]).reshape(()) == 0


def _next_scale(scale: Tensor, factor: float, overflow: Tensor, grows: Tensor) -> Tensor:
    """It stays finite and positive. An infinite one, from a checkpoint, falls at its overflow."""
    lower = maximum(scale / factor, 1).clamp(max=float_limits(scale.dtype.numpy)[0])
    higher = scale * factor
    grows = grows & higher.isfinite() & (higher.float() >= _LEAST_SCALE)
    return select(overflow, lower, select(grows, higher, scale))


def _checked_scale(owner: str, scale: Any) -> Any:
    """A number, or a tensor of one."""
    if state.trace is None and not _LEAST_SCALE <= float(scale) <= _MOST_SCALE:
        raise ValueError(
            f"For '{owner}', the loss scale must be positive and finite in float32, but got "
            f"{float(scale)}."
        )
    return scale


class FixedLossScaleUpdateCell(Cell):
    """Keeps the loss scale as it is."""

    def __init__(self, loss_scale_value: float) -> None:
        super().__init__()
        self.loss_scale_value = _checked_scale(self.cls_name, loss_scale_value)

    def get_loss_scale(self) -> float:
        """The scale that it was given to start from."""
        return self.loss_scale_value

    def construct(self, loss_scale: Tensor, overflow: Tensor) -> Tensor:
        return overflow


class DynamicLossScaleUpdateCell(FixedLossScaleUpdateCell):
    """Lowers the loss scale at an overflow, and raises it after `scale_window` steps with none."""

    @check.arguments
    def __init__(
        self,
        loss_scale_value: _Scale,
        scale_factor: _Scale,
        scale_window: check.Count,
    ) -> None:
        super().__init__(loss_scale_value)
        self.scale_factor, self.scale_window = scale_factor, scale_window
        self.cur_iter = _state("current_iterator_step", 1, dtypes.int32)
        self.last_overflow_iter = _state("last_overflow_iterator_step", 0, dtypes.int32)

    def construct(self, loss_scale: Tensor, overflow: Tensor) -> Tensor:
        grows = self.cur_iter - self.last_overflow_iter >= self.scale_window
        assign(loss_scale, _next_scale(loss_scale, self.scale_factor, overflow, grows))
        assign(
            self.last_overflow_iter,
            select(overflow | grows, self.cur_iter, self.last_overflow_iter),
        )
        assign(self.cur_iter, self.cur_iter + 1)
        return overflow


class TrainOneStepWithLossScaleCell(TrainOneStepCell):
    """Scales the loss, and skips a step whose gradients overflow.

    `scale_sense` is a tensor, or a Cell that updates it. Returns the loss, whether it overflowed,
    and the scale.
    """

    @check.arguments
    def __init__(self, network: Cell, optimizer: Any, scale_sense: Cell | Tensor) -> None:
        super().__init__(network, optimizer)
        given: Any = scale_sense
        self.loss_scaling_manager: Any = given if isinstance(scale_sense, Cell) else None
        start = given.get_loss_scale() if isinstance(scale_sense, Cell) else given
        self.scale_sense = _state("scale_sense", _checked_scale(self.cls_name, start))
        # Subclasses that were written for MindSpore use these.
        self.allreduce, self.less_equal, self.reduce_sum = AllReduce(), LessEqual(), ReduceSum()
        self.base = Tensor(1, dtypes.float32)
        self.gpu_target = settings["device_target"] == "GPU"

    def set_sense_scale(self, sens: Tensor) -> None:
        """Replace the loss scale for the steps that follow."""
        self.scale_sense.set_data(_checked_scale(self.cls_name, sens))

    def start_overflow_check(self, pre_cond: Any, compute_input: Any) -> tuple[bool, Any]:
        """Gives a dummy status and `compute_input`, as there is no overflow flag to clear."""
        return False, compute_input

    def get_overflow_status(self, status: Any, compute_output: Any) -> Tensor:
        """Whether `compute_output` holds an infinity or a NaN, on any rank."""
        overflow = _all_finite(trees.tensors_in(compute_output)).logical_not()
        return AllReduce()(overflow.int()) > 0 if self.is_distributed else overflow

    def process_loss_scale(self, overflow: Tensor) -> Tensor:
        """Let the update Cell, if any, adjust the scale. Gives whether to skip the step."""
        manager = self.loss_scaling_manager
        return overflow if manager is None else manager(self.scale_sense, overflow)

    def construct(self, *inputs: Any) -> Any:
        scale = self.scale_sense.value()
        result, scaled = self._differentiated(inputs, scale.reshape(()))
        gradients = tuple((x / scale.reshape(())).to(x.dtype) for x in scaled)
        overflow = self.get_overflow_status(False, gradients)
        skips: Any = self.process_loss_scale(overflow)
        if any(isinstance(x, RowTensor) for x in gradients):
            # A branch would copy each table that it updates.
            skips = assumed(skips.item())
        branch(skips, lambda: None, lambda: self._apply(gradients))
        return result, overflow, self.scale_sense.value()

    def _apply(self, gradients: tuple[Tensor, ...]) -> None:
        self.optimizer(gradients)
