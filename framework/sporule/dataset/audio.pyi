# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Transforms of sound: waveforms of (..., time), and spectrograms of (..., frequency, time)."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import sporule.dataset._transforms.resampling
import sporule.dataset._transforms.spectrograms
class AmplitudeToDB(sporule.dataset._transforms.spectrograms.AmplitudeToDB):
    """Converts to decibels above `ref_value`, down to `top_db` below the loudest of a clip.

    A clip is the last three axes: channels, frequency and time.
    """
    def __init__(self, stype: sporule.dataset._transforms.spectrograms.ScaleType = ..., ref_value: SupportsFloat = 1.0, amin: SupportsFloat = 1e-10, top_db: SupportsFloat = 80.0) -> None: ...
from sporule.dataset._transforms.spectrograms import BorderType as BorderType
class FrequencyMasking(sporule.dataset._transforms.spectrograms.FrequencyMasking):
    """Sets `freq_mask_param` frequencies from `mask_start` on to `mask_value`.

    With `iid_masks`, it draws a width up to that, and a start.
    """
    def __init__(self, iid_masks: bool = False, freq_mask_param: SupportsIndex = 0, mask_start: SupportsIndex = 0, mask_value: SupportsFloat = 0.0) -> None: ...
class MFCC(sporule.dataset._transforms.spectrograms.MFCC):
    """The first `n_mfcc` terms of the cosine transform of a mel spectrogram in decibels.

    `melkwargs` go to `MelSpectrogram`. With `log_mels`, natural logarithms replace the decibels.
    """
    def __init__(self, sample_rate: SupportsIndex = 16000, n_mfcc: SupportsIndex = 40, dct_type: SupportsIndex = 2, norm: sporule.dataset._transforms.spectrograms.NormMode = ..., log_mels: bool = False, melkwargs: dict[Any, Any] | None = None) -> None: ...
class MelScale(sporule.dataset._transforms.spectrograms.MelScale):
    """Sums the `n_stft` frequencies of a spectrogram into `n_mels` triangular bands."""
    def __init__(self, n_mels: SupportsIndex = 128, sample_rate: SupportsIndex = 16000, f_min: SupportsFloat = 0.0, f_max: SupportsFloat | None = None, n_stft: SupportsIndex = 201, norm: sporule.dataset._transforms.spectrograms.NormType = ..., mel_type: sporule.dataset._transforms.spectrograms.MelType = ...) -> None: ...
class MelSpectrogram(sporule.dataset._transforms.spectrograms.MelSpectrogram):
    """`Spectrogram`, and then `MelScale`."""
    def __init__(self, sample_rate: SupportsIndex = 16000, n_fft: SupportsIndex = 400, win_length: SupportsIndex | None = None, hop_length: SupportsIndex | None = None, f_min: SupportsFloat = 0.0, f_max: SupportsFloat | None = None, pad: SupportsIndex = 0, n_mels: SupportsIndex = 128, window: sporule.dataset._transforms.spectrograms.WindowType = ..., power: SupportsFloat = 2.0, normalized: bool = False, center: bool = True, pad_mode: sporule.dataset._transforms.spectrograms.BorderType = ..., onesided: bool = True, norm: sporule.dataset._transforms.spectrograms.NormType = ..., mel_scale: sporule.dataset._transforms.spectrograms.MelType = ...) -> None: ...
from sporule.dataset._transforms.spectrograms import MelType as MelType
from sporule.dataset._transforms.spectrograms import NormMode as NormMode
from sporule.dataset._transforms.spectrograms import NormType as NormType
class Resample(sporule.dataset._transforms.resampling.Resample):
    """Resamples with a sinc filter that spans `lowpass_filter_width` zero crossings each way.

    It cuts off at `rolloff` times the lower rate's Nyquist frequency.
    """
    def __init__(self, orig_freq: SupportsFloat = 16000, new_freq: SupportsFloat = 16000, resample_method: sporule.dataset._transforms.resampling.ResampleMethod = ..., lowpass_filter_width: SupportsIndex = 6, rolloff: SupportsFloat = 0.99, beta: SupportsFloat | None = None) -> None: ...
from sporule.dataset._transforms.resampling import ResampleMethod as ResampleMethod
from sporule.dataset._transforms.spectrograms import ScaleType as ScaleType
class Spectrogram(sporule.dataset._transforms.spectrograms.Spectrogram):
    """The magnitudes of a short-time Fourier transform, raised to `power`.

    A `power` of 0 gives the real and imaginary parts instead, along one more axis.
    """
    def __init__(self, n_fft: SupportsIndex = 400, win_length: SupportsIndex | None = None, hop_length: SupportsIndex | None = None, pad: SupportsIndex = 0, window: sporule.dataset._transforms.spectrograms.WindowType = ..., power: SupportsFloat = 2.0, normalized: bool = False, center: bool = True, pad_mode: sporule.dataset._transforms.spectrograms.BorderType = ..., onesided: bool = True) -> None: ...
class TimeMasking(sporule.dataset._transforms.spectrograms.TimeMasking):
    """Sets `time_mask_param` frames from `mask_start` on to `mask_value`.

    With `iid_masks`, it draws a width up to that, and a start.
    """
    def __init__(self, iid_masks: bool = False, time_mask_param: SupportsIndex = 0, mask_start: SupportsIndex = 0, mask_value: SupportsFloat = 0.0) -> None: ...
from sporule.dataset._transforms.spectrograms import WindowType as WindowType
