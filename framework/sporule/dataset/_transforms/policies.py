"""Augmentation policies, which draw a few changes and their magnitudes for each image."""

from __future__ import annotations

import enum
import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Index
from sporule.dataset import _pictures
from sporule.dataset._pictures import Fill
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _Transform
from sporule.dataset._transforms.bases import colour_array, require_bytes
from sporule.dataset._transforms.colours import AutoContrast, Equalize, Invert, Posterize, Solarize
from sporule.dataset._transforms.filters import AdjustSharpness
from sporule.dataset._transforms.learned_policies import POLICIES
from sporule.dataset._transforms.warps import _Way, affine_array
from sporule.dataset.vision import Inter

_Bins = Annotated[int, check.Limit("at least 2", lambda number: number >= 2)]

_WITHOUT_MAGNITUDE = {"AutoContrast": AutoContrast, "Equalize": Equalize, "Invert": Invert}
_CHANGES = """
    Identity ShearX ShearY TranslateX TranslateY Rotate Brightness Color Contrast Sharpness
    Posterize Solarize AutoContrast Equalize
""".split()  # noqa: SIM905


class _Extremes(NamedTuple):
    """How far each change goes. With no `pixels`, a shift is up to 150 / 331 of the size."""

    shear: float = 0.3
    pixels: float | None = None
    degrees: float = 30
    factor: float = 0.9
    lost_bits: int = 4
    threshold: int = 255


class _Policy(_Transform):
    _extremes = _Extremes()

    def __init__(self, bins: int, interpolation: Inter, fill_value: Fill) -> None:
        self.bins, self.interpolation, self.fill_value = bins, interpolation, fill_value
        _pictures.load_libraries()

    def _steps(self, draws: np.random.Generator) -> list[tuple[str, int]]:
        """The changes for one image, each with its magnitude."""
        raise NotImplementedError

    def __call__(self, image: Any) -> Any:
        require_bytes(self, array := colour_array(image))
        draws = generator()
        for name, magnitude in self._steps(draws):
            array = self._changed(array, name, magnitude, 1 if draws.random() < 0.5 else -1)
        return array

    def _changed(self, array: NDArray[Any], name: str, magnitude: int, sign: int) -> Any:
        def scaled(largest: float) -> Any:
            # MindSpore's float32 decides how ties between two levels are rounded.
            return np.float32(largest) / (self.bins - 1) * magnitude

        most, style = self._extremes, (self.interpolation, self.fill_value)
        along = np.array([name.endswith("X"), name.endswith("Y")])
        match name:
            case "Identity":
                return array
            case "ShearX" | "ShearY":
                return affine_array(
                    array, *style, shear=along * math.degrees(sign * scaled(most.shear))
                )
            case "TranslateX" | "TranslateY":
                pixels = most.pixels or 150 / 331 * (along @ array.shape[1::-1])
                return affine_array(array, *style, shift=along * int(sign * scaled(pixels)))
            case "Rotate":
                way, angle = self.interpolation.name, float(sign * scaled(most.degrees))
                return _pictures.rotated(array, angle, way, False, None, self.fill_value)
            case "Brightness" | "Color" | "Contrast":
                return _pictures.recoloured(array, [(name, 1 + sign * scaled(most.factor))])
            case "Sharpness":
                return AdjustSharpness(1 + sign * scaled(most.factor))(array)
            case "Posterize":
                return Posterize(8 - math.floor(scaled(most.lost_bits) + 0.5))(array)
            case "Solarize":
                return Solarize(max(most.threshold - scaled(most.threshold), 0))(array)
        return _WITHOUT_MAGNITUDE[name]()(array)


class AutoAugmentPolicy(enum.StrEnum):
    """The data set on which a policy of `AutoAugment` was learned."""

    IMAGENET = "imagenet"
    CIFAR10 = "cifar10"
    SVHN = "svhn"


def _parsed(name: str, chance: str, magnitude: str = "0") -> tuple[str, float, int]:
    return name, float(chance), int(magnitude)


class AutoAugment(_Policy):
    """Picks one of a learned policy's 25 pairs of changes, and applies each with its chance."""

    _extremes = _Extremes(threshold=256)

    @check.arguments
    def __init__(
        self,
        policy: AutoAugmentPolicy = AutoAugmentPolicy.IMAGENET,
        interpolation: _Way = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__(10, interpolation, fill_value)
        pairs = POLICIES[policy].split(";")
        self.pairs = [[_parsed(*step.split()) for step in pair.split(",")] for pair in pairs]

    def _steps(self, draws: np.random.Generator) -> list[tuple[str, int]]:
        pair = self.pairs[draws.integers(len(self.pairs))]
        return [(name, magnitude) for name, chance, magnitude in pair if draws.random() < chance]


class RandAugment(_Policy):
    """Applies `num_ops` changes, each one of 14, all at one magnitude."""

    @check.arguments
    def __init__(
        self,
        num_ops: Index = 2,
        magnitude: Index = 9,
        num_magnitude_bins: _Bins = 31,
        interpolation: _Way = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        if magnitude >= num_magnitude_bins:
            check.refuse("magnitude", "less than 'num_magnitude_bins'", magnitude)
        super().__init__(num_magnitude_bins, interpolation, fill_value)
        self.num_ops, self.magnitude = num_ops, magnitude

    def _steps(self, draws: np.random.Generator) -> list[tuple[str, int]]:
        picked = draws.integers(len(_CHANGES), size=self.num_ops)
        return [(_CHANGES[n], self.magnitude) for n in picked]


class TrivialAugmentWide(_Policy):
    """Applies one of 14 changes, at a random magnitude from a wide range."""

    _extremes = _Extremes(shear=0.99, pixels=32, degrees=135, factor=0.99, lost_bits=6)

    @check.arguments
    def __init__(
        self,
        num_magnitude_bins: _Bins = 31,
        interpolation: _Way = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__(num_magnitude_bins, interpolation, fill_value)

    def _steps(self, draws: np.random.Generator) -> list[tuple[str, int]]:
        change, magnitude = draws.integers([len(_CHANGES), self.bins]).tolist()
        return [(_CHANGES[change], magnitude)]
