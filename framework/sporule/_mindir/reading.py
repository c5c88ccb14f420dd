"""Reads a file, and checks all that can be checked without its inputs."""

from __future__ import annotations

import collections
import graphlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from sporule._core import dtypes
from sporule._core.check import MOST_AXES
from sporule._core.parameter import Parameter
from sporule._core.tensor import Declaration, Tensor
from sporule._mindir import operations, schema
from sporule._mindir.functions import Contents, Function, Node, Operation, State
from sporule._mindir.running import LoadedGraph
from sporule._mindir.schema import Kind
from sporule_runtime.dtypes import BOOL, COMPLEX, FLOATS, DType

# A constant with more elements is made into a Tensor once. A trace can see into a smaller one.
_LARGEST_LITERAL = 1024


def _dtype(tensor: Any) -> DType:
    if tensor.data_type not in schema.DTYPE_OF_DATA:
        raise ValueError(f"the tensor {tensor.name!r} has the unknown type {tensor.data_type}")
    return schema.DTYPE_OF_DATA[tensor.data_type]


def _declaration(info: Any) -> Declaration | None:
    if not info.tensor:
        return None
    dims, dtype = tuple(info.tensor[0].dims), _dtype(info.tensor[0])
    if dims == (schema.ANY_RANK,):
        return Declaration(None, dtype)
    if len(dims) > MOST_AXES or min(dims, default=0) < schema.ANY_SIZE:
        raise ValueError(f"the input {info.name!r} has the impossible shape {dims}")
    return Declaration(tuple(None if size < 0 else size for size in dims), dtype)


class _Reader:
    """Names go through `str`, because protobuf gives bytes for a name that is not UTF-8."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.constants: dict[str, Any] = {}
        self._bytes_read = collections.Counter[Path]()

    def _file_beside(self, location: str) -> Path:
        # Windows' rules know both kinds of slash. A model hub's cache links each of a model's
        # files into one other folder, so a link may lead to where the graph's own file really is.
        place, folders = PureWindowsPath(location), (self.path.parent, self.path.resolve().parent)
        if not place.anchor and ".." not in place.parts:
            found = Path(os.path.realpath(self.path.parent.joinpath(*place.parts)))
            if any(found.is_relative_to(folder.resolve()) for folder in folders):
                if not found.is_file():
                    raise ValueError(f"its weights are in {location!r}, which is missing")
                return found
        raise ValueError(f"its weights are in {location!r}, which is outside its folder")

    def _external(self, place: Any) -> NDArray[np.uint8]:
        file = self._file_beside(str(place.location))
        # Tensors that shared their bytes could take far more memory than the files do.
        self._bytes_read[file] += place.length
        needed = max(place.offset + place.length, self._bytes_read[file])
        if min(place.offset, place.length) < 0 or needed > file.stat().st_size:
            raise ValueError(f"{place.location!r} is too short for the weights that it should hold")
        return np.fromfile(file, np.uint8, place.length, offset=place.offset)

    def array(self, tensor: Any) -> NDArray[Any]:
        dtype, shape = _dtype(tensor), tuple(tensor.dims)
        if tensor.compression_type:
            raise ValueError(f"the tensor {tensor.name!r} is compressed")
        if tensor.HasField("external_data"):
            data = self._external(tensor.external_data)
        else:
            data = np.frombuffer(tensor.raw_data, np.uint8)
        is_sound = len(shape) <= MOST_AXES and min(shape, default=0) >= 0
        if not is_sound or math.prod(shape) * dtype.itemsize != data.size:
            raise ValueError(
                f"the tensor {tensor.name!r} has {data.size} bytes for the shape {shape} of {dtype}"
            )
        return (data != 0 if dtype == BOOL else data.view(dtype)).reshape(shape)

    def value(self, attribute: Any) -> Any:
        """An item of a sequence is in a repeated field, and any other value in a single one."""
        match attribute.type:
            case Kind.BOOL:
                return bool([*attribute.ints, attribute.i][0])
            case kind if kind in schema.INTEGER_KINDS:
                return [*attribute.ints, attribute.i][0]
            case Kind.FLOAT:
                # MindSpore rounds Python's floats to 32 bits. This gives 0.1 back as 0.1.
                return float(str(np.float32([*attribute.floats, attribute.f][0])))
            case Kind.DOUBLE:
                return [*attribute.doubles, attribute.d][0]
            case Kind.STRING:
                return [*attribute.strings, attribute.s][0].decode()
            case Kind.TUPLE:
                return tuple(map(self.value, attribute.values))
            case Kind.LIST:
                return list(map(self.value, attribute.values))
            case Kind.NONE:
                return None
            case Kind.MEMORY_STATE | Kind.OUTPUT_STATE:
                return State()
            case Kind.TENSORS if attribute.tensors:
                tensor = attribute.tensors[0]
                if not tensor.dims and not tensor.raw_data:
                    return dtypes.recognize(_dtype(tensor))
                data = self.array(tensor)
                return data if data.size <= _LARGEST_LITERAL else Tensor(data)
        raise ValueError(f"the value {attribute.name!r} is of the unknown kind {attribute.type}")

    def operation(self, primitive: Any) -> Operation:
        wanted = operations.attribute_names(name := str(primitive.op_type))
        attributes = {x.name: self.value(x) for x in primitive.attribute if x.name in wanted}
        return Operation(name, attributes, primitive.prim_type == schema.WITH_INPUTS)

    def function(self, graph: Any, primitives: dict[str, Operation]) -> Function:
        if len(graph.output) != 1:
            raise ValueError(f"the graph {graph.name!r} has {len(graph.output)} outputs, not one")
        nodes = []
        for node in graph.node:
            if len(node.output) != 1:
                raise ValueError(f"the node {node.name!r} has {len(node.output)} outputs, not one")
            name, kind = str(node.output[0]), str(node.op_type)
            if kind == "Constant" and node.attribute:
                self.constants[name] = self.value(node.attribute[0])
            elif kind.startswith(schema.REFERENCE):
                callee = kind.removeprefix(schema.REFERENCE)
                nodes.append(Node(name, primitives.get(callee, callee), (*map(str, node.input),)))
            else:
                raise ValueError(f"the node {name!r} is of the unknown kind {kind!r}")
        inputs = tuple(str(info.name) for info in graph.input)
        return Function(inputs, tuple(nodes), str(graph.output[0].name))


def _check_version(model: Any) -> None:
    if not model.HasField("graph"):
        raise ValueError("it holds no graph")
    if model.HasField("little_endian") and not model.little_endian:
        raise ValueError("it was written on a big-endian machine")
    if model.graph.map_parameter:
        raise ValueError("it holds a MapParameter, which Sporule lacks")
    ours = max((int(x.value) for x in model.user_info if x.key == schema.VERSION_KEY), default=0)
    if ours > schema.VERSION or model.mind_ir_version > schema.MINDIR_VERSION:
        raise ValueError("it is in a newer version of the format than this release knows")


def _check_names(contents: Contents) -> None:
    """Each name must be defined before it is used, and no function may be bound to call itself."""
    shared, calls = {*contents.constants, *contents.functions, *contents.weights}, {}
    for title, function in contents.functions.items():
        known = set(function.inputs)
        for name, callee, inputs in (*function.nodes, Node("", function.output, ())):
            for used in (callee, *inputs):
                if isinstance(used, str) and used not in known and used not in shared:
                    raise ValueError(f"the graph {title!r} uses {used!r}, which is not defined")
            known.add(name)
        calls[title] = [node.callee for node in function.nodes if isinstance(node.callee, str)]
    try:
        graphlib.TopologicalSorter(calls).prepare()
    except graphlib.CycleError as error:
        raise ValueError(f"the graph {error.args[1][0]!r} calls itself without end") from None


def _statistics(contents: Contents) -> Iterator[str]:
    """The moving means and variances. MindSpore's files do not say which weights are trained."""
    for function in contents.functions.values():
        sources: dict[str, str] = {}
        for name, callee, inputs in function.nodes:
            if isinstance(callee, Operation) and callee.name == "Load" and inputs:
                sources[name] = inputs[0]
            elif isinstance(callee, Operation) and callee.name in ("BatchNorm", "BatchNormExt"):
                yield from (sources.get(x, x) for x in inputs[3:5])


def _graph(path: Path) -> LoadedGraph:
    try:
        model = schema.Model.FromString(path.read_bytes())
    except DecodeError:
        raise ValueError("it is cut short, damaged, encrypted or not MindIR") from None
    _check_version(model)
    names = {str(primitive.op_type) for primitive in model.primitives}
    if lacking := sorted(name for name in names if not operations.is_known(name)):
        raise NotImplementedError(
            f"For 'load', '{path}' has ops that Sporule cannot run from a file: "
            f"{', '.join(map(repr, lacking))}."
        )
    reader, stored = _Reader(path), model.graph.parameter
    primitives = {str(x.name): reader.operation(x) for x in model.primitives}
    contents = Contents(
        str(path),
        str(model.graph.name),
        {str(x.name): reader.function(x, primitives) for x in (*model.functions, model.graph)},
        reader.constants,
        tuple(map(_declaration, model.graph.input)),
        tuple(str(tensor.name) for tensor in stored),
    )
    _check_names(contents)
    weights: dict[str, Parameter] = {}
    statistics = set(_statistics(contents))
    for tensor, key in zip(stored, contents.weights):
        name, data = key.split(":", 1)[-1], reader.array(tensor)
        if name in weights:
            raise ValueError(f"the Parameter {name!r} is stored twice")
        is_frozen = tensor.doc_string == schema.FROZEN or key in statistics
        weights[name] = Parameter(data, name, data.dtype in FLOATS | COMPLEX and not is_frozen)
    return LoadedGraph(contents, tuple(weights.values()))


def read(path: Path) -> LoadedGraph:
    try:
        return _graph(path)
    except (ValueError, OSError) as error:
        raise ValueError(f"For 'load', '{path}' cannot be read: {error}.") from None
