"""A scatter may add any number of terms to one place, so it adds float32 in float64."""

from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import hint_of, product
from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.primitives import Gather, Scatter, add, cast
from sporule_compiler.primitives.views import Broadcast
from sporule_compiler.transforms.passes.rewrite import rewrite
from sporule_runtime.dtypes import FLOAT32, FLOAT64, INT64

# A base that is this many times larger than the updates is not widened whole.
_SPARSE_FROM = 8


def _widened(value: Value) -> Value | None:
    match value:
        case Value(Scatter(sources, combine) as scatter, [base, updates, *at]) if combine == add:
            free = [axis for axis in range(updates.ndim) if axis not in sources]
            if value.dtype != FLOAT32 or product(updates.shape[axis] for axis in free) == 1:
                return None
            sizes = hint_of(base.size), hint_of(updates.size)
            is_sparse = (sizes[0] or 0) > _SPARSE_FROM * (sizes[1] or 1)
            if is_sparse and (keys := _keys(scatter, base, at, free)):
                return _by_touched_places(scatter, base, updates, at, keys, free)
            return cast(scatter(cast(base, FLOAT64), cast(updates, FLOAT64), *at), FLOAT32)
    return None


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


def widen_scatters(graph: Graph) -> Graph:
    return rewrite(graph, [_widened]) if graph.uses(Scatter) else graph
