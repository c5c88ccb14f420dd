"""Recurrent layers. Each direction of each layer is one loop region, for any length."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from sporule._core import check, dtypes
from sporule._core.check import Count
from sporule._core.parameter import Parameter, ParameterTuple
from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule._ops.arrays.scalars import mixed_precision_cast
from sporule._ops.arrays.shapes import concat, stack, zeros
from sporule._ops.inputs import Indices
from sporule._ops.neural.recurrent import _GATES, _recurrent, _recurrent_step
from sporule._ops.random.distributions import _DropRate, dropout
from sporule._ops.spellings import entry
from sporule.nn._cell import Cell
from sporule.nn._layers import _parameter
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.scope import originating, scope
from sporule_runtime.dtypes import FLOATS

_PARTS = "weight_ih", "weight_hh", "bias_ih", "bias_hh"


def _weights(
    kind: str, inputs: int, width: int, suffix: str, dtype: dtypes.Type
) -> list[Parameter]:
    shapes = [(_GATES[kind] * width, *rest) for rest in ((inputs,), (width,), (), ())]
    return [
        _parameter(part + suffix, None, shape, dtype, width) for part, shape in zip(_PARTS, shapes)
    ]


def _require_width(layer: Any, x: Tensor) -> None:
    if x.shape[-1] != layer.input_size:
        raise ValueError(
            f"For '{layer.cls_name}', the last axis of 'x' must be 'input_size' "
            f"({layer.input_size}), but got the shape {x.shape}."
        )


@entry(FLOATS)
def _direction(
    x: Value,
    states: Sequence[Value],
    weights: Sequence[Value],
    layer: str,
    kind: str,
    lengths: Indices | None,
    backwards: bool,
    saves: bool,
) -> Any:
    """`_recurrent`, whose errors name the layer."""
    with originating(scope.origin._replace(operator=layer)):
        return _recurrent(x, states, weights, kind, lengths, backwards, saves)


class _Recurrent(Cell):
    mode: str

    @check.arguments
    def __init__(
        self,
        input_size: Count,
        hidden_size: Count,
        num_layers: Count = 1,
        has_bias: bool = True,
        batch_first: bool = False,
        dropout: _DropRate = 0.0,
        bidirectional: bool = False,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.num_layers = input_size, hidden_size, num_layers
        self.has_bias, self.batch_first = has_bias, batch_first
        self.dropout, self.bidirectional = dropout, bidirectional
        suffixes = ["", "_reverse"] if bidirectional else [""]
        sizes = [input_size] + [hidden_size * len(suffixes)] * (num_layers - 1)
        rows = [
            _weights(self.mode, size, hidden_size, f"_l{layer}{suffix}", dtype)
            for layer, size in enumerate(sizes)
            for suffix in suffixes
        ]
        columns = [ParameterTuple(column) for column in zip(*rows)]
        self.w_ih_list, self.w_hh_list = columns[:2]
        self.b_ih_list, self.b_hh_list = columns[2:] if has_bias else [ParameterTuple([])] * 2

    def construct(self, x: Tensor, hx: Any = None, seq_length: Tensor | None = None) -> Any:
        """Each step's outputs, and the last states. After its length, a sequence gives zeros."""
        check.rank_for(self.cls_name, x, 3, 3)
        _require_width(self, x)
        x = x.swapaxes(0, 1) if self.batch_first else x
        count, is_lstm = len(self.w_ih_list), self.mode == "LSTM"
        state_count = 2 if is_lstm else 1
        if hx is None:
            starts = [[zeros((x.shape[1], self.hidden_size), x.dtype)] * count] * state_count
        else:
            starts = [part.unbind(0) for part in (hx if is_lstm else [hx])]
            if len(starts) != state_count or any(len(layers) != count for layers in starts):
                raise ValueError(f"For '{self.cls_name}', each state in 'hx' needs {count} layers.")
        columns = self.w_ih_list, self.w_hh_list, self.b_ih_list, self.b_hh_list
        weights = [[column[number] for column in columns if column] for number in range(count)]
        weights = mixed_precision_cast(x.dtype, weights)
        ends: list[Any] = []
        saves = state.trace is not None or bool(state.tapes)
        directions = 2 if self.bidirectional else 1
        for layer in range(0, count, directions):
            x, outputs = dropout(x, self.dropout, self.training and layer > 0), []
            for number in range(layer, layer + directions):
                states = [layers[number] for layers in starts]
                options = self.cls_name, self.mode, seq_length, number > layer, saves
                output, end, _ = _direction(x, states, weights[number], *options)
                outputs.append(output)
                ends.append(end)
            x = concat(outputs, 2) if self.bidirectional else outputs[0]
        last = tuple(map(stack, zip(*ends)))
        return x.swapaxes(0, 1) if self.batch_first else x, last if is_lstm else last[0]

    def extend_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}, num_layers={self.num_layers}"


class LSTM(_Recurrent):
    """Long short-term memory. Its state is a pair: the output and the memory."""

    mode = "LSTM"


class GRU(_Recurrent):
    """Gated recurrent units."""

    mode = "GRU"


class RNN(_Recurrent):
    """Elman's recurrent layer."""

    @check.arguments
    def __init__(self, *args: Any, nonlinearity: Literal["tanh", "relu"] = "tanh", **kwargs: Any):
        self.mode = nonlinearity
        super().__init__(*args, **kwargs)


class GRUCell(Cell):
    """One step of `GRU`."""

    mode = "GRU"

    @check.arguments
    def __init__(
        self,
        input_size: Count,
        hidden_size: Count,
        has_bias: bool = True,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.has_bias = input_size, hidden_size, has_bias
        self.weight_ih, self.weight_hh, *biases = _weights(
            self.mode, input_size, hidden_size, "", dtype
        )
        self.bias_ih: Parameter | None = biases[0] if has_bias else None
        self.bias_hh: Parameter | None = biases[1] if has_bias else None

    def construct(self, x: Tensor, hx: Any) -> Any:
        check.rank_for(self.cls_name, x, 2, 2)
        _require_width(self, x)
        weights: list[Parameter | None] = [self.weight_ih, self.weight_hh]
        if self.has_bias:
            weights += [self.bias_ih, self.bias_hh]
        states = hx if self.mode == "LSTM" else [hx]
        new = _recurrent_step(x, states, mixed_precision_cast(x.dtype, weights), self.mode)
        return new if self.mode == "LSTM" else new[0]


class LSTMCell(GRUCell):
    """One step of `LSTM`."""

    mode = "LSTM"


class RNNCell(GRUCell):
    """One step of `RNN`."""

    @check.arguments
    def __init__(
        self,
        input_size: Count,
        hidden_size: Count,
        has_bias: bool = True,
        nonlinearity: Literal["tanh", "relu"] = "tanh",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        self.mode = self.nonlinearity = nonlinearity
        super().__init__(input_size, hidden_size, has_bias, dtype)
