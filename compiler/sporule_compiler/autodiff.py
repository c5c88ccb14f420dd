"""Reverse-mode differentiation. Gradients are ordinary values, so they have gradients too."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value, ancestry
from sporule_compiler.ir.scope import originating
from sporule_compiler.primitives.markers import StopGradient
from sporule_compiler.primitives.views import Pad
from sporule_runtime.dtypes import BOOL


class _OlderThan:
    """The values made before `serial`. They cannot depend on anything made since."""

    def __init__(self, serial: int) -> None:
        self.serial = serial

    def __contains__(self, value: object) -> bool:
        return isinstance(value, Value) and value.serial < self.serial


def gradients(
    outputs: Sequence[Value], seeds: Sequence[Value], inputs: Sequence[Value]
) -> list[Value]:
    """The gradient, for each input, of the sum of `output * seed` over all the outputs."""
    values = ancestry(outputs, _OlderThan(min((value.serial for value in inputs), default=0)))
    wanted = set(inputs)
    affected = set(inputs)
    for value in values:
        blocks = value.dtype == BOOL or isinstance(value.primitive, StopGradient)
        if not blocks and not affected.isdisjoint(value.operands):
            affected.add(value)

    terms: defaultdict[Value, list[Value]] = defaultdict(list)
    for output, seed in zip(outputs, seeds):
        if output in affected and output.dtype != BOOL:
            terms[output].append(seed)
    found: dict[Value, Value] = {}
    for value in reversed(values):
        if value not in terms:
            continue
        with originating(value.origin):
            grad = _total(terms.pop(value))
            if value in wanted:
                found[value] = grad
            if affected.isdisjoint(value.operands):
                continue
            parts = value.primitive.vjp(grad, value, *value.operands)
        for operand, part in zip(value.operands, parts, strict=True):
            if part is not None and operand in affected and operand.dtype != BOOL:
                assert part.type == operand.type, (value, operand, part)
                terms[operand].append(part)
    return [found.get(value) or primitives.zeros_like(value) for value in inputs]


def _total(terms: list[Value]) -> Value:
    """Add up a value's gradients. Those of slices that tile an axis are joined, in linear time."""
    tiles: defaultdict[int, dict[object, Value]] = defaultdict(dict)
    for term in terms:
        match term:
            case Value(Pad(lows, shape, 0), [piece]):
                axes = [axis for axis, size in enumerate(shape) if size != piece.shape[axis]]
                if len(axes) == 1 and primitives.replaced(lows, axes[0]) == (0,) * (len(lows) - 1):
                    tiles[axes[0]][lows[axes[0]]] = term
    for axis, starting_at in tiles.items():
        chain, end = list[Value](), 0
        while end in starting_at:
            chain.append(starting_at.pop(end))
            end += chain[-1].operands[0].shape[axis]  # type: ignore[assignment]
        if len(chain) > 1 and end == chain[0].shape[axis]:
            joined = primitives.concatenate([term.operands[0] for term in chain], axis)
            for term in chain:
                terms.remove(term)
            terms.append(joined)
    return reduce(primitives.add, terms)
