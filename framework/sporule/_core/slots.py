"""Where a trace keeps a tensor's present value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from sporule._core.frames import Site
from sporule._core.graph_breaks import MergeError
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.timestamps import Timestamp


def invalidated_error(site: Site) -> MergeError:
    return MergeError("it writes to memory that is shared on only some paths", site)


def tick() -> int:
    return Timestamp.now().value


class Slot:
    """Holds a traced tensor's value. A view has a `root`, and the `steps` that lead from it."""

    def __init__(self, trace: Any, value: Value) -> None:
        self.trace = trace
        self.value = value
        self.root = self
        self.steps: list[Value] = []
        # The input that it started as, if the caller can see it.
        self.source: Value | None = None
        self.born = tick()
        # What the paths from `site` left may be any of its `origins`, each of which lists it among
        # its `sharers`. A write to one of these invalidates the others, which may not be read.
        self.site: Site | None = None
        self.origins: tuple[Slot, ...] = ()
        self.sharers: tuple[Slot, ...] = ()
        self.invalidated: Site | None = None
        # Whether it is a view on some of those paths, so that its strides are unknown.
        self.may_be_strided = False
        # A hook on its gradient comes too late for the uses before it.
        self.is_used = False
        self.hooks: tuple[Any, ...] = ()
        self.unhooked: Slot | None = None
        # Makes what a write to it raises, if it may not be written to.
        self.write_error: Callable[[], BaseException] | None = None

    def share(self, origins: Iterable[Slot], site: Site) -> None:
        self.origins, self.site = tuple(origins), site
        for origin in self.origins:
            origin.sharers += (self,)

    def read(self) -> Value:
        if self.root.invalidated:
            raise invalidated_error(self.root.invalidated)
        if self.steps and self.steps[0].operands[0] is not self.root.value:
            self.steps = follow(self.steps, self.root.value)
        self.value = self.steps[-1] if self.steps else self.root.value
        return self.value


SlotStates = dict[Slot, tuple[Value, Site | None]]


def exchange(states: SlotStates) -> SlotStates:
    """Give slots these values and marks, and return the ones that they had."""
    before = {slot: (slot.value, slot.invalidated) for slot in states}
    for slot, state_of_slot in states.items():
        slot.value, slot.invalidated = state_of_slot
    return before


def follow(steps: Sequence[Value], start: Value) -> list[Value]:
    taken = []
    for step in steps:
        start = Value(step.primitive, (start, *step.operands[1:]), step.type, step.origin)
        taken.append(start)
    return taken
