"""Transforms that change each pixel's colour. They keep alpha, but for `Posterize`."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Chance, NotNegative, Real
from sporule.dataset import _pictures
from sporule.dataset._pictures import is_pil_image, opencv, pillow
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _ordered, _Transform, _within
from sporule.dataset._transforms.bases import (
    _Sometimes,
    colour_array,
    require_bytes,
)

_Levels = Annotated[int | tuple[int, ...], _within(0, 255)]
_Cutoff = Annotated[Real, check.Limit("in [0, 50)", lambda number: 0 <= number < 50)]

# The principal components of ImageNet's colours, as columns, times their eigenvalues.
_LIGHTING = np.array(
    [[-0.5675, 0.7192, 0.4009], [-0.5808, -0.0045, -0.8140], [-0.5836, -0.6948, 0.4203]]
) * [55.46, 4.794, 1.148]


class _Recolouring(_Transform):
    """Its methods get grey or RGB without alpha: a picture, or an array with three axes."""

    _needs_bytes = False

    def __init__(self) -> None:
        _pictures.load_libraries()

    def _of_array(self, colours: NDArray[Any]) -> Any:
        raise NotImplementedError

    def _of_picture(self, picture: Any) -> Any:
        raise NotImplementedError

    def __call__(self, image: Any) -> Any:
        if is_pil_image(image):
            require_bytes(self, image)
            return _pictures.in_plain_mode(self._of_picture, image)
        array = _pictures.as_array(image)
        if self._needs_bytes:
            require_bytes(self, array)
        planes = np.atleast_3d(array)
        if planes.shape[2] > 4:
            raise ValueError(
                f"For '{type(self).__name__}', an image must have at most 4 channels, which come "
                f"last, but got the shape {array.shape}."
            )
        count = 1 if planes.shape[2] < 3 else 3
        result = self._of_array(np.ascontiguousarray(planes[..., :count]))
        if count < planes.shape[2]:
            result = np.dstack([result, planes[..., count:]])
        return result.reshape(array.shape)


def _adjusted(colours: NDArray[Any], name: str, amount: float) -> Any:
    if colours.dtype == np.uint8:
        return _pictures.recoloured(colours, [(name, amount)])
    cv2, values = opencv(), colours.astype(np.promote_types(colours.dtype, np.float32))
    if name == "Brightness":
        return _pictures._rounded(values * amount, colours.dtype)
    rgb = np.broadcast_to(values, (*values.shape[:2], 3)).astype(np.float32)
    if name == "Hue":
        turned = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
        turned[..., 0] = (turned[..., 0] + amount * 360) % 360
        values = cv2.cvtColor(turned, cv2.COLOR_HSV2RGB)[..., : values.shape[2]]
    else:
        # OpenCV weighs the channels of integers in fixed point.
        grey = cv2.cvtColor(rgb.astype("u2") if colours.dtype == "u2" else rgb, cv2.COLOR_RGB2GRAY)
        grey = _pictures._rounded(np.array(grey.mean()), grey.dtype) if name == "Contrast" else grey
        values = values * amount + grey[..., None] * (1 - amount)
    return _pictures._rounded(values, colours.dtype)


class _Adjustment(_Recolouring):
    def __init__(self, name: str, factor: float) -> None:
        super().__init__()
        self.name, self.factor = name, factor

    def _of_array(self, colours: NDArray[Any]) -> Any:
        return _adjusted(colours, self.name, self.factor)

    def _of_picture(self, picture: Any) -> Any:
        return _pictures.enhanced(picture, self.name, self.factor)


class AdjustBrightness(_Adjustment):
    """Multiplies by the factor: 0 gives black, and 1 changes nothing."""

    @check.arguments
    def __init__(self, brightness_factor: NotNegative) -> None:
        super().__init__("Brightness", brightness_factor)


class AdjustContrast(_Adjustment):
    """Scales each pixel's distance from the image's mean grey."""

    @check.arguments
    def __init__(self, contrast_factor: NotNegative) -> None:
        super().__init__("Contrast", contrast_factor)


class AdjustSaturation(_Adjustment):
    """Scales each pixel's distance from its own grey."""

    @check.arguments
    def __init__(self, saturation_factor: NotNegative) -> None:
        super().__init__("Color", saturation_factor)


class AdjustHue(_Adjustment):
    """Shifts the hue by a fraction of the colour wheel."""

    @check.arguments
    def __init__(self, hue_factor: Annotated[Real, _within(-0.5, 0.5)]) -> None:
        super().__init__("Hue", hue_factor)


class RandomColor(_Transform):
    """`AdjustSaturation` by a factor drawn from `degrees`."""

    @check.arguments
    def __init__(self, degrees: tuple[NotNegative, ...] = (0.1, 1.9)) -> None:
        self.degrees = _ordered("degrees", degrees)
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        factor = generator().uniform(*self.degrees)
        if is_pil_image(image) or image.dtype != np.uint8 or image.shape[2:] != (3,):
            return AdjustSaturation(factor)(image)
        # MindSpore adds the two in the other order here, which rounds some ties the other way.
        cv2, factor = opencv(), float(np.float32(factor))
        grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return cv2.addWeighted(image, factor, grey, 1 - factor, 0)


class AdjustGamma(_Recolouring):
    """`gain * image ** gamma`, on a scale where white is 1. It also takes a batch.

    As in MindSpore, an image of floats gives `(gain * image) ** gamma`, in float32.
    """

    @check.arguments
    def __init__(self, gamma: NotNegative, gain: Real = 1) -> None:
        super().__init__()
        self.gamma, self.gain = gamma, gain

    def _of_array(self, colours: NDArray[Any]) -> Any:
        if colours.dtype.kind == "f":
            return ((self.gain * colours.astype(np.float32)) ** self.gamma).clip(0, 1)
        if colours.dtype == np.uint8:
            return opencv().LUT(colours, self._of_integers(np.arange(256, dtype=np.uint8)))
        return self._of_integers(colours)

    def _of_integers(self, levels: NDArray[Any]) -> Any:
        white = np.iinfo(levels.dtype).max
        changed = (white + 0.999) * self.gain * (levels / white) ** self.gamma
        return changed.clip(0, white).astype(levels.dtype)

    def _of_picture(self, picture: Any) -> Any:
        return pillow().fromarray(self._of_array(np.asarray(picture)))

    def __call__(self, image: Any) -> Any:
        if is_pil_image(image) or np.ndim(image) < 4:
            return super().__call__(image)
        return super().__call__(image.reshape(-1, *image.shape[-2:])).reshape(image.shape)


class AutoContrast(_Recolouring):
    """Stretches each channel to the whole range, without `cutoff` percent at each end.

    The levels in `ignore`, such as a background's, are not counted.
    """

    _needs_bytes = True

    @check.arguments
    def __init__(self, cutoff: _Cutoff = 0.0, ignore: _Levels | None = None) -> None:
        super().__init__()
        self.cutoff, self.ignore = cutoff, ignore

    def _of_array(self, colours: NDArray[Any]) -> Any:
        cv2 = opencv()
        return cv2.merge([cv2.LUT(plane, self._table(plane)) for plane in cv2.split(colours)])

    def _table(self, plane: NDArray[Any]) -> NDArray[Any]:
        """Pillow's method, but as MindSpore has it: in float32, and with a whole `cutoff`."""
        levels, counts = np.arange(256, dtype=np.float32), np.bincount(plane.ravel(), minlength=256)
        counts[list(np.ravel(() if self.ignore is None else self.ignore))] = 0
        totals = counts.cumsum()
        cut = totals[-1] * int(self.cutoff) // 100
        low, high = totals.searchsorted([cut + 1, totals[-1] - cut]).tolist()
        if low < high:
            scale = np.float32(255 / (high - low))
            levels = (levels * scale - low * scale).clip(0, 255)
        return levels.astype(np.uint8)

    def _of_picture(self, picture: Any) -> Any:
        return pillow("ImageOps").autocontrast(picture, self.cutoff, self.ignore)


class RandomAutoContrast(_Sometimes):
    """`AutoContrast` with the chance `prob`."""

    @check.arguments
    def __init__(
        self, cutoff: _Cutoff = 0.0, ignore: _Levels | None = None, prob: Chance = 0.5
    ) -> None:
        super().__init__(AutoContrast(cutoff, ignore), prob)


class Equalize(_Recolouring):
    """Flattens the histogram of each channel."""

    _needs_bytes = True

    def _of_array(self, colours: NDArray[Any]) -> Any:
        cv2 = opencv()
        return cv2.merge([cv2.equalizeHist(plane) for plane in cv2.split(colours)])

    def _of_picture(self, picture: Any) -> Any:
        return pillow("ImageOps").equalize(picture)


class RandomEqualize(_Sometimes):
    """`Equalize` with the chance `prob`."""

    @check.arguments
    def __init__(self, prob: Chance = 0.5) -> None:
        super().__init__(Equalize(), prob)


class Invert(_Recolouring):
    """`255 - image`."""

    def _of_array(self, colours: NDArray[Any]) -> Any:
        return _inverted(colours)

    def _of_picture(self, picture: Any) -> Any:
        return pillow("ImageOps").invert(picture)


def _inverted(colours: NDArray[Any]) -> NDArray[Any]:
    if colours.dtype == np.uint8:
        return ~colours
    return _pictures._rounded(255.0 - colours, colours.dtype)


class RandomInvert(_Sometimes):
    """`Invert` with the chance `prob`."""

    @check.arguments
    def __init__(self, prob: Chance = 0.5) -> None:
        super().__init__(Invert(), prob)


class Solarize(_Recolouring):
    """Inverts the levels within a range. One number, or two equal ones, is its lower end."""

    @check.arguments
    def __init__(self, threshold: Annotated[Real | tuple[Real, ...], _within(0, 255)]) -> None:
        super().__init__()
        self.threshold = _ordered("threshold", threshold)

    def _of_array(self, colours: NDArray[Any]) -> Any:
        low, high = np.array(self.threshold, np.float32)
        inside = colours >= low if low == high else (colours >= low) & (colours <= high)
        return np.where(inside, _inverted(colours), colours)

    def __call__(self, image: Any) -> Any:
        return super().__call__(colour_array(image))


class RandomSolarize(_Transform):
    """`Solarize` between two levels that are drawn from `threshold`."""

    @check.arguments
    def __init__(self, threshold: Annotated[tuple[int, ...], _within(0, 255)] = (0, 255)) -> None:
        self.threshold = _ordered("threshold", threshold)
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        low, high = self.threshold
        return Solarize(tuple(sorted(generator().integers(low, high + 1, 2).tolist())))(image)


class Posterize(_Transform):
    """Keeps the highest `bits` bits of each byte."""

    @check.arguments
    def __init__(self, bits: Annotated[int, _within(0, 8)]) -> None:
        self.bits = bits

    def __call__(self, image: Any) -> Any:
        require_bytes(self, array := colour_array(image))
        return array & np.uint8(256 - (256 >> self.bits))


class RandomPosterize(_Transform):
    """`Posterize` to a number of bits that is drawn from a range."""

    @check.arguments
    def __init__(self, bits: Annotated[int | tuple[int, ...], _within(1, 8)] = (8, 8)) -> None:
        self.bits = _ordered("bits", bits)

    def __call__(self, image: Any) -> Any:
        low, high = self.bits
        return Posterize(int(generator().integers(low, high + 1)))(image)


class RandomLighting(_Recolouring):
    """Adds one random colour to every pixel, drawn along ImageNet's principal components."""

    @check.arguments
    def __init__(self, alpha: NotNegative = 0.05) -> None:
        super().__init__()
        self.alpha = alpha

    def _of_array(self, colours: NDArray[Any]) -> Any:
        if colours.shape[2] != 3:
            raise ValueError(f"For 'RandomLighting', an image must be RGB, not {colours.shape}.")
        lit = colours + _LIGHTING @ generator().normal(0, self.alpha, 3)
        return _pictures._rounded(lit, colours.dtype)

    def __call__(self, image: Any) -> Any:
        if not is_pil_image(image):
            return super().__call__(image)
        require_bytes(self, image)
        # MindSpore rounds an array's new colours, but a picture's it rounds down.
        lit = self._of_array(np.asarray(image.convert("RGB"), np.float32))
        return pillow().fromarray(lit.clip(0, 255).astype(np.uint8))
