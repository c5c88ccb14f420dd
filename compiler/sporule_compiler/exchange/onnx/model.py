"""Makes an ONNX model of a whole graph, and stores its weights."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
import onnx
from onnx import helper

from sporule_compiler.exchange.onnx.builder import Names, names_read, type_code
from sporule_compiler.exchange.onnx.control import GraphWriter
from sporule_compiler.ir.dimensions import as_atom, free_symbols
from sporule_compiler.ir.graph import Data, Graph, Value
from sporule_compiler.ir.regions import driver_of
from sporule_compiler.primitives.views import Transpose
from sporule_compiler.transforms.effects import Assume, Raise
from sporule_runtime.dtypes import COMPLEX

_OPSET, _IR_VERSION = 20, 9
# The most that a protobuf message holds, and more than describing one weight adds to it.
_MOST_BYTES, _BYTES_PER_WEIGHT = (1 << 31) - 1, 256
# A weight outside the model starts on a page, so that a runtime can map it. Smaller ones stay
# inside, where shape inference can read them.
_PAGE = 4096


class Model(NamedTuple):
    """The weights are apart until they are stored, because `proto` may have no room for them."""

    proto: onnx.ModelProto
    weights: Mapping[str, Data]

    def fits_one_file(self) -> bool:
        sizes = (len(name.encode()) + data.nbytes for name, data in self.weights.items())
        total = self.proto.ByteSize() + sum(sizes) + _BYTES_PER_WEIGHT * len(self.weights)
        return total <= _MOST_BYTES

    def write(self, file: BinaryIO, data_file: BinaryIO | None = None, location: str = "") -> None:
        """With a `data_file`, the weights go there, and the model finds them at `location`."""
        proto = onnx.ModelProto()
        proto.CopyFrom(self.proto)
        for name, data in self.weights.items():
            tensor = proto.graph.initializer.add()
            tensor.name, tensor.data_type = name, type_code(data.dtype)
            tensor.dims.extend(data.shape)
            if data_file is None or data.nbytes < _PAGE:
                tensor.raw_data = data.tobytes()
                continue
            data_file.write(bytes(-data_file.tell() % _PAGE))
            tensor.data_location = onnx.TensorProto.EXTERNAL
            place = {"location": location, "offset": data_file.tell(), "length": data.nbytes}
            for key, text in place.items():
                tensor.external_data.add(key=key, value=str(text))
            data_file.write(np.ascontiguousarray(data).reshape(-1).view(np.uint8).data)
        file.write(proto.SerializeToString())


def _require_one_path(graph: Graph, inputs: Sequence[str]) -> None:
    """A file has a single graph, where Sporule would trace another for some calls."""
    for call in graph.calls:
        if isinstance(driver := driver_of(call), Assume):
            origin = call.origin._replace(operator="export")
            message = "a branch or a loop whose paths cannot be merged cannot be exported to ONNX."
            raise NotImplementedError(origin.error_message(message))
        if isinstance(driver, Raise):
            raise driver.failure()
    for guard in (item for item in graph.constraints if item.complaint is None):
        symbols = free_symbols(guard.dim)
        axes = [
            f"axis {axis} of '{name}'"
            for name, value in zip(inputs, graph.inputs)
            for axis, dim in enumerate(value.shape)
            if as_atom(dim) in symbols
        ]
        origin = guard.origin._replace(operator=guard.origin.operator or "export")
        message = f"Python's decisions depend on a dynamic size: {' and '.join(axes)}."
        raise ValueError(origin.error_message(message))


def _output_names(graph: Graph, inputs: Sequence[str], given: Sequence[str]) -> list[str]:
    """The results, and then the new contents of each input that the graph writes to."""
    count = len(graph.results)
    for position, value in zip(graph.updates, graph.outputs[count:]):
        if position >= len(inputs):
            message = "a network that is exported must not change state or draw at random."
            raise ValueError(value.origin.error_message(message))
    if not graph.outputs:
        raise ValueError("For 'export', the network must return a Tensor.")
    names = list(given or (f"output_{number}" for number in range(count)))
    if len(names) != count or len({*inputs, *names}) != len(inputs) + count:
        raise ValueError(f"For 'export', 'output_names' must be {count} new names.")
    taken = Names([*inputs, *names])
    return names + [taken.fresh(f"{inputs[position]}_updated") for position in graph.updates]


def _as_pairs(data: Data) -> Data:
    return np.stack([data.real, data.imag], -1) if data.dtype in COMPLEX else data


def _transpose_weights(writer: GraphWriter, weights: dict[str, Data]) -> None:
    """Store a weight transposed if it is only used so. Quantisers look for constant factors."""
    graph = writer.graph
    uses = Counter([*graph.outputs, *(x for value in graph.values for x in value.operands)])
    for value in graph.values:
        match value:
            case Value(Transpose(order), [x]) if uses[x] == 1 and x in graph.inputs:
                if (name := writer.written[x]) in weights:
                    weights[name], writer.written[value] = weights[name].transpose(order), name


def _described(name: str, value: Value) -> onnx.ValueInfoProto:
    shape = [dim if isinstance(dim, int) else str(dim) for dim in value.shape]
    return helper.make_tensor_value_info(name, type_code(value.dtype), shape)


def to_onnx(
    graph: Graph, inputs: Sequence[str], outputs: Sequence[str], weights: Sequence[tuple[str, Data]]
) -> Model:
    """Translate a graph. Its first inputs get the names `inputs`, and the others are weights."""
    _require_one_path(graph, inputs)
    outputs = _output_names(graph, inputs, outputs)
    names = Names([*inputs, *outputs])
    stored = {names.fresh(name): _as_pairs(data) for name, data in weights}
    writer = GraphWriter(graph, [*inputs, *stored], names)
    _transpose_weights(writer, stored)
    results = writer.outputs()
    if check := writer.check():
        shapes = (writer.node("Add", writer.node("Shape", x), check) for x in results)
        results = [writer.node("Reshape", *pair, allowzero=1) for pair in zip(results, shapes)]
    body = writer.finish(
        list(map(_described, inputs, writer.graph.inputs)),
        list(map(_described, outputs, writer.graph.outputs)),
        results,
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    proto = helper.make_model(
        body, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="sporule"
    )
    needed = set(names_read(body.node))
    return Model(proto, {name: data for name, data in stored.items() if name in needed})
