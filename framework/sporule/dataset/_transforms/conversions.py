"""Transforms that put an image into another colour space, type or basis."""

from __future__ import annotations

import enum
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Chance, Positive
from sporule.dataset import _pictures
from sporule.dataset._pictures import as_array, is_pil_image, opencv
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _Reals, _Transform
from sporule.dataset._transforms.bases import colour_array, require_bytes
from sporule.dataset.transforms import TypeCast
from sporule.dataset.vision import Normalize, ToPIL

_HUE_IN_DEGREES = np.array([360, 1, 1], np.float32)


class ConvertMode(enum.IntEnum):
    """Conversions between colour spaces, with OpenCV's names and numbers."""

    COLOR_BGR2BGRA = COLOR_RGB2RGBA = 0
    COLOR_BGRA2BGR = COLOR_RGBA2RGB = 1
    COLOR_BGR2RGBA = COLOR_RGB2BGRA = 2
    COLOR_RGBA2BGR = COLOR_BGRA2RGB = 3
    COLOR_BGR2RGB = COLOR_RGB2BGR = 4
    COLOR_BGRA2RGBA = COLOR_RGBA2BGRA = 5
    COLOR_BGR2GRAY = 6
    COLOR_RGB2GRAY = 7
    COLOR_GRAY2BGR = COLOR_GRAY2RGB = 8
    COLOR_GRAY2BGRA = COLOR_GRAY2RGBA = 9
    COLOR_BGRA2GRAY = 10
    COLOR_RGBA2GRAY = 11


class ConvertColor(_Transform):
    """Converts an image of uint8, uint16 or float32 between grey, RGB and BGR, or their alpha."""

    @check.arguments
    def __init__(self, convert_mode: ConvertMode) -> None:
        self.convert_mode = convert_mode
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        array = colour_array(image)
        try:
            return opencv().cvtColor(array, self.convert_mode)
        except opencv().error as error:
            raise ValueError(
                f"For 'ConvertColor', {self.convert_mode.name} cannot convert an image of "
                f"{array.dtype} and shape {array.shape}."
            ) from error


class Grayscale(_Transform):
    """Converts to grey, in one channel or in three equal ones."""

    @check.arguments
    def __init__(
        self, num_output_channels: Annotated[int, check.Limit("1 or 3", lambda x: x in (1, 3))] = 1
    ) -> None:
        self.mode = "L" if num_output_channels == 1 else "RGB"
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        if is_pil_image(image):
            return image.convert("L").convert(self.mode)
        require_bytes(self, array := as_array(image))
        return np.array(self(ToPIL()(array)))


def _is_grey(image: Any) -> bool:
    return image.mode == "L" if is_pil_image(image) else as_array(image).shape[2:] in ((), (1,))


class RandomGrayscale(_Transform):
    """With the chance `prob`, converts a colour image to three equal channels."""

    @check.arguments
    def __init__(self, prob: Chance = 0.1) -> None:
        self.prob, self.transform = prob, Grayscale(3)

    def __call__(self, image: Any) -> Any:
        converts = generator().random() < self.prob and not _is_grey(image)
        return self.transform(image) if converts else image


class RgbToHsv(_Transform):
    """Converts an image or a batch, by default with the channels first. Hues are in [0, 1)."""

    @check.arguments
    def __init__(self, is_hwc: bool = False) -> None:
        self.is_hwc = is_hwc
        _pictures.load_libraries()

    def _converted(self, pixels: NDArray[Any]) -> NDArray[Any]:
        return opencv().cvtColor(pixels, opencv().COLOR_RGB2HSV) / _HUE_IN_DEGREES

    def __call__(self, image: Any) -> Any:
        array, axis = np.asarray(image), -1 if self.is_hwc else -3
        if array.ndim not in (3, 4) or array.shape[axis] != 3:
            raise ValueError(
                f"For '{type(self).__name__}', an image must have 3 channels, but got the shape "
                f"{array.shape} with is_hwc={self.is_hwc}."
            )
        last = np.moveaxis(array, axis, -1)
        result = self._converted(last.reshape(1, -1, 3).astype(np.float32)).reshape(last.shape)
        return np.moveaxis(result, -1, axis).astype(np.float64, "C")


class HsvToRgb(RgbToHsv):
    """Undoes `RgbToHsv`."""

    def _converted(self, pixels: NDArray[Any]) -> NDArray[Any]:
        return opencv().cvtColor(pixels * _HUE_IN_DEGREES, opencv().COLOR_HSV2RGB)


class LinearTransformation(_Transform):
    """`(image - mean_vector) @ transformation_matrix` on the flattened image, as for whitening."""

    @check.arguments
    def __init__(self, transformation_matrix: np.ndarray, mean_vector: np.ndarray) -> None:
        if mean_vector.ndim != 1 or transformation_matrix.shape != mean_vector.shape * 2:
            need = f"square, with a row for each element of a 'mean_vector' of {mean_vector.shape}"
            check.refuse("transformation_matrix", need, f"the shape {transformation_matrix.shape}")
        self.matrix, self.mean = transformation_matrix, mean_vector

    def __call__(self, image: Any) -> Any:
        array = np.asarray(image)
        if array.size != self.mean.size:
            raise ValueError(
                f"For 'LinearTransformation', an image must have {self.mean.size} elements, "
                f"but got the shape {array.shape}."
            )
        return ((array.ravel() - self.mean) @ self.matrix).reshape(array.shape)


class NormalizePad(_Transform):
    """`Normalize`, and then one more channel of zeros."""

    @check.arguments
    def __init__(
        self,
        mean: _Reals,
        std: tuple[Positive, ...],
        dtype: Literal["float32", "float16"] = "float32",
        is_hwc: bool = True,
    ) -> None:
        self.normalize, self.dtype = Normalize(mean, std, is_hwc), dtype
        self.axis = 2 if is_hwc else 0

    def __call__(self, image: Any) -> Any:
        planes = self.normalize(as_array(image))
        planes = np.expand_dims(planes, self.axis) if planes.ndim == 2 else planes
        zeros = np.zeros_like(planes.take([0], self.axis))
        return np.concatenate([planes, zeros], self.axis, dtype=self.dtype)


class ToNumpy(_Transform):
    """Turns Pillow's image into an array."""

    def __call__(self, image: Any) -> Any:
        return np.array(image)


class ToType(TypeCast):
    """Converts to another type."""
