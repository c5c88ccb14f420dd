"""Greedy suppression of overlapping boxes. A box is any two opposite corners, (y1, x1, y2, x2)."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from sporule._core import check
from sporule._core.check import Size
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import smaller
from sporule_compiler.ir.graph import Data, TensorType, Value
from sporule_compiler.primitives import cast, composites, constant
from sporule_compiler.transforms.effects import on_host, true_positions
from sporule_runtime.dtypes import FLOATS, INT32, INT64


def _chosen(clashes: Callable[[Any], Data], scores: Data, most: Data, least: Data) -> list[int]:
    """The best boxes. `clashes(n)` says which boxes are dropped once box `n` is kept."""
    is_open, chosen = scores > least, list[int]()
    for best in np.argsort(-scores, kind="stable"):
        if is_open[best] and len(chosen) < most:
            chosen.append(int(best))
            is_open &= ~clashes(best)
    return chosen


def _by_area(boxes: Data, threshold: Data) -> Callable[[Any], Data]:
    if not 0 <= threshold <= 1:
        raise ValueError(f"'iou_threshold' must be in [0, 1], but got {threshold}.")
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    areas = (high - low).prod(1)

    def clashes(best: Any) -> Data:
        shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(1)
        return np.asarray(shared / (areas + areas[best] - shared) > threshold)

    return clashes


def _by_table(overlaps: Data, threshold: Data) -> Callable[[Any], Data]:
    return lambda best: overlaps[:, best] >= threshold


def _padded_choice(rule: Any, boxes: Data, scores: Data, most: Data, *limits: Data) -> Data:
    chosen = _chosen(rule(boxes, limits[0]), scores, most, limits[1])
    return np.array(chosen + [-1] * (len(scores) - len(chosen)))


def _select(rule: Any, boxes: Value, scores: Value, most: Size, **limits: Value) -> Value:
    scores = check.shaped("scores", scores, boxes.shape[:1])
    numbers = (cast(check.scalar(name, x), scores.dtype) for name, x in limits.items())
    operands = [*map(primitives.stop_gradient, (boxes, scores, constant(most, INT64), *numbers))]
    choose = functools.partial(_padded_choice, rule)
    (padded,) = on_host(choose, [TensorType(scores.shape, INT32)], *operands)
    suppression = composites.Suppression("boxes" if rule is _by_area else "overlaps")
    padded = suppression.mark(padded, *operands)
    return primitives.take(padded, true_positions(padded >= 0), 0)


class NonMaxSuppressionV3(Operator, dtypes=FLOATS, wide=True):
    """The numbers of the best boxes, less each that overlaps a better one by over the threshold."""

    def compute(
        self,
        boxes: Value,
        scores: Value,
        max_output_size: Size,
        iou_threshold: Operand,
        score_threshold: Operand,
    ) -> Value:
        check.rank("boxes", boxes, 2, 2)
        boxes = check.shaped("boxes", boxes, (boxes.shape[0], 4))
        limits = {"iou_threshold": iou_threshold, "score_threshold": score_threshold}
        return _select(_by_area, boxes, scores, max_output_size, **limits)


class NonMaxSuppressionWithOverlaps(Operator, dtypes=FLOATS, wide=True):
    """`NonMaxSuppressionV3` from a table of overlaps, where to reach the threshold is enough."""

    def compute(
        self,
        overlaps: Value,
        scores: Value,
        max_output_size: Size,
        overlap_threshold: Operand,
        score_threshold: Operand,
    ) -> Value:
        check.rank("overlaps", overlaps, 2, 2)
        check.at_least("'max_output_size'", max_output_size, 0)
        overlaps = check.shaped("overlaps", overlaps, overlaps.shape[:1] * 2)
        limits = {"overlap_threshold": overlap_threshold, "score_threshold": score_threshold}
        return _select(_by_table, overlaps, scores, max_output_size, **limits)


def _detections(boxes: Data, scores: Data, most: Data, total: Data, *limits: Data) -> list[Data]:
    rows, counts = np.zeros((len(boxes), int(total), 6)), np.zeros(len(boxes))
    for image, table in enumerate(np.broadcast_to(boxes, (*scores.shape, 4))):
        found = [
            (*table[n, kind], column[n], kind)
            for kind, column in enumerate(scores[image].T)
            for n in _chosen(_by_area(table[:, kind], limits[0]), column, most, limits[1])
        ]
        best = sorted(found, key=lambda row: -row[4])[: int(total)]
        rows[image, : len(best)], counts[image] = np.reshape(best, (-1, 6)), len(best)
    return [rows[..., :4], rows[..., 4], rows[..., 5], counts]


class CombinedNonMaxSuppression(Operator, dtypes=FLOATS, wide=True):
    """`NonMaxSuppressionV3` for each image and class, merged by score and padded with zeros.

    `boxes` is (images, boxes, classes or 1, 4), and `scores` is (images, boxes, classes). Gives the
    boxes, their scores, their classes, and how many each image has.
    """

    pad_per_class: bool = False
    clip_boxes: bool = True

    def compute(
        self,
        boxes: Value,
        scores: Value,
        max_output_size_per_class: Size,
        max_total_size: Size,
        iou_threshold: Operand,
        score_threshold: Operand,
    ) -> tuple[Value, ...]:
        check.rank("boxes", boxes, 4, 4)
        check.rank("scores", scores, 3, 3)
        most, total = max_output_size_per_class, max_total_size
        check.at_least("each most size", smaller(most, total), 1)
        boxes = check.shaped("boxes", boxes, (*scores.shape[:2], boxes.shape[2], 4))
        total = smaller(total, most * scores.shape[2]) if self.pad_per_class else total
        shape = scores.shape[0], total
        results = [TensorType(x, boxes.dtype) for x in ((*shape, 4), shape, shape)]
        limits = [
            cast(check.scalar("threshold", x), scores.dtype)
            for x in (iou_threshold, score_threshold)
        ]
        operands = boxes, scores, constant(most, INT64), constant(total, INT64), *limits
        detections = on_host(
            _detections,
            [*results, TensorType(shape[:1], INT32)],
            *map(primitives.stop_gradient, operands),
        )
        inputs = [*map(primitives.stop_gradient, (*operands[:3], *limits))]
        found, *others = (
            composites.CombinedSuppression(total, position).mark(result, *inputs)
            for position, result in enumerate(detections)
        )
        return primitives.minimum(
            primitives.maximum(found, 0), 1
        ) if self.clip_boxes else found, *others
