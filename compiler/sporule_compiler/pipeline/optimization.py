"""Runs the optimising passes in order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from sporule_compiler.ir.dimensions import Atom, Dim
from sporule_compiler.ir.graph import Graph
from sporule_compiler.pipeline.options import Options
from sporule_compiler.transforms.passes import winograd
from sporule_compiler.transforms.passes.attention import prepare_attention
from sporule_compiler.transforms.passes.complex_numbers import split_complex_numbers
from sporule_compiler.transforms.passes.dynamic_shapes import resolve_dynamic_shapes
from sporule_compiler.transforms.passes.halves import keep_halves
from sporule_compiler.transforms.passes.long_scatters import widen_scatters
from sporule_compiler.transforms.passes.quantized import keep_quantized
from sporule_compiler.transforms.passes.simplify import simplify
from sporule_runtime.dtypes import BFLOAT16, HALVES


def run_passes(
    graph: Graph, assumed: Mapping[Atom, Dim], options: Options
) -> Iterator[tuple[str, Graph]]:
    """The graph after each pass, with the pass's name."""
    yield "shapes", (graph := resolve_dynamic_shapes(graph, assumed))
    yield "complex_numbers", (graph := split_complex_numbers(graph))
    yield "quantized", (graph := keep_quantized(graph))
    if not options.device and options.use_winograd:
        yield "winograd", (graph := winograd.use_winograd(graph))
    yield "simplify", (graph := simplify(widen_scatters(graph, sorts=not options.device)))
    yield "attention", (graph := prepare_attention(graph, by_sample=options.device is not None))
    if options.device:
        yield "halves", keep_halves(graph, HALVES, widens_right=False)
    else:
        multiplied = [BFLOAT16] if options.target.multiplies_bfloat16 else []
        yield "halves", keep_halves(graph, multiplied, widens_right=True)
