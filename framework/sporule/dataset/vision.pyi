# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Transforms of images: arrays of (height, width, channels), or Pillow's images.

The geometric ones give the kind that they were given. The random ones among those treat several
columns alike.
"""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import enum
import numpy
import os
import sporule.dataset._transforms.boxes
import sporule.dataset._transforms.choices
import sporule.dataset._transforms.colours
import sporule.dataset._transforms.conversions
import sporule.dataset._transforms.crops
import sporule.dataset._transforms.erasing
import sporule.dataset._transforms.filters
import sporule.dataset._transforms.mixing
import sporule.dataset._transforms.policies
import sporule.dataset._transforms.warps
import sporule.dataset.vision
class AdjustBrightness(sporule.dataset._transforms.colours.AdjustBrightness):
    """Multiplies by the factor: 0 gives black, and 1 changes nothing."""
    def __init__(self, brightness_factor: SupportsFloat) -> None: ...
class AdjustContrast(sporule.dataset._transforms.colours.AdjustContrast):
    """Scales each pixel's distance from the image's mean grey."""
    def __init__(self, contrast_factor: SupportsFloat) -> None: ...
class AdjustGamma(sporule.dataset._transforms.colours.AdjustGamma):
    """`gain * image ** gamma`, on a scale where white is 1. It also takes a batch.

    As in MindSpore, an image of floats gives `(gain * image) ** gamma`, in float32.
    """
    def __init__(self, gamma: SupportsFloat, gain: SupportsFloat = 1) -> None: ...
class AdjustHue(sporule.dataset._transforms.colours.AdjustHue):
    """Shifts the hue by a fraction of the colour wheel."""
    def __init__(self, hue_factor: SupportsFloat) -> None: ...
class AdjustSaturation(sporule.dataset._transforms.colours.AdjustSaturation):
    """Scales each pixel's distance from its own grey."""
    def __init__(self, saturation_factor: SupportsFloat) -> None: ...
class AdjustSharpness(sporule.dataset._transforms.filters.AdjustSharpness):
    """Scales each pixel's distance from a blurred image: 0 blurs, 1 changes nothing, 2 sharpens."""
    def __init__(self, sharpness_factor: SupportsFloat) -> None: ...
class Affine(sporule.dataset._transforms.warps.Affine):
    """Shears, turns clockwise and scales about the middle, and shifts by shares of the size.

    A pair is (x, y). One `shear` is along x, and like the angle it is in degrees.
    """
    def __init__(self, degrees: SupportsFloat, translate: Sequence[SupportsFloat], scale: SupportsFloat, shear: SupportsFloat | Sequence[SupportsFloat], resample: sporule.dataset.vision.Inter = ..., fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
class AutoAugment(sporule.dataset._transforms.policies.AutoAugment):
    """Picks one of a learned policy's 25 pairs of changes, and applies each with its chance."""
    def __init__(self, policy: sporule.dataset._transforms.policies.AutoAugmentPolicy = ..., interpolation: sporule.dataset.vision.Inter = ..., fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
from sporule.dataset._transforms.policies import AutoAugmentPolicy as AutoAugmentPolicy
class AutoContrast(sporule.dataset._transforms.colours.AutoContrast):
    """Stretches each channel to the whole range, without `cutoff` percent at each end.

    The levels in `ignore`, such as a background's, are not counted.
    """
    def __init__(self, cutoff: SupportsFloat = 0.0, ignore: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> None: ...
class Border(enum.StrEnum):
    """Ways to pad."""
    CONSTANT = 'constant'
    EDGE = 'edge'
    REFLECT = 'reflect'
    SYMMETRIC = 'symmetric'
class BoundingBoxAugment(sporule.dataset._transforms.boxes.BoundingBoxAugment):
    """Applies `transform` to the pixels in each box, with the chance `ratio`."""
    def __init__(self, transform: Callable[..., Any], ratio: SupportsFloat = 0.3) -> None: ...
class CenterCrop:
    """Takes the middle. A smaller image is first padded with zeros."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
    def __call__(self, image: Any) -> Any: ...
from sporule.dataset._transforms.conversions import ConvertColor as ConvertColor
from sporule.dataset._transforms.conversions import ConvertMode as ConvertMode
class Crop(sporule.dataset._transforms.crops.Crop):
    """Takes the part of `size` whose top left corner is at (top, left)."""
    def __init__(self, coordinates: Sequence[SupportsIndex] | Tensor, size: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class CutMixBatch(sporule.dataset._transforms.mixing.CutMixBatch):
    """With the chance `prob`, gives each image a random rectangle of another image."""
    def __init__(self, image_batch_format: sporule.dataset._transforms.mixing.ImageBatchFormat, alpha: SupportsFloat = 1.0, prob: SupportsFloat = 1.0) -> None: ...
class CutOut:
    """Zeroes squares at random places. They may hang over the edge."""
    def __init__(self, length: SupportsIndex, num_patches: SupportsIndex = 1, is_hwc: bool = True) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class Decode:
    """Turns a file's bytes into an RGB image of bytes. It drops alpha, and refuses floats."""
    def __init__(self, to_pil: bool = False) -> None: ...
    def __call__(self, data: Any) -> Any: ...
from sporule.dataset._transforms.colours import Equalize as Equalize
class Erase(sporule.dataset._transforms.erasing.Erase):
    """Fills a rectangle with `value`. It may hang over the right or the bottom edge."""
    def __init__(self, top: SupportsIndex, left: SupportsIndex, height: SupportsIndex, width: SupportsIndex, value: SupportsFloat | Sequence[SupportsFloat] = 0.0, inplace: bool = False) -> None: ...
class FiveCrop(sporule.dataset._transforms.crops.FiveCrop):
    """Gives five parts: top left, top right, bottom left, bottom right and middle."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class GaussianBlur(sporule.dataset._transforms.filters.GaussianBlur):
    """Blurs. A pair is (across, down), and by default `sigma` follows from the kernel's width."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, sigma: SupportsFloat | Sequence[SupportsFloat] | None = None) -> None: ...
class Grayscale(sporule.dataset._transforms.conversions.Grayscale):
    """Converts to grey, in one channel or in three equal ones."""
    def __init__(self, num_output_channels: SupportsIndex = 1) -> None: ...
class HWC2CHW:
    """Moves the channels first. An image with no such axis stays as it is."""
    def __call__(self, image: Any) -> Any: ...
from sporule.dataset._transforms.warps import HorizontalFlip as HorizontalFlip
from sporule.dataset._transforms.conversions import HsvToRgb as HsvToRgb
from sporule.dataset._transforms.mixing import ImageBatchFormat as ImageBatchFormat
from sporule.dataset._transforms.image_files import ImageReadMode as ImageReadMode
class Inter(enum.IntEnum):
    """Ways to interpolate: OpenCV's for an array, but for ANTIALIAS and PILCUBIC, else Pillow's."""
    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = 2
    LINEAR = 2
    BICUBIC = 3
    CUBIC = 3
    AREA = 4
    PILCUBIC = 5
from sporule.dataset._transforms.colours import Invert as Invert
from sporule.dataset._transforms.conversions import LinearTransformation as LinearTransformation
class MixUp(sporule.dataset._transforms.mixing.MixUp):
    """Mixes each sample with the next, in a share that is drawn from Beta(alpha, alpha).

    Without `is_single`, it mixes each with the last batch's result instead.
    """
    def __init__(self, batch_size: SupportsIndex, alpha: SupportsFloat, is_single: bool = True) -> None: ...
class MixUpBatch(sporule.dataset._transforms.mixing.MixUpBatch):
    """Mixes a batch with a shuffle of itself, in one share drawn from Beta(alpha, alpha)."""
    def __init__(self, alpha: SupportsFloat = 1.0) -> None: ...
class Normalize:
    """`(image - mean) / std` for each channel, in float32. By default the channels come last."""
    def __init__(self, mean: Sequence[SupportsFloat], std: Sequence[SupportsFloat], is_hwc: bool = True) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class NormalizePad(sporule.dataset._transforms.conversions.NormalizePad):
    """`Normalize`, and then one more channel of zeros."""
    def __init__(self, mean: Sequence[SupportsFloat], std: Sequence[SupportsFloat], dtype: Literal['float32', 'float16'] | str = 'float32', is_hwc: bool = True) -> None: ...
class Pad:
    """Pads every side alike, or by (across, down), or by (left, top, right, bottom)."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor, fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, padding_mode: sporule.dataset.vision.Border = ...) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class PadToSize(sporule.dataset._transforms.crops.PadToSize):
    """Pads to `size`, with the image at the `offset` (top, left), or else in the middle."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor, offset: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, padding_mode: sporule.dataset.vision.Border = ...) -> None: ...
class Perspective(sporule.dataset._transforms.warps.Perspective):
    """Warps so that four points, each (x, y), move to four others."""
    def __init__(self, start_points: Sequence[Sequence[SupportsFloat]], end_points: Sequence[Sequence[SupportsFloat]], interpolation: sporule.dataset.vision.Inter = ...) -> None: ...
class Posterize(sporule.dataset._transforms.colours.Posterize):
    """Keeps the highest `bits` bits of each byte."""
    def __init__(self, bits: SupportsIndex) -> None: ...
class RandAugment(sporule.dataset._transforms.policies.RandAugment):
    """Applies `num_ops` changes, each one of 14, all at one magnitude."""
    def __init__(self, num_ops: SupportsIndex = 2, magnitude: SupportsIndex = 9, num_magnitude_bins: SupportsIndex = 31, interpolation: sporule.dataset.vision.Inter = ..., fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
class RandomAdjustSharpness(sporule.dataset._transforms.filters.RandomAdjustSharpness):
    """`AdjustSharpness` with the chance `prob`."""
    def __init__(self, degree: SupportsFloat, prob: SupportsFloat = 0.5) -> None: ...
class RandomAffine(sporule.dataset._transforms.warps.RandomAffine):
    """`Affine` with values drawn from ranges. Four numbers are a range for x and one for y.

    Two numbers in `translate` are a range for x. But for Pillow's image, as in MindSpore, they are
    the largest shifts either way along x and along y.
    """
    def __init__(self, degrees: SupportsFloat | Sequence[SupportsFloat], translate: Sequence[SupportsFloat] | None = None, scale: Sequence[SupportsFloat] | None = None, shear: SupportsFloat | Sequence[SupportsFloat] | None = None, resample: sporule.dataset.vision.Inter = ..., fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
class RandomAutoContrast(sporule.dataset._transforms.colours.RandomAutoContrast):
    """`AutoContrast` with the chance `prob`."""
    def __init__(self, cutoff: SupportsFloat = 0.0, ignore: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, prob: SupportsFloat = 0.5) -> None: ...
class RandomColor(sporule.dataset._transforms.colours.RandomColor):
    """`AdjustSaturation` by a factor drawn from `degrees`."""
    def __init__(self, degrees: Sequence[SupportsFloat] = (0.1, 1.9)) -> None: ...
class RandomColorAdjust:
    """Changes an image of bytes in four ways, in a random order. Each is a range, or a spread."""
    def __init__(self, brightness: SupportsFloat | Sequence[SupportsFloat] = (1, 1), contrast: SupportsFloat | Sequence[SupportsFloat] = (1, 1), saturation: SupportsFloat | Sequence[SupportsFloat] = (1, 1), hue: SupportsFloat | Sequence[SupportsFloat] = (0, 0)) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class RandomCrop(Pad):
    """Pads, and takes a part at a random place."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, pad_if_needed: bool = False, fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, padding_mode: sporule.dataset.vision.Border = ...) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class RandomCropDecodeResize(RandomResizedCrop):
    """`Decode` and `RandomResizedCrop` in one."""
    def __call__(self, image: Any) -> Any: ...
class RandomCropWithBBox(sporule.dataset._transforms.boxes.RandomCropWithBBox):
    """`RandomCrop`, which cuts the boxes too, and drops those that it leaves out."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, pad_if_needed: bool = False, fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, padding_mode: sporule.dataset.vision.Border = ...) -> None: ...
class RandomEqualize(sporule.dataset._transforms.colours.RandomEqualize):
    """`Equalize` with the chance `prob`."""
    def __init__(self, prob: SupportsFloat = 0.5) -> None: ...
class RandomErasing(sporule.dataset._transforms.erasing.RandomErasing):
    """With the chance `prob`, fills a random rectangle of an array whose channels come first.

    `scale` is its share of the area, and `ratio` its width over its height. The `value` "random"
    gives standard normal noise.
    """
    def __init__(self, prob: SupportsFloat = 0.5, scale: Sequence[SupportsFloat] = (0.02, 0.33), ratio: Sequence[SupportsFloat] = (0.3, 3.3), value: SupportsFloat | Sequence[SupportsFloat] | Literal['random'] | str = 0, inplace: bool = False, max_attempts: SupportsIndex = 10) -> None: ...
class RandomGrayscale(sporule.dataset._transforms.conversions.RandomGrayscale):
    """With the chance `prob`, converts a colour image to three equal channels."""
    def __init__(self, prob: SupportsFloat = 0.1) -> None: ...
class RandomHorizontalFlip:
    """Swaps left and right with the chance `prob`."""
    def __init__(self, prob: SupportsFloat = 0.5) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class RandomHorizontalFlipWithBBox(sporule.dataset._transforms.boxes.RandomHorizontalFlipWithBBox):
    """Swaps left and right with the chance `prob`."""
    def __init__(self, prob: SupportsFloat = 0.5) -> None: ...
class RandomInvert(sporule.dataset._transforms.colours.RandomInvert):
    """`Invert` with the chance `prob`."""
    def __init__(self, prob: SupportsFloat = 0.5) -> None: ...
class RandomLighting(sporule.dataset._transforms.colours.RandomLighting):
    """Adds one random colour to every pixel, drawn along ImageNet's principal components."""
    def __init__(self, alpha: SupportsFloat = 0.05) -> None: ...
class RandomPerspective(sporule.dataset._transforms.warps.RandomPerspective):
    """With the chance `prob`, moves each corner inwards, by up to a share of half the size."""
    def __init__(self, distortion_scale: SupportsFloat = 0.5, prob: SupportsFloat = 0.5, interpolation: sporule.dataset.vision.Inter = ...) -> None: ...
class RandomPosterize(sporule.dataset._transforms.colours.RandomPosterize):
    """`Posterize` to a number of bits that is drawn from a range."""
    def __init__(self, bits: SupportsIndex | Sequence[SupportsIndex] | Tensor = (8, 8)) -> None: ...
class RandomResize(sporule.dataset._transforms.crops.RandomResize):
    """`Resize` with one of NEAREST, LINEAR, CUBIC and AREA."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class RandomResizeWithBBox(sporule.dataset._transforms.boxes.RandomResizeWithBBox):
    """`RandomResize`, which scales the boxes too."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class RandomResizedCrop:
    """Takes a part with a random share of the area and a random shape, and resizes it."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor, scale: Sequence[SupportsFloat] = (0.08, 1.0), ratio: Sequence[SupportsFloat] = (0.75, 1.3333333333333333), interpolation: sporule.dataset.vision.Inter = ..., max_attempts: SupportsIndex = 10) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class RandomResizedCropWithBBox(sporule.dataset._transforms.boxes.RandomResizedCropWithBBox):
    """`RandomResizedCrop`, which cuts and scales the boxes, and drops those that it leaves out."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor, scale: Sequence[SupportsFloat] = (0.08, 1.0), ratio: Sequence[SupportsFloat] = (0.75, 1.3333333333333333), interpolation: sporule.dataset.vision.Inter = ..., max_attempts: SupportsIndex = 10) -> None: ...
class RandomRotation:
    """Turns anticlockwise by a random angle, within a pair of degrees or within ± one."""
    def __init__(self, degrees: SupportsFloat | Sequence[SupportsFloat], resample: sporule.dataset.vision.Inter = ..., expand: bool = False, center: Sequence[SupportsFloat] | None = None, fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class RandomSelectSubpolicy(sporule.dataset._transforms.choices.RandomSelectSubpolicy):
    """Picks one list of pairs (function, chance), and applies each function with its chance."""
    def __init__(self, policy: Sequence[Sequence[Sequence[Any]]]) -> None: ...
class RandomSharpness(sporule.dataset._transforms.filters.RandomSharpness):
    """Changes the sharpness by a factor drawn from `degrees`."""
    def __init__(self, degrees: Sequence[SupportsFloat] = (0.1, 1.9)) -> None: ...
class RandomSolarize(sporule.dataset._transforms.colours.RandomSolarize):
    """`Solarize` between two levels that are drawn from `threshold`."""
    def __init__(self, threshold: Sequence[SupportsIndex] | Tensor = (0, 255)) -> None: ...
class RandomVerticalFlip(RandomHorizontalFlip):
    """Swaps top and bottom with the chance `prob`."""
class RandomVerticalFlipWithBBox(sporule.dataset._transforms.boxes.RandomVerticalFlipWithBBox, sporule.dataset.vision.RandomHorizontalFlipWithBBox):
    """Swaps top and bottom with the chance `prob`."""
    def __init__(self, prob: SupportsFloat = 0.5) -> None: ...
class Rescale:
    """`image * rescale + shift`, in float32."""
    def __init__(self, rescale: SupportsFloat, shift: SupportsFloat) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class Resize:
    """Resizes to (height, width). An int is the new shorter side."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor, interpolation: sporule.dataset.vision.Inter = ...) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class ResizeWithBBox(sporule.dataset._transforms.boxes.ResizeWithBBox):
    """`Resize`, which scales the boxes too."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor, interpolation: sporule.dataset.vision.Inter = ...) -> None: ...
class ResizedCrop(sporule.dataset._transforms.crops.ResizedCrop, sporule.dataset.vision.Crop):
    """Takes a part, and resizes it. An int `size` gives a square."""
    def __init__(self, top: SupportsIndex, left: SupportsIndex, height: SupportsIndex, width: SupportsIndex, size: SupportsIndex | Sequence[SupportsIndex] | Tensor, interpolation: sporule.dataset.vision.Inter = ...) -> None: ...
from sporule.dataset._transforms.conversions import RgbToHsv as RgbToHsv
class Rotate(sporule.dataset._transforms.warps.Rotate):
    """Turns anticlockwise about `center`, which is (x, y). `expand` makes room for the corners."""
    def __init__(self, degrees: SupportsFloat, resample: sporule.dataset.vision.Inter = ..., expand: bool = False, center: Sequence[SupportsFloat] | None = None, fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
from sporule.dataset._transforms.crops import SliceMode as SliceMode
class SlicePatches(sporule.dataset._transforms.crops.SlicePatches):
    """Cuts an image into a grid of equal patches, and gives them row by row."""
    def __init__(self, num_height: SupportsIndex = 1, num_width: SupportsIndex = 1, slice_mode: sporule.dataset._transforms.crops.SliceMode = ..., fill_value: SupportsIndex = 0) -> None: ...
class Solarize(sporule.dataset._transforms.colours.Solarize):
    """Inverts the levels within a range. One number, or two equal ones, is its lower end."""
    def __init__(self, threshold: SupportsFloat | Sequence[SupportsFloat]) -> None: ...
class TenCrop(sporule.dataset._transforms.crops.TenCrop, sporule.dataset.vision.FiveCrop):
    """Gives the parts of `FiveCrop`, and then those of the flipped image."""
    def __init__(self, size: SupportsIndex | Sequence[SupportsIndex] | Tensor, use_vertical_flip: bool = False) -> None: ...
from sporule.dataset._transforms.conversions import ToNumpy as ToNumpy
class ToPIL:
    """Turns an array into Pillow's image."""
    def __init__(self) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class ToTensor:
    """Moves the channels first, and divides by 255."""
    def __init__(self, output_type: _DTypeLike = _dtypes.float32) -> None: ...
    def __call__(self, image: Any) -> Any: ...
class ToType(sporule.dataset._transforms.conversions.ToType):
    """Converts to another type."""
    def __init__(self, data_type: _DTypeLike) -> None: ...
class TrivialAugmentWide(sporule.dataset._transforms.policies.TrivialAugmentWide):
    """Applies one of 14 changes, at a random magnitude from a wide range."""
    def __init__(self, num_magnitude_bins: SupportsIndex = 31, interpolation: sporule.dataset.vision.Inter = ..., fill_value: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
class UniformAugment(sporule.dataset._transforms.choices.UniformAugment):
    """Picks `num_ops` different functions, and applies each of them half the time.

    As in MindSpore, an array gets them in the order of the list, and Pillow's image in any order.
    """
    def __init__(self, transforms: Sequence[Callable[..., Any]], num_ops: SupportsIndex = 2) -> None: ...
from sporule.dataset._transforms.warps import VerticalFlip as VerticalFlip
def encode_jpeg(image: Any, quality: SupportsIndex = 75) -> numpy.ndarray[tuple[Any, ...], numpy.dtype[numpy.uint8]]:
    """The bytes of a JPEG file, from a grey or RGB array of uint8."""
def encode_png(image: Any, compression_level: SupportsIndex = 6) -> numpy.ndarray[tuple[Any, ...], numpy.dtype[numpy.uint8]]:
    """The bytes of a PNG file, from a grey or RGB array of uint8."""
from sporule.dataset._transforms.image_files import get_image_num_channels as get_image_num_channels
from sporule.dataset._transforms.image_files import get_image_size as get_image_size
from sporule.dataset._transforms.image_files import read_file as read_file
from sporule.dataset._transforms.image_files import read_image as read_image
from sporule.dataset._transforms.image_files import write_file as write_file
def write_jpeg(filename: str | os.PathLike[Any], image: Any, quality: SupportsIndex = 75) -> None:
    """Write a grey or RGB array of uint8 to a JPEG file."""
def write_png(filename: str | os.PathLike[Any], image: Any, compression_level: SupportsIndex = 6) -> None:
    """Write a grey or RGB array of uint8 to a PNG file."""
