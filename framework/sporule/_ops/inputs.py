"""The kinds of input that an op's body can declare, and how each reaches it."""

from __future__ import annotations

import enum
import functools
import operator
import types
import typing
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from sporule._core import check, trees
from sporule._core.dtypes import Type
from sporule._core.numbers import MUTABLE, kind_of
from sporule._core.tensor import Tensor
from sporule._core.trace import Trace
from sporule_compiler.ir.dimensions import Expression
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import with_gradient
from sporule_runtime.dtypes import DType


class Role(enum.Enum):
    """How an input reaches the body."""

    TENSOR = enum.auto()
    OPERAND = enum.auto()
    INDICES = enum.auto()
    UNCHECKED = enum.auto()
    TENSORS = enum.auto()
    VARIABLE = enum.auto()
    # Nested tuples and slices, in which tensors become values and all else stays as it is.
    TREE = enum.auto()
    # Plain Python, checked by its annotation. The plan is for this value alone.
    STATIC = enum.auto()


# A tensor or a number. An op's operands are converted to one dtype.
Operand = Annotated[Value, Role.OPERAND]
# A tensor of integers, whatever the op's other dtypes.
Indices = Annotated[Value, Role.INDICES]
# A tensor whose dtype is the body's to check or to convert.
Unchecked = Annotated[Value, Role.UNCHECKED]
Tree = Annotated[Any, Role.TREE]


class Variable:
    """An input that the op may overwrite."""

    def __init__(self, trace: Trace, tensor: Tensor) -> None:
        self._trace, self._tensor = trace, tensor

    @property
    def value(self) -> Value:
        return self._trace.read(self._tensor)

    def assign(self, value: Value) -> None:
        self._trace.write(self._tensor, value)

    def update(self, value: Value) -> None:
        """Assign as state is assigned: a gradient passes on to the old contents."""
        self.assign(with_gradient(_unchanged, value, self.value))


def _unchanged(grad: Value, *others: Value) -> list[Value]:
    return [grad]


class InputSpec(NamedTuple):
    """A parameter of a body."""

    name: str
    role: Role
    annotation: Any
    default: Any


def role_of(annotation: Any) -> Role:
    parts = typing.get_args(annotation)
    if len(parts) == 2 and parts[1] is type(None):
        return role_of(parts[0])
    if typing.get_origin(annotation) is Annotated and isinstance(parts[-1], Role):
        return parts[-1]
    roles = {Value: Role.TENSOR, Sequence[Value]: Role.TENSORS}
    return Role.VARIABLE if annotation is Variable else roles.get(annotation, Role.STATIC)


def kind_of_operand(name: str, argument: Any) -> DType | type:
    if isinstance(argument, Tensor):
        return argument.dtype.numpy
    return kind_of(argument) or check.refuse(
        name, "a Tensor or a number", check.describe(argument), TypeError
    )


def lifted(described: InputSpec, argument: Any) -> Any:
    """An eager argument as its plan takes it: numbers are inputs, and static tensors are data."""
    role = described.role
    if role is Role.OPERAND:
        kind = kind_of(argument)
        return argument if kind is None else MUTABLE[kind](argument)
    if role is not Role.STATIC:
        return argument
    if isinstance(argument, Tensor):
        argument = check.lone_integer(argument, described.annotation)
    return trees.as_plain(argument)


def public_annotation(annotation: Any) -> Any:
    """What users pass for an input that a body declares so, or what they get for such a result."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return Tensor | float if parts[-1] is Role.OPERAND else public_annotation(parts[0])
    if origin in (types.UnionType, typing.Union):
        return functools.reduce(operator.or_, map(public_annotation, parts))
    if origin is np.dtype:
        return Type
    if origin in (tuple, list, Sequence):
        return origin[tuple(map(public_annotation, parts))]
    plain = {Value: Tensor, Variable: Tensor, Expression: int}
    return plain.get(annotation, annotation) if isinstance(annotation, type) else annotation
