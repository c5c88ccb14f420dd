"""Copies of arrays, and copies that wait until they are needed.

An op that updates a variable, such as `Assign` or `Adam`, also returns a copy of it. That is seldom
read, and making it can cost far more than the update does.
"""

from __future__ import annotations

import dataclasses
import functools
import weakref

from sporule._core.state import process
from sporule_compiler.ir.graph import Graph, Input, TensorType, Value
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.primitives.markers import Marker
from sporule_runtime.memory import Array, ArrayLayout, devices


@functools.lru_cache(256)
def _copying(layout: ArrayLayout) -> Graph:
    x = Input(TensorType(layout.shape, layout.dtype), layout.strides)()
    return Graph((x,), (x,))


def copy_of(array: Array) -> Array:
    """A row-major copy, of which no tape hears."""
    program = Executable.of(_copying(array.layout), process.options).bound_for([array])
    assert program is not None
    return program.run([array])[0]


class LateCopy:
    """A call gives the copy. It is made at the first, or else just before the original changes."""

    def __init__(self, original: Array) -> None:
        self.layout, storage = original.layout, original.storage
        self._original: Array | None = original
        self._made = list[Array]()
        # NumPy, or another library on a GPU, could change it unseen. A small view holds much else.
        if devices or storage.is_lent() or storage.nbytes > 2 * self.layout.nbytes:
            self()
        else:
            storage.copiers = [*storage.copiers, weakref.ref(self)]

    def __call__(self) -> Array:
        # If two threads make it, the first to finish was done before any write began.
        if original := self._original:
            self._made.append(copy_of(original))
            self._original = None
        return self._made[0]


def _unmarked(value: Value) -> Value:
    return _unmarked(value.operands[0]) if isinstance(value.primitive, Marker) else value


def without_copies(graph: Graph) -> tuple[Graph, dict[int, int]]:
    """The graph less the results that repeat an updated input, and the input for each of those."""
    updated = dict(zip(map(_unmarked, graph.outputs[len(graph.results) :]), graph.updates))
    found = {n: updated[x] for n, x in enumerate(map(_unmarked, graph.results)) if x in updated}
    outputs = tuple(x for n, x in enumerate(graph.outputs) if n not in found)
    return dataclasses.replace(graph, outputs=outputs) if found else graph, found
