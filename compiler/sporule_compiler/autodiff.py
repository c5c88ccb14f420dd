"""Reverse-mode differentiation. Gradients are ordinary values, so they have gradients too."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from sporule_compiler import primitives
from sporule_compiler.ir.graph import Moment, Value, ancestry
from sporule_compiler.ir.regions import Compound, Extract
from sporule_compiler.ir.scope import originating
from sporule_compiler.primitives.markers import StopGradient
from sporule_compiler.primitives.views import Pad
from sporule_runtime.dtypes import BOOL


def gradients(
    outputs: Sequence[Value], seeds: Sequence[Value], inputs: Sequence[Value]
) -> list[Value]:
    """The gradient, for each input, of the sum of `output * seed` over all the outputs."""
    values = ancestry(outputs, Moment(min((value.serial for value in inputs), default=0), 0))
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
    extracted: defaultdict[Value, defaultdict[int, list[Value]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for value in reversed(values):
        primitive = value.primitive
        if value not in terms and value not in extracted:
            continue
        with originating(value.origin):
            if isinstance(primitive, Compound):
                given = extracted.pop(value)
                grads = [
                    _total(given[n]) if n in given else None for n in range(len(primitive.results))
                ]
                flags = [x in affected and x.dtype != BOOL for x in value.operands]
                parts = primitive.vjp_of_all(grads, flags, *value.operands)
            else:
                grad = _total(terms.pop(value))
                if value in wanted:
                    found[value] = grad
                if affected.isdisjoint(value.operands):
                    continue
                if isinstance(primitive, Extract):
                    extracted[value.operands[0]][primitive.position].append(grad)
                    continue
                parts = primitive.vjp(grad, value, *value.operands)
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
