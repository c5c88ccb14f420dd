"""Translates a prepared graph to ONNX, one primitive at a time."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from sporule_compiler.exchange.onnx.builder import Builder, Names
from sporule_compiler.exchange.onnx.nodes import Node, Vector, unsupported
from sporule_compiler.exchange.onnx.preparation import prepare
from sporule_compiler.exchange.onnx.suppression import KeptBoxes
from sporule_compiler.exchange.onnx.updates import REDUCTIONS
from sporule_compiler.ir.dimensions import Dim, Shape, broadcast_of, product, substitute
from sporule_compiler.ir.graph import Graph, Value, ancestors
from sporule_compiler.ir.regions import Compound, Extract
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
from sporule_compiler.transforms.passes import simplify
from sporule_runtime.dtypes import BFLOAT16, BOOL, FLOAT32, FLOATS

_PAIRS = """
    Add:Add Subtract:Sub Multiply:Mul Divide:Div Power:Pow Maximum:Max Minimum:Min Negate:Neg
    Absolute:Abs Floor:Floor SquareRoot:Sqrt Exp:Exp Log:Log Tanh:Tanh Sigmoid:Sigmoid Erf:Erf
    Sin:Sin Cos:Cos Tan:Tan Equal:Equal Less:Less LessEqual:LessOrEqual Select:Where
    BitwiseAnd:BitwiseAnd BitwiseOr:BitwiseOr BitwiseXor:BitwiseXor BitwiseNot:BitwiseNot
    ReduceSum:ReduceSum ReduceMax:ReduceMax ReduceMin:ReduceMin ReduceProduct:ReduceProd
    IntegerDivide:Div
"""
_NAMES = dict(pair.partition(":")[::2] for pair in _PAIRS.split())


def _unbroadcast(value: Value) -> Value:
    return value.operands[0] if isinstance(value.primitive, views.Broadcast) else value


def _without_leading_ones(value: Value) -> Value:
    match value:
        case Value(views.Reshape(shape), [x]) if shape == (1,) * (len(shape) - x.ndim) + x.shape:
            return x
    return value


class Writer(Builder):
    """Writes what the values that it is asked for need. Host calls are left to a subclass."""

    def __init__(self, graph: Graph, inputs: Sequence[str], names: Names) -> None:
        super().__init__(names)
        self.graph, self._solved, self._zeros = prepare(graph)
        self.written = dict(zip(self.graph.inputs, inputs, strict=True))
        self._results: dict[Value, list[str]] = {}

    def size(self, dim: Dim) -> str:
        return super().size(substitute(dim, self._solved))

    def _are_equal(self, a: Dim, b: Dim) -> bool:
        difference = substitute(a - b, self._solved)
        return difference == 0 or not self._zeros.isdisjoint((difference, -difference))

    def write(self, root: Value) -> str:
        # Finding a size may write some of these before their turn.
        for value in ancestors([root], self.written):
            if value not in self.written:
                self.written[value] = self._translate(value)
        return self.written[root]

    def results_of(self, compound: Value) -> list[str]:
        self.write(compound)
        return self._results[compound]

    def call(self, call: Value, operands: list[str]) -> list[str]:
        raise NotImplementedError

    def _translate(self, value: Value) -> str:
        primitive, given = value.primitive, [self.written[x] for x in value.operands]
        if 0 in value.shape:
            # ONNX Runtime drops an Expand to the size 0.
            return self.reshape(self.constant([], value.dtype), value.shape)
        match primitive:
            case Node(results, kind, attributes):
                self._results[value] = self.several(kind, len(results), *given, **dict(attributes))
                return ""
            case Compound():
                self._results[value] = self.call(value, given)
                return ""
            case Extract(position):
                return self._results[value.operands[0]][position]
            case Vector(dims):
                return self.vector(dims)
            case sources.Constant(number, dtype):
                return self.constant(number, dtype)
            case sources.SizeValue(dim):
                return self.scalar(dim)
            case sources.Iota(shape, axes, dtype):
                whole = self.node("Expand", self.iota(shape, axes), self.vector(shape))
                return self.cast(whole, dtype)
            case elementwise.RandomBits():
                raise unsupported(value, "a random draw")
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
            case views.Slice(_, steps) if min(steps, default=1) > 0:
                return self._slice(given[0], value.operands[0].shape, primitive)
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
            case indexing.CheckIndex(size, wraps):
                is_negative = self.node("Less", *given, self.constant(0))
                wrapped = self.node("Add", *given, self.scalar(size))
                return self.node("Where", is_negative, wrapped, *given) if wraps else given[0]
            case indexing.Gather():
                return self._gather(value, primitive)
            case indexing.Scatter():
                return self._scatter(value, primitive)
            case KeptBoxes():
                selected = self.node("NonMaxSuppression", *given)
                none = self.node("Expand", self.constant(False, BOOL), self.vector(value.shape))
                trues = self.node("Expand", self.constant(True, BOOL), self.length(selected, 0))
                return self.node("ScatterND", none, selected, trues)
            case contractions.MatMul():
                return self.node("MatMul", *given)
            case contractions.Convolution(geometry) | contractions.ConvolutionInputGradient(
                geometry
            ):
                return self._convolution(value, geometry)
        raise unsupported(value, type(primitive).__name__)

    def _elementwise(self, value: Value) -> str:
        """ONNX broadcasts by itself, and runtimes fuse a bias only if it comes as a vector."""
        # ONNX Runtime cannot expand a result in bfloat16.
        whole = [x if value.dtype == BFLOAT16 else _unbroadcast(x) for x in value.operands]
        short = list(map(_without_leading_ones, whole))
        operands = short if any(x.ndim == value.ndim for x in short) else whole
        result = self._arithmetic(value, [self.written[x] for x in operands])
        columns = zip(*(x.shape for x in whole))
        sizes = (functools.reduce(broadcast_of, column) for column in columns)
        if all(map(self._are_equal, sizes, value.shape)):
            return result
        return self.node("Expand", result, self.vector(value.shape))

    def _arithmetic(self, value: Value, given: list[str]) -> str:
        kind = type(value.primitive).__name__
        if kind == "Cast":
            return self.cast(given[0], value.dtype)
        if kind == "NotEqual":
            return self.node("Not", self.node("Equal", *given))
        if kind == "Maximum" and self._is_floor(value):
            return self.node("Relu", given[0])
        if kind == "TruncatedModulo":
            return self.node("Mod", *given, fmod=1)
        if kind not in _NAMES:
            raise unsupported(value, kind)
        # ONNX has And, Or, Xor and Not for bools, and its bitwise operators for integers only.
        name = _NAMES[kind].removeprefix("Bitwise") if value.dtype == BOOL else _NAMES[kind]
        return self.node(name, *given)

    @staticmethod
    def _is_floor(maximum: Value) -> bool:
        x, floor = maximum.operands
        is_whole = _without_leading_ones(_unbroadcast(x)) is x
        return is_whole and repr(simplify.uniform_number(floor)) == "0.0"

    def _slice(self, name: str, source: Shape, cut: views.Slice) -> str:
        """A slice that only gives a shape another expression needs no node."""
        parts = [
            (start, start + size * step, axis, step)
            for axis, (start, step, size) in enumerate(zip(cut.starts, cut.steps, cut.shape))
            if (start, step) != (0, 1) or not self._are_equal(size, source[axis])
        ]
        return self.node("Slice", name, *map(self.vector, zip(*parts))) if parts else name

    def _by_positions(self, value: Value, view: views.View) -> str:
        """Gathers along one axis after another, from the last."""
        (source,), order = value.operands, list[int]()
        name = self.written[source]
        for axis, (terms, offset, _) in reversed(list(enumerate(view.mapping(source.shape)))):
            order[:0] = own = [result_axis for result_axis, _ in terms]
            shape = tuple(value.shape[result_axis] for result_axis in own)
            if ([step for _, step in terms], offset, shape) != ([1], 0, (source.shape[axis],)):
                positions = self.scalar(offset)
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

    def _nan_flags(self, name: str) -> str:
        return self.cast(self.node("IsNaN", name), FLOAT32)

    def _with_nans(self, value: Value, extreme: str, flags: str) -> str:
        """ONNX leaves it to the runtime whether a NaN wins, so they are followed apart."""
        nan = self.constant(np.nan, value.dtype)
        return self.node("Where", self.cast(flags, BOOL), nan, extreme)

    def _reduction(self, value: Value, reduce: reductions.Reduce) -> str:
        kind, source = _NAMES[type(reduce).__name__], self.written[value.operands[0]]
        result = self.node(kind, source, axes := self.constant(reduce.axes))
        if kind not in ("ReduceMax", "ReduceMin") or value.dtype not in FLOATS:
            return result
        return self._with_nans(value, result, self.node("ReduceSum", self._nan_flags(source), axes))

    def _flat_positions(self, shape: Shape, along: indexing.Sources, at: Sequence[Value]) -> str:
        """Where each element of the indices points, counted over all of `shape`."""
        given = (self.written[index] for index in at)
        places = (next(given) if x is None else self.iota(at[0].shape, [x]) for x in along)
        terms = [self.scaled(x, product(shape[n + 1 :])) for n, x in enumerate(places)]
        return functools.reduce(functools.partial(self.node, "Add"), terms)

    def _gather(self, value: Value, gather: indexing.Gather) -> str:
        (source, *indices), axis = value.operands, gather.sources.index(None)
        rank, index = value.ndim - source.ndim + 1, _unbroadcast(indices[0])
        after = (*range(axis), None, *range(axis + rank, value.ndim))
        own = value.shape[axis : axis + rank]
        is_take = index.shape == (1,) * axis + own + (1,) * (source.ndim - 1 - axis)
        name = self.written[source]
        if (
            gather.sources == after
            and is_take
            and value.shape == views.replaced(source.shape, axis, *own)
        ):
            return self.node("Gather", name, self.reshape(self.written[index], own), axis=axis)
        if gather.sources == after and rank == 1:
            return self.node("GatherElements", name, self.written[indices[0]], axis=axis)
        positions = self._flat_positions(source.shape, gather.sources, indices)
        return self.node("Gather", self.reshape(name, [source.size]), positions)

    def _scatter(self, value: Value, scatter: indexing.Scatter) -> str:
        base, updates, *at = value.operands
        reduction = REDUCTIONS[scatter.combine]
        positions = self.reshape(
            self._flat_positions(base.shape, scatter.sources, at), [updates.size]
        )

        def scattered(into: str, new: str, reduction: str) -> str:
            flat = self.reshape(into, [base.size]), positions, self.reshape(new, [updates.size])
            result = self.node("ScatterElements", *flat, reduction=reduction)
            return self.reshape(result, base.shape)

        given = self.written[base], self.written[updates]
        result = scattered(*given, reduction)
        if reduction not in ("max", "min") or value.dtype not in FLOATS:
            return result
        old, new = map(self._nan_flags, given)
        return self._with_nans(value, result, scattered(old, new, "max"))

    def _convolution(self, value: Value, geometry: contractions.Geometry) -> str:
        (x, weight), (_, strides, dilations) = (
            (self.written[x] for x in value.operands),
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
