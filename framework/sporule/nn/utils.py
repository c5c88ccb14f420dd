"""Helpers for building Cells."""

import contextlib
from collections.abc import Iterator

from sporule._core import exports

__all__ = ["no_init_parameters"]


@contextlib.contextmanager
def no_init_parameters() -> Iterator[None]:
    """Marks Cells whose weights will be loaded. They get their initial values all the same."""
    yield


__getattr__ = exports.absent(__name__)
