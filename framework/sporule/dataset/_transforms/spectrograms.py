"""Transforms that make spectrograms, and that change them."""

from __future__ import annotations

import enum
import math
from typing import Annotated, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from sporule._core import check
from sporule._core.check import Count, Index, NotNegative, Positive, Real
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _Transform


class BorderType(enum.StrEnum):
    """Ways to pad a waveform."""

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


class WindowType(enum.StrEnum):
    """Windows for a frame. Kaiser's has a beta of 12."""

    BARTLETT = "bartlett"
    BLACKMAN = "blackman"
    HAMMING = "hamming"
    HANN = "hann"
    KAISER = "kaiser"


class MelType(enum.StrEnum):
    """Formulas for the mel scale."""

    HTK = "htk"
    SLANEY = "slaney"


class NormType(enum.StrEnum):
    """Whether each mel filter is scaled to the same area, as Slaney's are."""

    SLANEY = "slaney"
    NONE = "none"


class NormMode(enum.StrEnum):
    """Whether the cosine transform is orthonormal."""

    ORTHO = "ortho"
    NONE = "none"


class ScaleType(enum.StrEnum):
    """What a spectrogram holds."""

    POWER = "power"
    MAGNITUDE = "magnitude"


def as_floats(owner: object, value: Any, least_axes: int) -> NDArray[Any]:
    """The samples in float32, unless they are float64."""
    array = np.asarray(value)
    if array.ndim < least_axes or array.dtype.kind not in "biuf" or not array.size:
        axes = "(..., time)" if least_axes == 1 else "(..., frequency, time)"
        raise ValueError(
            f"For '{type(owner).__name__}', the input must be real numbers of the shape {axes}, "
            f"and not empty, but got {check.describe(array)}."
        )
    return array if array.dtype == np.float64 else array.astype(np.float32, copy=False)


def _window(kind: WindowType, length: int) -> NDArray[Any]:
    """A periodic window is a symmetric one without its last point."""
    if length == 1:
        return np.ones(1)
    if kind is WindowType.KAISER:
        return np.kaiser(length + 1, 12)[:-1]
    return getattr(np, "hanning" if kind is WindowType.HANN else kind)(length + 1)[:-1]


class Spectrogram(_Transform):
    """The magnitudes of a short-time Fourier transform, raised to `power`.

    A `power` of 0 gives the real and imaginary parts instead, along one more axis.
    """

    @check.arguments
    def __init__(
        self,
        n_fft: Count = 400,
        win_length: Count | None = None,
        hop_length: Count | None = None,
        pad: Index = 0,
        window: WindowType = WindowType.HANN,
        power: NotNegative = 2.0,
        normalized: bool = False,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        onesided: bool = True,
    ) -> None:
        length = win_length or n_fft
        if length > n_fft:
            check.refuse("win_length", f"at most 'n_fft', which is {n_fft}", win_length)
        spare, weights = n_fft - length, _window(window, length)
        weights = weights / np.linalg.norm(weights) if normalized else weights
        self.window = np.pad(weights, (spare // 2, spare - spare // 2))
        self.hop_length, self.power = hop_length or max(length // 2, 1), power
        self.paddings: Any = (pad, "constant"), (n_fft // 2 if center else 0, pad_mode)
        self.onesided = onesided

    def __call__(self, waveform: Any) -> Any:
        samples, size = as_floats(self, waveform, 1), len(self.window)
        for amount, mode in self.paddings:
            samples = np.pad(samples, [(0, 0)] * (samples.ndim - 1) + [(amount, amount)], mode)
        if samples.shape[-1] < size:
            raise ValueError(
                f"For 'Spectrogram', a waveform must have at least 'n_fft' = {size} samples with "
                f"its padding, but got the shape {samples.shape}. Is time its last axis?"
            )
        frames = sliding_window_view(samples, size, -1)[..., :: self.hop_length, :]
        transform = fft.rfft if self.onesided else fft.fft
        spectra = transform(frames * self.window.astype(samples.dtype)).swapaxes(-1, -2)
        if not self.power:
            return np.stack([spectra.real, spectra.imag], -1)
        return np.abs(spectra, order="C") ** self.power


def _mel_edges(low: float, high: float, count: int, kind: MelType) -> NDArray[Any]:
    """Frequencies in hertz, evenly spaced in mels."""
    if kind is MelType.HTK:
        return np.geomspace(700 + low, 700 + high, count) - 700
    # Slaney's scale is linear up to 1,000 Hz, which is 15 mels, and logarithmic from there.
    step = math.log(6.4) / 27
    first, last = (x * 0.015 if x < 1000 else 15 + math.log(x / 1000) / step for x in (low, high))
    mels = np.linspace(first, last, count)
    return np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * step))


class MelScale(_Transform):
    """Sums the `n_stft` frequencies of a spectrogram into `n_mels` triangular bands."""

    @check.arguments
    def __init__(
        self,
        n_mels: Count = 128,
        sample_rate: Count = 16000,
        f_min: NotNegative = 0.0,
        f_max: Positive | None = None,
        n_stft: Count = 201,
        norm: NormType = NormType.NONE,
        mel_type: MelType = MelType.HTK,
    ) -> None:
        f_max = f_max or sample_rate // 2
        if f_min >= f_max:
            check.refuse("f_min", f"less than 'f_max', which is {f_max}", f_min)
        edges = _mel_edges(f_min, f_max, n_mels + 2, mel_type)
        frequencies = np.linspace(0, sample_rate / 2, n_stft)
        self.filters = np.array(
            [np.interp(frequencies, band, [0, 1, 0]) for band in sliding_window_view(edges, 3)]
        )
        if norm is NormType.SLANEY:
            self.filters *= 2 / (edges[2:] - edges[:-2])[:, None]

    def __call__(self, spectrogram: Any) -> Any:
        powers = as_floats(self, spectrogram, 2)
        if powers.shape[-2] != self.filters.shape[1]:
            raise ValueError(
                f"For 'MelScale', a spectrogram must have 'n_stft' = {self.filters.shape[1]} "
                f"frequencies, but got the shape {powers.shape}."
            )
        return self.filters.astype(powers.dtype) @ powers


class MelSpectrogram(_Transform):
    """`Spectrogram`, and then `MelScale`."""

    @check.arguments
    def __init__(
        self,
        sample_rate: Count = 16000,
        n_fft: Count = 400,
        win_length: Count | None = None,
        hop_length: Count | None = None,
        f_min: NotNegative = 0.0,
        f_max: Positive | None = None,
        pad: Index = 0,
        n_mels: Count = 128,
        window: WindowType = WindowType.HANN,
        power: Positive = 2.0,
        normalized: bool = False,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        onesided: Annotated[bool, check.only(True)] = True,
        norm: NormType = NormType.NONE,
        mel_scale: MelType = MelType.HTK,
    ) -> None:
        self.spectrogram = Spectrogram(
            n_fft, win_length, hop_length, pad, window, power, normalized, center, pad_mode
        )
        self.scale = MelScale(n_mels, sample_rate, f_min, f_max, n_fft // 2 + 1, norm, mel_scale)

    def __call__(self, waveform: Any) -> Any:
        return self.scale(self.spectrogram(waveform))


class AmplitudeToDB(_Transform):
    """Converts to decibels above `ref_value`, down to `top_db` below the loudest of a clip.

    A clip is the last three axes: channels, frequency and time.
    """

    @check.arguments
    def __init__(
        self,
        stype: ScaleType = ScaleType.POWER,
        ref_value: Positive = 1.0,
        amin: Positive = 1e-10,
        top_db: NotNegative = 80.0,
    ) -> None:
        self.multiplier = 10 if stype is ScaleType.POWER else 20
        self.reference, self.amin, self.top_db = math.log10(max(ref_value, amin)), amin, top_db

    def __call__(self, spectrogram: Any) -> Any:
        powers = np.maximum(as_floats(self, spectrogram, 2), self.amin)
        decibels = self.multiplier * (np.log10(powers) - self.reference)
        loudest = decibels.max(tuple(range(decibels.ndim))[-3:], keepdims=True)
        return np.maximum(decibels, loudest - self.top_db)


class MFCC(_Transform):
    """The first `n_mfcc` terms of the cosine transform of a mel spectrogram in decibels.

    `melkwargs` go to `MelSpectrogram`. With `log_mels`, natural logarithms replace the decibels.
    """

    @check.arguments
    def __init__(
        self,
        sample_rate: Count = 16000,
        n_mfcc: Count = 40,
        dct_type: Annotated[int, check.only(2)] = 2,
        norm: NormMode = NormMode.ORTHO,
        log_mels: bool = False,
        melkwargs: dict[str, Any] | None = None,
    ) -> None:
        self.mels = MelSpectrogram(sample_rate, **melkwargs or {})
        if n_mfcc > (bands := len(self.mels.scale.filters)):
            check.refuse("n_mfcc", f"at most 'n_mels', which is {bands}", n_mfcc)
        self.n_mfcc, self.norm = n_mfcc, "ortho" if norm is NormMode.ORTHO else None
        self.log_mels, self.to_decibels = log_mels, AmplitudeToDB()

    def __call__(self, waveform: Any) -> Any:
        mels = self.mels(waveform)
        levels = np.log(mels + 1e-6) if self.log_mels else self.to_decibels(mels)
        return fft.dct(levels, axis=-2, norm=self.norm)[..., : self.n_mfcc, :].copy()


class _Masking(_Transform):
    _axis: int

    def __init__(self, is_random: bool, width: int, start: int, value: float) -> None:
        self.is_random, self.width, self.start, self.value = is_random, width, start, value

    def __call__(self, spectrogram: Any) -> Any:
        result, start, width = as_floats(self, spectrogram, 2).copy(), self.start, self.width
        length = result.shape[self._axis]
        if width + (0 if self.is_random else start) > length:
            raise ValueError(
                f"For '{type(self).__name__}', a mask of {width} from {start} does not fit an axis "
                f"of {length}."
            )
        if self.is_random:
            draws = generator()
            width = int(draws.integers(width, endpoint=True))
            start = int(draws.integers(length - width, endpoint=True))
        np.moveaxis(result, self._axis, 0)[start : start + width] = self.value
        return result


class FrequencyMasking(_Masking):
    """Sets `freq_mask_param` frequencies from `mask_start` on to `mask_value`.

    With `iid_masks`, it draws a width up to that, and a start.
    """

    _axis = -2

    @check.arguments
    def __init__(
        self,
        iid_masks: bool = False,
        freq_mask_param: Index = 0,
        mask_start: Index = 0,
        mask_value: Real = 0.0,
    ) -> None:
        super().__init__(iid_masks, freq_mask_param, mask_start, mask_value)


class TimeMasking(_Masking):
    """Sets `time_mask_param` frames from `mask_start` on to `mask_value`.

    With `iid_masks`, it draws a width up to that, and a start.
    """

    _axis = -1

    @check.arguments
    def __init__(
        self,
        iid_masks: bool = False,
        time_mask_param: Index = 0,
        mask_start: Index = 0,
        mask_value: Real = 0.0,
    ) -> None:
        super().__init__(iid_masks, time_mask_param, mask_start, mask_value)
