"""Changes the sample rate of a waveform."""

from __future__ import annotations

import enum
import math
from fractions import Fraction
from typing import Annotated, Any

import numpy as np
from scipy import signal, special

from sporule._core import check
from sporule._core.check import Count, Positive, Real
from sporule.dataset._transform_base import _Transform
from sporule.dataset._transforms.spectrograms import as_floats

_KAISER_BETA = 14.769656459379492
_MOST_TAPS = 1 << 25


class ResampleMethod(enum.StrEnum):
    """The window on the sinc filter: Hann's or Kaiser's."""

    SINC_INTERPOLATION = "sinc_interpolation"
    KAISER_WINDOW = "kaiser_window"


class Resample(_Transform):
    """Resamples with a sinc filter that spans `lowpass_filter_width` zero crossings each way.

    It cuts off at `rolloff` times the lower rate's Nyquist frequency.
    """

    @check.arguments
    def __init__(
        self,
        orig_freq: Positive = 16000,
        new_freq: Positive = 16000,
        resample_method: ResampleMethod = ResampleMethod.SINC_INTERPOLATION,
        lowpass_filter_width: Count = 6,
        rolloff: Annotated[Real, check.Limit("in (0, 1]", lambda number: 0 < number <= 1)] = 0.99,
        beta: Real | None = None,
    ) -> None:
        ratio = Fraction(str(new_freq)) / Fraction(str(orig_freq))
        self.up, self.down = ratio.as_integer_ratio()
        cutoff = rolloff / max(self.up, self.down)
        reach = math.floor(lowpass_filter_width / cutoff)
        if 2 * reach > _MOST_TAPS:
            need = f"in a ratio to 'orig_freq' that needs a filter of at most {_MOST_TAPS} taps"
            check.refuse("new_freq", need, f"{ratio}. Round the rates")
        crossings = np.arange(-reach, reach + 1) * cutoff
        places = (crossings / lowpass_filter_width).clip(-1, 1)
        if resample_method is ResampleMethod.KAISER_WINDOW:
            beta = _KAISER_BETA if beta is None else beta
            window = special.i0(beta * np.sqrt(1 - places**2)) / special.i0(beta)
        else:
            window = np.cos(places * np.pi / 2) ** 2
        self.taps = cutoff * np.sinc(crossings) * window

    def __call__(self, waveform: Any) -> Any:
        samples = as_floats(self, waveform, 1)
        taps = self.taps.astype(samples.dtype)
        return signal.resample_poly(samples, self.up, self.down, axis=-1, window=taps)
