"""Restates a graph, or one of its regions, in what the writer knows."""

from dataclasses import replace
from typing import NamedTuple

from sporule_compiler.exchange.onnx import (
    maths,
    operators,
    recurrent,
    sorting,
    suppression,
    updates,
)
from sporule_compiler.exchange.onnx.nodes import ON_HOST, unsupported
from sporule_compiler.exchange.portable import make_portable
from sporule_compiler.ir.constraints import collecting
from sporule_compiler.ir.dimensions import Atom, Dim, substitute, symbols_in
from sporule_compiler.ir.graph import Graph, Value, symbols_of
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.primitives import composites, contractions
from sporule_compiler.transforms.passes import simplify
from sporule_compiler.transforms.passes.complex_numbers import split_complex_numbers
from sporule_compiler.transforms.passes.dynamic_shapes import equalities, resolve_dynamic_shapes
from sporule_compiler.transforms.passes.long_scatters import widen_scatters
from sporule_compiler.transforms.passes.quantized import keep_quantized
from sporule_compiler.transforms.passes.rewrite import rewrite
from sporule_compiler.transforms.passes.staging import drop_custom_gradients
from sporule_runtime.dtypes import COMPLEX

_FOR_COMPOSITES = (
    operators.use_own_ops,
    recurrent.use_recurrent_ops,
    sorting.use_top_k,
    suppression.restate_suppression,
)


class Prepared(NamedTuple):
    graph: Graph
    # The sizes that have taken the place of some symbols.
    solved: dict[Atom, Dim]
    # Other sizes that the graph requires to be zero.
    zeros: set[Dim]


def _restate_composite(value: Value) -> Value | None:
    if not isinstance(value.primitive, composites.Composite):
        return None
    if any(0 in operand.shape for operand in value.operands):
        # Runtimes' ops are the likeliest to fail on empty tensors, and there is nothing to gain.
        needs_restating = composites.Suppression, composites.CombinedSuppression
        if not isinstance(value.primitive, needs_restating):
            return value.operands[0]
    return next(filter(None, (rule(value) for rule in _FOR_COMPOSITES)), value.operands[0])


def _expand_convolution(value: Value) -> Value | None:
    match value.primitive:
        case contractions.Convolution(geometry) | contractions.ConvolutionInputGradient(geometry):
            # The count of groups is an attribute, which cannot be dynamic.
            return None if isinstance(geometry.groups, int) else simplify.expand(value)
    return None


_FOR_PRIMITIVES = (
    simplify.drop_empty,
    _expand_convolution,
    updates.restate_updates,
    sorting.restate_sorting,
    maths.restate_maths,
)


def prepare(graph: Graph) -> Prepared:
    for call in graph.calls:
        assert isinstance(call.primitive, HostCall)
        types = (*(x.type for x in call.operands), *call.primitive.results)
        if any(type.dtype in COMPLEX for type in types):
            has_regions = bool(call.primitive.driver.regions)
            raise unsupported(call, "a complex number in control flow" if has_regions else ON_HOST)
    equal = [item for item in graph.constraints if item.relation == "=="]
    # A size that comes from data must not stand for one that is needed sooner.
    known = symbols_of(graph.inputs)
    early = tuple(item for item in equal if symbols_in(item.dim) <= known)
    # Some passes rebuild only what the outputs need.
    count = len(graph.outputs)
    graph = Graph(graph.inputs, graph.outputs + graph.calls, constraints=early)
    solved = equalities(graph, {})
    # What the rules require of sizes follows from what the graph does.
    with collecting():
        graph = rewrite(resolve_dynamic_shapes(graph), [drop_custom_gradients, _restate_composite])
        graph = keep_quantized(split_complex_numbers(graph), multiplies_integers=False)
        graph = make_portable(widen_scatters(graph), _FOR_PRIMITIVES)
    graph = replace(graph, outputs=graph.outputs[:count], calls=graph.outputs[count:])
    return Prepared(graph, solved, {substitute(item.dim, solved) for item in equal})
