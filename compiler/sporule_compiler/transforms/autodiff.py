"""Reverse-mode differentiation. Gradients are ordinary values, so they have gradients too."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value, ancestors
from sporule_compiler.ir.regions import Compound, Extract, HostCall
from sporule_compiler.ir.scope import originating
from sporule_compiler.ir.timestamps import Timestamp
from sporule_compiler.primitives.contractions import MatMul
from sporule_compiler.primitives.elementwise import Divide, Multiply, Transcendental
from sporule_compiler.primitives.markers import RowSparse, StopGradient, materialize, row_sparse
from sporule_compiler.primitives.views import Pad, Transpose
from sporule_runtime.dtypes import BOOL, COMPLEX, FLOATS, INT32

_ANALYTIC = Multiply, Divide, Transcendental, MatMul
_TURN = Transpose((1, 0))
_MANY_PRODUCTS = 4


class _Term(NamedTuple):
    """One contribution to a value's gradient.

    A region gives zeros for what the path that ran did not use. Such zeros may turn to NaN on their
    way back, which eager code would never have computed. `is_unused` is true at run time if that
    may be so.
    """

    grad: Value
    is_unused: Value | None = None

    @staticmethod
    def from_region(grad: Value) -> _Term:
        if grad.dtype not in FLOATS:
            return _Term(grad)
        used = primitives.cast(primitives.not_equal(grad, 0), INT32)
        count = primitives.reshape(primitives.reduce_max(used, range(grad.ndim)), ())
        return _Term(grad, count < 1)

    def cleaned(self) -> Value:
        grad = self.grad
        if self.is_unused is None or grad.dtype not in FLOATS:
            return grad
        return primitives.select(self.is_unused & primitives.not_equal(grad, grad), 0, grad)


def _joined(terms: list[_Term]) -> _Term:
    if len(terms) == 1:
        return terms[0]
    flags_of_terms = dict.fromkeys(term.is_unused for term in terms)
    if len(flags_of_terms) == 1:
        return _Term(_total([term.grad for term in terms]), *flags_of_terms)
    is_unused = (
        None
        if None in flags_of_terms
        else reduce(primitives.bitwise_and, filter(None, flags_of_terms))
    )
    return _Term(_total([term.cleaned() for term in terms]), is_unused)


def gradients(
    outputs: Sequence[Value],
    seeds: Sequence[Value],
    inputs: Sequence[Value],
    in_region: bool = False,
) -> list[Value]:
    """The gradient, for each input, of the sum of `output * seed` over all the outputs."""
    values = ancestors(outputs, Timestamp(min((value.serial for value in inputs), default=0), 0))
    wanted = set(inputs)
    affected = set(inputs)
    for value in values:
        blocks = value.dtype == BOOL or isinstance(value.primitive, StopGradient)
        if not blocks and not affected.isdisjoint(value.operands):
            affected.add(value)

    terms: defaultdict[Value, list[_Term]] = defaultdict(list)
    for output, seed in zip(outputs, seeds):
        if output in affected and output.dtype != BOOL:
            terms[output].append(_Term.from_region(seed) if in_region else _Term(seed))
    found: dict[Value, Value] = {}
    extracted: defaultdict[Value, defaultdict[int, list[Value]]] = defaultdict(
        lambda: defaultdict(list)
    )
    # One object for each call of an op, as in the forward pass, so that calls can be told apart.
    forward = {id(value.origin): value.origin for value in values}
    origins = {key: origin._replace(is_gradient=True) for key, origin in forward.items()}
    for value in reversed(values):
        primitive, is_unused = value.primitive, None
        if value not in terms and value not in extracted:
            continue
        with originating(origins[id(value.origin)]):
            if isinstance(primitive, Compound):
                given = extracted.pop(value)
                grads = [
                    _total(given[n]) if n in given else None for n in range(len(primitive.results))
                ]
                flags = [x in affected and x.dtype != BOOL for x in value.operands]
                parts = primitive.vjp_of_all(grads, flags, *value.operands)
            else:
                grad, is_unused = term = _joined(terms.pop(value))
                if value in wanted:
                    found[value] = term.cleaned()
                if affected.isdisjoint(value.operands):
                    continue
                if isinstance(primitive, Extract):
                    extracted[value.operands[0]][primitive.position].append(term.cleaned())
                    continue
                parts = _vjp(value, grad)
            for operand, part in zip(value.operands, parts, strict=True):
                if part is not None and operand in affected and operand.dtype != BOOL:
                    assert part.type == operand.type, (value, operand, part)
                    # What goes no further back has no way to turn to NaN.
                    needs_flag = isinstance(primitive, HostCall) and _goes_on(operand, affected)
                    term = _Term.from_region(part) if needs_flag else _Term(part, is_unused)
                    terms[operand].append(term)
    return [found.get(value) or primitives.zeros_like(value) for value in inputs]


def _vjp(value: Value, grad: Value) -> Gradients:
    primitive = value.primitive
    if value.dtype not in COMPLEX or not isinstance(primitive, _ANALYTIC):
        return primitive.vjp(grad, value, *value.operands)
    # The rule multiplies by the derivative, and a complex gradient needs its conjugate.
    parts = primitive.vjp(primitives.conjugate(grad), value, *value.operands)
    return [None if part is None else primitives.conjugate(part) for part in parts]


def _goes_on(value: Value, affected: set[Value]) -> bool:
    return not isinstance(value.primitive, Extract) and not affected.isdisjoint(value.operands)


def _total(terms: list[Value]) -> Value:
    """Add up a value's gradients. Those of slices that tile an axis are joined, in linear time."""
    if len(terms) > 1 and all(isinstance(term.primitive, RowSparse) for term in terms):
        whole, *parts = map(list, zip(*(term.operands for term in terms)))
        return row_sparse(_total(whole), *(primitives.concatenate(part, 0) for part in parts))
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
    return _sum(terms)


def _sum(terms: list[Value]) -> Value:
    """Of many products, as a weight gets from an unrolled loop, each adds to the total so far.

    Fused into one sum at the end, they would all have to wait in memory.
    """
    if len(terms) >= _MANY_PRODUCTS:
        if all(term.primitive == _TURN for term in terms):
            return _TURN(_sum([term.operands[0] for term in terms]))
        if all(isinstance(term.primitive, MatMul) for term in terms):
            return reduce(lambda total, term: materialize(total) + term, terms)
    return reduce(primitives.add, terms)
