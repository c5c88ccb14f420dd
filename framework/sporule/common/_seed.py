"""The random state. Kernels draw from a 64-bit key, which each draw moves on."""

import secrets

import numpy as np

from sporule.common._tensor import Tensor, memory_of

_seed: int | None = None


def new_key(*seeds: int) -> Tensor:
    """A state whose stream depends on `seeds` alone."""
    entropy = [seed % (1 << 64) for seed in seeds]
    return Tensor(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])


global_key = new_key(secrets.randbits(64))


def set_seed(seed: int) -> None:
    """Make initializers and random ops repeat. As in MindSpore, NumPy's global state is seeded."""
    global _seed
    if not isinstance(seed, int | np.integer) or isinstance(seed, bool):
        raise TypeError(f"For 'set_seed', 'seed' must be an int, but got {seed!r}.")
    if seed < 0:
        raise ValueError(f"For 'set_seed', 'seed' must be zero or more, but got {seed}.")
    _seed = int(seed)
    np.random.seed(_seed % (1 << 32))
    memory_of(global_key).numpy()[...] = memory_of(new_key(_seed)).numpy()


def get_seed() -> int | None:
    return _seed
