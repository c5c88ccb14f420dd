"""Transforms that mix the images of a batch, and their one-hot labels in the same proportion."""

from __future__ import annotations

import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Chance, Count, Positive
from sporule.dataset import _pictures
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _Transform


def _batch(owner: object, images: Any, labels: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    images, labels = np.asarray(images), np.asarray(labels)
    if images.ndim != 4 or labels.ndim not in (2, 3) or len(images) != len(labels):
        raise ValueError(
            f"For '{type(owner).__name__}', the images must be a batch and the labels one-hot, but "
            f"got the shapes {images.shape} and {labels.shape}. Apply 'OneHot' and 'batch' first."
        )
    return images, labels


def _mixed(own: NDArray[Any], others: NDArray[Any], shares: Any) -> NDArray[Any]:
    """`shares` is one number, or one for each sample."""
    shares = np.reshape(shares, (-1, *[1] * (own.ndim - 1)))
    return shares * own + (1 - shares) * others


class MixUp(_Transform):
    """Mixes each sample with the next, in a share that is drawn from Beta(alpha, alpha).

    Without `is_single`, it mixes each with the last batch's result instead.
    """

    @check.arguments
    def __init__(self, batch_size: Count, alpha: Positive, is_single: bool = True) -> None:
        self.batch_size, self.alpha, self.is_single = batch_size, alpha, is_single
        self._last: tuple[NDArray[Any], ...] | None = None
        # Threads may not share what remembers a batch.
        self._is_builtin &= is_single
        self._remembers = not is_single

    def __call__(self, image: Any, label: Any) -> Any:
        columns = _batch(self, image, label)
        if len(columns[0]) != self.batch_size:
            raise ValueError(
                f"For 'MixUp', a batch must have {self.batch_size} samples, but got "
                f"{len(columns[0])}. Batch with 'drop_remainder=True'."
            )
        shares = generator().beta(self.alpha, self.alpha, self.batch_size)
        if self.is_single:
            return tuple(_mixed(x, np.roll(x, -1, 0), shares) for x in columns)
        if self._last is None:
            self._last = tuple(x.astype(np.float64) for x in columns)
        else:
            self._last = tuple(_mixed(*pair, shares) for pair in zip(columns, self._last))
        return tuple(x.copy() for x in self._last)


class MixUpBatch(_Transform):
    """Mixes a batch with a shuffle of itself, in one share drawn from Beta(alpha, alpha)."""

    @check.arguments
    def __init__(self, alpha: Positive = 1.0) -> None:
        self.alpha = alpha

    def __call__(self, images: Any, labels: Any) -> Any:
        (images, labels), draws = _batch(self, images, labels), generator()
        share, order = (
            np.float32(draws.beta(self.alpha, self.alpha)),
            draws.permutation(len(images)),
        )
        return (
            _pictures._rounded(_mixed(images, images[order], share), images.dtype),
            _mixed(labels, labels[order], share).astype(np.float32),
        )


class ImageBatchFormat(enum.IntEnum):
    """Whether a batch has its channels last or first."""

    NHWC = 0
    NCHW = 1


class CutMixBatch(_Transform):
    """With the chance `prob`, gives each image a random rectangle of another image."""

    @check.arguments
    def __init__(
        self, image_batch_format: ImageBatchFormat, alpha: Positive = 1.0, prob: Chance = 1.0
    ) -> None:
        self.axes = (0, 1, 2, 3) if image_batch_format is ImageBatchFormat.NHWC else (0, 2, 3, 1)
        self.alpha, self.prob = alpha, prob

    def __call__(self, images: Any, labels: Any) -> Any:
        (images, labels), draws = _batch(self, images, labels), generator()
        result, order = images.copy(), draws.permutation(len(images))
        source, target = images.transpose(self.axes), result.transpose(self.axes)
        size, shares = np.array(source.shape[1:3]), np.ones(len(images))
        for index in np.flatnonzero(draws.random(len(images)) < self.prob):
            half = (size * np.sqrt(1 - draws.beta(self.alpha, self.alpha))).astype(int) // 2
            middle = draws.integers(size, endpoint=True)
            starts, ends = (middle - half).clip(0), (middle + half).clip(max=size)
            part = tuple(map(slice, starts, ends))
            target[index][part] = source[order[index]][part]
            shares[index] -= (ends - starts).prod() / size.prod()
        return result, _mixed(labels, labels[order], shares).astype(np.float32)
