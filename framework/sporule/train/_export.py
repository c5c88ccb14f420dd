"""Writing a network for other programs to run."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sporule._capture.statements import capturing
from sporule._core import check, trees
from sporule._core.graph_breaks import GraphBreak
from sporule._core.tensor import Tensor
from sporule._jit.cache import GraphCache
from sporule._jit.calls import _prepare
from sporule.nn._cell import Cell
from sporule.train._formats import replacing
from sporule.train._graph_files import _save_mindir

# The size that a dynamic axis is traced with, where no example gives one.
_EXAMPLE_SIZE = 2


class _Calling(Cell):
    _always_read = ("function",)  # type: ignore[assignment]

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def construct(self, *inputs: Any) -> Any:
        return capturing(self.function)(*inputs)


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


@check.arguments
def export(
    net: Cell | Callable[..., Any],
    *inputs: Any,
    file_name: str | os.PathLike[str],
    file_format: str,
    input_names: tuple[str, ...] | None = None,
    output_names: tuple[str, ...] | None = None,
    dynamic_axes: dict[str, Any] | None = None,
) -> None:
    """Write a network and its Parameters as MindIR or ONNX. The inputs are examples.

    An axis is dynamic where an input has None in its shape, or where `dynamic_axes` lists it under
    the input's name. If that lists no input, `net.set_inputs` counts. A dict of axes names them.
    A MindIR file keeps the network's mode. An ONNX file computes what it does out of training.
    """
    is_mindir = file_format.upper() == "MINDIR"
    if not is_mindir and file_format.upper() != "ONNX":
        check.refuse("file_format", "'MINDIR' or 'ONNX'", repr(file_format))
    if not is_mindir and importlib.util.find_spec("onnx") is None:
        raise ImportError("Export needs the 'onnx' extra: pip install 'sporule[onnx]'.")
    if is_mindir and output_names is not None:
        check.refuse("output_names", "None for MindIR, whose outputs have no names", output_names)
    net = net if isinstance(net, Cell) else _Calling(net)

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
    if is_mindir:
        return _save_mindir(net, arguments[1:], declared, names, Path(file_name))
    from sporule_compiler.exchange.onnx import to_onnx

    flags = [(cell, cell.training) for _, cell in net.cells_and_names()]
    try:
        net.set_train(False)
        entry, _ = _prepare(GraphCache(), Cell.__call__, arguments, {}, declared, 1, {})
    except GraphBreak as graph_break:
        place = ":".join(map(str, graph_break.place))
        raise ValueError(
            f"For 'export', the code at {place} is no graph: {graph_break.reason}."
        ) from None
    finally:
        for cell, flag in flags:
            cell.training = flag
    weights = [(getattr(x, "name", "") or "constant", x.asnumpy()) for x in entry.plan.captured]
    model = to_onnx(entry.plan.graph, names, output_names or (), weights)
    _name_axes([*model.graph.input, *model.graph.output], dynamic_axes or {})
    path = Path(file_name)
    with replacing(path if path.suffix == ".onnx" else Path(f"{path}.onnx")) as file:
        file.write(model.SerializeToString())
