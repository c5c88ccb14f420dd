"""Builds graphs from primitives, and runs them without the framework."""

import linecache

import numpy as np

from sporule_compiler.ir.constraints import collecting
from sporule_compiler.ir.graph import Graph, Input, TensorType, Value
from sporule_compiler.ir.interpreter import interpret
from sporule_compiler.pipeline.executable import Executable
from sporule_runtime.dtypes import FLOAT32
from sporule_runtime.memory import Array


def argument(*shape, dtype=FLOAT32):
    return Input(TensorType(shape, np.dtype(dtype)))()


def build(function, *shapes, dtype=FLOAT32):
    inputs = tuple(argument(*shape, dtype=dtype) for shape in shapes)
    with collecting() as (constraints, _):
        result = function(*inputs)
    outputs = (result,) if isinstance(result, Value) else tuple(result)
    return Graph(inputs, outputs, (), tuple(constraints))


def run(executable, *inputs):
    program = executable.bind([data.shape for data in inputs])
    outputs = program.run([Array.copy_of(data, data.dtype) for data in inputs])
    return [output.numpy() for output in outputs]


def whole_numbers(*shapes, dtype=FLOAT32):
    """Their sums and products are exact in any order, so results can be compared for equality."""
    generator = np.random.default_rng(0)
    return [generator.integers(-4, 5, shape).astype(dtype) for shape in shapes]


def inputs_for(graph):
    return whole_numbers(*(value.shape for value in graph.inputs), dtype=graph.inputs[0].dtype)


def assert_agrees(executable, inputs=None, tolerance=0):
    """Hold the kernels against the interpreter."""
    inputs = inputs or inputs_for(executable.graph)
    for found, wanted in zip(
        run(executable, *inputs), interpret(executable.graph, inputs), strict=True
    ):
        np.testing.assert_allclose(found, wanted, tolerance, tolerance, strict=True)


def compute(function, *inputs):
    graph = build(function, *(data.shape for data in inputs), dtype=inputs[0].dtype)
    return run(Executable(graph), *inputs)[0]


def kinds(graph):
    """The names of the primitives that a graph applies, in order."""
    values = (value for value in graph.values if value not in graph.inputs)
    return [type(value.primitive).__name__ for value in values]


def function_from(text, **scope):
    """The `program` that some source defines, with that source open to tracing."""
    path = f"<program {hash(text)}>"
    linecache.cache[path] = len(text), None, text.splitlines(keepends=True), path
    exec(compile(text, path, "exec"), scope)
    return scope["program"]
