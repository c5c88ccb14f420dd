"""Writes a traced network as an object file for C programs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sporule._core import check, trees
from sporule._core.numbers import DTYPES, kind_of
from sporule._core.state import process
from sporule.train._export_tracing import ExampleCall
from sporule.train._formats import replacing
from sporule_compiler import primitives
from sporule_compiler.exchange.native import to_native
from sporule_compiler.exchange.native.processors import PROCESSORS, target_for
from sporule_compiler.exchange.native.programs import refusal_of
from sporule_compiler.ir.graph import Value
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.pipeline.options import Options

# What no type can be called in a C or C++ program.
_RESERVED = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long main mutable namespace new noexcept not
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
    restrict return short signed sizeof sporule_tensor static static_assert static_cast std struct
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned
    using virtual void volatile wchar_t while xor xor_eq
"""


def _results(
    structure: trees.Structure, values: Iterator[Value], keys: tuple[object, ...] = ()
) -> Iterator[tuple[str, Value]]:
    """Each tensor and number that was returned, and the keys that lead to it in any dict.

    A graph has no result for a fixed number. But whether `len(x)` is an output must not depend on
    which axes are dynamic, since C finds an output by its position.
    """
    name = ".".join(map(str, keys))
    if not isinstance(structure, tuple):
        yield name, next(values)
        return
    kind, label, *parts = structure
    fixed: Any = label.subject if kind is trees.Static else label
    if isinstance(fixed, np.number | np.bool_):
        yield name, primitives.constant(fixed.item(), fixed.dtype)
    elif number_kind := kind_of(fixed):
        yield name, primitives.constant(fixed, DTYPES[number_kind])
    is_dict = isinstance(kind, type) and issubclass(kind, dict)
    for number, part in enumerate(parts):
        inner = (*keys, label[0][number]) if is_dict else keys and (*keys, number)
        yield from _results(part, values, inner)


def export_native(
    call: ExampleCall,
    file_name: str,
    outputs: Sequence[str],
    dynamic_axes: dict[str, Any],
    processor: str | None,
) -> None:
    path = Path(file_name.removesuffix(".o"))
    if not re.fullmatch(r"[A-Za-z_]\w*", path.name, re.ASCII) or path.name in _RESERVED.split():
        wanted = "a path that ends in a free C identifier, which starts the functions' names"
        check.refuse("file_name", wanted, repr(path.name))
    if processor is not None and processor not in PROCESSORS:
        check.refuse("processor", f"one of {', '.join(PROCESSORS)}", repr(processor))
    options = Options(target_for(processor), use_winograd=process.options.use_winograd)
    entry = call.trace(lambda entry: not refusal_of(Executable(entry.plan.graph, options)))
    graph = entry.plan.graph
    results = list(_results(entry.plan.structure, iter(graph.results)))
    if len(outputs) not in (0, len(results)):
        check.refuse("output_names", f"{len(results)} names", list(outputs))
    outputs = outputs or [name or f"output_{number}" for number, (name, _) in enumerate(results)]
    updates = graph.outputs[len(graph.results) :]
    graph = replace(graph, outputs=(*(value for _, value in results), *updates))
    ranks = {
        name: x.ndim for name, x in (*zip(outputs, graph.results), *zip(call.names, graph.inputs))
    }
    axis_names = {
        name: {check.axis("dynamic_axes", n, ranks[name]): str(label) for n, label in axes.items()}
        for name, axes in dynamic_axes.items()
        if isinstance(axes, dict)
    }
    executable = Executable(graph, options)
    files = to_native(executable, path.name, call.names, outputs, axis_names, entry.arrays)
    # No file is replaced until all three are written.
    with (
        replacing(path.with_suffix(".h")) as header,
        replacing(path.with_suffix(".o")) as object_file,
        replacing(path.with_suffix(".weights")) as weights,
    ):
        header.write(files.header.encode())
        object_file.write(files.object_code)
        files.weights.write(weights)
