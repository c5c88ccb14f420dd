"""How much a nest computes and moves, and for which of the user's ops."""

import dataclasses
import math
from collections.abc import Sequence

from sporule_compiler.ir.dimensions import Sizes, evaluate, evaluate_all, product
from sporule_compiler.primitives.elementwise import Elementwise
from sporule_compiler.primitives.reductions import Reduce
from sporule_compiler.primitives.winograd import WinogradWeightGradient
from sporule_compiler.schedule.nest import Buffer, Nest
from sporule_runtime.timeline import Work


def kind_of(nest: Nest) -> str:
    kinds = {"product": nest.factors, "row walk": nest.walks_rows, "scatter": nest.scatters}
    usual = "reduction" if nest.reduction else "elementwise"
    return next((kind for kind, applies in kinds.items() if applies), usual)


def operators_of(nest: Nest) -> tuple[str, ...]:
    return tuple(dict.fromkeys(origin.title for origin in nest.origins if origin.operator))


def packing_of(nest: Nest, sizes: Sizes, side: int = 1) -> Work:
    """The work of a launch that only prepares one of a product's factors, or adds up its parts."""
    assert nest.factors is not None
    work, (buffer, _, *groups) = work_of([nest], sizes), nest.factors[side]
    shape = evaluate_all([product(size for size, _ in axes) for axes in groups], sizes)
    nbytes = 2 * math.prod(shape) * buffer.type.dtype.itemsize
    return dataclasses.replace(work, kind="packing", shape=shape, nbytes=nbytes, operations=0)


def work_of(nests: Sequence[Nest], sizes: Sizes, launches: int = 1, kind: str = "chain") -> Work:
    """`kind` is for several nests. The work's subject has each one's share of the operations."""
    shapes, nbytes, operations = zip(*(_amounts(nest, sizes) for nest in nests))
    origins = [origin for nest in nests for origin in nest.origins]
    place = next((origin.place for origin in origins if origin.file), "")
    kind = kind_of(nests[0]) if len(nests) == 1 else kind
    operators = tuple(dict.fromkeys(name for nest in nests for name in operators_of(nest)))
    shares = {nest: (n + 1) / (sum(operations) + len(nests)) for nest, n in zip(nests, operations)}
    amounts = sum(nbytes) // launches, sum(operations) // launches
    return Work(kind, operators, place, shapes[-1], *amounts, (shares, sizes))


def _amounts(nest: Nest, sizes: Sizes) -> tuple[tuple[int, ...], int, int]:
    """A nest's shape, bytes and operations."""
    shape = evaluate_all([axis.size for axis in nest.axes], sizes)
    points = evaluate(product(shape), sizes)
    touched: dict[Buffer, int] = {}
    for term in nest.terms:
        if term.buffer and term.at:
            spanned = (size for size, step in zip(shape, term.at.steps) if step != 0)
            count = points if term.operands else evaluate(product(spanned), sizes)
            touched[term.buffer] = touched.get(term.buffer, 0) + count
    each = sum(isinstance(term.operation, Elementwise | Reduce) for term in nest.terms)
    for factor in nest.factors or ():
        axes = *factor.batch, *factor.free, *factor.depth
        touched[factor.buffer] = evaluate(product(size for size, _ in axes), sizes)
    touched.update((x, evaluate(product(x.type.shape), sizes)) for x in nest.scales)
    if nest.factors:
        # Winograd's method is credited with the multiplications of the plain one.
        parts = nest.winograd.parts if isinstance(nest.winograd, WinogradWeightGradient) else 1
        shape += (evaluate(product(size for size, _ in nest.factors[1].depth) // parts, sizes),)
        each += 2 * shape[-1]
    nbytes = sum(
        min(count, evaluate(product(buffer.type.shape), sizes)) * buffer.type.dtype.itemsize
        for buffer, count in touched.items()
    )
    return shape, nbytes, points * each
