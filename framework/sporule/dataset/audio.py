"""Transforms of sound: waveforms of (..., time), and spectrograms of (..., frequency, time)."""

from sporule._core import exports

exports.gather_on_demand(
    globals(),
    "sporule.dataset._transforms",
    resampling="Resample ResampleMethod",
    spectrograms="""
        AmplitudeToDB BorderType FrequencyMasking MFCC MelScale MelSpectrogram MelType NormMode
        NormType ScaleType Spectrogram TimeMasking WindowType
    """,
)
