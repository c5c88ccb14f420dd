"""Translates a graph to ONNX, one primitive at a time."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sporule_compiler.exchange.portable import make_portable
from sporule_compiler.ir.dimensions import Atom, Dim, Shape, as_atom, product
from sporule_compiler.ir.graph import Data, Graph, Value, ancestors
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.primitives import (
    contractions,
    elementwise,
    indexing,
    reductions,
    rows,
    sources,
    views,
    windows,
)
from sporule_compiler.transforms.effects import ReadSize
from sporule_compiler.transforms.passes import simplify
from sporule_compiler.transforms.passes.dynamic_shapes import resolve_dynamic_shapes
from sporule_runtime.dtypes import BOOL, COMPLEX, FLOAT32, FLOATS, INT64, DType

_OPSET, _IR_VERSION = 18, 8
# The most that a protobuf message holds.
_MOST_BYTES = 1 << 31
_PAIRS = """
    Add:Add Subtract:Sub Multiply:Mul Divide:Div Power:Pow Maximum:Max Minimum:Min Negate:Neg
    Absolute:Abs Floor:Floor SquareRoot:Sqrt Exp:Exp Log:Log Tanh:Tanh Sigmoid:Sigmoid Erf:Erf
    Sin:Sin Cos:Cos Tan:Tan Equal:Equal Less:Less LessEqual:LessOrEqual Select:Where
    BitwiseAnd:BitwiseAnd BitwiseOr:BitwiseOr BitwiseXor:BitwiseXor BitwiseNot:BitwiseNot
    ReduceSum:ReduceSum ReduceMax:ReduceMax ReduceMin:ReduceMin ReduceProduct:ReduceProd
    IntegerDivide:Div
"""
_NAMES = dict(pair.partition(":")[::2] for pair in _PAIRS.split())


def _unsupported(value: Value, what: str) -> Exception:
    return NotImplementedError(value.origin.error_message(f"{what} cannot be exported to ONNX."))


def _code(dtype: DType) -> int:
    return helper.np_dtype_to_tensor_dtype(dtype)


def _is_broadcast(value: Value) -> bool:
    return isinstance(value.primitive, views.Broadcast)


class _Writer:
    def __init__(self, taken: Sequence[str]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.names: dict[Value, str] = {}
        self.sizes: dict[Dim, str] = {}
        self._taken, self._numbers = set(taken), itertools.count()

    def fresh(self, name: str) -> str:
        unique = name
        while unique in self._taken:
            unique = f"{name}_{next(self._numbers)}"
        self._taken.add(unique)
        return unique

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [name := self.fresh(kind)], **attributes))
        return name

    def constant(self, data: Any, dtype: DType = INT64, name: str = "constant") -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(data, dtype), self.fresh(name)))
        return self.constants[-1].name

    def cast(self, name: str, dtype: DType) -> str:
        return self.node("Cast", name, to=_code(dtype))

    def floor_divide(self, a: str, b: str) -> str:
        return self.node("Div", self.node("Sub", a, self.node("Mod", a, b)), b)

    def _atom(self, atom: Atom) -> str:
        if atom.function is None:
            known = next((name for dim, name in self.sizes.items() if as_atom(dim) == atom), None)
            return known or self.size(0 if atom.definition is None else atom.definition)
        a, b = map(self.size, atom.arguments)
        if atom.function == "broadcast":
            return self.node("Where", self.node("Equal", a, self.size(1)), b, a)
        if atom.function != "floordiv":
            return self.node(atom.function.title(), a, b)
        if isinstance(atom.arguments[1], int):
            return self.floor_divide(a, b)
        # A divisor of zero belongs to an empty tensor, and gives zero.
        is_zero = self.node("Equal", b, self.size(0))
        quotient = self.floor_divide(a, self.node("Where", is_zero, self.size(1), b))
        return self.node("Where", is_zero, b, quotient)

    def size(self, dim: Dim) -> str:
        """The name of a vector of one int64 that holds this size."""
        if dim not in self.sizes and isinstance(dim, int):
            self.sizes[dim] = self.constant([dim])
        elif dim not in self.sizes and not isinstance(dim, int):
            multiply, add = (functools.partial(self.node, kind) for kind in ("Mul", "Add"))
            terms = [
                functools.reduce(multiply, map(self._atom, atoms), self.size(factor))
                for atoms, factor in dim.terms.items()
            ]
            self.sizes[dim] = functools.reduce(add, terms)
        return self.sizes[dim]

    def vector(self, dims: Sequence[Dim]) -> str:
        if all(isinstance(dim, int) for dim in dims):
            return self.constant(list(dims))
        return self.node("Concat", *map(self.size, dims), axis=0)

    def reshape(self, name: str, shape: Sequence[Dim]) -> str:
        return self.node("Reshape", name, self.vector(shape), allowzero=1)

    def iota(self, shape: Shape, axes: Sequence[int]) -> str:
        """Row-major positions counted over `axes`. The result's other axes have the size 1."""
        counted = [size if axis in axes else 1 for axis, size in enumerate(shape)]
        end = self.reshape(self.size(product(counted)), ())
        return self.reshape(self.node("Range", self.constant(0), end, self.constant(1)), counted)

    def scaled(self, name: str, factor: Dim) -> str:
        return self.node("Mul", name, self.reshape(self.size(factor), ()))

    def write(self, root: Value) -> str:
        for value in ancestors([root], self.names):
            self.names[value] = self._translate(value)
        return self.names[root]

    def _translate(self, value: Value) -> str:
        primitive, given = value.primitive, [self.names[x] for x in value.operands]
        if 0 in value.shape:
            # ONNX Runtime drops an Expand to the size 0.
            return self.reshape(self.constant([], value.dtype), value.shape)
        match primitive:
            case sources.Constant(number, dtype):
                return self.constant(number, dtype)
            case sources.SizeValue(dim):
                return self.reshape(self.size(dim), ())
            case sources.Iota(shape, axes, dtype):
                whole = self.node("Expand", self.iota(shape, axes), self.vector(shape))
                return self.cast(whole, dtype)
            case elementwise.Elementwise():
                return self._elementwise(value)
            case views.Reshape(shape):
                return self.reshape(given[0], shape)
            case views.Transpose(order):
                return self.node("Transpose", *given, perm=order)
            case views.Broadcast(shape):
                return self.node("Expand", *given, self.vector(shape))
            case views.Concatenate(axis):
                return self.node("Concat", *given, axis=axis)
            case views.Slice(starts, steps, shape) if min(steps, default=0) > 0:
                ends = [start + size * step for start, step, size in zip(starts, steps, shape)]
                return self.node(
                    "Slice", *given, *map(self.vector, (starts, ends, range(value.ndim), steps))
                )
            case views.Pad(lows, shape, fill):
                highs = [
                    new - old - low for new, old, low in zip(shape, value.operands[0].shape, lows)
                ]
                return self.node(
                    "Pad", *given, self.vector([*lows, *highs]), self.constant(fill, value.dtype)
                )
            case views.Slice() | windows.Windows():
                return self._by_positions(value, primitive)
            case reductions.Reduce():
                return self._reduction(value, primitive)
            case rows.RunningSum():
                return self.node("CumSum", *given, self.constant(-1))
            case indexing.CheckIndex(size):
                return self.node(
                    "Where",
                    self.node("Less", *given, self.constant(0)),
                    self.node("Add", *given, self.reshape(self.size(size), ())),
                    *given,
                )
            case indexing.Gather():
                return self._gather(value, primitive)
            case contractions.MatMul():
                return self.node("MatMul", *given)
            case contractions.Convolution(geometry) | contractions.ConvolutionInputGradient(
                geometry
            ):
                return self._convolution(value, geometry)
        raise _unsupported(value, type(primitive).__name__)

    def _elementwise(self, value: Value) -> str:
        kind, operands = type(value.primitive).__name__, value.operands
        # ONNX broadcasts by itself, as long as one operand has the whole shape.
        implicit = not all(map(_is_broadcast, operands))
        given = [
            self.names[x.operands[0] if implicit and _is_broadcast(x) else x] for x in operands
        ]
        if kind == "Cast":
            return self.cast(given[0], value.dtype)
        if kind == "NotEqual":
            return self.node("Not", self.node("Equal", *given))
        is_floor = kind == "Maximum" and repr(simplify.uniform_number(operands[1])) == "0.0"
        if is_floor and not _is_broadcast(operands[0]):
            return self.node("Relu", given[0])
        if kind == "TruncatedModulo":
            return self.node("Mod", *given, fmod=1)
        if kind not in _NAMES:
            raise _unsupported(value, kind)
        # ONNX has And, Or, Xor and Not for bools, and its bitwise operators for integers only.
        name = _NAMES[kind].removeprefix("Bitwise") if value.dtype == BOOL else _NAMES[kind]
        return self.node(name, *given)

    def _by_positions(self, value: Value, view: views.View) -> str:
        """Gathers along one axis after another, from the last."""
        (source,), order = value.operands, list[int]()
        name = self.names[source]
        for axis, (terms, offset, _) in reversed(list(enumerate(view.mapping(source.shape)))):
            order[:0] = own = [result_axis for result_axis, _ in terms]
            shape = tuple(value.shape[result_axis] for result_axis in own)
            if ([step for _, step in terms], offset, shape) != ([1], 0, (source.shape[axis],)):
                positions = self.reshape(self.size(offset), ())
                for number, (_, step) in enumerate(terms):
                    positions = self.node(
                        "Add", positions, self.scaled(self.iota(shape, [number]), step)
                    )
                name = self.node("Gather", name, positions, axis=axis)
        return (
            self.node("Transpose", name, perm=list(map(order.index, range(value.ndim))))
            if order
            else name
        )

    def _reduction(self, value: Value, reduce: reductions.Reduce) -> str:
        (source,), kind = value.operands, _NAMES[type(reduce).__name__]

        def reduced(kind: str, name: str) -> str:
            return self.node(kind, name, self.constant(reduce.axes))

        if kind not in ("ReduceMax", "ReduceMin") or value.dtype not in FLOATS:
            return reduced(kind, self.names[source])
        largest: Callable[[str], str] = functools.partial(reduced, "ReduceMax")
        extreme: Callable[[str], str] = functools.partial(reduced, kind)
        if kind == "ReduceMax" and isinstance(view := source.primitive, windows.Windows):
            (image,), slidings = source.operands, view.slidings
            is_pool = reduce.axes == tuple(range(image.ndim, source.ndim))
            if is_pool and image.ndim == len(slidings) + 2:
                largest = extreme = functools.partial(self._max_pool, slidings, value.shape)
                source = image
        # ONNX leaves it to the runtime whether a NaN wins.
        nans = largest(self.cast(self.node("IsNaN", self.names[source]), FLOAT32))
        nan = self.constant(np.nan, value.dtype)
        return self.node("Where", self.cast(nans, BOOL), nan, extreme(self.names[source]))

    def _max_pool(self, slidings: Sequence[windows.WindowAxis], shape: Shape, image: str) -> str:
        taps, strides, dilations = zip(*slidings)
        settings = {"kernel_shape": taps, "strides": strides, "dilations": dilations}
        return self.reshape(self.node("MaxPool", image, **settings), shape)

    def _gather(self, value: Value, gather: indexing.Gather) -> str:
        (source, *indices), axis = value.operands, gather.sources.index(None)
        rank = value.ndim - source.ndim + 1
        after = (*range(axis), None, *range(axis + rank, value.ndim))
        index = indices[0].operands[0] if _is_broadcast(indices[0]) else indices[0]
        own = value.shape[axis : axis + rank]
        is_take = index.shape == (1,) * axis + own + (1,) * (source.ndim - 1 - axis)
        if (
            gather.sources == after
            and is_take
            and value.shape == views.replaced(source.shape, axis, *own)
        ):
            return self.node(
                "Gather", self.names[source], self.reshape(self.names[index], own), axis=axis
            )
        given = iter(self.names[index] for index in indices)
        places = (
            next(given) if at is None else self.iota(value.shape, [at]) for at in gather.sources
        )
        terms = [self.scaled(x, product(source.shape[n + 1 :])) for n, x in enumerate(places)]
        flat = self.reshape(self.names[source], [source.size])
        return self.node(
            "Gather", flat, functools.reduce(functools.partial(self.node, "Add"), terms)
        )

    def _convolution(self, value: Value, geometry: contractions.Geometry) -> str:
        (x, weight), (_, strides, dilations) = (
            (self.names[x] for x in value.operands),
            zip(*geometry.slidings),
        )
        settings = {"strides": strides, "dilations": dilations, "group": geometry.groups}
        pads = [*geometry.lows, *geometry.highs]
        if isinstance(value.primitive, contractions.ConvolutionInputGradient):
            whole = self.node("ConvTranspose", x, weight, **settings)
            pairs = zip(
                value.operands[0].shape[2:], geometry.slidings, value.shape[2:], geometry.lows
            )
            highs = [
                size + low - (count - 1) * item.stride - item.reach
                for count, item, size, low in pairs
            ]
            return self.node(
                "Pad", whole, self.vector([0, 0, *(-low for low in geometry.lows), 0, 0, *highs])
            )
        if all(isinstance(side, int) for side in pads):
            return self.node("Conv", x, weight, pads=pads, **settings)
        padded = self.node("Pad", x, self.vector([0, 0, *geometry.lows, 0, 0, *geometry.highs]))
        return self.node("Conv", padded, weight, **settings)


def _described(name: str, value: Value) -> onnx.ValueInfoProto:
    shape = [dim if isinstance(dim, int) else str(dim) for dim in value.shape]
    return helper.make_tensor_value_info(name, _code(value.dtype), shape)


def _measured(call: Value) -> list[Dim]:
    """The sizes that a `ReadSize` call defines, which are a number's positive and negative parts.

    Any other host call gives an empty list.
    """
    match call.primitive:
        case HostCall(results, ReadSize()):
            return [type.shape[0] for type in results]
    return []


def _require_plain(graph: Graph) -> None:
    for call in graph.calls:
        if not _measured(call):
            raise _unsupported(call, "control flow, a recurrent layer or a call to the host")
    for value in (*graph.inputs, *graph.values):
        if value.dtype in COMPLEX:
            raise _unsupported(value, "A complex number")
    if not graph.outputs:
        raise ValueError("For 'export', the network must return a Tensor.")
    if graph.updates:
        raise ValueError("For 'export', the network must not change state or draw at random.")
    if guards := [item.dim for item in graph.constraints if item.complaint is None]:
        raise ValueError(f"For 'export', Python's decisions depend on a dynamic size: {guards[0]}.")


def to_onnx(
    graph: Graph, inputs: Sequence[str], outputs: Sequence[str], weights: Sequence[tuple[str, Data]]
) -> onnx.ModelProto:
    """Translate a graph. Its first inputs get the names `inputs`, and the others are weights."""
    _require_plain(graph)
    if sum(data.nbytes for _, data in weights) >= _MOST_BYTES:
        raise ValueError("For 'export', the Parameters must take less than 2 GiB.")
    outputs = outputs or [f"output_{number}" for number in range(len(graph.outputs))]
    if len({*inputs, *outputs}) != len(inputs) + len(graph.outputs):
        raise ValueError(f"For 'export', 'output_names' must be {len(graph.outputs)} new names.")
    graph = make_portable(resolve_dynamic_shapes(graph))
    writer = _Writer([*inputs, *outputs])
    stored = [writer.constant(data, data.dtype, name) for name, data in weights]
    writer.names.update(zip(graph.inputs, [*inputs, *stored], strict=True))
    for name, value in zip(inputs, graph.inputs):
        for axis, dim in enumerate(value.shape):
            if as_atom(dim):
                writer.sizes[dim] = writer.node("Shape", name, start=axis, end=axis + 1)
    for call in graph.calls:
        number = writer.reshape(writer.cast(writer.write(call.operands[0]), INT64), [1])
        for dim, part in zip(_measured(call), (number, writer.node("Neg", number))):
            writer.sizes[dim] = writer.node("Max", part, writer.size(0))
    results = [
        helper.make_node("Identity", [writer.write(x)], [name])
        for name, x in zip(outputs, graph.outputs)
    ]
    nodes, needed = [], set(outputs)
    for node in reversed(writer.nodes + results):
        if node.output[0] in needed:
            nodes.append(node)
            needed.update(node.input)
    described = [
        list(map(_described, *pair)) for pair in ((inputs, graph.inputs), (outputs, graph.outputs))
    ]
    constants = [constant for constant in writer.constants if constant.name in needed]
    body = helper.make_graph(nodes[::-1], "sporule", described[0], described[1], constants)
    opsets = [helper.make_opsetid("", _OPSET)]
    return helper.make_model(
        body, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="sporule"
    )
