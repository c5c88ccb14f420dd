"""Values and graphs. A value is a primitive applied to other values, and it never changes."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

from numpy.typing import NDArray

from sporule_compiler.ir.constraints import Constraint
from sporule_compiler.ir.dimensions import (
    Atom,
    Dim,
    Expression,
    Shape,
    free_symbols,
    product,
    symbols_in,
)
from sporule_compiler.ir.scope import Origin, scope
from sporule_compiler.ir.timestamps import value_serials
from sporule_runtime.dtypes import DType

Number: TypeAlias = bool | int | float
Operand: TypeAlias = "Value | Number"
Gradients: TypeAlias = "Sequence[Value | None]"
Data: TypeAlias = NDArray[Any]


class TensorType(NamedTuple):
    shape: Shape
    dtype: DType

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"


@dataclass(frozen=True)
class Primitive:
    """An operation with its attributes. Subclasses name their operands in each method.

    The functions in `primitives` check and convert what they are given. The methods here may
    assume that, and only assert it.
    """

    moves_no_data: ClassVar[bool] = False

    def infer(self, *types: Any, **unused: Any) -> TensorType:
        """The type of the result, given those of the operands."""
        raise NotImplementedError

    def evaluate(self, *operands: Any, **unused: Any) -> Any:
        """The result in NumPy, for constant folding and for tests. No op runs this way."""
        raise NotImplementedError

    def vjp(self, *values: Any, **unused: Any) -> Gradients:
        """Given the result's gradient, the result and the operands, give each operand's."""
        return [None] * (len(values) - 2)

    def expand(self, *operands: Any, **unused: Any) -> Value | None:
        """The same result in simpler primitives, if the back ends do not know this one."""
        return None

    def batched(self, size: Dim, shared: Gradients, *operands: Value) -> Value:
        """The batching rule: the result for operands with a leading batch axis of `size`.

        `shared` has the unbatched value of each operand that is the same for the whole batch, and
        None for the others.
        """
        return self.with_batch_axis(size)(*operands)

    def with_batch_axis(self, size: Dim) -> Primitive:
        """This primitive for operands with a leading batch axis of `size`.

        Most primitives count their axes from the end, and so stay as they are.
        """
        return self

    def __call__(self, *operands: Value) -> Value:
        return Value(self, operands, self.infer(*[operand.type for operand in operands]))


class Value:
    """A node of the graph, and the tensor that it gives. Operators broadcast but never promote."""

    __slots__ = ("dtype", "operands", "origin", "primitive", "serial", "shape", "type")
    __match_args__ = ("primitive", "operands")

    def __init__(
        self,
        primitive: Primitive,
        operands: tuple[Value, ...],
        type: TensorType,
        origin: Origin | None = None,
    ) -> None:
        self.primitive = primitive
        self.operands = operands
        self.type = type
        self.shape, self.dtype = type
        self.origin = origin or scope.origin
        # Operands are older than their users, so sorting by age gives program order.
        self.serial = next(value_serials)

    @property
    def ndim(self) -> int:
        return len(self.type.shape)

    @property
    def size(self) -> Dim:
        return product(self.type.shape)

    if TYPE_CHECKING:
        # The primitives that these build are defined later, and attach them.
        def __add__(self, other: Operand) -> Value: ...
        def __neg__(self) -> Value: ...
        def sum_to(self, shape: Shape) -> Value: ...

        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
        __lt__ = __le__ = __gt__ = __ge__ = __and__ = __or__ = __add__

    def __repr__(self) -> str:
        return f"<{self.type} = {self.primitive}>"


@dataclass(frozen=True, eq=False)
class Input(Primitive):
    """An argument of a graph. Where `strides` is None its elements are in row-major order."""

    type: TensorType
    strides: Shape | None = None
    # A hint that the same contents will come again and again, as a Parameter's do.
    is_persistent: bool = False

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def infer(self) -> TensorType:
        return self.type


@dataclass(frozen=True, eq=False)
class Graph:
    """A pure function. Its last `len(updates)` outputs are the new contents of those inputs.

    `calls` lists its host calls in program order. No output need depend on one that prints.
    """

    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    updates: tuple[int, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    calls: tuple[Value, ...] = ()

    @cached_property
    def values(self) -> list[Value]:
        """Everything that the outputs and the host calls depend on, in program order."""
        return ancestors([*self.outputs, *self.calls])

    @cached_property
    def symbols(self) -> set[Atom]:
        dims = [item.dim for item in self.constraints]
        subjects = [item.complaint.subjects for item in self.constraints if item.complaint]
        return symbols_of([*self.inputs, *self.values], tuple(dims), tuple(subjects))

    def uses(self, *kinds: type[Primitive]) -> bool:
        return any(issubclass(kind, kinds) for kind in self._primitive_classes)

    @cached_property
    def _primitive_classes(self) -> set[type[Primitive]]:
        return {type(value.primitive) for value in self.values}

    @cached_property
    def derived(self) -> dict[object, Any]:
        """What has been made from this graph, and lives as long: its gradients and its code."""
        return {}

    @property
    def results(self) -> tuple[Value, ...]:
        return self.outputs[: len(self.outputs) - len(self.updates)]


def ancestors(values: Iterable[Value], known: Container[Value] = ()) -> list[Value]:
    """`values` and what they depend on, in program order, without looking past `known`."""
    found: set[Value] = set()
    pending = list(values)
    while pending:
        value = pending.pop()
        if value not in found and value not in known:
            found.add(value)
            pending += value.operands
    return sorted(found, key=attrgetter("serial"))


def with_sizes(subject: Any, change: Callable[[Expression], Dim]) -> Any:
    """A primitive, a type or a shape, with `change` applied to each symbolic size in it."""
    if isinstance(subject, Expression):
        return change(subject)
    if isinstance(subject, tuple):
        parts = [with_sizes(part, change) for part in subject]
        return type(subject)(*parts) if hasattr(subject, "_fields") else tuple(parts)
    if isinstance(subject, Primitive) and not isinstance(subject, Input):
        parts = [getattr(subject, field.name) for field in dataclasses.fields(subject)]
        return type(subject)(*with_sizes(tuple(parts), change))
    return subject


def is_cheap_to_recompute(value: Value) -> bool:
    """Whether `value` is a constant or the like, which is cheaper to make again than to pass."""
    for _ in range(4):
        if len(value.operands) != 1 or not value.primitive.moves_no_data:
            break
        (value,) = value.operands
    return not value.operands and value.primitive.moves_no_data


def dims_of(values: Iterable[Value], *others: Any) -> set[Expression]:
    """The symbolic sizes in the types and the attributes of `values`, and in `others`."""
    found: set[Expression] = set()

    def note(dim: Expression) -> Dim:
        found.add(dim)
        return dim

    # Inputs are all different, and a symbol in their strides is also in the type of one.
    kinds = {x.type if type(x.primitive) is Input else (x.primitive, x.type) for x in values}
    with_sizes((*others, *kinds), note)
    return found


def symbols_of(values: Iterable[Value], *others: Any) -> set[Atom]:
    """The symbols in those sizes, and the ones that they are defined by."""
    dims = dims_of(values, *others)
    return set[Atom]().union(*map(symbols_in, dims), *map(free_symbols, dims))


def rebuild(
    outputs: Sequence[Value],
    replacements: Mapping[Value, Value],
    resize: Callable[[Expression], Dim] | None = None,
    adapt: Callable[[Primitive], Primitive] = lambda primitive: primitive,
) -> list[Value]:
    """Rebuild `outputs` on other values, whose types are the same once `resize` is applied."""
    rebuilt = dict(replacements)
    for value in ancestors(outputs, rebuilt):
        operands = tuple(rebuilt[operand] for operand in value.operands)
        primitive, type = adapt(value.primitive), value.type
        if resize is not None:
            primitive, type = with_sizes((primitive, type), resize)
        is_input = isinstance(primitive, Input)
        rebuilt[value] = value if is_input else Value(primitive, operands, type, value.origin)
    return [rebuilt[output] for output in outputs]
