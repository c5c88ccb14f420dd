"""A call whose gradients can be asked for afterwards, in a trace or eagerly."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sporule._core import trees
from sporule._core.errors import interruptible
from sporule._core.row_tensor import as_gradient
from sporule._core.state import Unguarded, state
from sporule._core.tensor import Tensor, memory_of
from sporule._core.trace import Trace
from sporule._transforms.gradient_hooks import attach, hooked
from sporule._transforms.tape import Postprocess, Tape
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.transforms.autodiff import gradients


class Linearization(Unguarded):
    """Calls `function(primals)`, to be differentiated for the primals' tensors, then the weights.

    Each primal gets a name of its own, so a tensor that is passed twice has two gradients.
    """

    @interruptible
    def __init__(
        self, function: Callable[[Any], Any], primals: Any, weights: Sequence[Tensor] = ()
    ) -> None:
        self._trace = trace = state.trace
        # Nothing reads the placeholder for a frozen Parameter, so its gradient is zero.
        weights = [x if getattr(x, "requires_grad", True) else Tensor(x) for x in weights]
        given = trees.tensors_in(primals)
        if trace is None:
            self._tape = tape = Tape()
            with tape.recording():
                numbers = [tape.number(memory_of(weight)) for weight in weights]
                named = trees.map_tensors(Tensor, primals)
                self._numbers = [tape.number(memory_of(x)) for x in trees.tensors_in(named)]
                self._numbers += numbers
                pairs = zip([*trees.tensors_in(named), *weights], [*given, *weights])
                for tensor, original in pairs:
                    tape.hook(memory_of(tensor), original._gradient_hooks)
                self.result = function(named)
            self._outputs = {
                id(x): tape.number(memory_of(x)) for x in trees.tensors_in(self.result)
            }
        else:
            with _renamed(trace, weights) as values:
                named = trees.map_tensors(Tensor, primals)
                self._values = [*map(trace.read, trees.tensors_in(named)), *values]
                for tensor, original in zip(trees.tensors_in(named), given):
                    trace.slot_of(tensor).is_used = False
                    attach(tensor, original._gradient_hooks)
                self.result = function(named)
            self._ends = {id(x): trace.read(x) for x in trees.tensors_in(self.result)}

    @interruptible
    def pull_back(
        self,
        outputs: Sequence[Tensor],
        seeds: Sequence[Tensor | None],
        postprocess: Postprocess = list,
    ) -> list[Tensor]:
        """`outputs` are tensors of the result. A seed of None stands for ones."""
        trace = self._trace
        if trace is None:
            numbers = [self._outputs[id(output)] for output in outputs]
            return self._tape.backward(numbers, seeds, self._numbers, postprocess)
        ends = [self._ends[id(output)] for output in outputs]
        weights = [
            primitives.full(end.shape, 1, end.dtype)
            if seed is None
            else primitives.with_shape(trace.read(seed), end.shape)
            for end, seed in zip(ends, seeds)
        ]
        found = postprocess(gradients(ends, weights, self._values))
        return [as_gradient(trace.tensor(value)) for value in found]


@contextlib.contextmanager
def _renamed(trace: Trace, weights: Sequence[Tensor]) -> Iterator[list[Value]]:
    """Give each weight a new value for a while, so that its earlier uses are not differentiated."""
    slots = [trace.slot_of(weight) for weight in weights]
    aliases = {slot: primitives.alias(slot.read()) for slot in slots}
    hooks = {slot: weight._gradient_hooks for slot, weight in zip(slots, weights)}
    seen = {slot: hooked(alias, hooks[slot]) for slot, alias in aliases.items()}
    for slot, value in seen.items():
        trace.set(slot, value)
    try:
        yield [aliases[slot] for slot in slots]
    finally:
        for slot, alias in aliases.items():
            if slot.value is seen[slot]:
                (slot.value,) = alias.operands
