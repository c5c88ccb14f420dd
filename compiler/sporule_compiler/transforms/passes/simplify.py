"""Expansion into the primitives that back ends know, and rules that keep a result's bits."""

import functools
import math

from sporule_compiler import primitives
from sporule_compiler.ir.graph import Graph, Number, Primitive, Value
from sporule_compiler.ir.interpreter import evaluate_primitive
from sporule_compiler.primitives.elementwise import Cast, Divide, Elementwise, Multiply, Select
from sporule_compiler.primitives.reductions import Reduce
from sporule_compiler.primitives.sources import Constant
from sporule_compiler.primitives.views import Broadcast, Pad, Reshape, Slice, Transpose, View
from sporule_compiler.transforms.passes.rewrite import Rule, rewrite
from sporule_runtime.dtypes import FLOAT32, HALVES

# NumPy and the kernels agree to the bit on these, and only these are folded.
_EXACT_COST = 6
_REPEATING = Broadcast, Reshape, Slice, Transpose


def uniform_number(value: Value) -> Number | None:
    """The number that every element of `value` is, if that is plain to see."""
    while isinstance(value.primitive, _REPEATING):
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
    operands = value.operands
    match value.primitive:
        case Multiply() | Divide() if uniform_number(operands[1]) == 1:
            return operands[0]
        case Multiply() if uniform_number(operands[0]) == 1:
            return operands[1]
        case Select() if (condition := uniform_number(operands[0])) is not None:
            return operands[1 if condition else 2]
        case Cast(dtype) if dtype in HALVES and operands[0].primitive == Cast(FLOAT32):
            (source,) = operands[0].operands
            return source if source.dtype == dtype else None
        case Reduce() if operands[0].shape == value.shape:
            return operands[0]
    return None


def multiply_by_reciprocal(value: Value) -> Value | None:
    """The reciprocal of a power of two is exact, and a product is several times quicker."""
    dividend, divisor = value.operands
    number = uniform_number(divisor)
    if isinstance(number, float) and 2**-14 <= number <= 2**14 and math.frexp(number)[0] == 0.5:
        return dividend * (1 / number)
    return None


def drop_identity_views(value: Value) -> Value | None:
    if not value.operands or (source := value.operands[0]).shape != value.shape:
        return None
    match value.primitive:
        case Reshape():
            return source
        case View() as view:
            maps = enumerate(view.mapping(source.shape))
            if all(item.terms == ((axis, 1),) and item.offset == 0 for axis, item in maps):
                return source
    return None


def merge_views(value: Value) -> Value | None:
    if not value.operands:
        return None
    source = value.operands[0]
    match value.primitive, source.primitive:
        case Reshape() as reshape, Reshape():
            return reshape(*source.operands)
        case Transpose(outer), Transpose(inner):
            return primitives.transpose(source.operands[0], [inner[axis] for axis in outer])
        case Pad(lows, shape, fill) as pad, _:
            if repr(uniform_number(source)) == repr(fill):
                return primitives.full(shape, fill, value.dtype)
            if not any(item.guarded for item in pad.mapping(source.shape)):
                return Slice(tuple(-low for low in lows), (1,) * len(shape), shape)(source)
    return None


@functools.cache
def _rules_for(kind: type[Primitive]) -> list[Rule]:
    rules: dict[Rule, bool] = {
        drop_empty: True,
        expand: kind.expand is not Primitive.expand,
        fold_constants: issubclass(kind, Elementwise),
        drop_neutral_operations: issubclass(kind, Multiply | Divide | Select | Cast | Reduce),
        multiply_by_reciprocal: issubclass(kind, Divide),
        drop_identity_views: issubclass(kind, Reshape | View),
        merge_views: issubclass(kind, Reshape | Transpose | Pad),
    }
    return [rule for rule, may_apply in rules.items() if may_apply]


def _simplified(value: Value) -> Value | None:
    for rule in _rules_for(type(value.primitive)):  # type: ignore[arg-type]
        if (replacement := rule(value)) is not None:
            return replacement
    return None


def simplify(graph: Graph) -> Graph:
    return rewrite(graph, [_simplified])
