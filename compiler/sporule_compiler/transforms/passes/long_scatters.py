"""A scatter may add any number of terms to one place, so it adds float32 in float64."""

from functools import partial

from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import always_ordered, hint_of, product
from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.primitives import Gather, Scatter, add, cast, place_index
from sporule_compiler.primitives.views import Broadcast
from sporule_compiler.transforms.passes.rewrite import rewrite
from sporule_runtime.dtypes import FLOAT32, FLOAT64, INT64

# A base that is this many times larger than the updates is not widened whole.
_SPARSE_FROM = 8
# Sorting the places pays for rows this long.
_SORTED_ROW = 64


def _widened(value: Value, sorts: bool) -> Value | None:
    match value:
        case Value(Scatter(sources, combine, False) as scatter, [base, updates, *at]):
            free = [axis for axis in range(updates.ndim) if axis not in sources]
            count = product(updates.shape[axis] for axis in free)
            if combine != add or value.dtype != FLOAT32 or count == 1:
                return None
            sizes = hint_of(base.size), hint_of(updates.size)
            is_sparse = (sizes[0] or 0) > _SPARSE_FROM * (sizes[1] or 1)
            # Sorting stores the updates whole, which must cost no more than float64 would have.
            # To make a matrix of a sparse base could take a copy of it.
            saves = base.ndim == 2 if is_sparse else always_ordered(updates.size, 2 * base.size)
            sorts = sorts and saves and _adds_long_rows(scatter, base, updates)
            if (sorts or is_sparse) and (keys := _keys(scatter, base, at, free)):
                if sorts:
                    return _in_sorted_order(base, updates, _flat(keys), len(at))
                return _by_touched_places(scatter, base, updates, at, keys, free)
            return cast(scatter(cast(base, FLOAT64), cast(updates, FLOAT64), *at), FLOAT32)
    return None


def _adds_long_rows(scatter: Scatter, base: Value, updates: Value) -> bool:
    """Whether the indices choose along the first axes, and the updates span all the others."""
    depth = scatter.sources.count(None)
    row = base.shape[depth:]
    first = updates.ndim - len(row)
    is_whole = (
        scatter.sources[depth:] == (*range(first, updates.ndim),) and updates.shape[first:] == row
    )
    return is_whole and always_ordered(_SORTED_ROW, product(row))


def _keys(scatter: Scatter, base: Value, at: list[Value], free: list[int]) -> Value | None:
    """A number for the slice that each index chooses, if it is one slice along the other axes."""
    keys = primitives.constant(0, INT64)
    sizes = [size for size, source in zip(base.shape, scatter.sources) if source is None]
    for size, index in zip(sizes, at):
        while isinstance(index.primitive, Broadcast):
            (index,) = index.operands
        if any(index.shape[axis] != 1 for axis in range(index.ndim) if axis not in free):
            return None
        keys = keys * primitives.constant(size, INT64) + index
    shape = [size if axis in free else 1 for axis, size in enumerate(at[0].shape)]
    return primitives.broadcast_to(keys, shape)


def _in_sorted_order(base: Value, updates: Value, keys: Value, depth: int) -> Value:
    """The same bits with no copy in float64, since the kernel finishes one row at a time."""
    rows, length = product(base.shape[:depth]), product(base.shape[depth:])
    shape, order = (keys.size, length), primitives.sorting_order(keys)
    terms = Gather((None, 1))(primitives.reshape(updates, shape), place_index(order, shape, 0))
    places = place_index(Gather((None,))(keys, order), shape, 0)
    matrix = primitives.reshape(base, (rows, length))
    return primitives.reshape(Scatter((None, 1), add, True)(matrix, terms, places), base.shape)


def _by_touched_places(
    scatter: Scatter, base: Value, updates: Value, at: list[Value], keys: Value, free: list[int]
) -> Value:
    """The same bits, at the cost of the updates alone."""
    groups = primitives.reshape(primitives.group_numbers(_flat(keys)), keys.shape)
    groups = primitives.broadcast_to(groups, updates.shape)
    followed = [axis for axis in range(updates.ndim) if axis not in free]
    sources, shape = (None, *followed), (keys.size, *(updates.shape[axis] for axis in followed))
    old = cast(Gather(scatter.sources)(base, *at), FLOAT64)
    start = Scatter(sources)(primitives.full(shape, 0, FLOAT64), old, groups)
    sums = Scatter(sources, add)(start, cast(updates, FLOAT64), groups)
    return Scatter(scatter.sources)(base, cast(Gather(sources)(sums, groups), FLOAT32), *at)


def _flat(x: Value) -> Value:
    return primitives.reshape(x, (x.size,))


def widen_scatters(graph: Graph, sorts: bool = False) -> Graph:
    """Only the CPU has a kernel for the scatters that this makes if it `sorts`."""
    return rewrite(graph, [partial(_widened, sorts=sorts)]) if graph.uses(Scatter) else graph
