"""Restates a graph in primitives that are each one of MindSpore's ops, or a few."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule._ops.operator import Operator, _attributes_of
from sporule_compiler import primitives
from sporule_compiler.exchange.portable import _restate_structure, _use_compute_dtypes
from sporule_compiler.ir.constraints import collecting
from sporule_compiler.ir.dimensions import Dim, Shape, always_ordered, larger, product
from sporule_compiler.ir.graph import Gradients, Graph, Input, Primitive, TensorType, Value
from sporule_compiler.ir.regions import Extract, driver_of
from sporule_compiler.ir.timestamps import Timestamp
from sporule_compiler.primitives import contractions, elementwise, markers, reductions, views
from sporule_compiler.primitives.updates import UpdateSlice
from sporule_compiler.primitives.windows import WindowAxis, Windows
from sporule_compiler.transforms.control import OpenRegion, close
from sporule_compiler.transforms.effects import Callback
from sporule_compiler.transforms.passes import simplify
from sporule_compiler.transforms.passes.rewrite import rewrite
from sporule_runtime.dtypes import COMPLEX, FLOAT16, FLOAT32, FLOATS

# The ops that are written under their own names, and so keep their own gradients. Each gives a
# tensor like its first input. MindSpore has the second group's settings as attributes.
_WITH_INPUTS = """
    ACos Acosh Asin Asinh Atan Atanh BatchNorm Cholesky Cosh Elu Erfinv Expm1 FastGeLU GeLU HSigmoid
    HSwish LayerNorm Log1p LogSoftmax ReLU ReLU6 Rsqrt SiLU Sinh Softmax
"""
_WITH_ATTRIBUTES = """
    BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e
    BesselY0 BesselY1 Digamma Lgamma MatrixInverse Mish SeLU Softplus Softsign
"""
_HAS_SETTINGS_AS_INPUTS = dict.fromkeys(_WITH_INPUTS.split(), True)
_HAS_SETTINGS_AS_INPUTS |= dict.fromkeys(_WITH_ATTRIBUTES.split(), False)
# A user's rule may run any Python, and the other families' rules concern state or other processes.
_FAMILIES_WITH_RULES = (
    "sporule.mint",
    *(f"sporule._ops.{x}" for x in ("arrays", "elementwise", "neural", "random", "reductions")),
)
# MindSpore's CPU convolves these.
_CONVOLVED = FLOAT16, FLOAT32


@dataclass(frozen=True)
class WholeOp(Primitive):
    """The first result of the op with this name."""

    name: str
    settings: tuple[tuple[str, Any], ...]
    has_several_results: bool

    @property
    def has_settings_as_inputs(self) -> bool:
        return _HAS_SETTINGS_AS_INPUTS[self.name]

    def infer(self, x: TensorType, *others: TensorType) -> TensorType:
        return x


@dataclass(frozen=True)
class _ResultOf(markers.Marker):
    """Says that its first operand is what `op` gives for the others."""

    op: WholeOp

    def vjp(self, grad: Value, out: Value, result: Value, *inputs: Value) -> Gradients:
        return [grad, *[None] * len(inputs)]

    def batched(self, size: Dim, shared: Gradients, *operands: Value) -> Value:
        return operands[0]


def mark_whole_op(operator: Operator, args: list[Any], result: Any) -> Any:
    """Watches a trace, and marks the results of the ops that a file can name."""
    name, first = operator.name, result[0] if isinstance(result, tuple) and result else result
    is_ours = type(operator).__module__.startswith("sporule._ops.")
    if not is_ours or name not in _HAS_SETTINGS_AS_INPUTS:
        return result
    if not all(isinstance(x, Tensor) and x.dtype.numpy == FLOAT32 and x.ndim for x in args):
        return result
    settings = {key: getattr(operator, key) for key in _attributes_of(type(operator))[1]}
    match name, settings:
        case "BatchNorm", {"is_training": False, "data_format": "NCHW"} if first.ndim in (2, 4):
            settings["data_format"] = 0
        case "Softmax", {"axis": int(axis) | (int(axis),)}:
            settings["axis"] = (axis,)
        case "Elu", {"alpha": 1}:
            settings["alpha"] = 1.0
        case "BatchNorm" | "Elu" | "Softmax", _:
            return result
    trace, op = state.trace, WholeOp(name, tuple(settings.items()), first is not result)
    marked = trace.tensor(_ResultOf(op)(*map(trace.read, (first, *args))))
    return marked if first is result else (marked, *result[1:])


@dataclass(frozen=True)
class Pool(Primitive):
    """The largest element or the mean of each window, over the axes after the first two."""

    slidings: tuple[WindowAxis, ...]
    is_max: bool

    def infer(self, x: TensorType) -> TensorType:
        return TensorType(Windows(self.slidings).infer(x).shape[: len(x.shape)], x.dtype)


def without_stop(x: Value) -> Value:
    """An op with a gradient rule of its own stops the gradient of its body."""
    return x.operands[0] if isinstance(x.primitive, markers.StopGradient) else x


@dataclass(frozen=True)
class WithRule(Primitive):
    """Gives its first operand, with a rule for the gradients of the others at `positions`.

    The rule takes the result's gradient, and then all the operands.
    """

    rule: Graph
    positions: tuple[int, ...]

    def infer(self, result: TensorType, *others: TensorType) -> TensorType:
        return result


def _keep_rule(value: Value) -> Value | None:
    """An op has a rule where its body's gradient would be wrong, or NaN for large inputs."""
    if not isinstance(value.primitive, markers.CustomGradient) or value.dtype not in FLOATS:
        return None
    rule, (result, *inputs) = value.primitive.rule, value.operands
    if not str(getattr(rule, "__module__", "")).startswith(_FAMILIES_WITH_RULES):
        return None
    start = Timestamp.now()
    given = [Input(x.type)() for x in (value, value, *inputs)]
    with collecting() as (_, calls):
        grads = {position: x for position, x in enumerate(rule(*given)) if x is not None}
    if calls:
        return None
    (region,), size_carriers = close([OpenRegion(list(grads.values()))], start, given)
    return WithRule(region, tuple(grads))(without_stop(result), *inputs, *size_carriers)


def _drop_markers(value: Value) -> Value | None:
    """Where a gradient rule is dropped, whoever loads the file differentiates the body."""
    match value:
        case Value(_ResultOf(op), [_, *inputs]):
            return primitives.with_shape(op(*inputs), value.shape)
        case Value(markers.CustomGradient(), [result, *_]):
            return without_stop(result)
        case Value(Extract(position), [Value(markers.CustomGradients(), results)]):
            return without_stop(results[position])
    return None


def _pool(value: Value) -> Value | None:
    match value:
        case Value(
            reductions.ReduceMax(axes) | reductions.ReduceSum(axes), [Value(Windows(slidings), [x])]
        ) if axes == tuple(range(x.ndim, value.ndim)) and x.dtype == FLOAT32:
            if len(slidings) > 3 or any(
                y.dilation > 1 or type(y.taps) is not int for y in slidings
            ):
                return None
            first, is_max = x.ndim - len(slidings), type(value.primitive) is reductions.ReduceMax
            planes = x.shape[:2] if first == 2 else (product(x.shape[:first]), 1)
            # There is no op for a single axis.
            extra = int(len(slidings) == 1)
            images = primitives.reshape(x, (*planes, *[1] * extra, *x.shape[first:]))
            pooled = Pool((WindowAxis(1),) * extra + slidings, is_max)(images)
            count = primitives.constant(product(y.taps for y in slidings), x.dtype)
            return primitives.reshape(pooled if is_max else pooled * count, value.shape)
        case Value(
            elementwise.Divide(),
            [Value(elementwise.Multiply(), [Value(Pool()) as mean, count]), divisor]
            | [Value(views.Reshape(), [Value(elementwise.Multiply(), [mean, count])]), divisor],
        ) if isinstance(mean.primitive, Pool):
            number = simplify.uniform_number(count)
            if number is not None and number == simplify.uniform_number(divisor):
                return primitives.reshape(mean, value.shape)
    return None


def _has_plain_padding(geometry: contractions.Geometry) -> bool:
    return all(type(side) is int and side >= 0 for side in (*geometry.lows, *geometry.highs))


def _convolution(value: Value) -> Value | None:
    """Gives None for a convolution that is one op as it stands."""
    primitive: Any = value.primitive
    geometry, (first, second) = primitive.geometry, value.operands
    is_forward = isinstance(primitive, contractions.Convolution)
    numbers = geometry.groups, *(item.taps for item in geometry.slidings), value.shape[1]
    is_transposed = isinstance(primitive, contractions.ConvolutionInputGradient)
    is_known = geometry.rank < 3 or ((is_forward or is_transposed) and geometry.groups == 1)
    if value.dtype not in _CONVOLVED or not is_known or any(type(x) is not int for x in numbers):
        return simplify.expand(value)
    zeros, lows = (0,) * geometry.rank, (0, 0, *geometry.lows)
    bare = geometry._replace(lows=zeros, highs=zeros)
    # `Conv3DTranspose` is not told the shape of its result.
    if is_transposed and (geometry.rank == 3 or not _has_plain_padding(geometry)):
        pairs = zip(first.shape[2:], geometry.slidings)
        reached = (*value.shape[:2], *((n - 1) * item.stride + item.reach for n, item in pairs))
        if (whole := type(primitive)(bare, reached)) != primitive:
            return primitives.pad_to(whole(first, second), tuple(-x for x in lows), value.shape)
    elif not _has_plain_padding(geometry):
        return type(primitive)(bare)(
            primitives.pad_to(first, lows, geometry.padded(first.shape)), second
        )
    if geometry.rank > 1:
        return None

    def flat(shape: Shape) -> Shape:
        return (*shape[:2], 1, shape[2])

    slidings, lows, highs, groups = geometry
    changes: Any = {"shape": flat(value.shape)} if is_transposed else {}
    planar = contractions.Geometry((WindowAxis(1), *slidings), (0, *lows), (0, *highs), groups)
    operands = (primitives.reshape(x, flat(x.shape)) for x in value.operands)
    result = dataclasses.replace(primitive, geometry=planar, **changes)(*operands)
    return primitives.reshape(result, value.shape)


def _padding(value: Value, pad: views.Pad) -> Value | None:
    """Gives None for what `PadV3` can do, and else concatenates and slices."""
    (x,) = value.operands
    sides = [(low, new - old - low) for low, new, old in zip(pad.lows, pad.shape, x.shape)]
    is_plain = all(type(side) is int and side >= 0 for pair in sides for side in pair)
    if is_plain and x.dtype == FLOAT32 and x.ndim <= 5 and set(sides[:-3]) <= {(0, 0)}:
        return None
    for axis, (low, high) in enumerate(sides):
        before, after = (
            [primitives.full(views.replaced(x.shape, axis, larger(side, 0)), pad.fill, x.dtype)]
            * (not always_ordered(side, 0))
            for side in (low, high)
        )
        x = primitives.concatenate([*before, x, *after], axis)
        x = primitives.slice_axis(x, axis, larger(-low, 0), pad.shape[axis])
    return x


def _expand(value: Value) -> Value | None:
    match value.primitive:
        case markers.StopGradient() | markers.ToDynamic() | contractions.MatMul():
            return None
        case reductions.ArgExtreme(axes=(_,)) if value.operands[0].dtype == FLOAT32:
            return None
        case (
            contractions.Convolution()
            | contractions.ConvolutionInputGradient()
            | contractions.ConvolutionWeightGradient()
        ):
            return _convolution(value)
        case UpdateSlice() as update:
            return update.as_selection(*value.operands)
    return simplify.expand(value)


def _expand_views(value: Value) -> Value | None:
    match value:
        case Value(views.Pad() as pad):
            return _padding(value, pad)
        case Value(Windows() as view, [x]):
            return views.Remap(value.shape, tuple(view.mapping(x.shape)))(x)
    return _restate_structure(value)


def _widen(value: Value) -> Value | None:
    """MindSpore's CPU lacks much arithmetic on bools, bfloat16 and the rarer integers."""
    is_random = isinstance(value.primitive, elementwise.RandomBits)
    return None if is_random else _use_compute_dtypes(value)


def _fold(value: Value) -> Value | None:
    """A complex constant is made of two real ones, and must stay so."""
    if value.dtype in COMPLEX:
        return None
    return simplify.fold_constants(value) or simplify.drop_empty(value)


def restate(graph: Graph, keeps_rules: bool) -> Graph:
    # A NumPy function whose op is written whole is no longer needed.
    drivers = {call: driver_of(call) for call in graph.calls}
    calls = (call for call, x in drivers.items() if x.has_effects or not isinstance(x, Callback))
    graph = dataclasses.replace(graph, calls=tuple(calls))
    tidying = [simplify.drop_identity_views, simplify.merge_views, simplify.drop_neutral_operations]
    rules = [_drop_markers, _expand, _fold, *tidying, _pool]
    graph = rewrite(graph, [_keep_rule, *rules] if keeps_rules else rules)
    # The windows that are left belong to no pool.
    graph = rewrite(graph, [_fold, *tidying, _expand_views])
    # On its own, since the rules above would undo it.
    return rewrite(graph, [_widen])
