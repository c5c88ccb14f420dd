"""The random state. Kernels draw from a 64-bit key, which each draw moves on."""

import secrets

import numpy as np

from sporule._core.state import state as thread
from sporule._core.tensor import Tensor, memory_of

_seed: int | None = None


def new_key(*seeds: int) -> Tensor:
    """A state whose stream depends on `seeds` alone."""
    entropy = [seed % (1 << 64) for seed in seeds]
    return Tensor(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])


global_key = new_key(secrets.randbits(64))
_streams: dict[int, Tensor] = {}
# What the streams last started from, beside their seeds.
_position: tuple[int, ...] = ()


def stream_of(seed: int) -> Tensor:
    """The key that functions draw from when they are given this seed."""
    if seed not in _streams:
        # A tensor that is made in a trace would be made anew by each call of the graph.
        trace, thread.trace = thread.trace, None
        try:
            _streams.setdefault(seed, new_key(seed, *_position))
        finally:
            thread.trace = trace
    return _streams[seed]


def _restart(seed: int, *position: int) -> None:
    global _position
    _position = position
    set_rng_state(new_key(seed, *position))
    # Graphs hold these keys, so each is written to and not replaced.
    for own, key in _streams.copy().items():
        memory_of(key).numpy()[...] = new_key(own, *position).asnumpy()


def set_seed(seed: int) -> None:
    """Make initializers and random ops repeat. As in MindSpore, NumPy's global state is seeded."""
    global _seed
    if not isinstance(seed, int | np.integer) or isinstance(seed, bool):
        raise TypeError(f"For 'set_seed', 'seed' must be an int, but got {seed!r}.")
    if seed < 0:
        raise ValueError(f"For 'set_seed', 'seed' must be zero or more, but got {seed}.")
    _seed = int(seed)
    np.random.seed(_seed % (1 << 32))
    _restart(_seed)


def get_seed() -> int | None:
    """What `set_seed` was last given."""
    return _seed


def restart_at(step: int) -> None:
    """With a seed, make the draws from here on follow from it and from a count of steps alone."""
    if _seed is not None:
        _restart(_seed, step, 1)


def get_rng_state() -> Tensor:
    """The state of the random ops, which a checkpoint can hold."""
    return Tensor(global_key.asnumpy())


def set_rng_state(state: Tensor) -> None:
    """Go on from what `get_rng_state` gave."""
    if not isinstance(state, Tensor) or (state.shape, state.dtype) != ((), global_key.dtype):
        raise TypeError(
            f"For 'set_rng_state', 'state' must come from get_rng_state, not {state!r}."
        )
    memory_of(global_key).numpy()[...] = state.asnumpy()
