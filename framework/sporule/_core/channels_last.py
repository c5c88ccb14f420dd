"""Eager results that stay channels-last, as convolutions make them, until something could tell.

Such a tensor keeps its memory in `_channels_last`, where only ops that read it look. A view, a
write or NumPy makes it row-major first, so what shares memory never depends on the layout.
"""

from __future__ import annotations

import dataclasses
import functools

from sporule._core.copies import copy_of
from sporule._core.state import live_tapes
from sporule_compiler.ir.dimensions import hint_of
from sporule_compiler.ir.graph import Graph, Input, Value
from sporule_compiler.primitives import move_axis
from sporule_compiler.primitives.contractions import Convolution, ConvolutionInputGradient
from sporule_compiler.schedule.roots import strided_base
from sporule_runtime.memory import Array, ArrayLayout


def _is_channels_last(x: Value) -> bool:
    strides = x.primitive.strides if isinstance(x.primitive, Input) else None
    return strides is not None and x.ndim > 3 and strides[1] == 1 < (hint_of(strides[-1]) or 0)


def with_images_turned(graph: Graph) -> tuple[Graph, list[int]]:
    """The graph of an op with the channels of its images last, and those results' positions."""
    if with_images_turned not in graph.derived:
        sources = [x for x in graph.inputs if _is_channels_last(x)]
        if graph.uses(Convolution, ConvolutionInputGradient):
            sources = list(graph.results)
        # The layout sets the order of later sums, so the batch's size must have no say in it.
        kinds = {(x.ndim, x.shape[1:2]) for x in sources if x.ndim > 3}
        # A plain copy is what `contiguous` asks for.
        images = [
            position
            for position, x in enumerate(graph.results)
            if (x.ndim, x.shape[1:2]) in kinds and strided_base(x).operands
        ]
        outputs = [move_axis(x, 1, -1) if n in images else x for n, x in enumerate(graph.outputs)]
        turned = dataclasses.replace(graph, outputs=tuple(outputs)) if images else None
        graph.derived[with_images_turned] = turned, images
    turned, images = graph.derived[with_images_turned]
    return turned or graph, images


@functools.lru_cache(1024)
def _turned_back(layout: ArrayLayout) -> ArrayLayout:
    shape, strides = ((x[0], x[-1], *x[1:-1]) for x in (layout.shape, layout.strides))
    return ArrayLayout.of(shape, layout.dtype, strides)


def turned_back(array: Array) -> Array:
    return Array(array.storage, array.address, _turned_back(array.layout))


def row_major(array: Array) -> Array:
    """A copy, which takes the array's place on every tape."""
    copy = copy_of(array)
    for reference in live_tapes.copy():
        if tape := reference():
            tape.substitute(array, copy)
    return copy
