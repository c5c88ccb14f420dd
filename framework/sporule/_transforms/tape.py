"""Eager gradients. A tape notes which plans ran on which memory, and nothing else.

To differentiate, it is replayed into a graph and given to the one autodiff. The backward plan is
fused like any other, reads the results that the forward run left, and is kept for the next tape
with the same entries.
"""

from __future__ import annotations

import contextlib
import functools
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence

from sporule._core.graph_breaks import GraphBreak
from sporule._core.plan import Plan, carrier_of
from sporule._core.plan_cache import PlanCache
from sporule._core.row_tensor import as_gradient
from sporule._core.state import live_tapes, state
from sporule._core.tensor import Tensor, memory_of, wrap
from sporule._core.trace import Trace
from sporule._transforms.gradient_hooks import hooked
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, new_symbol
from sporule_compiler.ir.graph import Data, TensorType, Value, ancestors, rebuild
from sporule_compiler.transforms.autodiff import gradients
from sporule_compiler.transforms.passes.staging import drop_custom_gradients
from sporule_runtime.dtypes import BOOL
from sporule_runtime.memory import Array, Storage, overlap

# More work on the gradients, to be compiled with them. Equal ones must do the same.
Postprocess = Callable[[list[Value]], list[Value]]

_backwards = PlanCache[tuple[Plan, list[int], list[Tensor]]](32, 256)
# For tapes whose plans have symbols. None means that one could not be differentiated with those.
_general_backwards = PlanCache[tuple[Plan, list[int]] | None](32, 256)


class Tape:
    """Arrays are numbered as they are met. An entry is a plan, its inputs and its first output."""

    def __init__(self) -> None:
        self._numbers: dict[Array, int] = {}
        # What each array held when it was met, and the array that it is a view of.
        self._contents: list[Array] = []
        self._roots: list[int] = []
        self._entries: list[tuple[Plan, tuple[int, ...], int]] = []
        self._leaves: list[int] = []
        self._by_storage: dict[Storage, list[Array]] = {}
        self._indexed = 0
        self._hooks: list[tuple[int, Callable[[Data], Data]]] = []
        # Arrays that were written while it did not record, each with a copy from before.
        self.overwritten: list[tuple[Array, Array]] = []
        live_tapes.add(weakref.ref(self, live_tapes.discard))

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        previous = state.tapes
        state.tapes = (*previous, self)
        try:
            yield
        finally:
            state.tapes = previous

    def _add(self, array: Array, root: int | None = None) -> int:
        number = self._numbers[array] = len(self._contents)
        self._contents.append(array)
        self._roots.append(number if root is None else root)
        return number

    def number(self, array: Array) -> int:
        number = self._numbers.get(array)
        if number is None:
            number = self._add(array)
            self._leaves.append(number)
        return number

    def knows(self, array: Array) -> bool:
        return array in self._numbers

    def record(self, plan: Plan, inputs: Sequence[Array], outputs: Sequence[Array]) -> None:
        numbers = tuple(map(self.number, inputs))
        self._entries.append((plan, numbers, len(self._contents)))
        for array in outputs:
            self._add(array, None if plan.views is None else self._roots[numbers[0]])

    def substitute(self, old: Array, new: Array) -> None:
        """From now on, `new` is what holds the contents of `old`."""
        if (number := self._numbers.get(old)) is not None:
            self._numbers[new], self._contents[number] = number, new
            self._by_storage.setdefault(new.storage, []).append(new)

    def hook(self, array: Array, hooks: Sequence[Callable[[Data], Data]]) -> None:
        self._hooks += [(self.number(array), hook) for hook in hooks]

    def preserve(self, written: Sequence[Array]) -> None:
        """Copy whatever a write to these arrays is about to destroy."""
        roots = {self._roots[self.number(array)] for array in written if self in state.tapes}
        for array in self._overlapping(written):
            number = self._numbers[array]
            if self._roots[number] == number and self._contents[number] is array:
                self._contents[number] = memory_of(wrap(array).copy())
            if self._roots[number] not in roots:
                # It shares memory in a way that a replay cannot see, so it starts afresh.
                del self._numbers[array]
                if not roots and self._roots[number] == number and array.layout.is_dense:
                    self._numbers[self._contents[number]] = number
                    self.overwritten.append((array, self._contents[number]))

    def _overlapping(self, written: Sequence[Array]) -> list[Array]:
        for array in self._contents[self._indexed :]:
            self._by_storage.setdefault(array.storage, []).append(array)
        self._indexed = len(self._contents)
        found: dict[Array, None] = {}
        for target in written:
            # Two storages can share memory only by way of NumPy.
            near = (
                self._numbers
                if target.storage.is_lent()
                else self._by_storage.get(target.storage, ())
            )
            found |= dict.fromkeys(x for x in near if x in self._numbers and overlap(x, target))
        return list(found)

    def backward(
        self,
        outputs: Sequence[int],
        seeds: Sequence[Tensor | None],
        inputs: Sequence[int],
        postprocess: Postprocess,
    ) -> list[Tensor]:
        """The gradients of the arrays with these numbers. A seed of None stands for ones."""
        request = (
            (tuple(outputs), tuple(seed is None for seed in seeds), tuple(inputs), postprocess),
            tuple(number for number, _ in self._hooks),
        )
        key = tuple(self._entries), tuple([array.layout for array in self._contents]), request
        given = [seed.contiguous() for seed in seeds if seed is not None]
        found = _backwards.get(key)
        if found is None:
            differentiate = functools.partial(
                self._differentiate, outputs, seeds, inputs, postprocess
            )
            made = self._general(request, given, differentiate) or (*differentiate({}), [])
            shapes = tuple(array.layout.shape for array in self._contents)
            found = _backwards.keep(key, made, shapes)
        plan, saved, carriers = found
        previous, state.hooks = state.hooks, [hook for _, hook in self._hooks]
        try:
            return plan([*given, *(wrap(self._contents[number]) for number in saved), *carriers])
        finally:
            state.hooks = previous

    def _varying(self) -> dict[tuple[int, int], int]:
        """The leaves' sizes that some plan has a symbol for, by the leaf's number and the axis."""
        leaves = set(self._leaves)
        found = {
            (number, axis): self._contents[number].layout.shape[axis]
            for plan, numbers, _ in self._entries
            if plan.is_symbolic
            for number, value in zip(numbers, plan.graph.inputs)
            if number in leaves
            for axis, dim in enumerate(value.shape)
            if not isinstance(dim, int)
        }
        # A carrier's size stays fixed unless a tensor has it too. Each of a loop's slices has one.
        carriers = {numbers[-1] for plan, numbers, _ in self._entries if plan.carrier}
        shown = {size for (number, _), size in found.items() if number not in carriers}
        return {place: size for place, size in found.items() if size in shown}

    def _general(
        self,
        request: object,
        seeds: list[Tensor],
        differentiate: Callable[..., tuple[Plan, list[int]]],
    ) -> tuple[Plan, list[int], list[Tensor]] | None:
        """A backward plan that tapes of other sizes share, and the tensors that give it its sizes.

        Its constraints hold, because they held for the plans that ran.
        """
        varying = self._varying()
        if not varying or any(plan.finds_sizes for plan, *_ in self._entries) or state.trace:
            return None
        sizes = list(dict.fromkeys(varying.values()))
        forms = []
        for number in self._leaves:
            layout = self._contents[number].layout
            shape = (
                -1 - sizes.index(n) if (number, axis) in varying else n
                for axis, n in enumerate(layout.shape)
            )
            forms.append((layout.dtype, *shape))
        # The plan reads saved arrays with the strides that they have now.
        strides = [
            (number, array.layout.strides)
            for number, array in enumerate(self._contents)
            if self._roots[number] == number and not array.layout.is_dense
        ]
        entries = [(plan.graph, plan.views is None, *rest) for plan, *rest in self._entries]
        key = *entries, *forms, *strides, request
        if key not in _general_backwards:
            symbols, general = {size: new_symbol(size) for size in sizes}, None
            with contextlib.suppress(Exception, GraphBreak):
                general = differentiate({place: symbols[size] for place, size in varying.items()})
            _general_backwards.keep(key, general, key)
        if (general := _general_backwards.get(key)) is None:
            return None
        plan, saved = general
        carriers = list(map(carrier_of, sizes))
        arrays = [*map(memory_of, seeds), *(self._contents[number] for number in saved), *carriers]
        fixed = plan.for_arrays(arrays)
        return None if fixed is None else (fixed, saved, list(map(wrap, carriers)))

    def _hooked(self, trace: Trace, number: int, tensor: Tensor) -> Tensor:
        """The plan serves later tapes too, so it knows each hook only by its place."""
        places = [place for place, (owner, _) in enumerate(self._hooks) if owner == number]
        hooks = [functools.partial(_run_hook, place) for place in places]
        return trace.tensor(hooked(trace.read(tensor), hooks)) if hooks else tensor

    def _differentiate(
        self,
        outputs: Sequence[int],
        seeds: Sequence[Tensor | None],
        inputs: Sequence[int],
        postprocess: Postprocess,
        symbols: Mapping[tuple[int, int], Dim],
    ) -> tuple[Plan, list[int]]:
        """The backward plan, and the numbers of the arrays that it reads after the seeds.

        `symbols` stand for some sizes of the leaves. Its last inputs are empty tensors of those.
        """
        forward, backward, tensors = Trace(), Trace(), {}
        with forward.active():
            for number in self._leaves:
                layout = self._contents[number].layout
                dims = (symbols.get((number, axis), n) for axis, n in enumerate(layout.shape))
                tensors[number] = forward.add_input(layout, shape=tuple(dims))
            first = {number: forward.read(tensor) for number, tensor in tensors.items()}
            tensors = {n: self._hooked(forward, n, tensor) for n, tensor in tensors.items()}
            for plan, numbers, start in self._entries:
                made = plan.inline(forward, [tensors[number] for number in numbers], True)
                for number, tensor in enumerate(made, start):
                    if plan.finds_sizes:
                        # The sizes that came from data are known by now.
                        shape = self._contents[number].layout.shape
                        tensor = forward.tensor(primitives.with_shape(forward.read(tensor), shape))
                    first[number] = forward.read(tensor)
                    tensors[number] = self._hooked(forward, number, tensor)
            ends = [forward.read(tensors[number]) for number in outputs]
            weights = [
                primitives.full(end.shape, 1, end.dtype)
                if seed is None
                else backward.read(backward.add_input(end.type))
                for end, seed in zip(ends, seeds)
            ]
            grads = postprocess(gradients(ends, weights, [first[number] for number in inputs]))

        stored = {first[n]: n for n in sorted(first, reverse=True) if self._roots[n] == n}
        roots = [*grads, *forward.calls]
        # A rule for several gradients sees the results under new names.
        inner = {drop_custom_gradients(value): number for value, number in stored.items()}
        for value in ancestors(roots, stored):
            if (result := drop_custom_gradients(value)) and result in inner:
                stored[value] = inner[result]
        computed = ancestors(roots, stored)
        used = dict.fromkeys([*grads, *(x for value in computed for x in value.operands)])
        saved = list(dict.fromkeys(stored[value] for value in used if value in stored))
        read = {}
        for number in saved:
            array = self._contents[number]
            read[number] = backward.read(
                backward.add_input(array.layout, array, first[number].shape if symbols else None)
            )
        for symbol in dict.fromkeys(symbols.values()):
            backward.add_input(TensorType((symbol, 0), BOOL))
        replacements = {
            value: primitives.with_shape(read[stored[value]], value.shape)
            for value in used
            if value in stored
        }
        copies = rebuild(roots, replacements)
        with backward.active():
            backward.calls += copies[len(grads) :]
            backward.constraints |= forward.constraints
            results = [as_gradient(backward.tensor(x)) for x in copies[: len(grads)]]
            return Plan(backward, results), saved


def _run_hook(place: int, gradient: Data) -> Data:
    return state.hooks[place](gradient)
