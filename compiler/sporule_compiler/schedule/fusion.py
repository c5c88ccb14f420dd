"""Joins nests that walk the same elements, and puts the kernels in order."""

from __future__ import annotations

import functools
import importlib
from collections import defaultdict, deque
from typing import Any, NamedTuple

from sporule_compiler.ir.dimensions import Dim, exact_quotient, product
from sporule_compiler.schedule.lowering import Lowered
from sporule_compiler.schedule.nest import Axis, Buffer, Check, Load, Nest, Role, Store
from sporule_compiler.schedule.patterns import Instance, Recipe
from sporule_runtime import system

# Past this, a kernel spills registers, streams from too many places, and is slow to compile.
_MOST_TERMS = 160
_RECENT = 3


class _Alignment(NamedTuple):
    axes: list[Axis]
    host: list[tuple[int, Dim] | None]
    guest: list[tuple[int, Dim] | None]


def _align(host: Nest, guest: Nest, per_row: bool) -> _Alignment | None:
    """Cut both nests' axes into common parts, from the innermost out.

    With `per_row`, the guest spans only the parallel axes of the host.
    """
    result = _Alignment([], [], [])
    # The guest's axes still to match: number, size left, and the size already matched.
    pending: list[tuple[int, Dim, Dim]] = [(n, axis.size, 1) for n, axis in enumerate(guest.axes)]

    def emit(axis: Axis, in_host: tuple[int, Dim], in_guest: tuple[int, Dim] | None) -> None:
        result.axes.insert(0, axis)
        result.host.insert(0, in_host)
        result.guest.insert(0, in_guest)

    for number, axis in reversed(list(enumerate(host.axes))):
        if axis.size == 1 or (per_row and axis.is_reduced):
            emit(axis, (number, 1), None)
            continue
        left: Dim = axis.size
        done: Dim = 1
        while left != 1:
            if not pending:
                return None
            other, size, matched = pending.pop()
            role = guest.axes[other].role if guest.reduction else axis.role
            if host.reduction and role != axis.role:
                return None
            if (rest := exact_quotient(size, left)) is not None:
                part, left = left, 1
                if rest != 1:
                    pending.append((other, rest, matched * part))
            elif axis.role != Role.COLUMNS and (rest := exact_quotient(left, size)) is not None:
                part, left = size, rest
            else:
                return None
            emit(Axis(part, role), (number, done), (other, matched))
            done = done * part
    return None if pending else result


def _merge(host: Nest, guest: Nest, alignment: _Alignment) -> Nest | str:
    """One nest for both, in which the guest uses the host's terms instead of its buffers."""
    merged = host.refined(alignment.axes, alignment.host)
    merged.reduction = host.reduction or guest.reduction
    merged.origins = host.origins + guest.origins
    merged.overwrites |= guest.overwrites
    written, read = (
        set(host.writes()),
        {(term.buffer, term.at, term.operation) for term in merged.having(Load)},
    )
    stored = {
        (term.buffer, term.at): term.operands[0]
        for term in merged.having(Store)
        if term.operation == Store()
    }
    numbers: list[int] = []
    for term in guest.refined(alignment.axes, alignment.guest).terms:
        if isinstance(term.operation, Load) and term.buffer in written:
            if term.operation != Load() or (term.buffer, term.at) not in stored:
                return "it reads elements other than the one just computed"
            numbers.append(stored[term.buffer, term.at])
            continue
        # A buffer may be overwritten only by the very position that reads it.
        if isinstance(term.operation, Store) and any(
            buffer is term.buffer and (at, load) != (term.at, Load()) for buffer, at, load in read
        ):
            return "it overwrites elements that are still to be read"
        numbers.append(merged.add(term._replace(operands=tuple(numbers[n] for n in term.operands))))
    return merged


def _join(host: Nest, guest: Nest, commits: bool) -> Nest | str:
    """One nest for both, or the reason why the guest must stay apart."""
    if guest.factors:
        return "a product reads each element many times, so its factors must be finished"
    if any(nest.scatters or nest.walks_rows for nest in (host, guest)):
        return "scatters, sorts and running totals visit their elements in their own order"
    if len(host.terms) + len(guest.terms) > _MOST_TERMS:
        return f"together they would have over {_MOST_TERMS} terms"
    if guest.reduction and host.factors:
        return "a product finishes a tile at a time, and a reduction needs whole rows or columns"
    if guest.reduction and host.reduction not in (None, guest.reduction):
        return "they reduce in different orders"
    # A bad index stops the program between kernels: before it is used, and before state changes.
    uses_index = any(
        term.operation == Load(masked, True) for term in guest.terms for masked in (False, True)
    )
    if (uses_index or commits) and any(host.having(Check)):
        return "indices are checked before any is used and before state changes"
    if guest.overwrites and not set(guest.writes()).isdisjoint(host.writes()):
        return "it overwrites what has just been written"
    if not set(host.multiplied()).isdisjoint(guest.writes()):
        return "it overwrites a factor of the product"
    # The values of `per_row` to try, in order.
    choices = [False]
    if host.reduction and not guest.reduction:
        choices = [True] if host.reduction.block is None else []
        # Later sweeps may read an element again, so state is written only after the last.
        if not commits:
            choices.append(False)
    outcome: Nest | str = "their loops cover different elements"
    for per_row in choices:
        if alignment := _align(host, guest, per_row):
            outcome = _merge(host, guest, alignment)
            if isinstance(outcome, Nest):
                break
    return outcome


def _is_plain(nest: Nest) -> bool:
    return not (nest.reduction or nest.factors or nest.overwrites)


@functools.cache
def _networkx() -> Any:
    """It takes half as long to import as the rest of Sporule, so it waits until it is needed."""
    with system.deferring_signals():
        return importlib.import_module("networkx")


class _Fuser:
    """Kernels are numbered in order of creation."""

    def __init__(self, inputs: int) -> None:
        self.inputs, self.checking = inputs, set[int]()
        self.kernels: list[Instance] = []
        self.reasons: list[str] = []
        # For each kernel, those that must run just before it and just after it.
        self.earlier: list[set[int]] = []
        self.later: list[set[int]] = []
        self.writers: defaultdict[Buffer, set[int]] = defaultdict(set)
        self.readers: defaultdict[Buffer, set[int]] = defaultdict(set)
        self._last_reader: dict[Buffer, int] = {}
        self._joins: dict[object, Recipe | str] = {}

    def _join(self, host: Instance, guest: Instance, commits: bool) -> Instance | str:
        buffers = [*host.buffers, *guest.buffers]
        key = host.pattern, guest.pattern, commits, *map(buffers.index, guest.buffers)
        known = self._joins.get(key)
        if known is None:
            nest = _join(host.nest(), guest.nest(), commits)
            known = nest if isinstance(nest, str) else Recipe.of(Instance.of(nest), buffers)
            self._joins[key] = known
        return (
            known if isinstance(known, str) else known.follow(buffers, host.origins + guest.origins)
        )

    def place(self, guest: Instance, commits: bool) -> None:
        reads, writes = guest.reads(), guest.writes()
        producers = {kernel for buffer in reads for kernel in self.writers[buffer]}
        before = set(producers)
        if commits and any(x.slot is not None and x.slot < self.inputs for x in writes):
            before |= self.checking
        if commits or guest.pattern.scatters:
            for buffer in writes:
                before |= self.readers[buffer] | self.writers[buffer]
        hosts = sorted(producers, reverse=True)
        hosts += sorted(self._siblings(guest) - producers)
        reasons = []
        for host in hosts:
            merged = self._join(self.kernels[host], guest, commits)
            if not isinstance(merged, str) and not self._precedes(host, before):
                self.kernels[host] = merged
                break
            reasons.append(
                merged if isinstance(merged, str) else "another kernel runs between them"
            )
        else:
            host = len(self.kernels)
            self.kernels.append(guest)
            self.reasons.append(reasons[0] if producers else "it reads no other's result")
            self.earlier.append(set())
            self.later.append(set())
        for kernel in before - {host}:
            self.earlier[host].add(kernel)
            self.later[kernel].add(host)
        if guest.pattern.checks:
            self.checking.add(host)
        for buffer in writes:
            self.writers[buffer].add(host)
        for buffer in reads:
            self.readers[buffer].add(host)
            self._last_reader[buffer] = max(self._last_reader.get(buffer, 0), host)

    def _siblings(self, guest: Instance) -> set[int]:
        """The kernels with which the guest might share one pass over the same data."""
        nest = guest.pattern.nest
        last = {x: self._last_reader[x] for x in guest.reads() if self.readers[x]}
        if nest.reduction:
            return {n for n in last.values() if self.kernels[n].pattern.nest.reduction}
        # Results would be held for longer if the host were older, or if its own had been used.
        recent = ((x, n) for x, n in last.items() if n >= len(self.kernels) - _RECENT)
        return {
            n
            for buffer, n in recent
            if _is_plain(nest) and _is_plain(self.kernels[n].pattern.nest) and not self.later[n]
            if product(buffer.type.shape) == nest.count(reduced=False) != 1
        }

    def _precedes(self, kernel: int, others: set[int]) -> bool:
        """Searches from both ends in turn, since either may reach most of the graph."""
        targets = others - self.earlier[kernel] - {kernel}
        found, edges = ({kernel}, targets), (self.later, self.earlier)
        pending = deque([kernel]), deque(targets)
        while all(pending):
            side = len(found[1]) < len(found[0])
            reached = edges[side][pending[side].popleft()] - found[side]
            if not reached.isdisjoint(found[not side]):
                return True
            found[side].update(reached)
            pending[side].extend(reached)
        return False

    def in_order(self) -> list[int]:
        """An order that they can run in, which is that of their creation as far as possible."""
        if all(max(before, default=-1) < n for n, before in enumerate(self.earlier)):
            return list(range(len(self.kernels)))
        graph = _networkx().from_dict_of_lists(dict(enumerate(self.later)), _networkx().DiGraph)
        return list(_networkx().lexicographical_topological_sort(graph))


def fuse(lowered: Lowered) -> list[Nest]:
    fuser = _Fuser(lowered.inputs)
    for instance in lowered.nests:
        fuser.place(instance, commits=instance.pattern.nest.overwrites)
    for instance in lowered.commits:
        fuser.place(instance, commits=True)

    kernels: list[Nest] = []
    needed, pruned = set[Buffer](), dict[object, Recipe]()
    for number in reversed(fuser.in_order()):
        instance = fuser.kernels[number]
        pattern, buffers, origins = instance
        stored = [n for n in pattern.writes if buffers[n] in needed or buffers[n].slot is not None]
        if not stored:
            continue
        if (key := (pattern, *stored)) not in pruned:
            kept = pattern.nest.keeping([pattern.buffers[position] for position in stored])
            pruned[key] = Recipe.of(Instance.of(kept), pattern.buffers)
        instance = pruned[key].follow(buffers, origins)
        kernels.append(instance.nest())
        kernels[-1].unfused_reason = fuser.reasons[number]
        needed.update(instance.reads())
    return kernels[::-1]
