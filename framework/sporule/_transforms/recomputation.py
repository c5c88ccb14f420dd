"""Calls that a gradient makes again, rather than keeping what they computed on the way."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sporule._capture.control import apart
from sporule._capture.statements import capturing
from sporule._core import check
from sporule._core.state import state
from sporule._jit.cache import GraphCache
from sporule._jit.calls import call_compiled


def recompute(
    block: Callable[..., Any],
    *args: Any,
    use_reentrant: bool = True,
    output_recompute: bool = False,
    early_stop: bool = True,
    context_fn: None = None,
    **kwargs: Any,
) -> Any:
    """Call a Cell or a function, and keep only its inputs for the gradient.

    The three flags choose among MindSpore's ways of doing that, and mean nothing here.
    """
    if not callable(block):
        found = check.describe(block)
        raise TypeError(f"For 'recompute', 'block' must be a Cell or a function, but got {found}.")
    if context_fn is not None:
        raise ValueError("For 'recompute', 'context_fn' must be None: the second run is a graph.")
    if state.tapes and state.trace is None:
        return call_compiled(GraphCache.of(block), _as_region, (block, args, kwargs), {})
    return _as_region(block, args, kwargs)


def _as_region(block: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return apart(lambda: capturing(block)(*args, **kwargs))
