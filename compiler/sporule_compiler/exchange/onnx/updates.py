"""Restates writes to slices, and the scatters that ONNX's own cannot do."""

from sporule_compiler import primitives
from sporule_compiler.exchange.portable import with_order_kept, with_order_restored
from sporule_compiler.ir.dimensions import Shape
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import Gather, Scatter, cast
from sporule_compiler.primitives.elementwise import Elementwise
from sporule_compiler.primitives.updates import UpdateSlice
from sporule_compiler.transforms.scanning import Values, scan
from sporule_runtime.dtypes import FLOAT64, FLOATS, INT64, UINT64

# ONNX's name for each way to combine that it has.
REDUCTIONS: dict[Elementwise | None, str] = {
    None: "none",
    primitives.add: "add",
    primitives.multiply: "mul",
    primitives.maximum: "max",
    primitives.minimum: "min",
}


def _spliced(base: Value, part: Value, starts: Shape, axis: int = 0) -> Value:
    """`base` with `part` at `starts`. Their shapes may differ only from `axis` on."""
    if axis == base.ndim:
        return part
    start, count, size = starts[axis], part.shape[axis], base.shape[axis]
    before, middle, after = primitives.split(base, axis, (start, count, size - start - count))
    pieces = before, _spliced(middle, part, starts, axis + 1), after
    return primitives.concatenate([x for x in pieces if x.shape[axis] != 0], axis)


def _one_by_one(scatter: Scatter, combine: Elementwise, base: Value, *given: Value) -> Value:
    def step(carried: Values, rows: Values, constants: Values) -> tuple[Values, Values]:
        (old,), (update, *places), sources = carried, rows, (None,) * base.ndim
        return [Scatter(sources)(old, combine(Gather(sources)(old, *places), update), *places)], []

    updates, indices = given[0], iter(given[1:])
    at = (
        next(indices) if axis is None else primitives.iota(updates.shape, (axis,))
        for axis in scatter.sources
    )
    rows = [primitives.reshape(x, (updates.size, 1)) for x in (updates, *at)]
    return scan(step, [base], rows, saves=False)[0][0]


def _combined(
    scatter: Scatter, combine: Elementwise, base: Value, updates: Value, *at: Value
) -> Value | None:
    if combine == primitives.divide:
        ones, product = primitives.full(base.shape, 1, FLOAT64), primitives.multiply
        divisors = Scatter(scatter.sources, product)(ones, cast(updates, FLOAT64), *at)
        return cast(cast(base, FLOAT64) / divisors, base.dtype)
    if combine not in REDUCTIONS:
        return _one_by_one(scatter, combine, base, updates, *at)
    if base.dtype == UINT64 and combine in (primitives.add, primitives.multiply):
        return cast(scatter(cast(base, INT64), cast(updates, INT64), *at), UINT64)
    if base.dtype in FLOATS or (wide := with_order_kept(base)) is base:
        return None
    return with_order_restored(scatter(wide, with_order_kept(updates), *at), base.dtype)


def restate_updates(value: Value) -> Value | None:
    match value:
        case Value(UpdateSlice(starts, steps), [base, part]) if set(steps) == {1}:
            return base if 0 in part.shape else _spliced(base, part, starts)
        case Value(Scatter(_, combine) as scatter, operands) if combine:
            return _combined(scatter, combine, *operands)
    return None
