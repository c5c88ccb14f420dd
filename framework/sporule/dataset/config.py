"""Settings for every pipeline."""

import random
from typing import Any

import numpy as np

from sporule._core import check, seeds

_settings: dict[str, Any] = {"seed": None, "prefetch_size": 16, "workers": 8, "shared": True}


@check.arguments
def set_seed(seed: check.Index) -> None:
    """Fix the order and the random transforms. By default they follow `sporule.set_seed`.

    The global states of `random` and NumPy, which users' own transforms draw from, are seeded too.
    """
    _settings["seed"] = seed
    random.seed(seed)
    np.random.seed(seed % (1 << 32))


def get_seed() -> int | None:
    """The seed that pipelines use, if there is one."""
    return seeds.get_seed() if _settings["seed"] is None else _settings["seed"]


@check.arguments
def set_prefetch_size(size: check.Count) -> None:
    """Set how many rows or batches an iterator may prepare ahead."""
    _settings["prefetch_size"] = size


def get_prefetch_size() -> int:
    """How many rows or batches an iterator may prepare ahead."""
    return _settings["prefetch_size"]


@check.arguments
def set_num_parallel_workers(num: check.Count) -> None:
    """Set how many workers a later step has if it does not say. No more than the cores run."""
    _settings["workers"] = num


def get_num_parallel_workers() -> int:
    """How many workers a step has if it does not say."""
    return _settings["workers"]


@check.arguments
def set_enable_shared_mem(enable: bool) -> None:
    """Only recorded. Workers always share memory, which takes no room in `/dev/shm`."""
    _settings["shared"] = enable


def get_enable_shared_mem() -> bool:
    """What `set_enable_shared_mem` was given."""
    return _settings["shared"]
