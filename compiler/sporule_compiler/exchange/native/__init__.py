"""Writes a graph as an object file with a C interface, its header, and a file of weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sporule_compiler.exchange.native.header import header
from sporule_compiler.exchange.native.interface import Interface
from sporule_compiler.exchange.native.module import Module
from sporule_compiler.exchange.native.programs import programs_of, refusal_of
from sporule_compiler.exchange.native.signature import Signature
from sporule_compiler.exchange.native.weights import Weights
from sporule_compiler.pipeline.executable import Executable
from sporule_runtime.memory import Array


class NativeFiles(NamedTuple):
    object_code: bytes
    header: str
    weights: Weights


def to_native(
    executable: Executable,
    name: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    axis_names: Mapping[str, Mapping[int, str]],
    captured: Sequence[Array],
) -> NativeFiles:
    """The graph's first inputs are called `inputs`, and `captured` has the contents of the rest."""
    graph, target = executable.graph, executable.options.target
    if refusal := refusal_of(executable):
        raise ValueError(f"For 'export', {refusal}, so no native object can hold it.")
    signature = Signature(executable, inputs, outputs, axis_names, captured)
    weights = Weights(captured, [position - len(inputs) for position in graph.updates])
    programs = programs_of(executable, signature.symbols, signature.fixed)
    module = Module(target)
    Interface(module, name, signature, programs, weights).emit()
    return NativeFiles(module.object_code(), header(name, signature, target), weights)
