"""How a block multiplies two slabs in shared memory: with multiply-adds, or on tensor cores."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cuda.code import LANES, WARP, DeviceCode
from sporule_runtime.dtypes import HALVES, UINT32, DType

LEFT, RIGHT = 0, 1


class Multiplier(ABC):
    """A slab is `depth` terms of `tile` rows or columns. A thread's sums are vectors."""

    depth: int

    def __init__(self, dtype: DType, tile: int) -> None:
        self.dtype, self.tile = dtype, tile

    @staticmethod
    def of(dtype: DType, tile: int) -> Multiplier:
        return (_TensorCores if dtype in HALVES else _MultiplyAdds)(dtype, tile)

    @property
    @abstractmethod
    def slab_bytes(self) -> int: ...

    @abstractmethod
    def place(self, side: int, free: Register, term: Register) -> Register:
        """Where an element of a slab lies. Padding keeps a warp's accesses in different banks."""

    @abstractmethod
    def multiply(self, code: DeviceCode, sums: list[Variable]) -> None: ...

    @abstractmethod
    def pieces(
        self, code: DeviceCode, sums: list[Variable]
    ) -> Iterator[tuple[Register, Register, Register]]:
        """The row, the first column and the values of each run of a thread's results."""


class _MultiplyAdds(Multiplier):
    """Threads form a square of 16 by 16, and each has 4 by 4 results in every square of 64."""

    depth = 16

    @property
    def slab_bytes(self) -> int:
        return self.depth * (self.tile + LANES) * self.dtype.itemsize

    def place(self, side: int, free: Register, term: Register) -> Register:
        return (term * (self.tile + LANES) + free) * self.dtype.itemsize + side * self.slab_bytes

    def _starts(self, code: DeviceCode, side: int) -> list[Register]:
        position = code.thread_index >> 4 if side == LEFT else code.thread_index & 15
        return [position * LANES + start for start in range(0, self.tile, 64)]

    def multiply(self, code: DeviceCode, sums: list[Variable]) -> None:
        with code.loop(0, self.depth) as term:
            left, right = (
                [
                    code.read(self.place(side, start, term), self.dtype, LANES, shared=True)
                    for start in self._starts(code, side)
                ]
                for side in (LEFT, RIGHT)
            )
            pairs = ((a, b) for vector in left for a in vector.lanes() for b in right)
            for total, (a, b) in zip(sums, pairs):
                total.set(code.fma(a, b, total.get()))

    def pieces(
        self, code: DeviceCode, sums: list[Variable]
    ) -> Iterator[tuple[Register, Register, Register]]:
        rows = [start + lane for start in self._starts(code, LEFT) for lane in range(LANES)]
        places = ((row, column) for row in rows for column in self._starts(code, RIGHT))
        return ((*place, total.get()) for place, total in zip(places, sums))


class _TensorCores(Multiplier):
    """Warps stand 4 by 2, and cover their share with products of 16 rows by 8 columns.

    In a fragment, thread `4 * g + t` of a warp has row or column `g`, and a pair that starts at
    `2 * t`. Its further words are 8 rows on, and then 8 terms on.
    """

    depth = 32
    _PITCH = depth + 8

    @property
    def slab_bytes(self) -> int:
        return self.tile * self._PITCH * 2

    def place(self, side: int, free: Register, term: Register) -> Register:
        return (free * self._PITCH + term) * 2 + side * self.slab_bytes

    def _corners(self, code: DeviceCode) -> tuple[list[Register], list[Register]]:
        warp, height, width = code.thread_index // WARP, self.tile // 4, self.tile // 2
        rows = [(warp >> 1) * height + start for start in range(0, height, 16)]
        return rows, [(warp & 1) * width + start for start in range(0, width, 8)]

    def multiply(self, code: DeviceCode, sums: list[Variable]) -> None:
        group, pair = code.thread_index >> 2 & 7, (code.thread_index & 3) * 2
        rows, columns = self._corners(code)

        def word(side: int, free: Register, term: Register) -> Register:
            return code.read(self.place(side, free + group, term + pair), UINT32, shared=True)

        with code.loop(0, self.depth, 16) as term:
            left = [[word(LEFT, x + r, term + k) for k in (0, 8) for r in (0, 8)] for x in rows]
            right = [[word(RIGHT, x, term + k) for k in (0, 8)] for x in columns]
            for total, (a, b) in zip(sums, ((a, b) for a in left for b in right)):
                total.set(code.multiply_fragments(self.dtype, a, b, total.get()))

    def pieces(
        self, code: DeviceCode, sums: list[Variable]
    ) -> Iterator[tuple[Register, Register, Register]]:
        group, pair = code.thread_index >> 2 & 7, (code.thread_index & 3) * 2
        rows, columns = self._corners(code)
        for total, (row, column) in zip(sums, ((a, b) for a in rows for b in columns)):
            yield row + group, column + pair, total.get().shuffle([0, 1])
            yield row + group + 8, column + pair, total.get().shuffle([2, 3])
