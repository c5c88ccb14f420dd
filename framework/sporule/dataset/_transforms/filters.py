"""Transforms that blur or sharpen."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Chance, NotNegative, Real
from sporule.dataset import _pictures
from sporule.dataset._pictures import is_pil_image, opencv
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _ordered, _pair, _Transform
from sporule.dataset._transforms.bases import (
    _Sometimes,
    colour_array,
    require_bytes,
)

_ODD = check.Limit("positive and odd", lambda number: number > 0 and number % 2 == 1)
_SMOOTHING = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]], np.float32) / 13


class GaussianBlur(_Transform):
    """Blurs. A pair is (across, down), and by default `sigma` follows from the kernel's width."""

    @check.arguments
    def __init__(
        self,
        kernel_size: Annotated[int | tuple[int, ...], _ODD],
        sigma: Annotated[Real | tuple[Real, ...], check.NOT_NEGATIVE] | None = None,
    ) -> None:
        self.kernel_size = _pair("kernel_size", kernel_size)
        defaults = [size * 0.15 + 0.35 for size in self.kernel_size]
        given = _pair("sigma", sigma if isinstance(sigma, tuple) else sigma or defaults[0])
        self.sigma = [own or default for own, default in zip(given, defaults)]
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        def blurred(planes: NDArray[Any], _: slice) -> Any:
            across, down = self.sigma
            return opencv().GaussianBlur(planes, self.kernel_size, sigmaX=across, sigmaY=down)

        return _pictures._in_opencv(blurred, colour_array(image))


class AdjustSharpness(_Transform):
    """Scales each pixel's distance from a blurred image: 0 blurs, 1 changes nothing, 2 sharpens."""

    @check.arguments
    def __init__(self, sharpness_factor: NotNegative) -> None:
        self.factor = float(np.float32(sharpness_factor))
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        def sharpened(planes: NDArray[Any], _: slice) -> Any:
            smooth = opencv().filter2D(planes, -1, _SMOOTHING).reshape(planes.shape)
            smooth[[0, -1]], smooth[:, [0, -1]] = planes[[0, -1]], planes[:, [0, -1]]
            return opencv().addWeighted(planes, self.factor, smooth, 1 - self.factor, 0)

        return _pictures._in_opencv(sharpened, colour_array(image))


class RandomAdjustSharpness(_Sometimes):
    """`AdjustSharpness` with the chance `prob`."""

    @check.arguments
    def __init__(self, degree: NotNegative, prob: Chance = 0.5) -> None:
        super().__init__(AdjustSharpness(degree), prob)


class RandomSharpness(_Transform):
    """Changes the sharpness by a factor drawn from `degrees`."""

    @check.arguments
    def __init__(self, degrees: tuple[NotNegative, ...] = (0.1, 1.9)) -> None:
        self.degrees = _ordered("degrees", degrees)
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        factor = generator().uniform(*self.degrees)
        if not is_pil_image(image):
            return AdjustSharpness(factor)(image)
        require_bytes(self, image)
        return _pictures.in_plain_mode(lambda x: _pictures.enhanced(x, "Sharpness", factor), image)
