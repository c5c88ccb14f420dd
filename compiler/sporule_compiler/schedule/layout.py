"""The order of each value's axes in memory, which is also the order of the loops over it.

Layouts flow forwards. A convolution's result is channels-last, and what is computed from it stays
so, because a transpose only renames axes.
"""

import functools
from collections.abc import Container
from typing import NamedTuple

from sporule_compiler.ir.dimensions import Dim, Shape, exact_quotient, hint_of
from sporule_compiler.ir.graph import Graph, Input, Value
from sporule_compiler.primitives.elementwise import Elementwise
from sporule_compiler.primitives.reductions import Reduce
from sporule_compiler.primitives.views import Broadcast, Concatenate, Reshape, View
from sporule_compiler.primitives.windows import Windows


class Layout(NamedTuple):
    # From the outermost axis to the innermost.
    order: tuple[int, ...]
    # How much it costs to read the value in another order: 1, or less for what is broadcast.
    weight: float = 1

    @property
    def is_row_major(self) -> bool:
        return self.order == tuple(range(len(self.order)))

    def strides(self, shape: Shape) -> Shape:
        strides: list[Dim] = [0] * len(shape)
        stride: Dim = 1
        for axis in reversed(self.order):
            strides[axis] = 0 if shape[axis] == 1 else stride
            stride = stride * shape[axis]
        return tuple(strides)


@functools.cache
def row_major(rank: int, weight: float = 1) -> Layout:
    return Layout(tuple(range(rank)), weight)


def reshape_groups(source: Shape, target: Shape) -> list[tuple[list[int], list[int]]]:
    """Pair the shortest runs of axes that hold the same elements. Unmatched 1s are left out."""
    sides = list(range(len(source))), list(range(len(target)))
    groups: list[tuple[list[int], list[int]]] = []
    while sides[0] and sides[1]:
        sizes = [source[sides[0][-1]], target[sides[1][-1]]]
        if sizes.count(1) == 1:
            sides[sizes.index(1)].pop()
            continue
        group = [sides[0].pop()], [sides[1].pop()]
        while sizes[0] != sizes[1] and (sides[0] or sides[1]):
            if isinstance(sizes[0], int) and isinstance(sizes[1], int):
                is_target_shorter = sizes[1] < sizes[0]
            else:
                is_target_shorter = exact_quotient(sizes[0], sizes[1]) is not None
            # The shorter run takes one more axis, unless it has none left.
            if not sides[0] or (is_target_shorter and sides[1]):
                side, shape = 1, target
            else:
                side, shape = 0, source
            group[side].insert(0, sides[side].pop())
            sizes[side] *= shape[group[side][0]]
        groups.insert(0, group)
    if any(source[axis] != 1 for axis in sides[0]) or any(target[axis] != 1 for axis in sides[1]):
        # The sizes agree only by a constraint, so nothing finer can be said.
        return [(list(range(len(source))), list(range(len(target))))]
    return groups


@functools.lru_cache(4096)
def _through_reshape(layout: Layout, source: Shape, target: Shape) -> Layout:
    if layout.is_row_major:
        return row_major(len(target), layout.weight)
    places: dict[int, int] = {}
    for source_axes, target_axes in reshape_groups(source, target):
        places |= dict.fromkeys(target_axes, max(map(layout.order.index, source_axes)))
    for axis in range(len(target)):
        places.setdefault(axis, places.get(axis - 1, -1))
    return Layout(tuple(sorted(places, key=lambda axis: (places[axis], axis))), layout.weight)


@functools.lru_cache(4096)
def _through_view(layout: Layout, view: View, source: Shape, rank: int) -> Layout:
    if isinstance(view, Broadcast):
        spanned = sum(size != 1 for size in source) / (rank + 1)
        return Layout(layout.order, min(layout.weight, spanned))
    driven: dict[int, list[int]] = {axis: [] for axis in range(rank)}
    for source_axis, item in enumerate(view.mapping(source)):
        for axis, _ in item.terms:
            driven[axis].append(layout.order.index(source_axis))
    # The taps of a window are few, so they go outermost and leave the vectors to a longer axis.
    taps = range(len(source), rank) if isinstance(view, Windows) else ()
    places = {axis: -1 if axis in taps or len(at) != 1 else at[0] for axis, at in driven.items()}
    return Layout(tuple(sorted(places, key=places.__getitem__)), layout.weight)


def choose_layouts(graph: Graph, results: Container[Value]) -> dict[Value, Layout]:
    """Choose each value's layout. The `results` leave the graph, so they are row-major."""
    layouts: dict[Value, Layout] = {}
    for value in graph.values:
        operands = [layouts[operand] for operand in value.operands]
        layout = row_major(value.ndim, 1 if operands else 0)
        match value.primitive:
            case Elementwise() | Concatenate() if value not in results:
                layout = operands[0]
                if operands.count(layout) < len(operands):
                    layout = max(operands, key=lambda item: (item.weight, not item.is_row_major))
            case Input(strides=None):
                layout = row_major(value.ndim)
            case Input(strides=tuple(strides)):
                steps = [-abs(hint_of(stride) or 0) for stride in strides]
                layout = Layout(tuple(sorted(layout.order, key=steps.__getitem__)))
            case _ if value in results:
                layout = row_major(value.ndim)
            case Reshape(shape):
                layout = _through_reshape(operands[0], value.operands[0].shape, shape)
            case View() as view:
                layout = _through_view(operands[0], view, value.operands[0].shape, value.ndim)
            case Reduce():
                layout = Layout(operands[0].order)
        layouts[value] = layout
    return layouts
