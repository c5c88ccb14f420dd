"""Writing a network for other programs to run."""

from __future__ import annotations

import contextlib
import importlib.util
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sporule._core import check, trees
from sporule._core.graph_breaks import GraphBreak
from sporule._core.tensor import Tensor
from sporule._jit.cache import CacheEntry, GraphCache
from sporule._jit.calls import _prepare
from sporule.nn._cell import Cell
from sporule.train._formats import replacing
from sporule_compiler.ir.graph import Data, Graph
from sporule_compiler.primitives import composites

# The size that a dynamic axis is traced with, where no example gives one.
_EXAMPLE_SIZE = 2


class _Traced(NamedTuple):
    """The graph's first inputs are the network's, and have these `names`. Then come the weights."""

    graph: Graph
    names: list[str]
    weights: list[tuple[str, Data]]


def _most_general_entry(arguments: tuple[Any, ...], declared: dict[int | str, Any]) -> CacheEntry:
    """If Python tests a dynamic size, a graph serves one outcome, unless it can hold both paths."""

    def traced(has_hints: bool) -> CacheEntry:
        traces = GraphCache(compiles=False, has_hints=has_hints)
        return _prepare(traces, Cell.__call__, arguments, {}, declared, 1, {})[0]

    entry = traced(has_hints=True)
    if any(constraint.complaint is None for constraint in entry.plan.graph.constraints):
        # Code that needs a size as a number fails here, and the first graph's guard says where.
        with contextlib.suppress(Exception, GraphBreak):
            if not (general := traced(has_hints=False)).assumptions:
                return general
    return entry


def _trace(
    net: Cell,
    inputs: tuple[Any, ...],
    input_names: tuple[str, ...] | None,
    output_names: tuple[str, ...] | None,
    dynamic_axes: dict[str, Any] | None,
) -> _Traced:
    """Trace a network out of training, for any format. The arguments are those of `export`."""
    tensors = trees.tensors_in(inputs)
    names = list(input_names or (f"input_{number}" for number in range(len(tensors))))
    if len(set(names)) != len(tensors) or not set(dynamic_axes or ()) <= {
        *names,
        *(output_names or ()),
    }:
        check.refuse("input_names", f"{len(tensors)} names, with those of 'dynamic_axes'", names)
    chosen = iter((dynamic_axes or {}).get(name, ()) for name in names)

    def described(x: Tensor) -> Tensor:
        axes = [check.axis("dynamic_axes", axis, x.ndim) for axis in next(chosen)]
        return Tensor(
            shape=[None if n in axes else size for n, size in enumerate(x.shape)], dtype=x.dtype
        )

    def example(x: Tensor) -> Tensor:
        return Tensor(
            np.zeros([_EXAMPLE_SIZE if size < 0 else size for size in x.shape], x.dtype.numpy)
        )

    declared: dict[int | str, Any] = dict(enumerate(trees.map_tensors(described, inputs)))
    if set(dynamic_axes or ()).isdisjoint(names):
        declared |= net._declared_inputs or {}
    arguments = (net, *trees.map_tensors(example, inputs))
    flags = [(cell, cell.training) for _, cell in net.cells_and_names()]
    try:
        net.set_train(False)
        entry = _most_general_entry(arguments, declared)
    except GraphBreak as graph_break:
        place = ":".join(map(str, graph_break.place))
        raise ValueError(
            f"For 'export', the code at {place} is no graph: {graph_break.reason}."
        ) from None
    finally:
        for cell, flag in flags:
            cell.training = flag
    if len(entry.patterns) != len(names):
        raise ValueError("For 'export', a `mutable` number cannot be an input. Pass a Tensor.")
    if settings := [names[position] for position in entry.pinned if position < len(names)]:
        raise ValueError(
            f"For 'export', '{settings[0]}' gives an op a setting, such as an axis, which a file "
            "cannot take as an input. Pass a Python value."
        )
    weights = [(getattr(x, "name", "") or "constant", x.asnumpy()) for x in entry.plan.captured]
    return _Traced(entry.plan.graph, names, weights)


def _name_axes(described: list[Any], dynamic_axes: dict[str, Any]) -> None:
    """A dynamic size with no name of its own takes that of an axis which it equals."""
    sizes = {x.name: x.type.tensor_type.shape.dim for x in described}
    named = [
        (sizes[name][check.axis("dynamic_axes", axis, len(sizes[name]))], str(label))
        for name, axes in dynamic_axes.items()
        if isinstance(axes, dict)
        for axis, label in axes.items()
    ]
    labels = {size.dim_param: label for size, label in named}
    others = [(x, labels.get(x.dim_param, x.dim_param)) for shape in sizes.values() for x in shape]
    for size, label in others + named:
        if size.dim_param:
            size.dim_param = label


def _export_onnx(
    net: Cell,
    inputs: tuple[Any, ...],
    path: Path,
    input_names: tuple[str, ...] | None,
    output_names: tuple[str, ...] | None,
    dynamic_axes: dict[str, Any] | None,
) -> None:
    if importlib.util.find_spec("onnx") is None:
        raise ImportError("Export needs the 'onnx' extra: pip install 'sporule[onnx]'.")
    from sporule_compiler.exchange.onnx.model import to_onnx

    with composites.marking():
        graph, names, weights = _trace(net, inputs, input_names, output_names, dynamic_axes)
    model = to_onnx(graph, names, output_names or (), weights)
    _name_axes([*model.proto.graph.input, *model.proto.graph.output], dynamic_axes or {})
    path = path if path.suffix == ".onnx" else Path(f"{path}.onnx")
    with replacing(path) as file:
        if model.fits_one_file():
            model.write(file)
        else:
            with replacing(data_path := Path(f"{path}.data")) as data_file:
                model.write(file, data_file, data_path.name)


@check.arguments
def export(
    net: Cell,
    *inputs: Any,
    file_name: str | os.PathLike[str],
    file_format: str,
    input_names: tuple[str, ...] | None = None,
    output_names: tuple[str, ...] | None = None,
    dynamic_axes: dict[str, Any] | None = None,
) -> None:
    """Write a network and its Parameters as ONNX. The inputs are examples.

    An axis is dynamic where an input has None in its shape, or where `dynamic_axes` lists it under
    the input's name. If that lists no input, `net.set_inputs` counts. A dict of axes names them.
    The file computes what the network does out of training. Past 2 GiB, the Parameters go in a
    second file, whose name ends in `.onnx.data`.
    """
    if file_format.upper() != "ONNX":
        check.refuse(
            "file_format", "'ONNX', the one format that Sporule exports", repr(file_format)
        )
    _export_onnx(net, inputs, Path(file_name), input_names, output_names, dynamic_axes)
