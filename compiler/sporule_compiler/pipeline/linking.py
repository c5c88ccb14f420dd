"""Joins a graph's segments, branches and loops into one Program.

A branch or a loop can be part of a Program if no size depends on its course, and if it holds no
call that only Python can make. A loop's body updates what it carries in place.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sporule_compiler.codegen.assembler import Address, Assembler, Label
from sporule_compiler.codegen.backend import Binding, SizeWords
from sporule_compiler.codegen.cpu.backend import CpuBackend
from sporule_compiler.codegen.cpu.user_kernels import cpu_launch
from sporule_compiler.codegen.cuda.backend import CudaBackend
from sporule_compiler.codegen.prologue import Word, equal, product
from sporule_compiler.ir.dimensions import Atom, Expression, Sizes, evaluate_all
from sporule_compiler.ir.graph import Graph, Input, TensorType, Value
from sporule_compiler.ir.regions import Driver, Extract, HostCall, Rerun, bind, driver_of
from sporule_compiler.pipeline.options import Options
from sporule_compiler.pipeline.scheduling import Scheduler
from sporule_compiler.primitives import with_shape
from sporule_compiler.transforms.control import Switch, While
from sporule_compiler.transforms.effects import Assume, Raise
from sporule_compiler.transforms.kernel_calls import KernelCall
from sporule_compiler.transforms.passes.staging import Stage, split_into_stages
from sporule_compiler.transforms.scanning import Scan
from sporule_runtime import checking
from sporule_runtime.abi import Control, Frame
from sporule_runtime.dtypes import BOOL
from sporule_runtime.program import FIRST_TENSOR_SLOT, Program
from sporule_runtime.timeline import Work

# A tensor's address, and its sizes.
_Tensor = tuple[Address, Sequence[Word]]
# The address of a stack of results that nothing reads.
_NOWHERE = Address(Frame.ZERO)
_CONDITION = TensorType((), BOOL)


def stages_of(graph: Graph, given: Collection[Atom] = ()) -> list[Stage]:
    if Stage not in graph.derived:
        graph.derived[Stage] = split_into_stages(graph, given)
    stages: list[Stage] = graph.derived[Stage]
    return stages


def _driver(call: Value) -> Driver:
    driver = driver_of(call)
    while isinstance(driver, Rerun):
        driver = driver.first
    return driver


def host_calls(stages: Iterable[Stage]) -> Iterator[tuple[Stage, Driver]]:
    """Each stage that ends in a call, here and in all regions, with the call's driver."""
    for stage in stages:
        if stage.call is not None:
            yield stage, (driver := _driver(stage.call))
            for region in driver.regions:
                yield from host_calls(stages_of(region))


def is_control(stage: Stage, driver: Driver) -> bool:
    """Whether jumps within a program can stand for the call."""
    return not stage.finds_sizes and isinstance(driver, Switch | While | Scan | Assume | Raise)


def is_native(stage: Stage, options: Options) -> bool:
    """Whether a Program can carry out the stage's call.

    Checks and a GPU need Python between kernels, so it takes their decisions too.
    """
    has_jumps = not (options.device or options.stop_at_nan or checking.IS_ON)
    return all(
        not options.device or driver.on_gpu is not None
        if isinstance(driver, KernelCall)
        else has_jumps and is_control(inner, driver)
        for inner, driver in host_calls([stage])
    )


def _in_place(
    body: Graph, carried: int, first: Sequence[Value] = (), unused: Collection[int] = ()
) -> Graph:
    """The body as a graph whose first outputs update its first inputs, which begin with `first`.

    It leaves out the outputs that are `unused`.
    """
    if (key := (_in_place, *unused)) not in body.derived:
        inputs = (*first, *body.inputs)
        positions = [*range(carried), *(len(first) + n for n in body.updates)]
        changes = {
            position: with_shape(output, inputs[position].shape)
            for number, (position, output) in enumerate(zip(positions, body.outputs))
            if output is not inputs[position] and number not in unused
        }
        outputs, updates = tuple(changes.values()), tuple(changes)
        body.derived[key] = replace(body, inputs=inputs, outputs=outputs, updates=updates)
    graph: Graph = body.derived[key]
    return graph


class _Linker:
    def __init__(self, assembler: Assembler, options: Options, is_general: bool) -> None:
        self.assembler, self.options, self.is_general = assembler, options, is_general
        # For each slot that a kernel writes, the step after the last that does.
        self.finishes: dict[Word, Label] = {}
        self.has_many_steps = False

    @property
    def reads_table(self) -> bool:
        """Whether a GPU's kernels should read their sizes from memory, so one graph serves all."""
        return self.has_many_steps and bool(self.assembler.prologue.given)

    def graph(
        self, graph: Graph, size: SizeWords, inputs: Sequence[Address], outputs: Sequence[Address]
    ) -> None:
        known, stages = dict(zip(graph.inputs, inputs)), stages_of(graph)
        self.has_many_steps |= len(stages) > 1
        # What is finished before the last segment goes straight where it is wanted.
        early = {x for stage in stages[:-1] for x in (*stage.gives, *stage.extracts)}
        direct = {x: n for n, x in enumerate(stages[-1].gives[: len(outputs)]) if x in early}

        def place(value: Value) -> Address:
            return outputs[direct[value]] if value in direct else size.allocate(value.type)

        for stage in stages:
            for constraint in stage.constraints:
                size.require(constraint)
            reads = [known[x] for x in stage.reads]
            if stage.call:
                given = {x: place(x) for x in stage.gives}
                if stage.segment:
                    self.segment(stage.segment, size, [*reads, *given.values()])
                operands = [given.get(x) or known[x] for x in stage.call.operands]
                taken = {x: place(x) for x in stage.extracts}
                self.call(stage.call, size, operands, taken)
                known = given | known | taken
            elif stage.segment:
                done = set(direct.values())
                rest = [x for n, x in enumerate(outputs) if n not in done]
                self.segment(_without(stage.segment, done), size, reads + rest)

    def call(
        self, call: Value, size: SizeWords, places: Sequence[Address], taken: dict[Value, Address]
    ) -> None:
        """`taken` has a place for each result that is used."""
        assert isinstance(call.primitive, HostCall)
        driver = _driver(call)
        used = {
            x.primitive.position: at for x, at in taken.items() if isinstance(x.primitive, Extract)
        }
        operands: list[_Tensor] = [
            (at, [*map(size, x.shape)]) for at, x in zip(places, call.operands)
        ]
        results: list[_Tensor] = []
        for position, type in enumerate(call.primitive.results):
            is_stack = isinstance(driver, Scan) and position >= driver.carried
            place = used.get(position) or (_NOWHERE if is_stack else size.allocate(type))
            results.append((place, [*map(size, type.shape)]))
        if isinstance(driver, KernelCall):
            self.launch(call, driver, size, operands, results)
        elif isinstance(driver, Raise):
            self.fail(driver)
        elif isinstance(driver, Assume | Switch):
            self.branch(driver, operands, results)
        elif isinstance(driver, While):
            carried = [(size.allocate(_CONDITION), ()), *results]
            self.copy(size, call.operands, operands, carried)
            self.repeat(driver, carried, operands[len(carried) :])
        else:
            assert isinstance(driver, Scan)
            self.copy(size, call.operands, operands, results[: driver.carried])
            self.scan(driver, operands, results)
        self.assembler.keep(place for place, _ in operands + results)
        self.assembler.clock += 1

    def launch(
        self,
        call: Value,
        driver: KernelCall,
        size: SizeWords,
        operands: list[_Tensor],
        results: list[_Tensor],
    ) -> None:
        count, device, origin = driver.inputs, self.options.device, call.origin
        dtypes = [*(x.dtype for x in call.operands[:count]), *driver.dtypes]
        tensors = [(*tensor, dtype) for tensor, dtype in zip(operands[:count] + results, dtypes)]

        def describe(sizes: Sizes) -> Work:
            shape = evaluate_all(call.operands[count].shape[:-1], sizes)
            return Work("custom", (driver.name,), origin.place, shape, 0, 0, ({}, sizes))

        if device:
            backend = CudaBackend(Binding(size, ()), device, (), self.reads_table)
            launches = backend.user_launches(
                driver.on_gpu, tensors, count, operands[-1][1][:-1], describe
            )
        else:
            launch = cpu_launch(driver.cpu_kernel(), tensors, count, self.assembler)
            launches = [launch._replace(describe=describe)]
        for launch in launches:
            self.assembler.add(launch)

    def segment(self, graph: Graph, size: SizeWords, places: Sequence[Address]) -> None:
        assembler, scheduler = self.assembler, Scheduler.of(graph, self.options)
        assumed, _, kernels, steps = scheduler.general if self.is_general else scheduler.likely
        for atom, dim in assumed.items():
            assembler.prologue.require(equal(size(Expression({(atom,): 1})), size(dim)))
        # Blocks are chosen only for sizes that can be.
        for type in {buffer.type: None for nest in kernels for buffer in nest.writes()}:
            size.measure(type)
        binding, device = Binding(size, places), self.options.device
        self.has_many_steps |= len(kernels) > 1
        backend: Any
        if device:
            backend = CudaBackend(binding, device, self.options.tf32, self.reads_table)
        else:
            backend = CpuBackend(kernels, steps, binding)
        for step in steps:
            for launch in backend.launches(step):
                assembler.add(launch)
            for buffer in step.writes():
                if buffer.slot is not None:
                    self.finishes[places[buffer.slot].slot] = assembler.mark(Label())
            assembler.clock += 1

    def region(self, region: Graph, inputs: Sequence[_Tensor], outputs: Sequence[_Tensor]) -> None:
        symbols: dict[Atom, Word] = {}
        bind((x.type for x in region.inputs), (shape for _, shape in inputs), symbols)
        size = SizeWords(self.assembler, symbols)
        for value, (_, shape) in zip(region.results, outputs):
            for dim, word in zip(value.shape, shape):
                self.assembler.prologue.require(equal(size(dim), word))
        self.graph(region, size, [x for x, _ in inputs], [x for x, _ in outputs])

    def branch(
        self, driver: Assume | Switch, operands: list[_Tensor], results: list[_Tensor]
    ) -> None:
        assembler, otherwise, after = self.assembler, Label(), Label()
        with assembler.uncertain():
            if isinstance(driver, Assume) or len(driver.regions) > 1:
                assembler.control(Control.JUMP_UNLESS, otherwise, operands[0][0])
                self.path(driver, True, operands[1:], results)
                assembler.control(Control.JUMP, after, 0)
            assembler.mark(otherwise)
            self.path(driver, False, operands[1:], results)
        assembler.mark(after)

    def repeat(self, driver: While, carried: Sequence[_Tensor], constants: list[_Tensor]) -> None:
        """The first of the carried tensors is the condition."""
        body = _in_place(driver.regions[0], len(carried), [Input(_CONDITION)()])
        with self.assembler.loop([place for place, _ in constants]) as end:
            self.assembler.control(Control.JUMP_UNLESS, end, carried[0][0])
            self.region(body, [*carried, *constants], [])

    def path(
        self, driver: Assume | Switch, outcome: bool, inputs: list[_Tensor], outputs: list[_Tensor]
    ) -> None:
        if isinstance(driver, Switch):
            self.region(driver.regions[outcome], inputs, outputs)
        elif outcome != driver.expected:
            self.fail(driver)

    def fail(self, driver: Assume | Raise) -> None:
        code = self.assembler.error_code(lambda *_: driver.failure())
        self.assembler.control(Control.FAIL, code)

    def copy(
        self,
        size: SizeWords,
        values: Sequence[Value],
        sources: Sequence[_Tensor],
        targets: Sequence[_Tensor],
    ) -> None:
        for value, (source, _), (target, _) in zip(values, sources, targets):
            self.assembler.control(Control.COPY, target, source, size.measure(value.type)[0])

    def scan(self, driver: Scan, operands: list[_Tensor], results: list[_Tensor]) -> None:
        assembler, (body,), count = self.assembler, driver.regions, driver.carried
        walked = [*operands[count : count + driver.sequences], *results[count:]]
        constants = operands[count + driver.sequences : len(operands) - len(body.updates)]
        length, counter = walked[0][1][0], assembler.new_slot()
        assembler.control(Control.POINT, counter, Address(Frame.ZERO, length))
        rows, steps = list[_Tensor](), []
        for (place, (_, *shape)), value in zip(walked, body.inputs[count:]):
            pitch = product(shape) * value.dtype.itemsize
            rows.append((Address(assembler.new_slot()), shape))
            steps.append(-pitch if driver.backwards else pitch)
            first = place.moved((length - 1) * pitch) if driver.backwards else place
            assembler.control(Control.POINT, rows[-1][0].slot, first)
        with assembler.loop([place for place, _ in constants]) as end:
            assembler.control(Control.COUNT_DOWN, end, counter)
            unused = [n for n, (place, _) in enumerate(results) if place is _NOWHERE]
            self.region(
                _in_place(body, count, unused=unused), results[:count] + rows + constants, []
            )
            for (row, _), step in zip(rows, steps):
                assembler.control(Control.POINT, row.slot, row.moved(step))


def _without(graph: Graph, positions: Collection[int]) -> Graph:
    if positions and _without not in graph.derived:
        outputs = tuple(x for n, x in enumerate(graph.outputs) if n not in positions)
        graph.derived[_without] = replace(graph, outputs=outputs)
    return graph.derived[_without] if positions else graph


def link(
    graph: Graph,
    sizes: Mapping[Atom, int | None],
    options: Options,
    threads: int | None,
    is_general: bool,
    kind: type[Assembler] = Assembler,
) -> Program:
    """The program for a graph. It is given the sizes that are None here, in this order."""
    places = [Address(FIRST_TENSOR_SLOT + n) for n in range(len(graph.inputs + graph.results))]
    inputs, outputs = places[: len(graph.inputs)], places[len(graph.inputs) :]
    persistent = {
        place.slot
        for place, value in zip(inputs, graph.inputs)
        if isinstance(value.primitive, Input) and value.primitive.is_persistent
    } - {inputs[position].slot for position in graph.updates}
    unknown = [atom for atom, size in sizes.items() if size is None]
    assembler = kind(len(unknown), len(places), persistent, threads, options.target)
    symbols: dict[Atom, Word] = {atom: size for atom, size in sizes.items() if size is not None}
    size = SizeWords(assembler, symbols | dict(zip(unknown, assembler.prologue.given)))
    for constraint in stages_of(graph, sizes)[0].constraints:
        size.require(constraint)
    forms = [size.measure(value.type)[1] for value in graph.results]
    (linker := _Linker(assembler, options, is_general)).graph(graph, size, inputs, outputs)
    return assembler.finish(forms, [linker.finishes.get(x.slot, Label()) for x in outputs])
