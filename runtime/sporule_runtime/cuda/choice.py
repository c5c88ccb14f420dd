"""Chooses what `device_target="GPU"` runs on, as the variable `SPORULE_GPU` says."""

import functools
import os
import warnings

from sporule_runtime.cuda.device import Device
from sporule_runtime.cuda.driver import Card, GpuUnavailableError
from sporule_runtime.cuda.simulator import Simulator

_card = functools.cache(Card)
_simulator = functools.cache(Simulator)


@functools.cache
def _card_if_usable(ordinal: int) -> Device | None:
    try:
        return _card(ordinal)
    except GpuUnavailableError as error:
        warnings.warn(f"{error} Sporule runs on the CPU.", stacklevel=4)
        return None


def choose_gpu(ordinal: int) -> Device | None:
    """The device with this number, or None to run on the CPU."""
    match os.environ.get("SPORULE_GPU") or "auto":
        case "auto":
            return _card_if_usable(ordinal)
        case "require":
            return _card(ordinal)
        case "simulate":
            return _simulator()
        case other:
            raise ValueError(f"SPORULE_GPU must be auto, require or simulate, but is {other!r}.")
