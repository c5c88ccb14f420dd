"""Chooses what `device_target="GPU"` runs on, as the variable `SPORULE_GPU` says."""

import functools
import os
import warnings

from sporule_runtime import launchers
from sporule_runtime.cuda.device import Device
from sporule_runtime.cuda.driver import Card, GpuUnavailableError, count_cards
from sporule_runtime.cuda.simulator import Simulator

_card = functools.cache(Card)
_simulator = functools.cache(Simulator)
# Where MPICH's, Open MPI's and MVAPICH's launchers put a rank's place on its machine.
_LOCAL_RANKS = "MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK"
# That place as MPI itself gives it, once the process has joined a job.
local_rank: int | None = None


def _card_for(ordinal: int, rank: int) -> Card:
    return _card(rank % count_cards() if rank and not ordinal else ordinal)


@functools.cache
def _card_if_usable(ordinal: int, rank: int) -> Device | None:
    try:
        return _card_for(ordinal, rank)
    except GpuUnavailableError as error:
        warnings.warn(f"{error} Sporule runs on the CPU.", stacklevel=4)
        return None


def choose_gpu(ordinal: int) -> Device | None:
    """The device with this number, or None to run on the CPU. To a rank, 0 means its own card."""
    # Until the job is joined, the launcher is believed, so that the ranks do not all open card 0.
    rank = max(map(launchers.number, _LOCAL_RANKS)) if local_rank is None else local_rank
    match os.environ.get("SPORULE_GPU") or "auto":
        case "auto":
            return _card_if_usable(ordinal, rank)
        case "require":
            return _card_for(ordinal, rank)
        case "simulate":
            return _simulator()
        case other:
            raise ValueError(f"SPORULE_GPU must be auto, require or simulate, but is {other!r}.")
