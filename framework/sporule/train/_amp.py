"""Mixed precision: float16 or bfloat16 arithmetic on float32 Parameters, and loss scaling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, Literal

from sporule._capture.statements import capturing
from sporule._core import check, dtypes, trees
from sporule._core.state import FullyGuarded, state
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import assign
from sporule._ops.elementwise.arithmetic import select
from sporule._ops.precision import by_op
from sporule.nn import _convolutions, _layers, _norms, _recurrent, _training
from sporule.nn._cell import Cell
from sporule.nn._optimizer import _state
from sporule.train._loss_scales import (
    DynamicLossScaleManager,
    LossScaleManager,
)
from sporule_runtime.dtypes import FLOATS

_Level = Literal["O0", "O1", "O2", "O3", "auto"]


@check.arguments
def all_finite(inputs: Sequence[Tensor]) -> Tensor:
    """Whether no element of any tensor is infinite or NaN."""
    return _training._all_finite(inputs)


def get_white_list() -> list[type[Cell]]:
    """The kinds of layer that "O1" runs in low precision, as it does their twins in `mint`."""
    return [
        *(
            getattr(_convolutions, f"Conv{rank}d{kind}")
            for kind in ("", "Transpose")
            for rank in (1, 2, 3)
        ),
        *(_layers.Dense, _recurrent.LSTM, _recurrent.GRU, _recurrent.RNN),
        *(_recurrent.LSTMCell, _recurrent.GRUCell),
    ]


def get_black_list() -> list[type[Cell]]:
    """The kinds of layer that "O2" keeps in float32, as it does their twins in `mint`."""
    return [_norms.BatchNorm1d, _norms.BatchNorm2d, _norms.BatchNorm3d, _norms.LayerNorm]


def _is_among(kinds: tuple[type, ...], cell: Cell) -> bool:
    """A layer of `mint.nn` also counts as its twin in `nn`, so the lists need not load `mint`."""
    return isinstance(cell, kinds) or issubclass(getattr(type(cell), "_twin", Cell), kinds)


@check.arguments
def custom_mixed_precision(
    network: Cell,
    *,
    white_list: tuple[type, ...] | None = None,
    black_list: tuple[type, ...] | None = None,
    dtype: dtypes.Type = dtypes.float16,
) -> Cell:
    """Compute in `dtype` in the Cells of `white_list`, or in all but those of `black_list`."""
    if (white_list is None) == (black_list is None):
        check.refuse("white_list", "given where 'black_list' is not, and only there", white_list)
    kinds = white_list or black_list or ()
    if others := [kind.__name__ for kind in kinds if not issubclass(kind, Cell)]:
        check.refuse(
            "white_list" if white_list else "black_list", "Cell classes", others, TypeError
        )
    listed = [cell for _, cell in network.cells_and_names() if _is_among(kinds, cell)]
    for root in listed if black_list is None else [network]:
        root.to_float(dtype)._result_precision = dtypes.float32
    if white_list is None:
        for cell in listed:
            cell.to_float(dtypes.float32)._result_precision = (
                dtypes.float32 if cell is network else dtype
            )
    return network


class _Autocast(FullyGuarded):
    """A function whose products are in `dtype`, and which gives float32."""

    def __init__(self, function: Callable[..., Any], dtype: dtypes.Type) -> None:
        self.__wrapped__: Callable[..., Any] = (
            function.__wrapped__ if isinstance(function, _Autocast) else function
        )
        self.dtype = dtype

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # A Cell's own `to_float` comes first.
        if state.precision and _is_cell_in_precision(self.__wrapped__):
            return capturing(self.__wrapped__)(*args, **kwargs)
        previous, state.precision = state.precision, by_op(self.dtype)
        try:
            result = capturing(self.__wrapped__)(*args, **kwargs)
        finally:
            state.precision = previous
        return trees.map_tensors(lambda x: x.float() if x.dtype is self.dtype else x, result)


def _is_cell_in_precision(construct: Callable[..., Any]) -> bool:
    return getattr(getattr(construct, "__self__", None), "_precision", None) is not None


@check.arguments
def auto_mixed_precision(
    network: Any, amp_level: _Level = "O0", dtype: dtypes.Type = dtypes.float16
) -> Any:
    """Make a network compute in `dtype` and give float32.

    "O1" does so in the dense, convolution and recurrent layers. "auto" adds every other product
    and convolution, keeps sums, exponentials, norms and losses in float32, and also takes a
    function. "O2" uses `dtype` everywhere but in the normalisation layers, and "O3" there too.
    """
    check.dtype("dtype", dtype.numpy, FLOATS)
    if amp_level == "auto" and callable(network) and not isinstance(network, Cell):
        return _Autocast(network, dtype)
    if amp_level in ("O2", "O3"):
        kept = tuple(get_black_list()) if amp_level == "O2" else ()
        return custom_mixed_precision(network, black_list=kept, dtype=dtype)
    lowered = () if amp_level == "O0" else tuple(get_white_list())
    network = custom_mixed_precision(network, white_list=lowered, dtype=dtype)
    if amp_level == "auto":
        network.construct = _Autocast(network.construct, dtype)
    return network


@check.arguments
def build_train_network(
    network: Cell,
    optimizer: Cell,
    loss_fn: Any = None,
    level: _Level = "O0",
    boost_level: Literal["O0"] = "O0",
    *,
    cast_model_type: dtypes.Type | None = None,
    keep_batchnorm_fp32: bool | None = None,
    loss_scale_manager: LossScaleManager | EllipsisType | None = ...,
) -> Cell:
    """A training step at a level of mixed precision. By default "O2" scales the loss."""
    manager = loss_scale_manager
    if isinstance(manager, EllipsisType):
        manager = DynamicLossScaleManager() if level == "O2" else None
    if cast_model_type is not None:
        level = "O0" if cast_model_type is dtypes.float32 else "O3" if level == "O3" else "O2"
    if keep_batchnorm_fp32 is not None and level in ("O2", "O3"):
        level = "O2" if keep_batchnorm_fp32 else "O3"
    network = auto_mixed_precision(network, level, cast_model_type or dtypes.float16)
    network = network if loss_fn is None else _training.WithLossCell(network, loss_fn)
    if manager is not None and (update := manager.get_update_cell()) is not None:
        return _training.TrainOneStepWithLossScaleCell(network, optimizer, update).set_train()
    return _training.TrainOneStepCell(
        network, optimizer, manager.get_loss_scale() if manager else None
    ).set_train()


class LossScaler:
    """The base class of loss scalers. A subclass has `scale`, `unscale` and `adjust`."""

    def scale(self, inputs: Any) -> Any:
        """Each tensor multiplied by the scale."""
        raise NotImplementedError(f"{type(self).__name__} must define 'scale'.")

    def unscale(self, inputs: Any) -> Any:
        """Each tensor divided by the scale."""
        raise NotImplementedError(f"{type(self).__name__} must define 'unscale'.")

    def adjust(self, grads_finite: Any) -> Any:
        """Update the scale from whether the gradients were finite."""
        raise NotImplementedError(f"{type(self).__name__} must define 'adjust'.")


class StaticLossScaler(Cell, LossScaler):
    """Scales a loss and unscales its gradients, for a step that you write yourself."""

    @check.arguments
    def __init__(self, scale_value: _training._Scale) -> None:
        super().__init__()
        self.scale_value = _state("scale_value", scale_value)

    def scale(self, inputs: Any) -> Any:
        """Each tensor multiplied by the scale, in its own type."""
        return trees.map_tensors(lambda x: (x * self.scale_value).to(x.dtype), inputs)

    def unscale(self, inputs: Any) -> Any:
        """Each tensor divided by the scale, in its own type."""
        return trees.map_tensors(lambda x: (x / self.scale_value).to(x.dtype), inputs)

    def adjust(self, grads_finite: Any) -> bool:
        """Update the scale from whether the gradients were finite. A static one gives False."""
        return False


class DynamicLossScaler(StaticLossScaler):
    """`adjust` lowers the scale at an overflow, and raises it after `scale_window` good steps."""

    @check.arguments
    def __init__(
        self,
        scale_value: _training._Scale,
        scale_factor: _training._Scale,
        scale_window: check.Count,
    ):
        super().__init__(scale_value)
        self.scale_factor, self.scale_window = scale_factor, scale_window
        self.counter = _state("counter", 0, dtypes.int32)

    def adjust(self, grads_finite: Any) -> bool:
        is_finite, scale = Tensor(grads_finite).reshape(()), self.scale_value
        grows = self.counter == self.scale_window - 1
        assign(scale, _training._next_scale(scale, self.scale_factor, ~is_finite.bool(), grows))
        assign(self.counter, select(is_finite, (self.counter + 1) % self.scale_window, 0))
        return True
