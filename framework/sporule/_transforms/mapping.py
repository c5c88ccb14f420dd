"""Calls a function on each row of some tensors and stacks the results, in one pass if it can."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sporule._capture.control import PathTracer
from sporule._core import trees
from sporule._core.frames import users_site
from sporule._core.graph_breaks import GraphBreak, MergeError
from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import stack
from sporule_compiler import primitives
from sporule_compiler.ir import constraints
from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.graph import Input, TensorType
from sporule_compiler.ir.regions import driver_of
from sporule_compiler.transforms.batching import batch, repeated
from sporule_compiler.transforms.effects import ReadSize


def map_rows(function: Callable[[list[Tensor]], Any], stacks: Sequence[Tensor]) -> Any:
    trace, site = state.trace, users_site("map")
    if trace is None or trace.merge_failures[site]:
        return row_by_row([function] * len(stacks[0]), stacks)
    values = list(map(trace.read, stacks))
    size = values[0].shape[0]
    complaint = ErrorTemplate(
        "the mapped axes differ in size: {}.", tuple(x.shape[0] for x in values)
    )
    values = [primitives.require_shape(x, (size, *x.shape[1:]), complaint) for x in values]
    tracer = PathTracer(trace, site, [function])
    inputs = [Input(TensorType(value.shape[1:], value.dtype))() for value in values]
    rows = list(map(trace.tensor, inputs))
    try:
        outcome = tracer.trace_path(lambda: function(rows))
    except MergeError:
        raise
    except GraphBreak as refusal:
        raise MergeError(refusal.reason, site, refusal.place) from None
    if outcome.error:
        raise outcome.error
    if outcome.changes or outcome.writes:
        raise MergeError("its rows share state that they change", site)
    drivers = list(map(driver_of, outcome.calls))
    if any(isinstance(driver, ReadSize) or driver.prints for driver in drivers):
        raise MergeError("its rows print, or have sizes that come from data", site)
    for constraint in outcome.constraints:
        constraints.record(constraint)
    leaves: list[Any] = []
    structure = trees.flatten(outcome.result, leaves)
    with outcome.installed():
        results, ends = list(map(trace.value_of_leaf, leaves)), list(map(trace.read, rows))
    stacked = batch([*results, *ends], outcome.calls, dict(zip(inputs, values)), size)
    for given, start, end in zip(stacks, inputs, ends):
        if end is not start:
            whole = stacked.get(end) or repeated(end, size)
            trace.write(given, primitives.with_shape(whole, trace.read(given).shape))
    tensors = (trace.tensor(stacked.get(x) or repeated(x, size)) for x in results)
    return trees.unflatten(structure, tensors)


def row_by_row(functions: Sequence[Callable[[list[Tensor]], Any]], stacks: Sequence[Tensor]) -> Any:
    sizes = (len(functions), *map(len, stacks))
    if len(set(sizes)) > 1 or not functions:
        raise ValueError(f"For 'vmap', the mapped axes are empty or differ in size: {sizes}.")
    results = [function([x[row] for x in stacks]) for row, function in enumerate(functions)]
    columns = zip(*map(trees.tensors_in, results), strict=True)
    return trees.map_tensors(lambda _: stack(next(columns)), results[0])
