"""Changes the context for a while."""

import contextlib

import sporule


@contextlib.contextmanager
def within_context(**settings):
    previous = {key: sporule.get_context(key) for key in settings}
    sporule.set_context(**settings)
    try:
        yield
    finally:
        sporule.set_context(**previous)
