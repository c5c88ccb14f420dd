"""Restates a network's usual layers as ONNX's own ops.

A rule gives None where the op cannot say what is asked, and the layer's primitives then stand.
"""

import math
from collections.abc import Sequence
from typing import TypeGuard

from sporule_compiler import primitives
from sporule_compiler.exchange.onnx.nodes import node, vector
from sporule_compiler.ir.dimensions import Dim, exact_quotient, product
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.primitives import cast, composites, constant, reshape
from sporule_runtime.dtypes import BFLOAT16, FLOAT32, FLOATS, HALVES, INT64


def _are_fixed(dims: Sequence[Dim]) -> TypeGuard[Sequence[int]]:
    return all(isinstance(dim, int) for dim in dims)


def _softmax(softmax: composites.Softmax, x: Value) -> Value | None:
    if len(softmax.axes) != 1:
        return None
    kind = "LogSoftmax" if softmax.is_logarithm else "Softmax"
    return node(kind, x.type, x, axis=softmax.axes[0])


def _mean(axes: tuple[int, ...], x: Value, type: TensorType) -> Value | None:
    if not axes:
        return None
    # ONNX does not say that the mean of nothing is NaN, and a dynamic axis may be empty.
    has_terms = constant(primitives.reduced_count(x, axes), INT64) > 0
    return primitives.select(has_terms, node("ReduceMean", type, x, vector(*axes)), math.nan)


def _standardization(norm: composites.Standardization, x: Value, *affine: Value) -> Value | None:
    first, epsilon = x.ndim - len(norm.axes), float(norm.epsilon)
    shape = x.shape[first:]
    if not shape or norm.axes != tuple(range(first, x.ndim)):
        return None
    if not affine and first == 2:
        # As in a group norm. A layer norm would need a scale for each pixel.
        ones, zeros = (primitives.full(x.shape[1:2], number, x.dtype) for number in (1, 0))
        rows = reshape(x, (*x.shape[:2], product(shape)))
        result = node("InstanceNormalization", rows.type, rows, ones, zeros, epsilon=epsilon)
        return reshape(result, x.shape)
    if any(weight.type != (shape, x.dtype) for weight in affine):
        return None
    affine = affine or (primitives.full(shape, 1, x.dtype),)
    return node("LayerNormalization", x.type, x, *affine, axis=-len(shape), epsilon=epsilon)


def _rms_norm(epsilon: float, x: Value, scale: Value) -> Value:
    """Our opset has no such op, but these are the steps that runtimes know as one."""
    squares = primitives.power(x, 2)
    kept = x.shape[: -scale.ndim] + (1,) * scale.ndim
    mean = node("ReduceMean", TensorType(kept, x.dtype), squares, vector(*range(-scale.ndim, 0)))
    return x / primitives.sqrt(mean + epsilon) * scale


def _batch_norm(norm: composites.BatchNorm, x: Value, *statistics: Value) -> Value:
    images = primitives.move_axis(x, norm.axis, 1)
    vectors = (reshape(each, images.shape[1:2]) for each in statistics)
    result = node("BatchNormalization", images.type, images, *vectors, epsilon=float(norm.epsilon))
    return primitives.move_axis(result, 1, norm.axis)


def _local_response_norm(norm: composites.LocalResponseNorm, x: Value) -> Value | None:
    if min(norm.alpha, norm.beta) <= 0:
        return None
    settings = {"alpha": float(norm.alpha * norm.size), "beta": float(norm.beta)}
    return node("LRN", x.type, x, size=norm.size, bias=float(norm.bias), **settings)


def _pool(pool: composites.Pool, x: Value, type: TensorType) -> Value | None:
    rank, pads = len(pool.slidings), pool.lows + pool.highs
    taps, strides, dilations = zip(*pool.slidings)
    # ONNX wants an axis of samples and one of channels.
    leading = (1,) * (rank + 2 - x.ndim)
    x, pooled = reshape(x, leading + x.shape), TensorType(leading + type.shape, x.dtype)
    divisor = pool.divisor if isinstance(pool, composites.AveragePool) else None
    is_average = isinstance(pool, composites.AveragePool)
    if is_average and divisor is None and taps == x.shape[2:] and set(pads) == {0}:
        return reshape(node("GlobalAveragePool", pooled, x), type.shape)
    if not _are_fixed(taps + strides):
        return None
    settings: dict[str, Sequence[int]] = {"kernel_shape": taps, "strides": strides}
    # ONNX Runtime takes only padding that is shorter than a window's taps.
    if _are_fixed(pads) and all(pad < count for pad, count in zip(pads, taps * 2)):
        settings["pads"] = pads
    elif is_average and divisor is None:
        return None
    else:
        fill = 0 if is_average else -math.inf
        x = primitives.pad(x, (0, 0, *pool.lows), (0, 0, *pool.highs), fill)
    if not is_average:
        return reshape(node("MaxPool", pooled, x, dilations=dilations, **settings), type.shape)
    means = node("AveragePool", pooled, x, count_include_pad=int(divisor is not None), **settings)
    if divisor is not None and divisor != product(taps):
        means = means * constant(product(taps), x.dtype) / constant(divisor, x.dtype)
    return reshape(means, type.shape)


def _resize(resize: composites.Resize, x: Value, type: TensorType) -> Value | None:
    """Runtimes work out positions in float32, which is exact only for a power of two."""
    factors = list(map(exact_quotient, type.shape, x.shape))
    is_exact = all(isinstance(factor, int) and factor.bit_count() == 1 for factor in factors)
    if not is_exact or x.ndim != 4 or resize.grid == "corners" or "cubic" in resize.method:
        return None
    is_centred = (resize.method, resize.grid) == ("linear", "edges")
    scales = cast(vector(*filter(None, factors)), FLOAT32)
    return node(
        "Resize",
        type,
        *(x, primitives.full((0,), 0, FLOAT32), scales),
        mode=resize.method,
        coordinate_transformation_mode="half_pixel" if is_centred else "asymmetric",
        nearest_mode="floor",
    )


def _in_float32(composite: composites.Composite, type: TensorType, *inputs: Value) -> Value | None:
    """The ops that runtimes may lack in float64, or whose attributes have only 32 bits."""
    x = inputs[0]
    match composite:
        case composites.Activation(name, attributes):
            return node(name, type, *inputs, **dict(attributes))
        case composites.Clip(low, high) if low <= high:
            return node("Clip", type, x, constant(low, x.dtype), constant(high, x.dtype))
        case composites.SiLU():
            return x * primitives.sigmoid(x)
        case composites.Mean(axes):
            return _mean(axes, x, type)
        case composites.Softmax():
            return _softmax(composite, x)
        case composites.Standardization():
            return _standardization(composite, *inputs)
        case composites.RMSNorm(epsilon):
            return _rms_norm(epsilon, *inputs)
        case composites.Resize():
            return _resize(composite, x, type)
        case composites.BatchNorm():
            return _batch_norm(composite, *inputs)
        case composites.LocalResponseNorm():
            return _local_response_norm(composite, x)
        case composites.Pool():
            return _pool(composite, x, type)
    return None


def use_own_ops(value: Value) -> Value | None:
    match value:
        case Value(composites.MatrixProduct(), [_, a, b]) if a.dtype in FLOATS - {BFLOAT16}:
            return node("MatMul", value.type, a, b)
        case Value(composites.MaxPool() as pool, [_, x]) if x.dtype in HALVES:
            result = _pool(pool, cast(x, FLOAT32), value.type)
            return result and cast(result, x.dtype)
        case Value(composites.Composite() as composite, [_, *inputs]) if value.dtype == FLOAT32:
            return _in_float32(composite, value.type, *inputs)
    return None
