"""Measures of how alike two images are, and cropping."""

from __future__ import annotations

import numpy as np

from sporule._core import check, dtypes
from sporule._core.check import Count, Positive, Real
from sporule._core.tensor import Tensor
from sporule._ops.neural.convolution import conv2d
from sporule._ops.neural.pooling import avg_pool2d
from sporule.nn._cell import Cell


def _pair(owner: str, img1: Tensor, img2: Tensor) -> tuple[Tensor, Tensor]:
    for image in (img1, img2):
        check.rank_for(owner, image, 4, 4)
    if img1.shape != img2.shape:
        raise ValueError(
            f"For '{owner}', the images must have one shape, but got {img1.shape} and {img2.shape}."
        )
    return img1.to(dtypes.float32), img2.to(dtypes.float32)


class PSNR(Cell):
    """The peak signal-to-noise ratio of each pair of images, in decibels."""

    @check.arguments
    def __init__(self, max_val: Positive = 1.0) -> None:
        super().__init__()
        self.max_val = max_val

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        a, b = _pair(self.cls_name, img1, img2)
        return (self.max_val**2 / (a - b).square().mean((1, 2, 3))).log10() * 10


class SSIM(Cell):
    """The structural similarity of each pair of images (Wang and others, 2004)."""

    @check.arguments
    def __init__(
        self,
        max_val: Positive = 1.0,
        filter_size: Count = 11,
        filter_sigma: Positive = 1.5,
        k1: Real = 0.01,
        k2: Real = 0.03,
    ) -> None:
        super().__init__()
        self.max_val, self.k1, self.k2 = max_val, k1, k2
        bell = np.exp(-0.5 * ((np.arange(filter_size) - (filter_size - 1) / 2) / filter_sigma) ** 2)
        self.window = Tensor(np.outer(bell, bell)[None, None] / bell.sum() ** 2, dtypes.float32)

    def _local_mean(self, x: Tensor) -> Tensor:
        means = conv2d(x.reshape((-1, 1, *x.shape[2:])), self.window)
        return means.reshape((*x.shape[:2], *means.shape[2:]))

    def _compare(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        """Each channel's similarity, and the same without its term for brightness."""
        first, second = self._local_mean(a), self._local_mean(b)
        cross, squares = first * second * 2, first * first + second * second
        c1, c2 = (self.k1 * self.max_val) ** 2, (self.k2 * self.max_val) ** 2
        covariance = self._local_mean(a * b) * 2 - cross
        structure = (covariance + c2) / (self._local_mean(a * a + b * b) - squares + c2)
        return (structure * (cross + c1) / (squares + c1)).mean((2, 3)), structure.mean((2, 3))

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        return self._compare(*_pair(self.cls_name, img1, img2))[0].mean(1)


class MSSSIM(SSIM):
    """`SSIM` over scales that halve, each of which is raised to its power factor."""

    @check.arguments
    def __init__(
        self,
        max_val: Positive = 1.0,
        power_factors: tuple[Real, ...] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
        filter_size: Count = 11,
        filter_sigma: Positive = 1.5,
        k1: Real = 0.01,
        k2: Real = 0.03,
    ) -> None:
        super().__init__(max_val, filter_size, filter_sigma, k1, k2)
        self.power_factors = power_factors or check.refuse("power_factors", "not empty", "()")

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        a, b = _pair(self.cls_name, img1, img2)
        finer: Tensor | int = 1
        for power in self.power_factors[:-1]:
            finer = finer * self._compare(a, b)[1].clamp(0) ** power
            a, b = avg_pool2d(a, 2, 2), avg_pool2d(b, 2, 2)
        return (self._compare(a, b)[0].clamp(0) ** self.power_factors[-1] * finer).mean(1)


class CentralCrop(Cell):
    """Keeps about this share of the height and of the width, with equal margins."""

    @check.arguments
    def __init__(self, central_fraction: check.KeepRate) -> None:
        super().__init__()
        self.central_fraction = central_fraction

    def construct(self, image: Tensor) -> Tensor:
        check.rank_for(self.cls_name, image, 3, 4)
        height, width = image.shape[-2:]
        top, left = (int((size - size * self.central_fraction) / 2) for size in (height, width))
        return image[..., top : height - top, left : width - left]
