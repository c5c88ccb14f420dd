"""A trace: the graph under construction, and the present value of every tensor that it has met.

Tensors can be written to and the IR cannot, so a tensor is a slot whose value is replaced. A view
is a slot that follows another, and a write through it becomes a new value for that other.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import trees
from sporule._core.float_guards import FloatGuards
from sporule._core.frames import Site, users_line, users_site
from sporule._core.graph_breaks import (
    GraphBreak,
    GraphTooLarge,
    MergeError,
    MergeFailures,
    NeedsFloats,
)
from sporule._core.integer_arguments import IntegerArguments
from sporule._core.numbers import DTYPES, TracedNumber, as_number, kind_of, value_of
from sporule._core.slots import Slot, SlotStates, exchange, tick
from sporule._core.state import state
from sporule._core.tensor import Encoded, Tensor, memory_of, read_only_error
from sporule_compiler import primitives
from sporule_compiler.ir import constraints
from sporule_compiler.ir.constraints import Constraint
from sporule_compiler.ir.dimensions import Dim, Expression, Shape, hint_of
from sporule_compiler.ir.graph import Graph, Input, TensorType, Value, ancestors, symbols_of
from sporule_compiler.ir.interpreter import interpret
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.ir.scope import Origin, scope
from sporule_compiler.primitives import strides
from sporule_compiler.primitives.updates import regroups, write_through
from sporule_compiler.transforms import effects
from sporule_runtime.dtypes import FLOATS
from sporule_runtime.memory import Array, ArrayLayout

# The outcome of each test that is assumed, by its site and by how often that was passed before.
Assumptions = dict[tuple[Site, int], bool]

# Past this, a loop on literal tensors is better as a region than unrolled.
_MOST_EVALUATIONS = 64
_MOST_PINNED_BYTES = 128
# Compiling more would take many minutes.
MOST_OPS = 100_000


class Trace:
    def __init__(self) -> None:
        self.inputs: list[Value] = []
        # What was read from attributes, globals and closures. These inputs follow the arguments.
        self.captured: list[Tensor] = []
        self.constraints: dict[Constraint, None] = {}
        self.calls: list[Value] = []
        # Whether something has taken an argument's memory to be in row-major order.
        self.assumes_order = False
        # The user's line that called the first op, for faults that have no line of their own.
        self.first_line: tuple[str, int] | None = None
        # While gradients are paused, the slots made or written, with the values they began with.
        self.touched: dict[Slot, Value] | None = None
        self._slots: dict[Array, Slot] = {}
        self._visible: list[Slot] = []
        # Each region decodes for itself, so that its ops can see what they are given.
        self._decoded: dict[Tensor, Slot] = {}
        self._literals: dict[Array, int] = {}
        self._literal_data: dict[Value, NDArray[Any]] = {}
        self._evaluations = self._ops = 0
        # An op's static argument, such as an axis, may come from a small input. The graph then
        # serves only those contents, which are noted by the input's position.
        self.pinned: dict[int, bytes] = {}
        self._pinnable: dict[Value, tuple[int, Array]] = {}
        self.floats, self.integers = FloatGuards(), IntegerArguments()
        # Whether an argument was put in a set or used as a key, which tells it from others.
        self.hashes_arguments = False
        # The containers among the arguments, which are copies of the caller's.
        self.copied: list[Any] = []
        # Whether the user's functions are called in their rewritten form.
        self.rewrites = False
        # Whether the symbols of the arguments' shapes know their sizes in this call.
        self.has_hints = True
        # The sentence that names the Cell being traced, and those of the other Cells by their ids.
        self.layer = ""
        self.layers: dict[int, str] = {}
        # The snapshot of Python's state that a trace of the user's code started from.
        self.snapshot: Any = None
        # The regions that are being traced, outermost first, and the innermost one's old values.
        self.sites: list[Site] = []
        self._journal: SlotStates = {}
        self._frozen: list[tuple[Any, tuple[Any, ...], Site]] = []
        # How many `try` statements and loops are open.
        self.handlers = self.loops = 0
        self.merge_failures = MergeFailures()
        # The outcomes that tests are thought to have, and those that this trace has assumed.
        self.expected: Assumptions = {}
        self.assumptions: Assumptions = {}

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        previous, state.trace = state.trace, self
        try:
            with constraints.collecting() as (self.constraints, self.calls):
                yield
        finally:
            state.trace = previous
            if previous is None:
                scope.deferred_errors.clear()

    @contextlib.contextmanager
    def region(self, site: Site) -> Iterator[SlotStates]:
        """Undo what the block does to slots, and collect it."""
        effects: SlotStates = {}
        outer, self._journal = self._journal, {}
        decoded, self._decoded = self._decoded, {}
        self.sites.append(site)
        try:
            yield effects
        finally:
            effects |= exchange(self._journal)
            self._journal, self._decoded = outer, decoded
            self.sites.pop()

    def freeze(self, container: Any, site: Site) -> None:
        """Note a container that `site` copied or made as a copy. Neither would see a change."""
        self._frozen.append((container, tuple(trees.opened(container)[1]), site))

    def note_op(self, place: tuple[str, int]) -> None:
        self.first_line = self.first_line or place
        self._ops += 1
        if self._ops > MOST_OPS:
            raise GraphTooLarge(
                f"A graph may hold {MOST_OPS:,} ops, and {place[0]}:{place[1]} goes past that. A "
                "loop on Python values is unrolled, so count its turns with a Tensor, or compile "
                "only its body."
            )

    number = staticmethod(as_number)

    def tensor(self, value: Value) -> Tensor:
        result = object.__new__(Tensor)
        result._slot = self.new_slot(value)
        return result

    def new_slot(self, value: Value) -> Slot:
        slot = Slot(self, value)
        if self.touched is not None:
            self.touched[slot] = value
        return slot

    def add_input(
        self,
        type: TensorType | ArrayLayout,
        memory: Array | None = None,
        shape: Shape | None = None,
        strides: Shape | None = None,
    ) -> Tensor:
        """A `shape` and `strides` take the place of the type's own."""
        if strides is None and isinstance(type, ArrayLayout) and not type.is_dense:
            strides = type.strides
        is_persistent = memory is not None and memory.storage.packed is not None
        value = Input(TensorType(shape or type.shape, type.dtype), strides, is_persistent)()
        if memory and memory.layout.nbytes <= _MOST_PINNED_BYTES:
            self._pinnable[value] = len(self.inputs), memory
        self.inputs.append(value)
        result = self.tensor(value)
        assert result._slot is not None
        result._slot.source = value
        self._visible.append(result._slot)
        return result

    def add_literal(self, tensor: Tensor) -> None:
        """Note a tensor that the traced function made from Python data, anew on each call."""
        self._literals[memory_of(tensor)] = tick()

    def slot_of(self, tensor: Tensor) -> Slot:
        if tensor._slot is not None and tensor._slot.trace is self:
            return tensor._slot
        if isinstance(tensor, Encoded):
            if tensor not in self._decoded:
                value = tensor._decoded(*map(self.read, tensor._parts()[2]))
                slot = self._decoded[tensor] = Slot(self, value)
                slot.write_error = read_only_error
            return self._decoded[tensor]
        array = memory_of(tensor)
        if array not in self._slots:
            slot = self._slots[array] = self._capture(tensor, array)
            slot.born = self._literals.get(array, -1)
        return self._slots[array]

    def _capture(self, tensor: Tensor, array: Array) -> Slot:
        is_literal, layout = array in self._literals, array.layout
        if is_literal and layout.nbytes == layout.dtype.itemsize:
            return Slot(self, primitives.full(layout.shape, array.numpy().item(), layout.dtype))
        self.captured.append(tensor)
        slot = self.slot_of(self.add_input(layout, None if is_literal else array))
        if is_literal:
            self._literal_data[slot.value] = array.numpy()
            self._visible.remove(slot)
            slot.source = None
        return slot

    def read(self, tensor: Tensor) -> Value:
        slot = self.slot_of(tensor)
        slot.is_used = True
        return slot.read()

    def write(self, tensor: Tensor, value: Value) -> None:
        slot = self.slot_of(tensor)
        assert value.type == slot.read().type
        if slot.root.write_error:
            raise slot.root.write_error()
        if slot.steps:
            value = write_through(slot.root.value, slot.steps, value)
        root = slot.root
        if self.touched is not None:
            self.touched.setdefault(root, root.value)
        self.set(root, value)
        for origin in (root, *root.origins):
            for other in (origin, *origin.sharers):
                if other is not root:
                    self.set(other, other.value, root.site or other.site)

    def set(self, root: Slot, value: Value, invalidated: Site | None = None) -> None:
        self._journal.setdefault(root, (root.value, root.invalidated))
        root.value, root.invalidated = value, root.invalidated or invalidated

    def value_of_leaf(self, leaf: Any) -> Value:
        if isinstance(leaf, Tensor):
            return self.read(leaf)
        return value_of(leaf, DTYPES[kind_of(leaf) or float])

    def view(self, tensor: Tensor, value: Value) -> Tensor:
        """The tensor for `value`, a view of `tensor`. It shares memory where it would eagerly."""
        base, result = self.slot_of(tensor), self.tensor(value)
        slot, steps = self.slot_of(result), base.steps + strides.steps_to(value, base.read())

        def has_strides(start: Shape, equal: strides.Equal) -> bool:
            return strides.place(steps, start, equal) is not None

        new = [step for step in steps[len(base.steps) :] if regroups(step)]
        if not new or self._shares(base, slot, has_strides):
            slot.root, slot.steps = base.root, steps
        return result

    def contiguous(self, tensor: Tensor) -> Tensor:
        """`tensor` where it would eagerly be in row-major order, and else a copy."""
        base = self.slot_of(tensor)
        copy = self.tensor(primitives.alias(base.read()))

        def is_dense(start: Shape, equal: strides.Equal) -> bool:
            found = strides.place(base.steps, start, equal)
            return found is not None and strides.is_dense(base.value.shape, found.strides, equal)

        return tensor if self._shares(base, self.slot_of(copy), is_dense) else copy

    def _shares(self, base: Slot, copy: Slot, test: Callable[[Shape, strides.Equal], bool]) -> bool:
        """Put a test to the root's strides. If the answer depends on the call, it is no, and a
        write that would show the difference starts another trace, which guards the answer.
        """
        root, doubts = base.root, list[Dim]()
        self.assumes_order |= root.source is not None
        start = (
            strides.strides_of(root.source) if root.source else strides.row_major(root.value.shape)
        )

        def surely(a: Dim, b: Dim) -> bool:
            verdict = constraints.decide(a - b, "==")
            if verdict is None:
                doubts.append(a - b)
            return bool(verdict)

        site = root.site
        if not root.may_be_strided:
            if (verdict := test(start, surely)) or not doubts:
                return verdict
            if self.merge_failures[site := users_site("view")]:
                return test(start, lambda a, b: bool(as_number(a) == as_number(b)))
        assert site is not None
        copy.share({root, *root.origins}, site)
        copy.may_be_strided = root.may_be_strided
        return False

    def identical(self, a: Any, b: Any) -> bool:
        """`a is b`, unless that is not the same on every path or in every call."""
        if a is b:
            return True
        if isinstance(a, Tensor) and isinstance(b, Tensor):
            first, second = self.slot_of(a), self.slot_of(b)
            site = first.site or second.site
            if site and {first.root, *first.origins} & {second.root, *second.origins}:
                raise MergeError("it asks which of several tensors a path has left", site)
        elif type(a) is type(b):
            for container, _, site in self._frozen:
                if container is a or container is b:
                    raise MergeError("it asks which of several containers a path has left", site)
            if any(x is a or x is b for x in self.copied):
                raise GraphBreak("it compares a container among its arguments by identity")
        return False

    def guard(self, constraint: Constraint) -> None:
        if constraints.decide(constraint.dim, constraint.relation) is None:
            origin = Origin(scope.origin.operator, *users_line())
            self.constraints.setdefault(dataclasses.replace(constraint, origin=origin))

    def expects(self, *dims: Dim) -> bool:
        """Whether these sizes may be taken not to be negative, which guards then see to.

        That is so if they follow from integer arguments, and are not negative in this call.
        """
        if not (self.integers.allow_guesses and self.integers.bear_on(dims)):
            return False
        if any(hint is None or hint < 0 for hint in map(hint_of, dims)):
            return False
        for dim in dims:
            self.guard(Constraint(dim, ">="))
        return True

    def may_be_negative(self, dim: Dim) -> bool:
        """Whether a size comes from data or from an argument, and nothing says what its sign is."""
        if constraints.decide(dim, ">=") is not None or self.expects(dim):
            return False
        return hint_of(dim) is None or self.integers.bear_on([dim])

    def size_from(self, value: Value) -> Dim:
        if (dim := self.integers.size_of(value, self.expects)) is not None:
            return dim
        if not symbols_of(ancestors([value])) and not self.follows_floats(value):
            with contextlib.suppress(GraphBreak):
                return int(self.evaluate(value))
        return effects.size_from(value)

    def follows_floats(self, value: Value) -> bool:
        """Whether a value depends on float arguments, and on no tensor."""
        seen, pending = set[Value](), [value] if self.floats.inputs else []
        while pending:
            if (item := pending.pop()) not in seen:
                if isinstance(item.primitive, Input | HostCall) and item not in self.floats.inputs:
                    return False
                seen.add(item)
                pending += item.operands
        return not seen.isdisjoint(self.floats.inputs)

    def pinned_number(self, number: TracedNumber) -> Any:
        """The value of a number that an op needs now, tying the graph to the inputs behind it."""
        found = [self._pinnable[x] for x in ancestors([number.value]) if x in self._pinnable]
        if not found:
            return number.concrete()
        literals = self._literal_data
        given = {self.inputs[position]: memory.numpy().copy() for position, memory in found}
        self._literal_data = literals | given
        try:
            result = number.concrete()
        finally:
            self._literal_data = literals
        self.pinned |= {position: memory.numpy().tobytes() for position, memory in found}
        return result

    def evaluate(self, value: Value) -> NDArray[Any]:
        """The contents of a value that follows from literals and from this call's sizes."""
        values = ancestors([value])
        inputs = [item for item in values if isinstance(item.primitive, Input | HostCall)]
        sizes = {atom: hint_of(Expression({(atom,): 1})) for atom in symbols_of(values)}
        floats = {x: self.floats.inputs[x] for x in inputs if x in self.floats.inputs}
        given = self._literal_data
        if floats and value.dtype not in FLOATS and len(floats) == len(inputs):
            given = {x: np.array(number) for x, (_, number) in floats.items()}
        elif floats and all(x in floats or x in given for x in inputs):
            raise NeedsFloats({position for position, _ in floats.values()})
        if None in sizes.values() or any(item not in given for item in inputs):
            raise GraphBreak("Python reads the value of a tensor")
        self._evaluations += 1
        if self._evaluations > _MOST_EVALUATIONS and not self.rewrites:
            raise GraphBreak("it seems to loop on a tensor")
        known = {atom: size for atom, size in sizes.items() if size is not None}
        for atom, size in known.items():
            self.guard(Constraint(Expression({(atom,): 1}) - size, "=="))
        (result,) = interpret(Graph(tuple(inputs), (value,)), [given[x] for x in inputs], known)
        if floats:
            self.floats.add(value, result, known)
        return result

    def known_data(self, tensor: Tensor) -> NDArray[Any]:
        # A write to this array could not reach the tensor, so it must fail rather than be lost.
        data = self.evaluate(self.read(tensor)).copy()
        data.flags.writeable = False
        return data

    def graph(self, results: Sequence[Value]) -> Graph:
        written = [slot for slot in self._visible if slot.read() is not slot.source]
        for container, children, site in self._frozen:
            if list(map(id, trees.opened(container)[1])) != list(map(id, children)):
                raise MergeError("it changes a container that differs between paths", site)
        positions = {value: position for position, value in enumerate(self.inputs)}
        graph = Graph(
            tuple(self.inputs),
            (*results, *(slot.value for slot in written)),
            tuple(positions[slot.source] for slot in written if slot.source),
            tuple(self.constraints),
            (*self.integers.calls(), *self.calls),
        )
        if any(isinstance(x.primitive, Input) and x not in positions for x in graph.values):
            raise GraphBreak("a tensor gets out of a loop or a transform", self.first_line)
        return graph
