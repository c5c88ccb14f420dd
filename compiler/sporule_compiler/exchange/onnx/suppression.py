"""Restates the suppression of overlapping boxes, which Sporule itself runs in NumPy."""

import math
from dataclasses import dataclass

from sporule_compiler import primitives
from sporule_compiler.exchange.onnx.sorting import first_positions, picked
from sporule_compiler.ir.dimensions import Dim, smaller
from sporule_compiler.ir.graph import Primitive, TensorType, Value
from sporule_compiler.primitives import (
    bitwise_not,
    broadcast_to,
    cast,
    composites,
    constant,
    iota,
    reshape,
    select,
)
from sporule_compiler.transforms.scanning import Values, scan
from sporule_runtime.dtypes import BOOL, FLOAT32, INT32, INT64


@dataclass(frozen=True)
class KeptBoxes(Primitive):
    """The operands of ONNX's NonMaxSuppression, and as a result a mask of what that selects."""

    def infer(self, boxes: TensorType, scores: TensorType, *limits: TensorType) -> TensorType:
        return TensorType(scores.shape, BOOL)


def _kept(boxes: Value, scores: Value, most: Value, *thresholds: Value) -> Value:
    """Each row of `scores` has boxes of its own. ONNX compares them in float32."""
    rows, count = primitives.reduced_count(scores, range(scores.ndim - 1)), scores.shape[-1]
    kept = KeptBoxes()(
        reshape(cast(boxes, FLOAT32), (rows, count, 4)),
        reshape(cast(scores, FLOAT32), (rows, 1, count)),
        reshape(most, (1,)),
        *(reshape(cast(threshold, FLOAT32), (1,)) for threshold in thresholds),
    )
    return reshape(kept, scores.shape)


def _beat(carried: Values, rows: Values, constants: Values) -> tuple[Values, Values]:
    (is_open,), (clashes, number) = carried, rows
    is_kept = primitives.take(is_open, number, 0)
    return [is_open & bitwise_not(clashes & is_kept)], []


def _unbeaten(clashes: Value, is_open: Value) -> Value:
    """A loop in which each box that is still open closes the later ones that it clashes with."""
    is_later = iota(clashes.shape, (0,)) < iota(clashes.shape, (1,))
    rows = clashes & is_later, iota(is_open.shape, (0,))
    return scan(_beat, [is_open], rows, saves=False)[0][0]


def _kept_by_table(overlaps: Value, scores: Value, most: Value, *thresholds: Value) -> Value:
    order = first_positions(scores, scores.size, descending=True)
    table = primitives.take(primitives.take(overlaps, order, 0), order, 1)
    clashes = primitives.swap_last_axes(table) >= cast(thresholds[0], table.dtype)
    kept = _unbeaten(clashes, picked(scores, order) > thresholds[1])
    kept &= primitives.running_sum(cast(kept, INT64)) <= most
    return primitives.Scatter((None,))(kept, kept, order)


def _best(scores: Value, kept: Value, count: Dim) -> tuple[Value, Value]:
    """The positions of each row's best scores, the kept ones first, and which are kept."""
    order = first_positions(select(kept, scores, -math.inf), count, descending=True)
    return order, picked(kept, order)


def _detections(total: Dim, boxes: Value, scores: Value, *limits: Value) -> list[Value]:
    images, count, classes = scores.shape
    boxes = primitives.transpose(broadcast_to(boxes, (*scores.shape, 4)), (0, 2, 1, 3))
    scores = primitives.swap_last_axes(scores)
    kept = reshape(_kept(boxes, scores, *limits), flat := (images, classes * count))
    boxes, scores = reshape(boxes, (*flat, 4)), reshape(scores, flat)
    order, is_kept = _best(scores, kept, smaller(total, flat[1]))

    def padded(x: Value) -> Value:
        mask = reshape(is_kept, is_kept.shape + (1,) * (x.ndim - 2))
        shape = primitives.replaced(x.shape, 1, total)
        return primitives.pad_to(select(mask, cast(x, boxes.dtype), 0), (0,) * x.ndim, shape)

    kinds = primitives.floor_divide(order, constant(count, INT64))
    found = primitives.take(boxes, order, 1, batch_axes=1), picked(scores, order), kinds
    counts = primitives.reduce_sum(cast(is_kept, INT32), [1])
    return [*map(padded, found), reshape(counts, (images,))]


def restate_suppression(value: Value) -> Value | None:
    match value:
        case Value(composites.Suppression(given), [_, boxes, scores, *limits]):
            kept = (_kept if given == "boxes" else _kept_by_table)(boxes, scores, *limits)
            order, is_kept = _best(scores, kept, scores.size)
            return cast(select(is_kept, order, -1), value.dtype)
        case Value(composites.CombinedSuppression(total, position), [_, *inputs]):
            return _detections(total, *inputs)[position]
        case Value(composites.Unbeaten(), [_, clashes]):
            return _unbeaten(clashes, primitives.full(value.shape, True, BOOL))
    return None
