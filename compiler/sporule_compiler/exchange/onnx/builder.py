"""Collects the nodes of one ONNX graph, and makes those that work out sizes."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sporule_compiler.ir.dimensions import Atom, Dim, Shape, product
from sporule_runtime.dtypes import INT64, DType


def type_code(dtype: DType) -> int:
    return helper.np_dtype_to_tensor_dtype(dtype)


class Names:
    """Gives out names. A subgraph sees those around it, so all of a model's must differ."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken, self._numbers = set(taken), itertools.count()

    def fresh(self, name: str) -> str:
        unique = name
        while unique in self._taken:
            unique = f"{name}_{next(self._numbers)}"
        self._taken.add(unique)
        return unique


def names_read(nodes: Iterable[onnx.NodeProto]) -> Iterator[str]:
    """What these nodes read, and what their subgraphs do."""
    for node in nodes:
        yield from node.input
        for attribute in node.attribute:
            yield from names_read(attribute.g.node)


class Builder:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        # The name of what has been made already, by its description.
        self._made: dict[object, str] = {}

    def several(self, kind: str, count: int, *inputs: str, **attributes: Any) -> list[str]:
        """Add a node with `count` results."""
        outputs = [self.names.fresh(kind) for _ in range(count)]
        self.nodes.append(helper.make_node(kind, inputs, outputs, outputs[0], **attributes))
        return outputs

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        if (key := (kind, inputs, repr(attributes))) not in self._made:
            (self._made[key],) = self.several(kind, 1, *inputs, **attributes)
        return self._made[key]

    def constant(self, data: Any, dtype: DType = INT64) -> str:
        array = np.asarray(data, dtype)
        if (key := (array.dtype, array.shape, array.tobytes())) not in self._made:
            self._made[key] = self.names.fresh("constant")
            self.constants.append(numpy_helper.from_array(array, self._made[key]))
        return self._made[key]

    def cast(self, name: str, dtype: DType) -> str:
        return self.node("Cast", name, to=type_code(dtype))

    def length(self, name: str, axis: int) -> str:
        return self.node("Shape", name, start=axis, end=axis + 1)

    def symbol(self, atom: Atom) -> str:
        """As `size`, for a symbol."""
        raise NotImplementedError

    def _floor_divide(self, a: str, b: str) -> str:
        return self.node("Div", self.node("Sub", a, self.node("Mod", a, b)), b)

    def _atom(self, atom: Atom) -> str:
        if atom.function is None:
            return self.symbol(atom)
        a, b = map(self.size, atom.arguments)
        if atom.function == "broadcast":
            return self.node("Where", self.node("Equal", a, self.size(1)), b, a)
        if atom.function != "floordiv":
            return self.node(atom.function.title(), a, b)
        if isinstance(atom.arguments[1], int):
            return self._floor_divide(a, b)
        # A divisor of zero belongs to an empty tensor, and gives zero.
        is_zero = self.node("Equal", b, self.size(0))
        quotient = self._floor_divide(a, self.node("Where", is_zero, self.size(1), b))
        return self.node("Where", is_zero, b, quotient)

    def size(self, dim: Dim) -> str:
        """The name of a vector of one int64 that holds this size."""
        if isinstance(dim, int):
            return self.constant([dim])
        if dim not in self._made:
            multiply, add = (functools.partial(self.node, kind) for kind in ("Mul", "Add"))
            terms = []
            for atoms, factor in dim.terms.items():
                factors = [] if factor == 1 and atoms else [self.size(factor)]
                terms.append(functools.reduce(multiply, [*factors, *map(self._atom, atoms)]))
            self._made[dim] = functools.reduce(add, terms)
        return self._made[dim]

    def scalar(self, dim: Dim) -> str:
        return self.constant(dim) if isinstance(dim, int) else self.reshape(self.size(dim), ())

    def vector(self, dims: Sequence[Dim]) -> str:
        if all(isinstance(dim, int) for dim in dims):
            return self.constant(list(dims))
        return self.node("Concat", *map(self.size, dims), axis=0)

    def reshape(self, name: str, shape: Sequence[Dim]) -> str:
        return self.node("Reshape", name, self.vector(shape), allowzero=1)

    def iota(self, shape: Shape, axes: Sequence[int]) -> str:
        """Row-major positions counted over `axes`. The result's other axes have the size 1."""
        counted = [size if axis in axes else 1 for axis, size in enumerate(shape)]
        end = self.scalar(product(counted))
        return self.reshape(self.node("Range", self.constant(0), end, self.constant(1)), counted)

    def scaled(self, name: str, factor: Dim) -> str:
        return name if factor == 1 else self.node("Mul", name, self.scalar(factor))

    def finish(
        self,
        inputs: Sequence[onnx.ValueInfoProto],
        outputs: Sequence[onnx.ValueInfoProto],
        results: Sequence[str],
    ) -> onnx.GraphProto:
        """The graph that gives `results` as `outputs`, without the nodes that they do not need."""
        pairs = zip(results, outputs, strict=True)
        last = [helper.make_node("Identity", [result], [output.name]) for result, output in pairs]
        nodes, needed = [], {output.name for output in outputs}
        for node in reversed(self.nodes + last):
            if not needed.isdisjoint(node.output):
                nodes.append(node)
                needed.update(names_read([node]))
        constants = [constant for constant in self.constants if constant.name in needed]
        title = self.names.fresh("sporule")
        return helper.make_graph(nodes[::-1], title, inputs, outputs, constants)
