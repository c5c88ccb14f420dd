"""Transforms of images: arrays of (height, width, channels), or Pillow's images.

The geometric ones give the kind that they were given. The random ones among those treat several
columns alike.
"""

from __future__ import annotations

import enum
import math
from typing import Any

import numpy as np

from sporule._core import check, dtypes, exports
from sporule._core.check import Chance, Count, Counts, NotNegative, Paddings, Positive, Real
from sporule.dataset import _decoding, _pictures
from sporule.dataset._pictures import Fill as _Fill
from sporule.dataset._pictures import as_array, cropped, is_pil_image, size_of
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import (
    _ordered,
    _pair,
    _Range,
    _Reals,
    _same_for_all_images,
    _spread,
    _Transform,
)


class Inter(enum.IntEnum):
    """Ways to interpolate: OpenCV's for an array, but for ANTIALIAS and PILCUBIC, else Pillow's."""

    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = LINEAR = 2
    BICUBIC = CUBIC = 3
    AREA = 4
    PILCUBIC = 5


class Border(enum.StrEnum):
    """Ways to pad."""

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


class Decode(_Transform):
    """Turns a file's bytes into an RGB image of bytes. It drops alpha, and refuses floats."""

    _is_slow = True

    @check.arguments
    def __init__(self, to_pil: bool = False) -> None:
        self.to_pil = to_pil
        _decoding.formats()
        _pictures.load_libraries()

    def __call__(self, data: Any) -> Any:
        return _decoding.decoded(data, self.to_pil)


class ToPIL(_Transform):
    """Turns an array into Pillow's image."""

    def __init__(self) -> None:
        _pictures.pillow()

    def __call__(self, image: Any) -> Any:
        if is_pil_image(image):
            return image
        array = as_array(image)
        array = array[..., 0] if array.shape[2:] == (1,) else array
        if array.ndim == 2 and array.dtype in (np.int8, np.uint32):
            # Pillow takes the first for unsigned, and the second for signed.
            array = array.astype(np.int32, casting="unsafe" if array.max() < 2**31 else "safe")
        # Pillow keeps some arrays, and does not copy them.
        return _pictures.pillow().fromarray(array.copy())


class HWC2CHW(_Transform):
    """Moves the channels first. An image with no such axis stays as it is."""

    def __call__(self, image: Any) -> Any:
        array = as_array(image)
        return (array.transpose(2, 0, 1) if array.ndim == 3 else array).copy()


class ToTensor(_Transform):
    """Moves the channels first, and divides by 255."""

    @check.arguments
    def __init__(self, output_type: dtypes.Type = dtypes.float32) -> None:
        self.output_type = output_type

    def __call__(self, image: Any) -> Any:
        planes = np.atleast_3d(as_array(image)).transpose(2, 0, 1)
        return (planes / np.float32(255)).astype(self.output_type.numpy, copy=False)


class Rescale(_Transform):
    """`image * rescale + shift`, in float32."""

    @check.arguments
    def __init__(self, rescale: Real, shift: Real) -> None:
        self.rescale, self.shift = np.float32(rescale), np.float32(shift)

    def __call__(self, image: Any) -> Any:
        return (
            np.asarray(as_array(image) if is_pil_image(image) else image, np.float32) * self.rescale
            + self.shift
        )


class Normalize(_Transform):
    """`(image - mean) / std` for each channel, in float32. By default the channels come last."""

    @check.arguments
    def __init__(self, mean: _Reals, std: tuple[Positive, ...], is_hwc: bool = True) -> None:
        if len(mean) != len(std):
            check.refuse("std", "as long as 'mean'", std)
        shape, self.is_hwc = (-1,) if is_hwc else (-1, 1, 1), is_hwc
        self.mean, self.std = (np.array(x, np.float32).reshape(shape) for x in (mean, std))

    def __call__(self, image: Any) -> Any:
        array = as_array(image, math.inf)
        channels = 1 if array.ndim < 3 else array.shape[-1 if self.is_hwc else -3]
        if len(self.mean) not in (1, channels):
            raise ValueError(
                f"For 'Normalize', {len(self.mean)} means do not fit an image of shape "
                f"{array.shape} with is_hwc={self.is_hwc}."
            )
        if self.is_hwc and array.ndim > 2 and array.flags.c_contiguous and array.size:
            # NumPy is several times quicker along a line of pixels than along a pixel's channels.
            lines = array.reshape(-1, array.shape[-2] * channels).astype(np.float32)
            count = lines.shape[1] // len(self.mean)
            lines -= self.mean[None].repeat(count, 0).ravel()
            lines /= self.std[None].repeat(count, 0).ravel()
            return lines.reshape(array.shape)
        return ((array.astype(np.float32, copy=False) - self.mean) / self.std).reshape(array.shape)

    def _fused_with(self, following: Any) -> _Transform | None:
        return _NormalizeToCHW(self) if self.is_hwc and type(following) is HWC2CHW else None


class _NormalizeToCHW(_Transform):
    """Moves the channels while they are bytes, and makes only one array of floats."""

    def __init__(self, normalize: Normalize) -> None:
        self.normalize = normalize

    def __call__(self, image: Any) -> Any:
        array, mean, std = as_array(image, math.inf), self.normalize.mean, self.normalize.std
        if array.shape[2:] != mean.shape:
            return HWC2CHW()(self.normalize(array))
        planes = array.transpose(2, 0, 1).copy().astype(np.float32, copy=False)
        planes -= mean[:, None, None]
        planes /= std[:, None, None]
        return planes


class Resize(_Transform):
    """Resizes to (height, width). An int is the new shorter side."""

    @check.arguments
    def __init__(self, size: Counts, interpolation: Inter = Inter.LINEAR) -> None:
        self.size = size if isinstance(size, int) else _pair("size", size)
        self.interpolation = interpolation
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        size = self.size
        if isinstance(size, int):
            # MindSpore's own arithmetic, which may round the longer side down by one.
            height, width = size_of(image)
            ratio: Any = np.float32(max(height, width)) / np.float32(min(height, width))
            if is_pil_image(image) and min(height, width) == size:
                longer = max(height, width)
            elif is_pil_image(image):
                longer = int(size / (width / height) if width < height else size * (width / height))
            else:
                longer = int(ratio * np.float32(size))
            size = (longer, size) if width < height else (size, longer)
        return _pictures.resized(image, size, self.interpolation.name)


class Pad(_Transform):
    """Pads every side alike, or by (across, down), or by (left, top, right, bottom)."""

    @check.arguments
    def __init__(
        self, padding: Paddings, fill_value: _Fill = 0, padding_mode: Border = Border.CONSTANT
    ):
        sides = (padding,) if isinstance(padding, int) else padding
        if len(sides) not in (1, 2, 4):
            check.refuse("padding", "an int, or 2 or 4 of them", padding)
        self.padding, self.fill_value = sides * (4 // len(sides)), fill_value
        self.padding_mode = padding_mode

    def __call__(self, image: Any) -> Any:
        return _pictures.padded(image, self.padding, self.fill_value, self.padding_mode)


class CenterCrop(_Transform):
    """Takes the middle. A smaller image is first padded with zeros."""

    @check.arguments
    def __init__(self, size: Counts) -> None:
        self.size = _pair("size", size)

    def __call__(self, image: Any) -> Any:
        spare = [old - new for new, old in zip(self.size, size_of(image))]
        # MindSpore splits an odd margin one way for arrays, and another for Pillow's images.
        top, left = (round(x / 2) if is_pil_image(image) else x // 2 for x in spare)
        # Pillow's own crop pads with zeros, which are black in all modes but these.
        if is_pil_image(image) and image.mode not in _pictures.OTHER_SPACES:
            return cropped(image, top, left, *self.size)
        if min(spare) < 0:
            sides = -left, -top, left - spare[1], top - spare[0]
            image = _pictures.padded(image, tuple(max(x, 0) for x in sides), 0, Border.CONSTANT)
        return cropped(image, max(top, 0), max(left, 0), *self.size)


class RandomCrop(Pad):
    """Pads, and takes a part at a random place."""

    @check.arguments
    def __init__(
        self,
        size: Counts,
        padding: Paddings | None = None,
        pad_if_needed: bool = False,
        fill_value: _Fill = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        super().__init__(padding or 0, fill_value, padding_mode)
        self.size, self.pad_if_needed = _pair("size", size), pad_if_needed

    @_same_for_all_images
    def __call__(self, image: Any) -> Any:
        image = super().__call__(image) if any(self.padding) else image
        down, across = (max(new - old, 0) for new, old in zip(self.size, size_of(image)))
        if down or across:
            if not self.pad_if_needed:
                raise ValueError(f"For 'RandomCrop', {self.size} does not fit in {size_of(image)}.")
            image = Pad((across, down), self.fill_value, self.padding_mode)(image)
        top, left = (
            int(generator().integers(old - new + 1)) for new, old in zip(self.size, size_of(image))
        )
        return cropped(image, top, left, *self.size)


class RandomResizedCrop(_Transform):
    """Takes a part with a random share of the area and a random shape, and resizes it."""

    @check.arguments
    def __init__(
        self,
        size: Counts,
        scale: tuple[NotNegative, ...] = (0.08, 1.0),
        ratio: tuple[Positive, ...] = (3 / 4, 4 / 3),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: Count = 10,
    ) -> None:
        self.scale, self.ratio = _ordered("scale", scale), _ordered("ratio", ratio)
        self.resize, self.max_attempts = Resize(_pair("size", size), interpolation), max_attempts

    def _box(self, height: int, width: int) -> tuple[int, int, int, int]:
        draws = generator()
        for _ in range(self.max_attempts):
            area = height * width * draws.uniform(*self.scale)
            ratio = math.exp(draws.uniform(math.log(self.ratio[0]), math.log(self.ratio[1])))
            down, across = round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))
            if 0 < down <= height and 0 < across <= width:
                top, left = (int(draws.integers(x + 1)) for x in (height - down, width - across))
                return top, left, down, across
        down = max(min(height, round(width / self.ratio[0])), 1)
        across = max(min(width, round(height * self.ratio[1])), 1)
        return (height - down) // 2, (width - across) // 2, down, across

    @_same_for_all_images
    def __call__(self, image: Any) -> Any:
        return self.resize(cropped(image, *self._box(*size_of(image))))


class RandomCropDecodeResize(RandomResizedCrop):
    """`Decode` and `RandomResizedCrop` in one."""

    _is_slow = True

    def __call__(self, image: Any) -> Any:
        return self.resize(_decoding.decoded_part(image, self._box))


class RandomHorizontalFlip(_Transform):
    """Swaps left and right with the chance `prob`."""

    _axis = 1

    @check.arguments
    def __init__(self, prob: Chance = 0.5) -> None:
        self.prob = prob
        _pictures.load_libraries()

    @_same_for_all_images
    def __call__(self, image: Any) -> Any:
        flips = generator().random() < self.prob
        return _pictures.flipped(image, self._axis) if flips else image


class RandomVerticalFlip(RandomHorizontalFlip):
    """Swaps top and bottom with the chance `prob`."""

    _axis = 0


class RandomRotation(_Transform):
    """Turns anticlockwise by a random angle, within a pair of degrees or within ± one."""

    @check.arguments
    def __init__(
        self,
        degrees: _Range,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: _Reals | None = None,
        fill_value: _Fill = 0,
    ) -> None:
        self.degrees = _ordered("degrees", _spread(degrees, 0))
        self.options = resample.name, expand, _pair("center", center) if center else None
        self.fill_value = fill_value
        _pictures.load_libraries()

    @_same_for_all_images
    def __call__(self, image: Any) -> Any:
        angle = generator().uniform(*self.degrees)
        return _pictures.rotated(image, angle, *self.options, self.fill_value)


class RandomColorAdjust(_Transform):
    """Changes an image of bytes in four ways, in a random order. Each is a range, or a spread."""

    @check.arguments
    def __init__(
        self,
        brightness: _Range = (1, 1),
        contrast: _Range = (1, 1),
        saturation: _Range = (1, 1),
        hue: _Range = (0, 0),
    ) -> None:
        self.ranges = [
            ("Brightness", _ordered("brightness", _spread(brightness, 1, 0), 0)),
            ("Contrast", _ordered("contrast", _spread(contrast, 1, 0), 0)),
            ("Color", _ordered("saturation", _spread(saturation, 1, 0), 0)),
            ("Hue", _ordered("hue", _spread(hue, 0))),
        ]
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        draws = generator()
        order = (self.ranges[n] for n in draws.permutation(len(self.ranges)))
        changes = [(name, draws.uniform(*limits)) for name, limits in order]
        # A hue is shifted, so 0 leaves it alone. The others are scaled.
        changes = [(name, x) for name, x in changes if x != (0 if name == "Hue" else 1)]
        return _pictures.recoloured(image, changes)


class CutOut(_Transform):
    """Zeroes squares at random places. They may hang over the edge."""

    @check.arguments
    def __init__(self, length: Count, num_patches: Count = 1, is_hwc: bool = True) -> None:
        self.length, self.num_patches, self.is_hwc = length, num_patches, is_hwc

    def __call__(self, image: Any) -> Any:
        result = as_array(image).copy()
        view = result if self.is_hwc or result.ndim == 2 else result.transpose(1, 2, 0)
        for centre in generator().integers(view.shape[:2], size=(self.num_patches, 2)):
            starts = centre - self.length // 2
            view[tuple(slice(max(start, 0), start + self.length) for start in starts)] = 0
        return result


__all__ = [
    name
    for name, kind in globals().items()
    if isinstance(kind, type) and kind.__module__ == __name__ and not name.startswith("_")
]
exports.gather_on_demand(
    globals(),
    "sporule.dataset._transforms",
    boxes="""
        BoundingBoxAugment RandomCropWithBBox RandomHorizontalFlipWithBBox RandomResizeWithBBox
        RandomResizedCropWithBBox RandomVerticalFlipWithBBox ResizeWithBBox
    """,
    choices="RandomSelectSubpolicy UniformAugment",
    colours="""
        AdjustBrightness AdjustContrast AdjustGamma AdjustHue AdjustSaturation AutoContrast Equalize
        Invert Posterize RandomAutoContrast RandomColor RandomEqualize RandomInvert RandomLighting
        RandomPosterize RandomSolarize Solarize
    """,
    conversions="""
        ConvertColor ConvertMode Grayscale HsvToRgb LinearTransformation NormalizePad
        RandomGrayscale RgbToHsv ToNumpy ToType
    """,
    crops="Crop FiveCrop PadToSize RandomResize ResizedCrop SliceMode SlicePatches TenCrop",
    erasing="Erase RandomErasing",
    filters="AdjustSharpness GaussianBlur RandomAdjustSharpness RandomSharpness",
    image_files="""
        ImageReadMode encode_jpeg encode_png get_image_num_channels get_image_size read_file
        read_image write_file write_jpeg write_png
    """,
    mixing="CutMixBatch ImageBatchFormat MixUp MixUpBatch",
    policies="AutoAugment AutoAugmentPolicy RandAugment TrivialAugmentWide",
    warps="Affine HorizontalFlip Perspective RandomAffine RandomPerspective Rotate VerticalFlip",
)
