"""Gives each root of a graph a buffer, and the nests that fill it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from sporule_compiler.ir.dimensions import (
    Dim,
    Shape,
    always_ordered,
    ceiling_quotient,
    exact_quotient,
    product,
)
from sporule_compiler.ir.graph import Graph, Input, TensorType, Value
from sporule_compiler.primitives.contractions import Contract
from sporule_compiler.primitives.indexing import CheckIndex, Scatter
from sporule_compiler.primitives.markers import Materialize
from sporule_compiler.primitives.quantized import QuantizedContract
from sporule_compiler.primitives.reductions import Reduce
from sporule_compiler.primitives.rows import RowWise
from sporule_compiler.primitives.sources import SizeValue
from sporule_compiler.primitives.updates import UpdateSlice
from sporule_compiler.primitives.views import Concatenate, Reshape
from sporule_compiler.primitives.winograd import Winograd, WinogradWeightGradient
from sporule_compiler.schedule.donation import plan_donations
from sporule_compiler.schedule.inlining import Inliner, NotAffine
from sporule_compiler.schedule.layout import Layout, choose_layouts, row_major
from sporule_compiler.schedule.nest import (
    Affine,
    Axis,
    Buffer,
    Check,
    Factor,
    Load,
    Nest,
    Reduction,
    Role,
    Store,
    Term,
    Tile,
)
from sporule_compiler.schedule.patterns import Instance, Recipe
from sporule_compiler.schedule.roots import choose_roots, is_view
from sporule_runtime.dtypes import INT64

Result = TypeVar("Result")

# Long reductions are cut into blocks of a fixed size, so that threads can share them and the
# result does not depend on how many threads there are.
_ROW_BLOCK = 1 << 14
_COLUMN_BLOCK = 64
_MOST_TAPS = 32


class Lowered(NamedTuple):
    nests: list[Instance]
    # These update the inputs, and then copy out the results that were computed there.
    commits: list[Instance]
    # The buffers whose slots are below this number are inputs.
    inputs: int


class _Precedent(NamedTuple):
    """How a value was lowered. Its recipes name the buffers that it read, and then the new ones."""

    new: list[Buffer]
    # Each nest, with the positions of its origins among the values that it computes.
    nests: list[tuple[Recipe, list[int]]]


def _without_reshapes(value: Value) -> Value:
    while isinstance(value.primitive, Reshape):
        (value,) = value.operands
    return value


def _row_major_buffer(type: TensorType, slot: int | None = None) -> Buffer:
    return Buffer(type, row_major(len(type.shape)).strides(type.shape), slot)


class _Lowering:
    def __init__(self, graph: Graph, splits_rows: bool) -> None:
        self._splits_rows = splits_rows
        bases = map(_without_reshapes, graph.outputs)
        self.results = {base for base in bases if not is_view(base)}
        self.layouts = choose_layouts(graph, self.results)
        self.nests: list[Instance] = []
        self._precedents: dict[object, _Precedent] = {}
        self._transfers: dict[object, Recipe] = {}
        self.donated = set[Value]()
        self.input_count = len(graph.inputs)
        self.buffers: dict[Value, Buffer] = {}
        for slot, value in enumerate(graph.inputs):
            assert isinstance(value.primitive, Input)
            buffer = self.buffers[value] = _row_major_buffer(value.type, slot)
            if value.primitive.strides is not None:
                pairs = zip(value.shape, value.primitive.strides)
                buffer.strides = tuple(0 if size == 1 else stride for size, stride in pairs)

    def inline(
        self, value: Value, order: Sequence[int], build: Callable[[Inliner], Result]
    ) -> Result:
        """Build over the axes of `value`, giving buffers to the reshapes that need them."""
        while True:
            try:
                return Inliner.run(self.buffers, value.shape, order, build)
            except NotAffine as error:
                reshape = error.reshape
                if reshape is not value:
                    self.lower(reshape)
                    continue
                # Even its own loops do not fit, so its operand is written out in row-major order.
                (source,) = reshape.operands
                buffer = _row_major_buffer(reshape.type)
                self.copy(source, buffer, row_major(source.ndim))
                self.buffers[reshape] = buffer

    def store(
        self, inliner: Inliner, buffer: Buffer, strides: Shape, term: int, offset: Dim = 0
    ) -> Nest:
        at = inliner.address(strides, inliner.index, offset)
        inliner.nest.add(Term(Store(), buffer.type.dtype, (term,), at, buffer))
        return inliner.nest

    def finish(self, nest: Nest, value: Value) -> None:
        nest.origins.append(value.origin)
        self.nests.append(Instance.of(nest.coalesced()))

    def copy(
        self,
        value: Value,
        buffer: Buffer,
        layout: Layout,
        strides: Shape | None = None,
        offset: Dim = 0,
    ) -> None:
        """Write `value` into `buffer`, densely in `layout` unless other strides are given."""
        places = layout.strides(value.shape) if strides is None else strides

        def build(inliner: Inliner) -> Nest:
            return self.store(inliner, buffer, places, inliner.read(value, inliner.index), offset)

        self.finish(self.inline(value, layout.order, build), value)

    def _expression(self, root: Value) -> tuple[object, list[Value], list[Buffer]]:
        """All that lowering `root` depends on, the values that it involves, and their buffers."""
        key: list[object] = [self.layouts[x] for x in (root, *root.operands)]
        numbers, buffers, pending = dict[Value, int](), dict[Buffer, int](), [root]
        while pending:
            if (value := pending.pop()) in numbers:
                key.append(numbers[value])
                continue
            numbers[value] = len(numbers)
            if buffer := self.buffers.get(value):
                key.append((buffers.setdefault(buffer, len(buffers)), buffer.strides, value.type))
            else:
                key.append((value.primitive, value.type, len(value.operands)))
                pending += value.operands
        return tuple(key), list(numbers), list(buffers)

    def lower(self, value: Value) -> None:
        """Give `value` a buffer and its nests, as was done for any value just like it."""
        if isinstance(value.primitive, CheckIndex | Scatter | UpdateSlice):
            self._lower(value)
            return
        key, values, buffers = self._expression(value)
        if precedent := self._precedents.get(key):
            buffers += [Buffer(buffer.type, buffer.strides) for buffer in precedent.new]
            for recipe, sources in precedent.nests:
                self.nests.append(recipe.follow(buffers, [values[n].origin for n in sources]))
            self.buffers[value] = buffers[-1]
            return
        before, count = [self.buffers.get(x) for x in values[1:]], len(self.nests)
        self._lower(value)
        # If another value had to be given a buffer on the way, this sets no precedent.
        if before == [self.buffers.get(x) for x in values[1:]]:
            nests, result = self.nests[count:], self.buffers[value]
            written = {buffer: None for nest in nests for buffer in nest.writes()}
            new = [*(buffer for buffer in written if buffer is not result), result]
            places = {id(x.origin): position for position, x in enumerate(values)}
            recipes = [
                (Recipe.of(nest, buffers + new), [places[id(x)] for x in nest.origins])
                for nest in nests
            ]
            self._precedents[key] = _Precedent(new, recipes)

    def _lower(self, value: Value) -> None:
        layout, operands = self.layouts[value], value.operands
        buffer = Buffer(value.type, layout.strides(value.shape))
        match value.primitive:
            case Reduce() as reduce:
                self.reduce(value, reduce, buffer)
            case Contract() as contract:
                self.contract(value, contract, buffer)
            case Winograd() as winograd:
                self.convolve(value, winograd, buffer)
            case QuantizedContract():
                self.multiply_quantized(value, buffer)
            case Materialize():
                self.copy(operands[0], buffer, layout)
            case Concatenate(axis):
                start: Dim = 0
                for part in operands:
                    self.copy(part, buffer, layout, buffer.strides, start * buffer.strides[axis])
                    start = start + part.shape[axis]
            case Scatter() | UpdateSlice():
                buffer = self.update(value, buffer)
            case RowWise():
                self.walk_rows(value, buffer)
            case CheckIndex() as check:
                self.check(value, check, buffer)
            case _:
                self.copy(value, buffer, layout)
        self.buffers[value] = buffer

    def walk_rows(self, value: Value, buffer: Buffer) -> None:
        (operand,), count = value.operands, value.shape[-1]
        source = self.dense(operand)
        axes = [Axis(product(value.shape[:-1])), Axis(count, Role.REDUCED)]
        nest, at = Nest(axes, []), Affine((count, 1))
        element = nest.add(Term(Load(), operand.dtype, (), at, source))
        result = nest.add(Term(value.primitive, value.dtype, (element,)))
        nest.add(Term(Store(), value.dtype, (result,), at, buffer))
        self.finish(nest, value)

    def check(self, value: Value, check: CheckIndex, buffer: Buffer) -> None:
        def build(inliner: Inliner) -> Nest:
            index = inliner.read(value.operands[0], inliner.index)
            size = inliner.argument(SizeValue(check.size), INT64)
            term = inliner.nest.add(Term(Check(check.wraps), INT64, (index, size), subject=value))
            return self.store(inliner, buffer, buffer.strides, term)

        self.finish(self.inline(value, self.layouts[value].order, build), value)

    def scatter(self, value: Value, scatter: Scatter, buffer: Buffer) -> Nest:
        _, updates, *positions = value.operands

        def build(inliner: Inliner) -> Nest:
            at, shift = inliner.indirect(buffer, scatter.sources, positions, inliner.index, None)
            operands = inliner.read(updates, inliner.index), shift
            store = Store(scatter.combine, is_sorted=scatter.is_sorted)
            inliner.nest.add(Term(store, value.dtype, operands, at, buffer))
            return inliner.nest

        return self.inline(updates, range(updates.ndim), build)

    def overwrite(self, value: Value, buffer: Buffer) -> Nest:
        """The nest that writes the changed part of `value`, to a buffer that holds its base."""
        update, part = value.primitive, value.operands[1]
        if isinstance(update, Scatter):
            return self.scatter(value, update, buffer)
        assert isinstance(update, UpdateSlice)
        strides = tuple(stride * step for stride, step in zip(buffer.strides, update.steps))
        offset = sum((stride * start for stride, start in zip(buffer.strides, update.starts)), 0)

        def build(inliner: Inliner) -> Nest:
            return self.store(inliner, buffer, strides, inliner.read(part, inliner.index), offset)

        return self.inline(part, self.layouts[part].order, build)

    def update(self, value: Value, spare: Buffer) -> Buffer:
        """Write a part of `value` over its base, or over a copy in `spare`. Gives that buffer."""
        base, part, *_ = value.operands
        buffer = self.buffers.get(base) if value in self.donated else None
        if buffer and value in self.results and buffer.slot is None:
            buffer = buffer if buffer.strides == spare.strides else None
        nest = self.overwrite(value, buffer or spare)
        if buffer and buffer in nest.reads():
            self.copy(part, saved := _row_major_buffer(part.type), row_major(part.ndim))
            self.buffers[part] = saved
            if buffer in (nest := self.overwrite(value, buffer)).reads():
                buffer, nest = None, self.overwrite(value, spare)
        if buffer is None:
            self.copy(base, spare, self.layouts[value])
        nest.overwrites = True
        self.finish(nest, value)
        return buffer or spare

    def scatter_in_place(self, value: Value, target: Buffer, updated: set[Buffer]) -> Nest | None:
        """The nest that scatters straight into an input, or None if it reads an updated input."""
        assert isinstance(value.primitive, Scatter)
        reshaped = _row_major_buffer(value.type)
        nest, updates = self.scatter(value, value.primitive, reshaped), value.operands[1]
        if not updated.isdisjoint(nest.reads()) and updates not in self.buffers:
            self.lower(updates)
            nest = self.scatter(value, value.primitive, reshaped)
        nest.origins.append(value.origin)
        direct = nest.emptied(nest.axes)
        for term in nest.terms:
            direct.add(term._replace(buffer=target) if term.buffer is reshaped else term)
        return direct.coalesced() if updated.isdisjoint(nest.reads()) else None

    def reduce(self, value: Value, reduce: Reduce, buffer: Buffer) -> None:
        (source,), axes = value.operands, reduce.axes
        order = self.layouts[source].order
        count = product(source.shape[axis] for axis in axes)
        # A parallel axis counts even where its size is 1: a lone sample is summed as in a batch.
        innermost = [axis for axis in order if axis not in axes or source.shape[axis] != 1][-1]
        along_rows = innermost in axes
        block: int | None = _ROW_BLOCK if along_rows else _COLUMN_BLOCK
        is_long = self._splits_rows and always_ordered(2 * _ROW_BLOCK, count)
        if (along_rows and len(axes) < source.ndim and not is_long) or always_ordered(
            count, block or 0
        ):
            block = None
        blocks = 1 if block is None else ceiling_quotient(count, block)
        partials = _row_major_buffer(TensorType((blocks, value.size), value.dtype))
        dense = Layout(order).strides(value.shape)

        def build(inliner: Inliner) -> Nest:
            nest = inliner.nest
            total = inliner.add(type(reduce)(()), value.dtype, inliner.read(source, inliner.index))
            few = inliner.reads_windows and not along_rows and always_ordered(count, _MOST_TAPS)
            role = Role.TAPS if few and isinstance(count, int) else Role.REDUCED
            nest.axes = [Axis(n, role if a in axes else Role.PARALLEL) for a, n in inliner.loops]
            nest.reduction = Reduction(along_rows, block)
            if block is None:
                return self.store(inliner, buffer, buffer.strides, total)
            at = inliner.address(dense, inliner.index)
            nest.add(Term(Store(partial=True), value.dtype, (total,), at, partials))
            return nest

        def build_total(inliner: Inliner) -> Nest:
            at = inliner.address((*dense, value.size), inliner.index)
            total = inliner.add(type(reduce)(()), value.dtype, inliner.load(partials, at, None))
            inliner.nest.axes[0] = Axis(blocks, Role.REDUCED)
            inliner.nest.reduction = Reduction(along_rows)
            return self.store(inliner, buffer, (*buffer.strides, 0), total)

        self.finish(self.inline(source, order, build), value)
        if block is not None:
            shape = (*value.shape, blocks)
            self.finish(Inliner.run({}, shape, (value.ndim, *order), build_total), value)

    def strided(self, value: Value) -> tuple[Term, list[tuple[int, Dim]]]:
        """The one load that `value` is, with the axis and size of each of its loops."""

        def build(inliner: Inliner) -> tuple[Term, list[tuple[int, Dim]]]:
            return inliner.nest.terms[inliner.read(value, inliner.index)], inliner.loops

        return self.inline(value, range(value.ndim), build)

    def factor(self, value: Value, batch: int, depth: range) -> Factor:
        term, loops = self.strided(value)
        assert term.operation == Load() and term.at is not None and term.buffer is not None
        factor = Factor(term.buffer, term.at.offset, [], [], [])
        for (axis, size), step in zip(loops, term.at.steps):
            group = factor.batch if axis < batch else factor.depth if axis in depth else factor.free
            if group and group[-1][1] == step * size:
                size = group.pop()[0] * size
            group.append((size, step))
        return factor

    def contract(self, value: Value, contract: Contract, buffer: Buffer) -> None:
        (a, b), batch, depth = value.operands, contract.batch, contract.depth
        left = self.factor(a, batch, range(a.ndim - depth, a.ndim))
        right = self.factor(b, batch, range(batch, batch + depth))
        # Products that share their right factor, as grouped heads do, are one with more rows.
        # A sum's gradient repeats along every axis. Joining its products would break their chain.
        is_repeated = any(step == 0 for _, step in right.depth)
        while right.batch and right.batch[-1][1] == 0 and not is_repeated:
            (shared, _), (size, step) = right.batch[-1], left.batch[-1]
            if (rest := exact_quotient(size, shared)) is None:
                break
            right.batch.pop()
            left.batch[-1:] = [] if rest == 1 else [(rest, step * shared)]
            is_adjacent = left.free and left.free[0][0] * left.free[0][1] == step
            inner, step = left.free.pop(0) if is_adjacent else (1, step)
            left.free.insert(0, (shared * inner, step))
        rows, columns = product(a.shape[: a.ndim - depth]), product(b.shape[batch + depth :])
        self.multiply(value, (left, right), rows, columns, buffer, convolves=contract.convolves)

    def convolve(self, value: Value, winograd: Winograd, buffer: Buffer) -> None:
        image, other = value.operands
        left = self.by_axis(image, adjacent=True)
        right = self.by_axis(other, adjacent=isinstance(winograd, WinogradWeightGradient))
        factors = left, right._replace(free=right.depth, depth=right.free)
        self.multiply(value, factors, product(value.shape[:-1]), value.shape[-1], buffer, winograd)

    def multiply_quantized(self, value: Value, buffer: Buffer) -> None:
        (x, *stored), (rows, columns) = value.operands, value.shape
        codes, *scales = map(self.dense, stored)
        right = Factor(codes, 0, [], [(columns, x.shape[1])], [(x.shape[1], 1)])
        self.multiply(value, (self.by_axis(x, True), right), rows, columns, buffer, scales=scales)

    def dense(self, value: Value) -> Buffer:
        """A row-major buffer of `value`."""
        buffer, wanted = self.buffers.get(value), _row_major_buffer(value.type)
        if buffer and buffer.strides == wanted.strides:
            return buffer
        self.copy(value, wanted, row_major(value.ndim))
        return wanted

    def by_axis(self, value: Value, adjacent: bool) -> Factor:
        """A factor with one step for each axis, of which the last is the depth.

        A value that cannot be read in that way is copied first.
        """
        term, loops = self.strided(value)
        assert term.operation == Load() and term.at is not None and term.buffer is not None
        steps = {axis: step for (axis, _), step in zip(loops, term.at.steps)}
        is_apart = adjacent and steps.get(value.ndim - 1, 1) != 1
        if len(steps) < len(loops) or is_apart:
            buffer = _row_major_buffer(value.type)
            self.copy(value, buffer, row_major(value.ndim))
            self.buffers[value] = buffer
            return self.by_axis(value, adjacent)
        *free, last = [(size, steps.get(axis, 0)) for axis, size in enumerate(value.shape)]
        return Factor(term.buffer, term.at.offset, [], free, [last])

    def multiply(
        self,
        value: Value,
        factors: tuple[Factor, Factor],
        rows: Dim,
        columns: Dim,
        buffer: Buffer,
        winograd: Winograd | None = None,
        scales: Sequence[Buffer] = (),
        convolves: bool = False,
    ) -> None:
        axes = [Axis(columns, Role.COLUMNS)]
        steps: Shape = (0 if columns == 1 else 1,)
        if rows != 1:
            axes, steps = [Axis(rows), *axes], (columns, *steps)
        nest = Nest(
            axes, [], factors=factors, winograd=winograd, scales=scales, convolves=convolves
        )
        tile = nest.add(Term(Tile(), value.dtype))
        nest.add(Term(Store(), value.dtype, (tile,), Affine(steps), buffer))
        self.finish(nest, value)

    def fresh(self, value: Value, slot: int | None) -> Buffer:
        """A row-major buffer of `value` that is not an input. With a slot, it is that output."""
        base = _without_reshapes(value)
        buffer = self.buffers[base] if base in self.results else None
        if (
            buffer
            and buffer.slot is not None
            and (slot is not None or buffer.slot < self.input_count)
        ):
            buffer = None
        if buffer is None:
            buffer = _row_major_buffer(value.type)
            self.copy(value, buffer, row_major(value.ndim))
        buffer.slot = buffer.slot if slot is None else slot
        return buffer

    def transfer(self, value: Value, source: Buffer, target: Buffer) -> Instance:
        """Copy `value` from a row-major buffer."""
        layout = row_major(value.ndim)

        def build(inliner: Inliner) -> Nest:
            at = inliner.address(layout.strides(value.shape), inliner.index)
            return self.store(inliner, target, target.strides, inliner.load(source, at, None))

        if (key := (value.type, target.strides)) not in self._transfers:
            nest = Inliner.run({}, value.shape, layout.order, build).coalesced()
            nest.overwrites = True
            self._transfers[key] = Recipe.of(Instance.of(nest), [source, target])
        return self._transfers[key].follow([source, target], [])


def _scatters_into_inputs(graph: Graph) -> dict[Value, Value]:
    """The scatters that update their own dense input and feed no other op, with that input."""
    updates, found = graph.outputs[len(graph.results) :], {}
    uses = Counter([*updates, *(x for value in graph.values for x in value.operands)])
    for position, value in zip(graph.updates, updates):
        while isinstance(value.primitive, Reshape) and uses[value] == 1:
            (value,) = value.operands
        target = graph.inputs[position]
        is_dense = isinstance(target.primitive, Input) and target.primitive.strides is None
        is_sole = isinstance(value.primitive, Scatter) and uses[value] == 1
        if is_dense and is_sole and _without_reshapes(value.operands[0]) is target:
            found[value] = target
    return found


def lower(graph: Graph, splits_rows: bool = False) -> Lowered:
    """If it `splits_rows`, those that are known to be long are reduced in blocks too."""
    lowering = _Lowering(graph, splits_rows)
    roots, scatters = choose_roots(graph, lowering.results), _scatters_into_inputs(graph)
    targets = [lowering.buffers[graph.inputs[position]] for position in graph.updates]
    in_place: dict[Buffer, Instance] = {}
    order, lowering.donated = plan_donations(graph, roots, scatters)
    for value in order:
        if value in scatters:
            target = lowering.buffers[scatters[value]]
            if nest := lowering.scatter_in_place(value, target, set(targets)):
                in_place[target] = Instance.of(nest)
                continue
        if value in roots and value not in lowering.buffers:
            lowering.lower(value)
    late = []
    for slot, value in enumerate(graph.results, len(graph.inputs)):
        base = scatters.get(_without_reshapes(value))
        if base is not None and (source := lowering.buffers[base]) in in_place:
            late.append(lowering.transfer(value, source, _row_major_buffer(value.type, slot)))
        else:
            lowering.fresh(value, slot)
    commits = [
        in_place.get(target) or lowering.transfer(value, lowering.fresh(value, None), target)
        for target, value in zip(targets, graph.outputs[len(graph.results) :])
        if lowering.buffers.get(value) is not target
    ]
    return Lowered(lowering.nests, commits + late, len(graph.inputs))
