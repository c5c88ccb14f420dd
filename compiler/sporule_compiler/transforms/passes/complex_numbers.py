"""Turns each complex value into two real ones. In memory they are one more axis, of size 2."""

import dataclasses
from collections.abc import Sequence

from sporule_compiler import primitives
from sporule_compiler.ir.graph import Graph, Input, TensorType, Value
from sporule_compiler.ir.scope import originating
from sporule_compiler.primitives import elementwise
from sporule_compiler.primitives.contractions import MatMul
from sporule_compiler.primitives.markers import Marker
from sporule_compiler.primitives.views import Concatenate, Pad, Reshape
from sporule_runtime.dtypes import COMPLEX, part_dtype


def _split(value: Value, operands: Sequence[Sequence[Value]]) -> Sequence[Value]:
    primitive = value.primitive
    match primitive, operands:
        case Marker(), [first, *_]:
            return first
        case elementwise.MakeComplex(), [[real], [imaginary]]:
            return real, imaginary
        case elementwise.Part(is_imaginary), [pair]:
            return [pair[1] if is_imaginary else pair[0]]
        case elementwise.Multiply() | MatMul(), [[a, b], [c, d]]:
            return primitive(a, c) - primitive(b, d), primitive(a, d) + primitive(b, c)
        case elementwise.Divide(), [[a, b], [c, d]]:
            # Scaled first, so that the squares neither overflow nor vanish.
            scale = primitives.maximum(primitives.absolute(c), primitives.absolute(d))
            a, b, c, d = (part / scale for part in (a, b, c, d))
            return (a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d)
        case elementwise.Equal(), [[a, b], [c, d]]:
            return [primitive(a, c) & primitive(b, d)]
        case elementwise.NotEqual(), [[a, b], [c, d]]:
            return [primitive(a, c) | primitive(b, d)]
        case elementwise.Exp(), [[a, b]]:
            return primitive(a) * primitives.cos(b), primitive(a) * primitives.sin(b)
        case Pad(lows, shape), [[a, b]]:
            return primitive(a), Pad(lows, shape)(b)
    # All the others are linear. Their real operands are conditions and positions.
    return [primitive(*(operand[side] for operand in operands)) for side in (0, -1)]


def split_complex_numbers(graph: Graph) -> Graph:
    if not any(value.dtype in COMPLEX for value in (*graph.inputs, *graph.values)):
        return graph
    inputs, known = list(graph.inputs), dict[Value, Sequence[Value]]()
    for position, value in enumerate(graph.inputs):
        assert isinstance(value.primitive, Input)
        known[value], strides = [value], value.primitive.strides
        if value.dtype in COMPLEX:
            strides = None if strides is None else (*(2 * stride for stride in strides), 1)
            type = TensorType((*value.shape, 2), part_dtype(value.dtype))
            inputs[position] = pairs = Input(type, strides)()
            halves = primitives.split(pairs, value.ndim, (1, 1))
            known[value] = [primitives.drop_axes(half, [value.ndim]) for half in halves]
    for value in (x for x in graph.values if x not in known):
        operands = [known[operand] for operand in value.operands]
        if any(x.dtype in COMPLEX for x in (value, *value.operands)):
            with originating(value.origin):
                known[value] = _split(value, operands)
        else:
            real = tuple(operand for (operand,) in operands)
            known[value] = [Value(value.primitive, real, value.type, value.origin)]

    def joined(value: Value) -> Value:
        if value.dtype not in COMPLEX:
            return known[value][0]
        columns = [Reshape((*x.shape, 1))(x) for x in known[value]]
        return Concatenate(value.ndim)(*columns)

    outputs = tuple(map(joined, graph.outputs))
    return dataclasses.replace(graph, inputs=tuple(inputs), outputs=outputs)
