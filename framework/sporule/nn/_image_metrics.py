"""Metrics of images and of their segmentations."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule.nn._metrics import _Array, _Latest, _Totals

_Distance = Literal["euclidean", "chessboard", "taxicab"]
_Percentile = Annotated[check.Real, check.Limit("in [0, 100]", lambda x: 0 <= x <= 100)]


class Dice(_Totals):
    """The sum of the batches' Dice coefficients, over the number of samples."""

    @check.arguments
    def __init__(self, smooth: check.Positive = 1e-5) -> None:
        super().__init__()
        self.smooth = smooth

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        x, y = (x.astype(float) for x in self._alike(*inputs))
        return 2 * (x * y).sum() / ((x * x + y * y).sum() + self.smooth), len(y)


class _Surfaces(_Latest):
    """`update` takes two maps of labels, and the label whose regions are compared."""

    _inputs = 3

    def __init__(self, distance_metric: str, both_ways: bool, crop: bool = True) -> None:
        super().__init__()
        self.distance_metric, self._both_ways, self.crop = distance_metric, both_ways, crop

    def _convert_data(self, data: Any) -> _Array:
        return super()._convert_data([data] if isinstance(data, int | float) else data)

    def _combined(self, distances: list[_Array]) -> Any:
        raise NotImplementedError

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        ndimage = importlib.import_module("scipy.ndimage")

        regions = [x if x.dtype == bool else x == inputs[2] for x in self._alike(*inputs[:2])]
        if not all(x.any() for x in regions):
            return (np.inf,)
        if self.crop:
            (box,) = ndimage.find_objects((regions[0] | regions[1]).astype(np.int8))
            regions = [x[box] for x in regions]
        found, wanted = (x ^ ndimage.binary_erosion(x) for x in regions)

        def distances(start: _Array, end: _Array) -> _Array:
            if self.distance_metric == "euclidean":
                return ndimage.distance_transform_edt(~end)[start]
            return ndimage.distance_transform_cdt(~end, self.distance_metric)[start]

        ways = [(found, wanted), (wanted, found)][: 1 + self._both_ways]
        return (self._combined([distances(*way) for way in ways]),)


class HausdorffDistance(_Surfaces):
    """The largest distance, or a `percentile`, from a point of one surface to the other."""

    @check.arguments
    def __init__(
        self,
        distance_metric: _Distance = "euclidean",
        percentile: _Percentile | None = None,
        directed: bool = False,
        crop: bool = True,
    ) -> None:
        super().__init__(distance_metric, not directed, crop)
        self.percentile = 100 if percentile is None else percentile

    def _combined(self, distances: list[_Array]) -> Any:
        return max(np.percentile(x, self.percentile) for x in distances)


class MeanSurfaceDistance(_Surfaces):
    """The mean distance from the predicted surface to the true one, or the mean of both ways."""

    _power = 1

    @check.arguments
    def __init__(self, symmetric: bool = False, distance_metric: _Distance = "euclidean") -> None:
        super().__init__(distance_metric, symmetric)

    def _combined(self, distances: list[_Array]) -> Any:
        return np.mean([(x**self._power).mean() for x in distances]) ** (1 / self._power)


class RootMeanSquareDistance(MeanSurfaceDistance):
    """`MeanSurfaceDistance`, as the root of the mean of the squares."""

    _power = 2


class OcclusionSensitivity(_Latest):
    """How far a class's score falls when the surroundings of each point are set to `pad_val`.

    `update` takes the network, a batch of one image, and the class. `b_box` has the first and the
    last index to try along each of the image's axes, where a negative one sets no bound.
    """

    _inputs = 3

    @check.arguments
    def __init__(
        self,
        pad_val: check.Real = 0.0,
        margin: check.Paddings = 2,
        n_batch: check.Count = 128,
        b_box: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        self.pad_val, self.margin, self.n_batch, self.b_box = pad_val, margin, n_batch, b_box

    def _convert_data(self, data: Any) -> Any:
        return data if callable(data) else np.asarray(data)

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        network, image, label = inputs
        if len(image) != 1 or label.size != 1:
            raise self._refuse(f"one image and one label are needed, not {len(image)} and {label}")
        shape = np.array(image.shape[1:])
        box = np.array([-1] * 2 * len(shape) if self.b_box is None else self.b_box)
        if len(box) != 2 * len(shape) or np.size(self.margin) not in (1, len(shape)):
            raise self._refuse(f"'b_box' and 'margin' must fit the image's {len(shape)} axes")
        first, last = np.maximum(box[::2], 0), np.where(box[1::2] < 0, shape - 1, box[1::2])
        if (first > last).any() or (last >= shape).any():
            raise self._refuse(f"the 'b_box' {self.b_box} is not inside {image.shape[1:]}")

        def scores(batch: _Array) -> _Array:
            return np.asarray(network(Tensor(batch)))[:, int(label.item())]

        points, found = np.array(list(np.ndindex(*last - first + 1))) + first, []
        for start in range(0, len(points), self.n_batch):
            batch = image.repeat(len(chosen := points[start : start + self.n_batch]), 0)
            for sample, point in zip(batch, chosen):
                bounds = np.maximum(point - self.margin, 0), point + self.margin
                sample[tuple(map(slice, *bounds))] = self.pad_val
            found.append(scores(batch))
        return ((scores(image) - np.concatenate(found)).reshape(last - first + 1).squeeze(),)
