"""Builds a model's messages: its functions, their nodes, and the primitives that those name."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule._mindir import schema
from sporule._mindir.functions import State
from sporule._mindir.schema import Kind
from sporule_compiler.ir.graph import TensorType


class Name(str):
    """Names an input, a weight, a node's result or a function. Any other input is a constant."""


def tensor_type(type: TensorType) -> dict[str, Any]:
    dims = [size if isinstance(size, int) else schema.ANY_SIZE for size in type.shape]
    return {"dims": dims, "data_type": schema.DATA_TYPES[type.dtype]}


def tensor_type_of(data: NDArray[Any]) -> dict[str, Any]:
    return tensor_type(TensorType(data.shape, data.dtype))


def _attribute(value: Any, is_item: bool = False) -> dict[str, Any]:
    """An item of a sequence goes in a repeated field, and any other value in a single one."""

    def scalar(kind: Kind, single: str, repeated: str, content: Any) -> dict[str, Any]:
        return {"type": kind} | ({repeated: [content]} if is_item else {single: content})

    match value:
        case None:
            return {"type": Kind.NONE}
        case State():
            return {"type": Kind.MEMORY_STATE}
        case int():
            return scalar(Kind.BOOL if type(value) is bool else Kind.INT64, "i", "ints", int(value))
        case float():
            return scalar(Kind.FLOAT, "f", "floats", value)
        case str():
            return scalar(Kind.STRING, "s", "strings", value.encode())
        case tuple():
            return {"type": Kind.TUPLE, "values": [_attribute(item, True) for item in value]}
        case np.ndarray():
            tensor = tensor_type_of(value) | {"name": "value0", "raw_data": value.tobytes()}
            return {"type": Kind.TENSORS, "tensors": [tensor]}
    raise TypeError(f"For 'export', a MindIR file cannot hold {value!r}.")


class ModelBuilder:
    def __init__(self) -> None:
        self.numbers = itertools.count(1)
        self._functions: dict[str, dict[str, Any]] = {}
        self._primitives: dict[object, dict[str, Any]] = {}
        # The function that each primitive names as its gradient rule.
        self._rules: dict[str, str] = {}

    def primitive(self, op: str, kind: int, attributes: dict[str, Any]) -> str:
        if (key := (op, repr(attributes))) not in self._primitives:
            self._primitives[key] = {
                "name": f"{op}:{next(self.numbers)}",
                "op_type": op,
                "prim_type": kind,
                "attribute": [{"name": name} | _attribute(x) for name, x in attributes.items()],
            }
        if schema.RULE in attributes:
            self._rules[self._primitives[key]["name"]] = attributes[schema.RULE]
        return self._primitives[key]["name"]

    def add_function(self, graph: dict[str, Any]) -> None:
        self._functions[graph["name"]] = graph

    def finish(self, main: str) -> Any:
        """The message, with the functions and the primitives that `main` needs."""
        used, pending = {main}, [main]
        while pending:
            for node in self._functions[pending.pop()]["node"]:
                callee = node["op_type"].removeprefix(schema.REFERENCE)
                names = {callee, self._rules.get(callee, callee), *node["input"]} - used
                used |= names
                pending += names & self._functions.keys()
        return schema.Model(
            ir_version="1.1",
            producer_name="Sporule",
            # The release of MindSpore whose ops the nodes name.
            model_version="2.10.0",
            little_endian=True,
            mind_ir_version=schema.MINDIR_VERSION,
            user_info=[{"key": schema.VERSION_KEY, "value": str(schema.VERSION)}],
            graph=self._functions[main],
            functions=[x for name, x in self._functions.items() if name in used - {main}],
            primitives=[x for x in self._primitives.values() if x["name"] in used],
        )


class FunctionBuilder:
    def __init__(self, model: ModelBuilder, title: str) -> None:
        self.model, self.name = model, Name(f"{title}_{next(model.numbers)}")
        self._inputs: list[dict[str, Any]] = []
        self._nodes: list[dict[str, Any]] = []
        self._constants: dict[str, Name] = {}

    def input(self, type: TensorType, title: str = "") -> Name:
        name = Name(f"{self.name}:{title or f'input_{len(self._inputs)}'}")
        self._inputs.append({"name": name, "tensor": [tensor_type(type)]})
        return name

    def _node(self, title: str, op_type: str, inputs: Sequence[Any], **fields: Any) -> Name:
        given = list(map(self.named, inputs))
        # The second colon keeps it apart from the inputs and the weights.
        name = Name(f"{self.name}::{title}_{next(self.model.numbers)}")
        node = {"name": name, "op_type": op_type, "input": given, "output": [name]}
        self._nodes.append(node | fields)
        return name

    def named(self, value: Any) -> Name:
        """The name of a result, of a constant, or of a tuple of those."""
        if isinstance(value, Name):
            return value
        if isinstance(value, tuple) and not all(type(item) in (int, str) for item in value):
            return self.primitive("MakeTuple", *value)
        attribute = {"name": "value"} | _attribute(value)
        is_large = isinstance(value, np.ndarray) and value.size > 1
        if is_large or (key := repr(attribute)) not in self._constants:
            name = self._node("Constant", "Constant", (), attribute=[attribute])
            return name if is_large else self._constants.setdefault(key, name)
        return self._constants[key]

    def _apply(self, op: str, kind: int, inputs: Sequence[Any], attributes: dict[str, Any]) -> Name:
        reference = schema.REFERENCE + self.model.primitive(op, kind, attributes)
        scope = f"Default/{op}-op{next(self.model.numbers)}"
        return self._node(op, reference, inputs, domain=scope)

    def op(self, op: str, /, *inputs: Any, **hints: Any) -> Name:
        """An op that takes its settings as its last inputs."""
        return self._apply(op, schema.WITH_INPUTS, inputs, hints)

    def primitive(self, op: str, /, *inputs: Any, **attributes: Any) -> Name:
        """An op that has its settings as attributes."""
        return self._apply(op, schema.WITH_ATTRIBUTES, inputs, attributes)

    def item(self, items: Name, position: int) -> Name:
        return self.primitive("TupleGetItem", items, position)

    def call(self, callee: Name, *inputs: Any) -> Name:
        return self._node("call", schema.REFERENCE + callee, inputs)

    def choose(self, test: Name, then: Name, otherwise: Name, inputs: Sequence[Name]) -> Name:
        """Call one of two functions, which take the same inputs."""
        ways = [self.primitive("Partial", function, *inputs) for function in (then, otherwise)]
        return self.call(self.primitive("Switch", test, *ways))

    def finish(self, result: Any) -> Name:
        """Add the function to the model, with the nodes that its result needs."""
        output = self.named(result)
        nodes, needed = [], {str(output)}
        for node in reversed(self._nodes):
            if node["name"] in needed:
                nodes.append(node)
                needed.update(node["input"], [node["op_type"].removeprefix(schema.REFERENCE)])
        described = {"name": self.name, "input": self._inputs, "output": [{"name": output}]}
        self.model.add_function(described | {"node": nodes[::-1]})
        return self.name
