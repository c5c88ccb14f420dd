"""The graphs that a function or a Cell has, and what each depends on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sporule._core.float_guards import FloatGuards
from sporule._core.graph_breaks import (
    GraphBreak,
    MergeFailures,
)
from sporule._core.plan import Plan
from sporule._core.state import Unguarded, process
from sporule._core.tensor import Tensor, memory_of
from sporule._core.trace import Assumptions
from sporule._guards.snapshot import Snapshot
from sporule._jit import retracing
from sporule._jit.floats import FloatHistory
from sporule._jit.signatures import Pattern
from sporule_runtime.memory import AddressRanges, Array

MOST_FAMILIES = 128


class CacheEntry:
    """One trace, and what it depends on."""

    def __init__(self, plan: Plan, patterns: list[Pattern], snapshot: Snapshot) -> None:
        self.plan, self.patterns, self.snapshot = plan, patterns, snapshot
        self.arrays = list(map(memory_of, plan.captured))
        self.stamp = process.version
        count, updates = len(patterns), plan.graph.updates
        self.writes = bool(updates)
        self.written_arguments = [position for position in updates if position < count]
        self.written = AddressRanges([self.arrays[n - count] for n in updates if n >= count])
        self.read = AddressRanges(self.arrays)
        self.assumes_order = self.reads_sizes = False
        self.floats: FloatGuards | None = None
        self.identities: list[Any] | None = None
        self.assumptions: Assumptions = {}
        self.pinned: dict[int, bytes] = {}
        # Why no earlier trace would do.
        self.reason = ""

    def is_current(self, arguments: Sequence[Array]) -> bool:
        for position in self.pinned:
            if (*arguments, *self.arrays)[position].numpy().tobytes() != self.pinned[position]:
                return False
        if self.floats and not self.floats.hold(arguments):
            return False
        if self.stamp != process.version:
            if any(x._array is not array for x, array in zip(self.plan.captured, self.arrays)):
                return False
            self.stamp = process.version
        return self.snapshot.holds()

    def suits(self, leaves: Sequence[Any], arguments: Sequence[Array]) -> bool:
        is_alike = self.identities is None or self.identities == self.snapshot.identities(leaves)
        if not (is_alike and self.is_current(arguments)):
            return False
        # Layouts do not show the integers that are used as sizes, and those have guards too.
        inputs = [*arguments, *self.arrays] if self.reads_sizes else None
        return inputs is None or self.plan.executable.bound_for(inputs) is not None

    def run(self, tensors: list[Tensor]) -> Any:
        dense = [x if memory_of(x).layout.is_dense else x.copy() for x in tensors]
        result = self.plan.run([*map(memory_of, dense), *self.arrays])
        for position in self.written_arguments:
            if dense[position] is not tensors[position]:
                tensors[position][...] = dense[position]
        return result

    def writes_alias(self, arrays: Sequence[Array]) -> bool:
        """Whether a write reaches an input that the graph takes to be separate."""
        for position in self.written_arguments:
            others = AddressRanges([*arrays[:position], *arrays[position + 1 :]])
            if self.read.meets(arrays[position]) or others.meets(arrays[position]):
                return True
        return any(map(self.written.meets, arrays))


class Variants:
    """The traces of one function for arguments of one structure, newest first."""

    def __init__(self, has_hints: bool = True) -> None:
        self.has_hints = has_hints
        self.entries: list[CacheEntry] = []
        self.latest: list[Pattern] | None = None
        self.failures: list[GraphBreak] = []
        self.rewrites = False
        self.merge_failures = MergeFailures()
        self.mispredictions = 0


class GraphCache(Unguarded):
    """The traces that a Cell or a function owns. A copy of the owner starts with none."""

    def __init__(self, compiles: bool = True, has_hints: bool = True) -> None:
        """Without `compiles`, a new trace gets no kernels, and its sizes are not checked. Without
        `has_hints` it is not told the call's dynamic sizes, so a test on one is a branch or a loop.
        """
        self.compiles, self.has_hints = compiles, has_hints
        self.families: dict[tuple[Any, ...], Variants] = {}
        self.by_layouts: dict[object, CacheEntry] = {}
        # The commonest calls again: their arguments are only Cells and dense tensors.
        self.plain: dict[object, CacheEntry] = {}
        self.floats: dict[object, FloatHistory] = {}
        self.retraces = retracing.Retraces()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return GraphCache, ()

    def forget_calls(self) -> None:
        self.by_layouts.clear()
        self.plain.clear()

    def floats_for(self, key: object) -> FloatHistory:
        if key not in self.floats and len(self.floats) >= MOST_FAMILIES:
            self.floats.clear()
        return self.floats.get(key) or self.floats.setdefault(key, FloatHistory())

    def plans(self) -> list[Plan]:
        return [entry.plan for family in self.families.values() for entry in family.entries]

    @staticmethod
    def of(owner: Any) -> GraphCache:
        owner = getattr(owner, "__self__", owner)
        attributes = getattr(owner, "__dict__", None)
        if not isinstance(attributes, dict):
            return _ownerless
        return attributes.get("_traces") or attributes.setdefault("_traces", GraphCache())


_ownerless = GraphCache()
