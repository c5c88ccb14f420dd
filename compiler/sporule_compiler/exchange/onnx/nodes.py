"""The primitives by which a rule asks for one of ONNX's own ops."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sporule_compiler.ir.dimensions import Dim, Shape
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.ir.regions import Compound
from sporule_compiler.primitives.sources import Source
from sporule_runtime.dtypes import INT64

ON_HOST = "what runs in Python, NumPy or SciPy"


@dataclass(frozen=True)
class Node(Compound):
    kind: str
    attributes: tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Vector(Source):
    """Sizes or axes, which ONNX takes as a tensor."""

    dims: Shape

    def infer(self) -> TensorType:
        return TensorType((len(self.dims),), INT64)


def nodes(
    kind: str, types: Sequence[TensorType], *operands: Value, **attributes: Any
) -> list[Value]:
    """The results of an op that has several."""
    return Node(tuple(types), kind, tuple(attributes.items())).apply(*operands)


def node(kind: str, type: TensorType, *operands: Value, **attributes: Any) -> Value:
    return nodes(kind, [type], *operands, **attributes)[0]


def vector(*dims: Dim) -> Value:
    return Vector(dims)()


def unsupported(value: Value, what: str) -> Exception:
    return NotImplementedError(value.origin.error_message(f"{what} cannot be exported to ONNX."))
