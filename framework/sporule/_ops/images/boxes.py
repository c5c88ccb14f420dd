"""Boxes for detection. A box is (x1, y1, x2, y2), and includes both its corners' pixels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np

from sporule._core import check
from sporule._core.check import Real
from sporule._core.tensor import Tensor
from sporule._ops.arrays.sorting import _order
from sporule._ops.elementwise.rounding import _clipped
from sporule._ops.images.sampling import _columns
from sporule._ops.operator import Operator
from sporule._ops.spellings import function_of
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Data, TensorType, Value
from sporule_compiler.primitives import composites, maximum, minimum, reshape
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import BOOL, FLOATS, INT32

_Four = tuple[Real, ...]


class _Boxes(Operator, dtypes=FLOATS, wide=True):
    def _validate(self) -> None:
        for name, count in (("means", 4), ("stds", 4), ("max_shape", 2)):
            if hasattr(self, name) and len(getattr(self, name)) != count:
                check.refuse(name, f"{count} numbers", getattr(self, name))


def _rows(columns: Sequence[Value]) -> Value:
    return primitives.concatenate([reshape(x, (*x.shape, 1)) for x in columns], columns[0].ndim)


def _centres_and_sizes(name: str, boxes: Value) -> list[Value]:
    left, top, right, bottom = _columns(name, boxes, 4)
    return [(left + right) * 0.5, (top + bottom) * 0.5, right - left + 1, bottom - top + 1]


class IOU(_Boxes):
    """For each true box and each anchor, their overlap over their union or else the true box."""

    mode: Literal["iou", "iof"] = "iou"

    def compute(self, anchor_boxes: Value, gt_boxes: Value) -> Value:
        check.rank("anchor_boxes", anchor_boxes, 2, 2)
        check.rank("gt_boxes", gt_boxes, 2, 2)
        a = _columns("anchor_boxes", anchor_boxes, 4)
        b = [reshape(x, (x.size, 1)) for x in _columns("gt_boxes", gt_boxes, 4)]
        width, height = (minimum(a[n + 2], b[n + 2]) - maximum(a[n], b[n]) + 1 for n in (0, 1))
        shared = maximum(width, 0) * maximum(height, 0)
        anchor, truth = ((x[2] - x[0] + 1) * (x[3] - x[1] + 1) for x in (a, b))
        return shared / ((anchor + truth - shared if self.mode == "iou" else truth) + 1e-10)


class CheckValid(_Boxes):
    """Whether each box lies inside an image of (height, width, scale)."""

    def compute(self, bboxes: Value, img_metas: Value) -> Value:
        left, top, right, bottom = _columns("bboxes", bboxes, 4)
        height, width, scale = primitives.split(
            check.shaped("img_metas", img_metas, (3,)), 0, [1] * 3
        )
        return (
            (left >= 0) & (top >= 0) & (right <= width * scale - 1) & (bottom <= height * scale - 1)
        )


class BoundingBoxEncode(_Boxes):
    """The shifts and the logarithms of the scales that take anchors to true boxes."""

    means: _Four = (0.0, 0.0, 0.0, 0.0)
    stds: _Four = (1.0, 1.0, 1.0, 1.0)

    def compute(self, anchor_box: Value, groundtruth_box: Value) -> Value:
        truth = check.shaped("groundtruth_box", groundtruth_box, anchor_box.shape)
        a, b = _centres_and_sizes("anchor_box", anchor_box), _centres_and_sizes("truth", truth)
        deltas = [(b[n] - a[n]) / a[n + 2] for n in (0, 1)]
        deltas += [primitives.log(b[n] / a[n]) for n in (2, 3)]
        return _rows([(x - mean) / std for x, mean, std in zip(deltas, self.means, self.stds)])


class BoundingBoxDecode(_Boxes):
    """The inverse of `BoundingBoxEncode`, kept inside an image of `max_shape`."""

    max_shape: tuple[Real, ...]
    means: _Four = (0.0, 0.0, 0.0, 0.0)
    stds: _Four = (1.0, 1.0, 1.0, 1.0)
    wh_ratio_clip: check.Positive = 0.016

    def compute(self, anchor_box: Value, deltas: Value) -> Value:
        anchor = _centres_and_sizes("anchor_box", anchor_box)
        given = _columns("deltas", check.shaped("deltas", deltas, anchor_box.shape), 4)
        moves = [x * std + mean for x, mean, std in zip(given, self.means, self.stds)]
        most, corners = abs(math.log(self.wh_ratio_clip)), []
        for sign, n in ((-0.5, 0), (-0.5, 1), (0.5, 0), (0.5, 1)):
            size = anchor[n + 2] * primitives.exp(_clipped(moves[n + 2], -most, most))
            corner = anchor[n] + anchor[n + 2] * moves[n] + (size - 1) * sign
            corners.append(_clipped(corner, 0, self.max_shape[1 - n]))
        return _rows(corners)


def _unbeaten(clashes: Data) -> Data:
    """Which boxes clash with no earlier one that is itself unbeaten."""
    beaten = np.zeros(len(clashes), bool)
    for best, row in enumerate(clashes):
        if not beaten[best]:
            beaten[best + 1 :] |= row[best + 1 :]
    return ~beaten


class NMSWithMask(_Boxes):
    """Sorts rows of a box and a score by score, numbers them, and says which to keep.

    A box is dropped if it overlaps a better one that is kept. Here a side is `x2 - x1` long.
    """

    iou_threshold: Annotated[float, check.NOT_NEGATIVE] = 0.5

    def compute(self, bboxes: Value) -> tuple[Value, Value, Value]:
        check.rank("bboxes", bboxes, 2, 2)
        scores = _columns("bboxes", bboxes, 5)[4]
        boxes = primitives.take(bboxes, _order(scores, descending=True), 0)
        a = _columns("bboxes", primitives.stop_gradient(boxes), 5)
        b = [reshape(x, (x.size, 1)) for x in a]
        width, height = (minimum(a[n + 2], b[n + 2]) - maximum(a[n], b[n]) for n in (0, 1))
        shared = maximum(width, 0) * maximum(height, 0)
        first, second = ((x[2] - x[0]) * (x[3] - x[1]) for x in (a, b))
        clashes = shared / (first + second - shared) > self.iou_threshold
        (kept,) = on_host(_unbeaten, [TensorType(scores.shape, BOOL)], clashes)
        kept = composites.Unbeaten().mark(kept, clashes)
        return boxes, primitives.iota(scores.shape, (0,), INT32), kept


check_valid = function_of(CheckValid())


def iou(anchor_boxes: Tensor, gt_boxes: Tensor, mode: Any = "iou") -> Tensor:
    """For each true box and each anchor, their overlap over their union or else the true box."""
    return IOU(mode)(anchor_boxes, gt_boxes)


def bounding_box_encode(
    anchor_box: Tensor, groundtruth_box: Tensor, *args: Any, **kwargs: Any
) -> Any:
    """`BoundingBoxEncode`, whose arguments follow the boxes."""
    return BoundingBoxEncode(*args, **kwargs)(anchor_box, groundtruth_box)


def bounding_box_decode(anchor_box: Tensor, deltas: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`BoundingBoxDecode`, whose arguments follow the deltas."""
    return BoundingBoxDecode(*args, **kwargs)(anchor_box, deltas)
