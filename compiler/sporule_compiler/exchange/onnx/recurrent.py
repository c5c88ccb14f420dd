"""Restates a recurrent layer as ONNX's LSTM, GRU or RNN."""

from typing import Any

from sporule_compiler import primitives
from sporule_compiler.exchange.onnx.nodes import nodes
from sporule_compiler.ir.dimensions import Dim, larger
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.primitives import cast, composites, constant, reshape, with_shape
from sporule_runtime.dtypes import FLOAT32, INT32

# For each kind of layer: ONNX's op, our gates in its order, and its attributes.
_KINDS: dict[str, tuple[str, tuple[int, ...], dict[str, Any]]] = {
    "LSTM": ("LSTM", (0, 3, 1, 2), {}),
    "GRU": ("GRU", (1, 0, 2), {"linear_before_reset": 1}),
    "tanh": ("RNN", (0,), {"activations": ("Tanh",)}),
    "relu": ("RNN", (0,), {"activations": ("Relu",)}),
}


def _resized(x: Value, axis: int, size: Dim) -> Value:
    """Cut off, or filled up with zeros."""
    return primitives.pad_to(x, (0,) * x.ndim, primitives.replaced(x.shape, axis, size))


def _results(layer: composites.Recurrence, x: Value, others: list[Value]) -> list[Value]:
    kind, order, attributes = _KINDS[layer.kind]
    time, batch, _ = x.shape
    given = others.pop() if layer.has_lengths else constant(time, INT32)
    lengths = primitives.broadcast_to(cast(given, INT32), (batch,))
    count = 2 if kind == "LSTM" else 1
    x, *others = (cast(each, FLOAT32) for each in (x, *others))
    width = others[count + 1].shape[1]
    states = [with_shape(state, (batch, width)) for state in others[:count]]

    def reordered(weight: Value) -> Value:
        gates = primitives.split(weight, 0, [width] * len(order))
        return primitives.concatenate([gates[number] for number in order], 0)

    for_input, for_state, *biases = map(reordered, others[count:])
    none = primitives.full((2 * len(order) * width,), 0, FLOAT32)
    bias = primitives.concatenate(biases, 0) if biases else none
    # ONNX has a leading axis for the directions.
    weights = [reshape(each, (1, *each.shape)) for each in (for_input, for_state, bias)]
    # ONNX Runtime crashes on an empty batch, so that gets one sample of no steps.
    samples = larger(batch, 1)
    starts = [_resized(reshape(state, (1, batch, width)), 1, samples) for state in states]
    output, *ends = nodes(
        kind,
        [TensorType((time, 1, samples, width), FLOAT32), *(start.type for start in starts)],
        *(_resized(x, 1, samples), *weights, _resized(lengths, 0, samples), *starts),
        hidden_size=width,
        direction="reverse" if layer.backwards else "forward",
        **attributes,
    )
    # A sample with no steps keeps its first state, where ONNX Runtime gives zeros.
    has_steps = reshape(lengths, (batch, 1)) > 0
    ends = [_resized(primitives.drop_axes(end, [0]), 0, batch) for end in ends]
    return [
        _resized(primitives.drop_axes(output, [1]), 1, batch),
        *(primitives.select(has_steps, end, state) for end, state in zip(ends, states)),
    ]


def use_recurrent_ops(value: Value) -> Value | None:
    match value:
        case Value(composites.Recurrence() as layer, [_, x, *others]) if value.dtype == FLOAT32:
            return with_shape(_results(layer, x, others)[layer.position], value.shape)
    return None
