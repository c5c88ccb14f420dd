"""Says in an error which layer of a network it came from."""

import contextlib
from collections.abc import Iterator
from typing import Any

from sporule._core.errors import amend
from sporule._core.state import state


def _sentences(network: Any) -> dict[int, str]:
    """For each Cell inside, by its id, a sentence that says where it is."""
    return {
        id(cell): f"In the layer '{path}' ({cell.cls_name}) of {network.cls_name}."
        for path, cell in network.cells_and_names()
        if path
    }


def name_layer(cell: Any, error: Exception) -> None:
    """Name the failed layer in an error. Each outer Cell replaces the path with a longer one."""
    if sentence := _sentences(cell).get(vars(error).setdefault("_layer", id(cell))):
        amend(error, sentence)


@contextlib.contextmanager
def tracing_layer(cell: Any) -> Iterator[None]:
    """Tell the trace which layer its ops are in, for the errors that only a running graph finds."""
    if (trace := state.trace) is None:
        yield
        return
    if id(cell) not in trace.layers:
        trace.layers = {id(cell): ""} | _sentences(cell) | trace.layers
    outer, trace.layer = trace.layer, trace.layers[id(cell)] or trace.layer
    try:
        yield
    finally:
        trace.layer = outer
