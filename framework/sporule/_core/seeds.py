"""The random state. Kernels draw from a 64-bit key, which each draw moves on."""

import secrets
from typing import Self

import numpy as np

from sporule._core import check
from sporule._core.dtypes import uint8
from sporule._core.state import state as thread
from sporule._core.tensor import Tensor, memory_of

_seed: int | None = None


def new_key(*seeds: int) -> Tensor:
    """A state whose stream depends on `seeds` alone."""
    entropy = [seed % (1 << 64) for seed in seeds]
    return Tensor(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])


class Generator:
    """A stream of random numbers, for the functions that take a `generator`. Its seed is 0."""

    _always_read = ("_key",)

    def __init__(self) -> None:
        self._seed, self._key = 0, new_key(0)

    def manual_seed(self, seed: int) -> Self:
        """Start the stream that follows from this seed."""
        if not isinstance(seed, int | np.integer) or isinstance(seed, bool):
            raise TypeError(f"For 'manual_seed', 'seed' must be an int, but got {seed!r}.")
        if not -(1 << 63) <= seed < 1 << 64:
            raise ValueError(f"For 'manual_seed', 'seed' must fit in 64 bits, but got {seed}.")
        self._seed = int(seed)
        # Graphs hold the key, so it is written to and not replaced.
        self._key.copy_(new_key(self._seed))
        return self

    def seed(self) -> int:
        """Start from a seed that the system picks, and return it."""
        return self.manual_seed(secrets.randbits(63)).initial_seed()

    def initial_seed(self) -> int:
        """The seed that the stream started from."""
        return self._seed

    def get_state(self) -> Tensor:
        """The seed and the place in the stream, as 16 bytes."""
        return Tensor(np.array([self._seed % (1 << 64), self._key.item()], "<u8").view(np.uint8))

    def set_state(self, state: Tensor) -> None:
        """Go on from what `get_state` gave."""
        if not isinstance(state, Tensor) or (state.shape, state.dtype) != ((16,), uint8):
            raise TypeError(f"For 'set_state', 'state' must come from get_state, not {state!r}.")
        seed, key = np.frombuffer(state.asnumpy().tobytes(), "<u8")
        self._seed = int(seed)
        self._key.copy_(Tensor(key))


default_generator = Generator()
default_generator._seed = secrets.randbits(63)
global_key = default_generator._key = new_key(default_generator._seed)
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
    _seed = default_generator._seed = int(seed)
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


def key_of(generator: Generator | None) -> Tensor:
    """The key that a function draws from when it is given this generator."""
    if generator is not None and not isinstance(generator, Generator):
        raise TypeError(f"'generator' must be a Generator, but got {check.describe(generator)}.")
    return global_key if generator is None else generator._key


def manual_seed(seed: int) -> Generator:
    """Seed `default_generator`, which random ops draw from, and return it."""
    return default_generator.manual_seed(seed)


def seed() -> int:
    """Give `default_generator` a seed that the system picks, and return the seed."""
    return default_generator.seed()


def initial_seed() -> int:
    """The seed that `default_generator` started from."""
    return default_generator.initial_seed()
