"""Expansion into the primitives that back ends know, and rules that keep a result's bits."""

from sporule_compiler import primitives
from sporule_compiler.ir.graph import Graph, Number, Value
from sporule_compiler.ir.interpreter import evaluate_primitive
from sporule_compiler.primitives.elementwise import Cast, Divide, Elementwise, Multiply, Select
from sporule_compiler.primitives.reductions import Reduce
from sporule_compiler.primitives.sources import Constant
from sporule_compiler.primitives.views import Broadcast, Pad, Reshape, Slice, Transpose, View
from sporule_compiler.transforms.passes.rewrite import rewrite
from sporule_runtime.dtypes import FLOAT32, HALVES

# NumPy and the kernels agree to the bit on these, and only these are folded.
_EXACT_COST = 6


def uniform_number(value: Value) -> Number | None:
    """The number that every element of `value` is, if that is plain to see."""
    while isinstance(value.primitive, Broadcast | Reshape | Slice | Transpose):
        (value,) = value.operands
    return value.primitive.number if isinstance(value.primitive, Constant) else None


def expand(value: Value) -> Value | None:
    return value.primitive.expand(*value.operands)


def drop_empty(value: Value) -> Value | None:
    """An empty value needs no computing, and nothing can be read from one."""
    if 0 in value.shape and uniform_number(value) is None:
        return primitives.zeros_like(value)
    if isinstance(value.primitive, Reduce) and 0 in value.operands[0].shape:
        return primitives.full(value.shape, value.primitive.identity(value.dtype), value.dtype)
    return None


def fold_constants(value: Value) -> Value | None:
    primitive = value.primitive
    if not isinstance(primitive, Elementwise) or primitive.cost > _EXACT_COST:
        return None
    numbers = []
    for operand in value.operands:
        if (number := uniform_number(operand)) is None:
            return None
        numbers.append(Constant(number, operand.dtype).evaluate())
    result = evaluate_primitive(primitive, numbers, value.dtype).item()
    return primitives.full(value.shape, result, value.dtype)


def drop_neutral_operations(value: Value) -> Value | None:
    match value:
        case Value(Multiply() | Divide(), [a, b]) if uniform_number(b) == 1:
            return a
        case Value(Multiply(), [a, b]) if uniform_number(a) == 1:
            return b
        case Value(Select(), [condition, a, b]) if uniform_number(condition) is not None:
            return a if uniform_number(condition) else b
        case Value(Cast(dtype), [Value(Cast(wide), [source])]) if source.dtype == dtype:
            return source if dtype in HALVES and wide == FLOAT32 else None
        case Value(Reduce(), [source]) if source.shape == value.shape:
            return source
    return None


def drop_identity_views(value: Value) -> Value | None:
    match value:
        case Value(Reshape(), [source]) if source.shape == value.shape:
            return source
        case Value(View() as view, [source]) if source.shape == value.shape:
            maps = enumerate(view.mapping(source.shape))
            if all(item.terms == ((axis, 1),) and item.offset == 0 for axis, item in maps):
                return source
    return None


def merge_views(value: Value) -> Value | None:
    match value:
        case Value(Reshape(shape), [Value(Reshape(), [source])]):
            return Reshape(shape)(source)
        case Value(Transpose(outer), [Value(Transpose(inner), [source])]):
            return primitives.transpose(source, [inner[axis] for axis in outer])
        case Value(Pad(lows, shape, fill), [source]) if repr(uniform_number(source)) == repr(fill):
            return primitives.full(shape, fill, value.dtype)
        case Value(Pad(lows, shape) as pad, [source]):
            if not any(item.guarded for item in pad.mapping(source.shape)):
                return Slice(tuple(-low for low in lows), (1,) * len(shape), shape)(source)
    return None


def simplify(graph: Graph) -> Graph:
    rules = [drop_empty, expand, fold_constants, drop_neutral_operations]
    return rewrite(graph, [*rules, drop_identity_views, merge_views])
