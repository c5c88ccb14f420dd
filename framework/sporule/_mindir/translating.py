"""Translates a restated graph's values, and its sizes, into nodes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from sporule._mindir import schema
from sporule._mindir.messages import FunctionBuilder, Name
from sporule._mindir.restating import Pool, WholeOp
from sporule_compiler.ir.constraints import Constraint
from sporule_compiler.ir.dimensions import Atom, Dim, Shape, as_atom, broadcast_of, larger, product
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.primitives import (
    contractions,
    elementwise,
    indexing,
    markers,
    reductions,
    rows,
    sources,
    views,
)
from sporule_runtime.dtypes import BOOL, INT64, DType

_OPS: dict[type, str] = {
    elementwise.Absolute: "Abs",
    elementwise.Add: "Add",
    elementwise.Atan2: "Atan2",
    elementwise.Cos: "Cos",
    elementwise.Divide: "Div",
    elementwise.Equal: "Equal",
    elementwise.Erf: "Erf",
    elementwise.Erfc: "Erfc",
    elementwise.Exp: "Exp",
    elementwise.Floor: "Floor",
    elementwise.FloorDivide: "FloorDiv",
    elementwise.FloorModulo: "FloorMod",
    elementwise.FusedMultiply: "Mul",
    elementwise.Less: "Less",
    elementwise.LessEqual: "LessEqual",
    elementwise.Log: "Log",
    elementwise.MakeComplex: "Complex",
    elementwise.Maximum: "Maximum",
    elementwise.Minimum: "Minimum",
    elementwise.Multiply: "Mul",
    elementwise.Negate: "Neg",
    elementwise.NextAfter: "NextAfter",
    elementwise.NotEqual: "NotEqual",
    elementwise.Power: "Pow",
    elementwise.Select: "Select",
    elementwise.Sigmoid: "Sigmoid",
    elementwise.Sin: "Sin",
    elementwise.SquareRoot: "Sqrt",
    elementwise.Subtract: "Sub",
    elementwise.Tan: "Tan",
    elementwise.Tanh: "Tanh",
    reductions.ReduceMax: "ReduceMax",
    reductions.ReduceMin: "ReduceMin",
    reductions.ReduceProduct: "ReduceProd",
    rows.RunningProduct: "CumProd",
    rows.RunningSum: "CumSum",
}
# The op for integers, and the one for bools.
_BITWISE: dict[type, tuple[str, str]] = {
    elementwise.BitwiseAnd: ("BitwiseAnd", "LogicalAnd"),
    elementwise.BitwiseNot: ("Invert", "LogicalNot"),
    elementwise.BitwiseOr: ("BitwiseOr", "LogicalOr"),
    elementwise.BitwiseXor: ("BitwiseXor", "LogicalXor"),
}
_SCATTERS: dict[type, str] = {
    type(None): "TensorScatterUpdate",
    elementwise.Add: "TensorScatterAdd",
    elementwise.Divide: "TensorScatterDiv",
    elementwise.FloorDivide: "TensorScatterDiv",
    elementwise.Maximum: "TensorScatterMax",
    elementwise.Minimum: "TensorScatterMin",
    elementwise.Multiply: "TensorScatterMul",
}
_SIZE_FUNCTIONS = {"max": "ScalarMax", "min": "ScalarMin"}
# `Range` must be told the most elements that it may give.
_LONGEST_RANGE = (1 << 31) - 1


def refusal(value: Value, what: str) -> Exception:
    return NotImplementedError(value.origin.error_message(f"{what} cannot be exported to MindIR."))


def _unbroadcast(x: Value) -> Value:
    """`x` before the repeats and the leading axes that an op's own broadcasting would add."""
    if isinstance(x.primitive, views.Broadcast):
        (x,) = x.operands
    if isinstance(x.primitive, views.Reshape):
        (source,) = x.operands
        return source if x.shape == (1,) * (x.ndim - source.ndim) + source.shape else x
    return x


def _broadcast_shape(values: Sequence[Value]) -> Shape:
    rank = max(x.ndim for x in values)
    columns = zip(*((1,) * (rank - x.ndim) + x.shape for x in values))
    return tuple(functools.reduce(broadcast_of, sizes) for sizes in columns)


class Translator:
    """Writes one graph's values into a function. `constraints` are that graph's."""

    def __init__(self, function: FunctionBuilder, constraints: Sequence[Constraint]) -> None:
        self.function, self.op, self.primitive = function, function.op, function.primitive
        self.names: dict[Value, Name] = {}
        self.sizes: dict[Dim, Name] = {}
        self._constraints = set(constraints)

    def define(self, value: Value, name: Name) -> None:
        self.names[value] = name
        # A broadcast is seldom needed, and should not be computed for its shape.
        if not isinstance(value.primitive, views.Broadcast):
            self.measure(name, value.shape)

    def measure(self, tensor: Name, shape: Shape) -> None:
        """Learn the sizes that this tensor is the first to show."""
        for axis, dim in enumerate(shape):
            if as_atom(dim) and dim not in self.sizes:
                self.sizes[dim] = self.function.item(self.op("Shape", tensor), axis)

    def _atom(self, atom: Atom) -> Any:
        if known := next((x for dim, x in self.sizes.items() if as_atom(dim) == atom), None):
            return known
        if atom.function is None:
            assert atom.definition is not None, "a symbol is shown by a tensor before it is used"
            return self.size(atom.definition)
        a, b = map(self.size, atom.arguments)
        if atom.function == "floordiv":
            return self.op("ScalarFloorDiv", a, b)
        if atom.function == "broadcast":
            # The larger, unless one is zero.
            has_elements = self.op("ScalarMin", self.op("ScalarMin", a, b), 1)
            return self.op("ScalarMul", self.op("ScalarMax", a, b), has_elements)
        return self.op(_SIZE_FUNCTIONS[atom.function], a, b)

    def size(self, dim: Dim) -> Any:
        """An int, or the name of one."""
        if isinstance(dim, int) or dim in self.sizes:
            return self.sizes.get(dim, dim)
        add, multiply = (functools.partial(self.op, x) for x in ("ScalarAdd", "ScalarMul"))
        terms = []
        for atoms, factor in dim.terms.items():
            factors = [*map(self._atom, atoms), *[factor] * (factor != 1 or not atoms)]
            terms.append(functools.reduce(multiply, factors))
        return functools.reduce(add, terms)

    def shape(self, dims: Sequence[Dim]) -> tuple[Any, ...]:
        return tuple(map(self.size, dims))

    def reshape(self, name: Name, shape: Sequence[Dim]) -> Name:
        if sum(not isinstance(dim, int) for dim in shape) == 1 and 0 not in shape:
            shape = [dim if isinstance(dim, int) else -1 for dim in shape]
        return self.op("Reshape", name, self.shape(shape))

    def cast(self, name: Name, dtype: DType) -> Name:
        return self.op("Cast", name, schema.TYPE_IDS[dtype])

    def integer(self, dim: Dim) -> Name:
        """A size as a tensor."""
        if isinstance(dim, int):
            return self.function.named(np.array(dim, INT64))
        return self.op("ScalarToTensor", self.size(dim), schema.TYPE_IDS[INT64])

    def zeros(self, type: TensorType) -> Name:
        return self.op("Zeros", self.shape(type.shape), schema.TYPE_IDS[type.dtype])

    def iota(self, shape: Shape, axes: Sequence[int]) -> Name:
        """Row-major positions counted over `axes`. The result's other axes have the size 1."""
        counted = [size if axis in axes else 1 for axis, size in enumerate(shape)]
        positions = self.op("Range", 0, self.size(product(counted)), 1, _LONGEST_RANGE)
        return self.reshape(positions, counted)

    def translate(self, value: Value) -> Name:
        primitive, given = value.primitive, [self.names[x] for x in value.operands]
        match primitive:
            case sources.Constant():
                return self.function.named(primitive.evaluate())
            case sources.SizeValue(dim):
                return self.integer(dim)
            case sources.Iota(shape, axes, dtype):
                positions = self.cast(self.iota(shape, axes), dtype)
                return self.op("BroadcastTo", positions, self.shape(shape))
            case markers.ToDynamic():
                return given[0]
            case markers.StopGradient():
                return self.op("Identity", *given, **{schema.STOP: True})
            case WholeOp(name, settings, has_several_results):
                if primitive.has_settings_as_inputs:
                    result = self.op(name, *given, *dict(settings).values())
                else:
                    result = self.primitive(name, *given, **dict(settings))
                return self.function.item(result, 0) if has_several_results else result
            case elementwise.Elementwise():
                return self._elementwise(value)
            case views.Reshape(shape):
                return self.reshape(given[0], shape)
            case views.Transpose(order):
                return self.op("Transpose", *given, order)
            case views.Broadcast(shape):
                return self.op("BroadcastTo", *given, self.shape(shape))
            case views.Concatenate(axis):
                return self.op("Concat", tuple(given), axis)
            case views.Slice():
                return self._slice(value.operands[0], primitive)
            case views.Pad():
                return self._pad(value.operands[0], primitive)
            case reductions.ReduceSum(axes):
                return self.op("ReduceSum", *given, axes, True, False)
            case reductions.Reduce(axes):
                return self.op(_OPS[type(primitive)], *given, axes, True)
            case reductions.ArgExtreme((axis,), largest, dtype):
                op = "Argmax" if largest else "Argmin"
                return self.reshape(self.op(op, *given, axis, schema.TYPE_IDS[dtype]), value.shape)
            case rows.SortingOrder():
                pair = self.primitive("Sort", *given, axis=-1, descending=False)
                return self.cast(self.function.item(pair, 1), INT64)
            case rows.RowWise():
                return self.op(_OPS[type(primitive)], *given, value.ndim - 1, False, False)
            case indexing.CheckIndex(size):
                # Looking a position up among all the positions checks it.
                index = self._unchecked(value)
                return self.op("Gather", self.iota((size,), [0]), index, 0, 0)
            case indexing.Gather():
                return self._gather(value, primitive)
            case indexing.Scatter():
                return self._scatter(value, primitive)
            case contractions.MatMul():
                return self._product(value)
            case Pool():
                return self._pool(given[0], primitive)
            case (
                contractions.Convolution(geometry)
                | contractions.ConvolutionInputGradient(geometry)
                | contractions.ConvolutionWeightGradient(geometry)
            ):
                return self._convolution(value, geometry)
        raise refusal(value, type(primitive).__name__)

    def _elementwise(self, value: Value) -> Name:
        primitive, operands = value.primitive, list(value.operands)
        for position in reversed(range(len(operands))):
            fewer = [
                *operands[:position],
                _unbroadcast(operands[position]),
                *operands[position + 1 :],
            ]
            if _broadcast_shape(fewer) == value.shape:
                operands = fewer
        given = [self.names[x] for x in operands]
        match primitive:
            case elementwise.Cast(dtype):
                return self.cast(given[0], dtype)
            case elementwise.Part(is_imaginary):
                return self.primitive("Imag", *given) if is_imaginary else self.op("Real", *given)
            case elementwise.TruncatedModulo():
                return self.primitive("Mod", *given)
            case elementwise.Bitwise():
                bitwise, logical = _BITWISE[type(primitive)]
                is_logical = value.dtype == BOOL
                return self.op(logical, *given) if is_logical else self.primitive(bitwise, *given)
            case elementwise.RandomBits():
                return self._random_bits(value)
        if type(primitive) not in _OPS:
            raise refusal(value, type(primitive).__name__)
        return self.op(_OPS[type(primitive)], *given)

    def _random_bits(self, value: Value) -> Name:
        """Whoever runs the file draws them, 16 at a time, from a random state of their own."""
        bounds = np.array(0, np.int32), np.array(1 << 16, np.int32)
        draws = self.primitive("UniformInt", self.shape((2, value.size)), *bounds, seed=0, seed2=0)
        shifted = self.op("Mul", self.cast(draws, INT64), np.array([[1], [1 << 16]], INT64))
        bits = self.op("ReduceSum", shifted, (0,), False, False)
        return self.cast(self.reshape(bits, value.shape), value.dtype)

    def _are_equal(self, a: Dim, b: Dim) -> bool:
        facts = Constraint(a - b, "=="), Constraint(b - a, "==")
        return a == b or not self._constraints.isdisjoint(facts)

    def _slice(self, x: Value, cut: views.Slice) -> Name:
        name, firsts, spans = self.names[x], [], []
        for start, step, count in zip(cut.starts, cut.steps, cut.shape):
            firsts.append(start if step > 0 else start + (count - 1) * step)
            spans.append(larger((count - 1) * abs(step) + 1, 0) if abs(step) > 1 else count)
        if set(firsts) - {0} or not all(map(self._are_equal, spans, x.shape)):
            name = self.op("Slice", name, self.shape(firsts), self.shape(spans))
        if backwards := tuple(axis for axis, step in enumerate(cut.steps) if step < 0):
            name = self.op("ReverseV2", name, backwards)
        if max(steps := tuple(map(abs, cut.steps)), default=1) > 1:
            zeros, whole = (0,) * x.ndim, (1 << x.ndim) - 1
            name = self.op("StridedSlice", name, zeros, zeros, steps, whole, whole, 0, 0, 0)
        return name

    def _pad(self, x: Value, pad: views.Pad) -> Name:
        sides = [(low, new - old - low) for low, new, old in zip(pad.lows, pad.shape, x.shape)]
        amounts = tuple(side for pair in reversed(sides[-3:]) for side in pair)
        settings = {"mode": "constant", "paddings_contiguous": True}
        return self.primitive(
            "PadV3", self.names[x], amounts, np.array(pad.fill, x.dtype), **settings
        )

    def _unchecked(self, checked: Value) -> Name:
        """The index behind a check, for a `Gather`, which counts negatives from the end."""
        check, index = checked.primitive, self.names[checked.operands[0]]
        assert isinstance(check, indexing.CheckIndex)
        if check.wraps:
            return index
        is_negative = self.op("Less", index, self.integer(0))
        return self.op("Select", is_negative, self.integer(check.size), index)

    def _positions(self, shape: Shape, axes: indexing.Sources, indices: Sequence[Value]) -> Name:
        """The row-major positions in a tensor of this shape that the indices pick."""
        given, result = iter(indices), indices[0].shape
        places = (
            self.names[_unbroadcast(next(given))] if axis is None else self.iota(result, [axis])
            for axis in axes
        )
        terms = [
            x if stride == 1 else self.op("Mul", x, self.integer(stride))
            for x, stride in zip(places, (product(shape[n + 1 :]) for n in range(len(shape))))
        ]
        total = functools.reduce(functools.partial(self.op, "Add"), terms)
        return self.op("BroadcastTo", total, self.shape(result))

    def _gather(self, value: Value, gather: indexing.Gather) -> Name:
        (x, *indices), axis = value.operands, gather.sources.index(None)
        index, end = _unbroadcast(indices[0]), axis + value.ndim - x.ndim + 1
        own = value.shape[axis:end]
        is_take = (
            gather.sources == (*range(axis), None, *range(end, value.ndim))
            and value.shape == views.replaced(x.shape, axis, *own)
            and (1,) * (value.ndim - index.ndim) + index.shape
            == (1,) * axis + own + (1,) * (value.ndim - end)
        )
        if not is_take:
            positions = self._positions(x.shape, gather.sources, indices)
            return self.op("Gather", self.reshape(self.names[x], [x.size]), positions, 0, 0)
        index = index.operands[0] if isinstance(index.primitive, views.Reshape) else index
        check = index.primitive
        is_checked_again = isinstance(check, indexing.CheckIndex) and check.size == x.shape[axis]
        name = self._unchecked(index) if is_checked_again else self.names[index]
        name = name if index.shape == own else self.reshape(name, own)
        return self.op("Gather", self.names[x], name, axis, 0)

    def _scatter(self, value: Value, scatter: indexing.Scatter) -> Name:
        base, updates, *indices = value.operands
        positions = self._positions(base.shape, scatter.sources, indices)
        result = self.primitive(
            _SCATTERS[type(scatter.combine)],
            self.reshape(self.names[base], [base.size]),
            self.reshape(positions, [updates.size, 1]),
            self.reshape(self.names[updates], [updates.size]),
        )
        return self.reshape(result, base.shape)

    def _product(self, value: Value) -> Name:
        swap = views.Transpose((*range(value.ndim - 2), value.ndim - 1, value.ndim - 2))
        swaps = [x.primitive == swap for x in value.operands]
        given = (self.names[x.operands[0] if flag else x] for x, flag in zip(value.operands, swaps))
        return self.op("MatMul" if value.ndim == 2 else "BatchMatMul", *given, *swaps)

    def _pool(self, x: Name, pool: Pool) -> Name:
        taps, strides, _ = zip(*pool.slidings)
        window = {"kernel_size": (1, 1, *taps), "strides": (1, 1, *strides), "pad_mode": "VALID"}
        if len(taps) == 2 and pool.is_max:
            return self.primitive("MaxPool", x, **window, format="NCHW")
        if len(taps) == 2:
            # The numbers stand for "valid" and "NCHW".
            return self.op("AvgPool", x, taps, strides, 2, 0)
        window |= {"format": "NCDHW", "pad_list": (0,) * 6}
        if pool.is_max:
            return self.primitive("MaxPool3D", x, **window, ceil_mode=0)
        settings = {"ceil_mode": False, "count_include_pad": True, "divisor_override": 0}
        return self.primitive("AvgPool3D", x, **window, **settings, pad=(0,) * 6)

    def _convolution(self, value: Value, geometry: contractions.Geometry) -> Name:
        first, second = (self.names[x] for x in value.operands)
        is_weight = isinstance(value.primitive, contractions.ConvolutionWeightGradient)
        taps, strides, dilations = zip(*geometry.slidings)
        sides = tuple(side for pair in zip(geometry.lows, geometry.highs) for side in pair)
        steps = {"stride": (1, 1, *strides), "dilation": (1, 1, *dilations)}
        settings: dict[str, Any] = {
            "out_channel": (value if is_weight else value.operands[1]).shape[0],
            "kernel_size": taps,
            "mode": 1,
            "pad_mode": "pad",
            "format": "NCHW" if geometry.rank == 2 else "NCDHW",
            **dict.fromkeys(("pad", "pad_list"), sides),
            **dict.fromkeys(("group", "groups"), geometry.groups),
            **steps,
        }
        if geometry.rank == 3:
            settings |= {f"{name}s": setting for name, setting in steps.items()}
            if isinstance(value.primitive, contractions.Convolution):
                return self.primitive("Conv3D", first, second, **settings)
            settings |= {"in_channel": settings["out_channel"], "out_channel": value.shape[1]}
            settings["output_padding"] = (0,) * 5
            return self.primitive("Conv3DTranspose", first, second, **settings)
        if isinstance(value.primitive, contractions.Convolution):
            return self.primitive("Conv2D", first, second, **settings)
        shape = self.shape(value.shape)
        if is_weight:
            return self.primitive("Conv2DBackpropFilter", second, first, shape, **settings)
        return self.primitive("Conv2DBackpropInput", first, second, shape, **settings)
