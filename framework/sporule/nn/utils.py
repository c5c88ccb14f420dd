"""Helpers for building Cells."""

import contextlib
from collections.abc import Iterator

from sporule._core import exports
from sporule._core.state import state

__all__ = ["no_init_parameters"]


@contextlib.contextmanager
def no_init_parameters() -> Iterator[None]:
    """Build Cells whose weights will be loaded.

    A Parameter's initializer runs only if the Parameter is read first. Till then it has no memory.
    """
    previous, state.defers_initializers = state.defers_initializers, True
    try:
        yield
    finally:
        state.defers_initializers = previous


__getattr__ = exports.absent(__name__)
