"""Writing a network for other programs to run."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sporule._core import check
from sporule.nn._cell import Cell
from sporule.train._export_tracing import ExampleCall
from sporule.train._formats import replacing
from sporule.train._graph_files import _save_mindir
from sporule_compiler.primitives import composites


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
    call: ExampleCall, path: Path, output_names: tuple[str, ...], dynamic_axes: dict[str, Any]
) -> None:
    if importlib.util.find_spec("onnx") is None:
        raise ImportError("Export needs the 'onnx' extra: pip install 'sporule[onnx]'.")
    from sporule_compiler.exchange.onnx.model import to_onnx

    with composites.marking():
        plan = call.trace().plan
    weights = [(getattr(x, "name", "") or "constant", x.asnumpy()) for x in plan.captured]
    model = to_onnx(plan.graph, call.names, output_names, weights)
    _name_axes([*model.proto.graph.input, *model.proto.graph.output], dynamic_axes)
    path = path if path.suffix == ".onnx" else Path(f"{path}.onnx")
    with replacing(path) as file:
        if model.fits_one_file():
            model.write(file)
        else:
            with replacing(data_path := Path(f"{path}.data")) as data_file:
                model.write(file, data_file, data_path.name)


@check.arguments
def export(
    net: Cell | Callable[..., Any],
    *inputs: Any,
    file_name: str | os.PathLike[str],
    file_format: str,
    input_names: tuple[str, ...] | None = None,
    output_names: tuple[str, ...] | None = None,
    dynamic_axes: dict[str, Any] | None = None,
    processor: str | None = None,
) -> None:
    """Write a network and its Parameters as "MINDIR", "ONNX" or "NATIVE". The inputs are examples.

    An axis is dynamic where an input has None in its shape, or where `dynamic_axes` lists it under
    the input's name. If that lists no input, `net.set_inputs` counts. A dict of axes names them.
    A MindIR file keeps the network's mode, and the others compute what it does out of training.
    "NATIVE" is an object file for C programs, for this machine's processor or the one named.
    """
    form = file_format.upper()
    if form not in ("MINDIR", "ONNX", "NATIVE"):
        check.refuse("file_format", "'MINDIR', 'ONNX' or 'NATIVE'", repr(file_format))
    if form == "MINDIR" and output_names is not None:
        check.refuse("output_names", "None for MindIR, whose outputs have no names", output_names)
    if form != "NATIVE" and processor is not None:
        check.refuse("processor", "None unless the format is 'NATIVE'", repr(processor))
    call = ExampleCall.of(net, inputs, input_names, output_names, dynamic_axes or {})
    if form == "NATIVE":
        from sporule.train._native import export_native

        export_native(call, os.fspath(file_name), output_names or (), dynamic_axes or {}, processor)
    elif call.has_numbers:
        raise ValueError("For 'export', a `mutable` number cannot be an input. Pass a Tensor.")
    elif form == "ONNX":
        _export_onnx(call, Path(file_name), output_names or (), dynamic_axes or {})
    else:
        _save_mindir(*call, Path(file_name))
