"""Nests that differ only in their buffers, as those of a network's repeated blocks do.

Lowering and fusion work out each pattern once, and after that only follow its buffers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from sporule_compiler.ir.scope import Origin
from sporule_compiler.schedule.nest import Buffer, Check, Nest


class Pattern:
    """The first nest of its kind. It names buffers by their positions in `buffers`."""

    def __init__(self, nest: Nest) -> None:
        reads, writes = nest.reads(), nest.writes()
        self.nest, self.buffers = nest, list(dict.fromkeys(reads + writes))
        positions = {buffer: position for position, buffer in enumerate(self.buffers)}
        self.reads, self.writes = ([*map(positions.__getitem__, x)] for x in (reads, writes))
        self.checks, self.scatters = any(nest.having(Check)), nest.scatters


class Instance(NamedTuple):
    """A pattern with buffers of its own, which are of the same types and strides."""

    pattern: Pattern
    buffers: Sequence[Buffer]
    origins: list[Origin]

    @staticmethod
    def of(nest: Nest) -> Instance:
        pattern = Pattern(nest)
        return Instance(pattern, pattern.buffers, nest.origins)

    def reads(self) -> list[Buffer]:
        return [self.buffers[position] for position in self.pattern.reads]

    def writes(self) -> list[Buffer]:
        return [self.buffers[position] for position in self.pattern.writes]

    def nest(self) -> Nest:
        first = self.pattern.nest
        if self.buffers is self.pattern.buffers:
            return first
        return first.with_buffers(dict(zip(self.pattern.buffers, self.buffers)), self.origins)


class Recipe(NamedTuple):
    """How to make an instance: its pattern, and where its buffers are in some list."""

    pattern: Pattern
    positions: list[int]

    @staticmethod
    def of(instance: Instance, buffers: Sequence[Buffer]) -> Recipe:
        return Recipe(instance.pattern, list(map(buffers.index, instance.buffers)))

    def follow(self, buffers: Sequence[Buffer], origins: list[Origin]) -> Instance:
        return Instance(self.pattern, [buffers[position] for position in self.positions], origins)
