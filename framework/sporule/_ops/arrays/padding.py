"""Padding. A negative amount crops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core.check import Count, Size, Sizes
from sporule._core.tensor import Tensor
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.promotion import exact_dtype
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import constant, select
from sporule_runtime.dtypes import ANY, BOOL, INT64, DType

_Pairs = tuple[Annotated[Sizes, check.NOT_NEGATIVE], ...]


def _extended(x: Value, axis: int, low: Size, high: Size, mode: str) -> Value:
    size = x.shape[axis]
    reach = 1 if mode == "edge" else larger(low, high)
    if mode == "reflect":
        reach += 1
    check.at_least(f"for the mode {mode!r}, the size of axis {axis}", size, reach)
    place = primitives.iota((low + size + high,), (0,)) - constant(low, INT64)
    end = constant(size, INT64)
    if mode == "edge":
        before, after = primitives.zeros_like(end), end - 1
    elif mode == "circular":
        before, after = place + end, place - end
    elif mode == "symmetric":
        before, after = -place - 1, end * 2 - place - 1
    else:
        before, after = -place, end * 2 - place - 2
    return primitives.take(x, select(place < 0, before, select(place < end, place, after)), axis)


def _padded(
    x: Value, pairs: Sequence[Sequence[Size]], mode: str, fill: Value | None = None
) -> Value:
    if len(pairs) != x.ndim or any(len(pair) != 2 for pair in pairs):
        check.refuse("paddings", f"a pair for each of {x.ndim} axes", pairs)
    lows, highs = (tuple(pair[side] for pair in pairs) for side in (0, 1))
    check.sizes("the padded shape", tuple(map(sum, zip(lows, x.shape, highs))))
    if mode != "constant":
        for axis, (low, high) in enumerate(pairs):
            x = x if low == high == 0 else _extended(x, axis, low, high, mode)
        return x
    padded = primitives.pad(x, lows, highs)
    if fill is None:
        return padded
    inside = primitives.pad(primitives.full(x.shape, True, BOOL), lows, highs)
    return select(inside, padded, primitives.cast(check.scalar("constant_value", fill), x.dtype))


class Pad(Operator, dtypes=ANY):
    """Pads a tensor with zeros.

    Attributes:
        paddings: For each axis, from the first, how many zeros go before and after.

    Args:
        x: A tensor of any shape.

    Returns:
        A tensor in which each size has grown by its two amounts.

    Examples:
        >>> ops.Pad(((1, 2),))(Tensor([1.0, 2.0])).tolist()
        [0.0, 1.0, 2.0, 0.0, 0.0]
    """

    paddings: _Pairs

    def compute(self, x: Value) -> Value:
        return _padded(x, self.paddings, "constant")


class MirrorPad(Operator, dtypes=ANY):
    """Pads with a mirror image, which repeats the edge if it is "SYMMETRIC"."""

    mode: Literal["REFLECT", "SYMMETRIC"] = "REFLECT"

    def compute(self, input_x: Value, paddings: _Pairs) -> Value:
        # The annotation cannot judge a symbol.
        for pair in paddings:
            check.sizes("paddings", pair)
        return _padded(input_x, paddings, self.mode.lower())


def mirror_pad(input_x: Tensor, paddings: Any, mode: Any) -> Tensor:
    """Pads with a mirror image, which repeats the edge if `mode` is "SYMMETRIC"."""
    return MirrorPad(mode)(input_x, paddings)


class PadV3(Operator, dtypes=ANY):
    """Pads the last axes. The amounts start with the last, in pairs or else with all the lows."""

    mode: Literal["constant", "reflect", "edge", "circular"] = "constant"
    paddings_contiguous: bool = True

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return exact_dtype(operands["constant_value"])

    def pairs(self, paddings: Sizes, rank: int) -> list[Sizes]:
        half = len(paddings) // 2
        if len(paddings) % 2 or half > rank:
            check.refuse("paddings", f"pairs for at most {rank} axes", paddings)
        if not self.paddings_contiguous:
            return [(0, 0)] * (rank - half) + [paddings[n::half] for n in reversed(range(half))]
        return [(0, 0)] * (rank - half) + [paddings[2 * n :][:2] for n in reversed(range(half))]

    def compute(self, x: Value, paddings: Sizes, constant_value: Operand | None = None) -> Value:
        return _padded(x, self.pairs(paddings, x.ndim), self.mode, constant_value)


def pad(input_x: Tensor, padding: Any, mode: Any = "constant", value: Any = None) -> Tensor:
    """Pads the last axes, with a pair of amounts for each, from the last."""
    if mode != "constant" and value not in (None, 0):
        raise ValueError(f"For 'pad', the mode {mode!r} takes no 'value', but got {value}.")
    return PadV3("edge" if mode == "replicate" else mode)(input_x, padding, value)


class Padding(Operator):
    """Pads a last axis of size 1 with zeros, to `pad_dim_size`."""

    pad_dim_size: Count = 8

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 2)
        x = check.shaped("x", x, (*x.shape[:-1], 1))
        return primitives.pad_to(x, (0,) * x.ndim, (*x.shape[:-1], self.pad_dim_size))


def padding(x: Tensor, pad_dim_size: int = 8) -> Tensor:
    """Pads a last axis of size 1 with zeros, to `pad_dim_size`."""
    return Padding(pad_dim_size)(x)
