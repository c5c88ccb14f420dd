"""A trace: the graph under construction, and the present value of every tensor that it has met.

Tensors can be written to and the IR cannot, so a tensor is a slot whose value is replaced. A view
is a slot that follows another, and a write through it becomes a new value for that other.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from sporule._tracing.scalar import as_number
from sporule._tracing.state import Uncapturable, state
from sporule.common._tensor import Tensor, memory_of
from sporule_compiler import primitives
from sporule_compiler.ir import constraints
from sporule_compiler.ir.constraints import Constraint
from sporule_compiler.ir.dimensions import Dim, Expression, hint_of
from sporule_compiler.ir.graph import Graph, Input, TensorType, Value, ancestry, symbols_of
from sporule_compiler.ir.interpreter import interpret
from sporule_compiler.primitives.views import Reshape
from sporule_compiler.schedule.lowering import as_strided_view
from sporule_runtime.memory import Array, Form


class Slot:
    """Holds a traced tensor's value. A view has a `root`, and the `steps` that lead from it."""

    def __init__(self, trace: Trace, value: Value) -> None:
        self.trace = trace
        self.value = value
        self.root = self
        self.steps: list[Value] = []
        # The input that it started as, if the caller can see it.
        self.source: Value | None = None

    def read(self) -> Value:
        if self.steps and self.steps[0].operands[0] is not self.root.value:
            self.steps = _follow(self.steps, self.root.value)
        self.value = self.steps[-1] if self.steps else self.root.value
        return self.value


def _follow(steps: Sequence[Value], start: Value) -> list[Value]:
    taken = []
    for step in steps:
        start = Value(step.primitive, (start, *step.operands[1:]), step.type, step.origin)
        taken.append(start)
    return taken


class Trace:
    def __init__(self) -> None:
        self.inputs: list[Value] = []
        # What was read from attributes, globals and closures. These inputs follow the arguments.
        self.captured: list[Tensor] = []
        self.constraints: dict[Constraint, None] = {}
        self.calls: list[Value] = []
        self.writes_through_views = False
        # The user's line that called the first op, for faults that have no line of their own.
        self.first_line: tuple[str, int] | None = None
        self._slots: dict[Array, Slot] = {}
        self._visible: list[Slot] = []
        self._literals: dict[Array, None] = {}
        self._literal_data: dict[Value, NDArray[Any]] = {}

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        previous, state.trace = state.trace, self
        try:
            with constraints.collecting() as (self.constraints, self.calls):
                yield
        finally:
            state.trace = previous

    number = staticmethod(as_number)

    def tensor(self, value: Value) -> Tensor:
        result = object.__new__(Tensor)
        result._slot = Slot(self, value)
        return result

    def add_input(self, type: TensorType | Form) -> Tensor:
        strides = type.strides if isinstance(type, Form) and not type.is_dense else None
        value = Input(TensorType(type.shape, type.dtype), strides)()
        self.inputs.append(value)
        result = self.tensor(value)
        assert result._slot is not None
        result._slot.source = value
        self._visible.append(result._slot)
        return result

    def add_literal(self, tensor: Tensor) -> None:
        """Note a tensor that the traced function made from Python data, anew on each call."""
        self._literals[memory_of(tensor)] = None

    def slot_of(self, tensor: Tensor) -> Slot:
        if tensor._slot is not None and tensor._slot.trace is self:
            return tensor._slot
        array = memory_of(tensor)
        if array not in self._slots:
            self._slots[array] = self._capture(tensor, array)
        return self._slots[array]

    def _capture(self, tensor: Tensor, array: Array) -> Slot:
        is_literal, form = array in self._literals, array.form
        if is_literal and form.nbytes == form.dtype.itemsize:
            return Slot(self, primitives.full(form.shape, array.numpy().item(), form.dtype))
        self.captured.append(tensor)
        slot = self.slot_of(self.add_input(form))
        if is_literal:
            self._literal_data[slot.value] = array.numpy()
            self._visible.remove(slot)
            slot.source = None
        return slot

    def read(self, tensor: Tensor) -> Value:
        return self.slot_of(tensor).read()

    def write(self, tensor: Tensor, value: Value) -> None:
        slot = self.slot_of(tensor)
        assert value.type == slot.read().type
        if slot.steps:
            self.writes_through_views = True
            # A view's gradient puts each element where it came from, and zeros elsewhere.
            covered = primitives.full(value.shape, 1, value.dtype)
            for step in reversed(slot.steps):
                value, covered = _undo_view(step, value), _undo_view(step, covered)
            value = primitives.select(primitives.equal(covered, 0), slot.root.value, value)
        slot.root.value = value

    def view(self, tensor: Tensor, value: Value) -> Tensor:
        """The tensor for `value`, a view of `tensor`. It shares memory where it would eagerly."""
        base, result = self.slot_of(tensor), self.tensor(value)
        steps: list[Value] = []
        source = base.read()
        while value is not source:
            steps.insert(0, value)
            value = value.operands[0]
        reshapes = any(isinstance(step.primitive, Reshape) for step in steps)
        if not reshapes or _has_strides(base.root, base.steps + steps):
            slot = self.slot_of(result)
            slot.root, slot.steps = base.root, base.steps + steps
        return result

    def guard(self, constraint: Constraint) -> None:
        if constraints.decide(constraint.dim, constraint.relation) is None:
            self.constraints.setdefault(constraint)

    def size_from(self, value: Value) -> Dim:
        return int(self.evaluate(value))

    def evaluate(self, value: Value) -> NDArray[Any]:
        """The contents of a value that follows from literals and from this call's sizes."""
        values = ancestry([value])
        inputs = [item for item in values if isinstance(item.primitive, Input)]
        sizes = {atom: hint_of(Expression({(atom,): 1})) for atom in symbols_of(values)}
        if None in sizes.values() or any(item not in self._literal_data for item in inputs):
            raise Uncapturable("Python reads the value of a tensor")
        known = {atom: size for atom, size in sizes.items() if size is not None}
        for atom, size in known.items():
            self.guard(Constraint(Expression({(atom,): 1}) - size, "=="))
        data = [self._literal_data[item] for item in inputs]
        return interpret(Graph(tuple(inputs), (value,)), data, known)[0]

    def known_data(self, tensor: Tensor) -> NDArray[Any]:
        # A write to this array could not reach the tensor, so it must fail rather than be lost.
        data = self.evaluate(self.read(tensor)).copy()
        data.flags.writeable = False
        return data

    def graph(self, results: Sequence[Value]) -> Graph:
        written = [slot for slot in self._visible if slot.value is not slot.source]
        positions = {value: position for position, value in enumerate(self.inputs)}
        return Graph(
            tuple(self.inputs),
            (*results, *(slot.value for slot in written)),
            tuple(positions[slot.source] for slot in written if slot.source),
            tuple(self.constraints),
            tuple(self.calls),
        )


def _has_strides(root: Slot, steps: list[Value]) -> bool:
    source = root.source.primitive if root.source else None
    strides = source.strides if isinstance(source, Input) else None
    if strides is None and all(isinstance(step.primitive, Reshape) for step in steps):
        return True
    # A position that comes from data picks a row, which has strides if the first row has.
    picks = [number for number, step in enumerate(steps) if len(step.operands) > 1]
    if picks:
        return True
    start = Input(root.value.type, strides)()
    end = _follow(steps, start)[-1]
    return as_strided_view(Graph((start,), (end,)), end) is not None


def _undo_view(step: Value, part: Value) -> Value:
    whole = step.primitive.vjp(part, step, *step.operands)[0]
    assert whole is not None
    return whole
