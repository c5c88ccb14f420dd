"""Transforms of real signals, their frequencies, and windows."""

import numpy as np
from scipy import fft, signal

from . import ALL, ROUGH, Bad, Sample, parts, record

HALF = parts(*np.random.default_rng(0).normal(size=(2, 3, 4, 6))).astype(np.complex64)
FORMS = {"": (5, 1, "ortho"), "2": (None, (-2, -1), "forward"), "n": ((2, 7), (2, 0))}
for suffix, options in FORMS.items():
    for name in ("rfft", "ihfft"):
        transform = getattr(fft, name + suffix)
        record(
            name + suffix,
            lambda x, *options, transform=transform: transform(np.float64(x), *options),
            [Sample([3, 4, 6], *options)],
            **ROUGH,
        )
    for name in ("irfft", "hfft"):
        record(name + suffix, getattr(fft, name + suffix), [Sample(HALF, *options)], **ROUGH)
for name in ("fftshift", "ifftshift"):
    record(name, getattr(fft, name), [Sample([3, 4]), Sample([5, 3], 0)], ALL)
for name in ("fftfreq", "rfftfreq"):
    record(
        name,
        lambda *options, name=name: np.float32(getattr(fft, name)(*options)),
        [Sample(5, 0.5), Sample(4)],
        bad=[Bad(ValueError, "n least", 0)],
    )


def short_time(
    x,
    n_fft,
    hop,
    width,
    window,
    center=True,
    pad_mode="REFLECT",
    normalized=False,
    onesided=True,
    return_complex=False,
):
    before = (n_fft - width) // 2
    window = np.pad(np.ones(width) if window is None else window, (before, n_fft - width - before))
    x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(n_fft // 2 * center,) * 2], pad_mode.lower())
    frames = np.lib.stride_tricks.sliding_window_view(x, n_fft, -1)[..., ::hop, :] * window
    found = (fft.rfft if onesided else fft.fft)(frames, norm="ortho" if normalized else None).mT
    return found if return_complex else np.stack([found.real, found.imag], -1)


DOUBLES = np.float32, np.float64
record(
    "stft",
    short_time,
    [
        Sample([2, 19], 8, 3, 5, [5]),
        Sample([11], 4, 2, 4, None, True, "SYMMETRIC", True, False, True),
        Sample([11], 4, 2, 4, None, pad_mode="CONSTANT"),
    ],
    DOUBLES,
    bad=[Bad(ValueError, "length", [3], 8, center=False), Bad(ValueError, "n_fft", [9], 4, 1, 5)],
    **ROUGH,
)
record(
    "STFT",
    lambda x, window, n_fft, hop_length, win_length, **options: short_time(
        x, n_fft, hop_length, win_length, window, False, **options
    ),
    [
        Sample(
            [11],
            [4],
            n_fft=4,
            hop_length=2,
            win_length=4,
            normalized=False,
            onesided=True,
            return_complex=False,
        )
    ],
    DOUBLES,
    **ROUGH,
)

LENGTHS = [Sample(8), Sample(7, periodic=False), Sample(1), Sample(0)]
for name, shape, dtype, spellings in [
    ("BartlettWindow", "bartlett", np.float32, "bartlett_window"),
    ("BlackmanWindow", "blackman", np.float32, "blackman_window"),
    ("HammingWindow", "hamming", np.float32, "hamming_window"),
    ("hann_window", "hann", np.float64, ""),
    ("kaiser_window", ("kaiser", 12.0), np.float64, ""),
]:
    record(
        name,
        lambda n, periodic=True, shape=shape: (
            signal.get_window(shape, n, periodic) if n else np.ones(0)
        ),
        LENGTHS,
        ALL,
        spellings,
        [Bad(ValueError, "negative", -1)],
        gives=lambda *_, dtype=dtype: dtype,
        **ROUGH,
    )
