"""Windows for spectra. A periodic one is a symmetric one of one more point, without its last."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from sporule._core import check
from sporule._core.check import Real, Size
from sporule._core.dtypes import Type, float32, float64
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.bessel import BesselI0e
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cos
from sporule_runtime.dtypes import FLOAT64, FLOATS


def _window(height: Callable[[Value], Value], length: Size, periodic: bool, dtype: Type) -> Value:
    """`height` takes each point's place in the window, from -1 to 1. A lone point is 1."""
    check.sizes("window_length", (length,))
    check.dtype("dtype", dtype.numpy, FLOATS)
    count = primitives.constant(length, FLOAT64)
    places = primitives.iota((length,), (0,), FLOAT64) * 2 / (count if periodic else count - 1) - 1
    return primitives.cast(primitives.select(count > 1, height(places), 1), dtype.numpy)


class BartlettWindow(Operator):
    """A triangular window."""

    periodic: bool = True
    dtype: Type = float32

    def compute(self, window_length: Size) -> Value:
        return _window(
            lambda x: 1 - primitives.absolute(x), window_length, self.periodic, self.dtype
        )


class BlackmanWindow(Operator):
    """A window of two cosines, with low side lobes."""

    periodic: bool = True
    dtype: Type = float32

    def compute(self, window_length: Size) -> Value:
        def height(x: Value) -> Value:
            return cos(x * math.pi) * 0.5 + cos(x * math.tau) * 0.08 + 0.42

        return _window(height, window_length, self.periodic, self.dtype)


class HammingWindow(Operator):
    """A window of one cosine, which swings by `beta` about `alpha`."""

    periodic: bool = True
    alpha: Real = 0.54
    beta: Real = 0.46
    dtype: Type = float32

    def compute(self, length: Size) -> Value:
        def height(x: Value) -> Value:
            return cos(x * math.pi) * self.beta + self.alpha

        return _window(height, length, self.periodic, self.dtype)


def bartlett_window(window_length: Any, periodic: bool = True, *, dtype: Any = None) -> Tensor:
    """A triangular window."""
    return BartlettWindow(periodic, dtype or float32)(window_length)


def blackman_window(window_length: Any, periodic: bool = True, *, dtype: Any = None) -> Tensor:
    """A window of two cosines, with low side lobes."""
    return BlackmanWindow(periodic, dtype or float32)(window_length)


def hamming_window(
    window_length: Any,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: Any = None,
) -> Tensor:
    """A window of one cosine, which swings by `beta` about `alpha`."""
    return HammingWindow(periodic, alpha, beta, dtype or float32)(window_length)


def hann_window(window_length: Any, periodic: bool = True, *, dtype: Any = None) -> Tensor:
    """A window of one cosine, which falls to zero at its ends. By default it is float64."""
    return hamming_window(window_length, periodic, 0.5, 0.5, dtype=dtype or float64)


@entry()
def kaiser_window(
    window_length: Size, periodic: bool = True, beta: Real = 12.0, dtype: Type | None = None
) -> Value:
    """A window of the Bessel function `i0`, which narrows as `beta` grows. By default float64."""

    def height(x: Value) -> Value:
        # The scaled function does not overflow.
        peak = primitives.constant(abs(beta), FLOAT64)
        level = primitives.sqrt(1 - x * x) * peak
        return BesselI0e().compute(level) / BesselI0e().compute(peak) * primitives.exp(level - peak)

    return _window(height, window_length, periodic, dtype or float64)
