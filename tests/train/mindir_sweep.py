"""Runs networks through MindIR in the graph interpreter, which compiles no kernel."""

import sporule as ms
from sporule import Tensor, nn
from sporule._mindir import writing
from sporule_compiler.ir.interpreter import interpret
from tests.ops.harness import Network, is_float, leaves


def traced(network, arrays):
    """The plan, with a symbol for each size that a GraphCell's file leaves dynamic."""
    return writing.trace(network, list(map(Tensor, arrays)), network._declared_inputs or {})


def interpreted(network, arrays):
    plan = traced(network, arrays)
    outputs = interpret(plan.graph, [*arrays, *(x.asnumpy() for x in plan.captured)])
    return outputs[: len(plan.graph.results)]


def reloaded(network, examples, folder, **options):
    ms.export(network, *examples, file_name=folder / "a", file_format="MINDIR", **options)
    return nn.GraphCell(ms.load(folder / "a.mindir"))


def loaded_case(case, folder, is_dynamic=False):
    axes = {f"input_{n}": range(x.ndim) for n, x in enumerate(case.arrays) if is_dynamic}
    return reloaded(Network(case.function()), map(Tensor, case.arrays), folder, dynamic_axes=axes)


def gradients(function, case):
    """The gradient for each float input, with the case's cotangents."""
    floats, count = list(map(is_float, case.expected)), len(case.arrays)

    def weighted(*tensors):
        results = [x for x, wanted in zip(leaves(function(*tensors[:count])), floats) if wanted]
        return tuple(x * cotangent for x, cotangent in zip(results, tensors[count:]))

    positions = tuple(n for n, array in enumerate(case.arrays) if is_float(array))
    return interpreted(Network(ms.grad(weighted, positions)), case.arrays + case.cotangents)
