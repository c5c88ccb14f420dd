"""How a block multiplies slabs in shared memory: with multiply-adds, or on tensor cores.

Each result is one chain of instructions in order of depth, so no tiling changes its bits.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cuda.code import CHUNK, LANES, WARP, DeviceCode
from sporule_compiler.codegen.cuda.factors import Source
from sporule_compiler.codegen.cuda.slabs import Slab
from sporule_runtime.dtypes import INT32, UINT32, DType, arithmetic_dtype


class Tiling(NamedTuple):
    """A block's results, the warps that share them, and the slabs that it has in flight."""

    dtype: DType
    on_tensor_cores: bool
    rows: int
    columns: int
    warps_down: int = 4
    warps_across: int = 2
    depth_bytes: int = 64
    stages: int = 4

    @property
    def depth(self) -> int:
        return self.depth_bytes // self.dtype.itemsize

    @property
    def stage_bytes(self) -> int:
        return (self.rows + self.columns) * self.depth_bytes

    @property
    def results(self) -> Slab:
        """How the sums lie in shared memory, with the rows as the free axis."""
        return Slab(self.rows, self.columns, arithmetic_dtype(self.dtype).itemsize, True)

    @property
    def shared_bytes(self) -> int:
        """The results take the place of the slabs."""
        return max(self.stages * self.stage_bytes, self.results.nbytes)

    def slabs(self, left_along_depth: bool, right_along_depth: bool) -> tuple[Slab, Slab]:
        depth, size = self.depth, self.dtype.itemsize
        left = Slab(self.rows, depth, size, left_along_depth)
        return left, Slab(self.columns, depth, size, right_along_depth)


class Sums(ABC):
    """A thread's share of a tile's results."""

    def __init__(self, code: DeviceCode, tiling: Tiling, left: Slab, right: Slab) -> None:
        self.code, self.tiling, self.left, self.right = code, tiling, left, right
        self.height = tiling.rows // tiling.warps_down
        self.width = tiling.columns // tiling.warps_across
        warp, self.lane = code.thread >> 5, code.thread & WARP - 1
        self.top = (warp >> tiling.warps_across.bit_length() - 1) * self.height
        self.start = (warp & tiling.warps_across - 1) * self.width
        # A tile of few rows waits for memory, so its other warps only copy.
        self._threads = tiling.warps_down * tiling.warps_across * WARP

    @staticmethod
    def of(code: DeviceCode, tiling: Tiling, left: Slab, right: Slab) -> Sums:
        kind = _TensorCores if tiling.on_tensor_cores else _MultiplyAdds
        return kind(code, tiling, left, right)

    def _zeros(self, count: int, width: int) -> list[Variable]:
        zero = self.code.constant(0, arithmetic_dtype(self.tiling.dtype)).splat(width)
        return [Variable(zero) for _ in range(count)]

    def add_product(self, left: Source, right: Source, first: Register, stop: Register) -> None:
        """Multiply the terms from `first` to `stop`, while later slabs are on their way.

        It begins and ends with a barrier, so the stages' memory may have other uses in between.
        """
        code, tiling, ahead = self.code, self.tiling, self.tiling.stages - 1
        stage, number = Variable(code.constant(0, INT32)), Variable(code.constant(-ahead, INT32))
        with code.rolled_loop(first, stop + ahead * tiling.depth, tiling.depth) as term:
            code.await_copies(ahead - 1)
            code.barrier()
            with code.when(term < stop):
                left.fetch(stage.get(), term, stop)
                right.fetch(stage.get(), term, stop)
            code.commit_copies()
            following = stage.get() + tiling.stage_bytes
            stage.set(code.select(following < tiling.stages * tiling.stage_bytes, following, 0))
            with code.when(number.get() >= 0), code.among_first(self._threads):
                self._multiply(*(x.start_of(stage.get(), number.get()) for x in (left, right)))
            number.set(number.get() + 1)
        code.barrier()

    def write(self, place: int = 0) -> None:
        """Put the results in shared memory, where an epilogue can read whole rows of them."""
        results, (row, column) = self.tiling.results, self._corner()
        at = results.place(row, column) + place
        with self.code.among_first(self._threads):
            for rows, columns, values in self._pieces():
                self.code.write(results.moved(at, rows, columns), values, shared=True)

    @abstractmethod
    def _multiply(self, left: Register, right: Register) -> None:
        """Add the product of the slabs at these addresses."""

    @abstractmethod
    def _corner(self) -> tuple[Register, Register]:
        """The row and the column of the thread's first result."""

    @abstractmethod
    def _pieces(self) -> Iterator[tuple[int, int, Register]]:
        """Each run of its results, with how many rows and columns it is from the first."""


class _Side:
    """The `count` rows or columns of a slab that a thread multiplies, as one of `threads`."""

    def __init__(
        self, slab: Slab, count: int, threads: int, corner: Register, lane: Register
    ) -> None:
        self.slab = slab
        # A thread reads as many neighbours at once as it can.
        self.run = 1 if slab.along_depth else min(count, CHUNK // slab.itemsize)
        self.first = corner + lane * self.run
        self.steps = range(0, count * threads, self.run * threads)

    def read(
        self, code: DeviceCode, dtype: DType, start: Register, term: Register, terms: int
    ) -> Sequence[Sequence[Register]]:
        """For each of a few terms, its element in each row or column."""
        slab, at = self.slab, start + self.slab.place(self.first, term)
        if slab.along_depth:
            runs = [code.read(slab.moved(at, x, 0), dtype, terms, True) for x in self.steps]
            return list(zip(*(run.lanes() for run in runs)))
        return [
            [
                y
                for x in self.steps
                for y in code.read(slab.moved(at, x, n), dtype, self.run, True).lanes()
            ]
            for n in range(terms)
        ]


class _MultiplyAdds(Sums):
    """A warp's threads stand 4 by 8."""

    def __init__(self, code: DeviceCode, tiling: Tiling, left: Slab, right: Slab) -> None:
        super().__init__(code, tiling, left, right)
        rows, columns = self.height // 4, self.width // 8
        self._rows = _Side(left, rows, 4, self.top, self.lane >> 3)
        self._columns = _Side(right, columns, 8, self.start, self.lane & 7)
        self._lanes = min(columns, CHUNK // right.itemsize)
        self._sums = [self._zeros(columns // self._lanes, self._lanes) for _ in range(rows)]

    def _multiply(self, left: Register, right: Register) -> None:
        code, dtype, lanes = self.code, self.tiling.dtype, self._lanes
        terms = 8 // dtype.itemsize
        with code.rolled_loop(code.constant(0, INT32), self.tiling.depth, terms) as term:
            rows = self._rows.read(code, dtype, left, term, terms)
            for a, b in zip(rows, self._columns.read(code, dtype, right, term, terms)):
                vectors = [code.vector(b[n : n + lanes]) for n in range(0, len(b), lanes)]
                for element, sums in zip(a, self._sums):
                    for vector, total in zip(vectors, sums):
                        total.set(code.fma(element, vector, total.get()))

    def _corner(self) -> tuple[Register, Register]:
        return self._rows.first, self._columns.first

    def _pieces(self) -> Iterator[tuple[int, int, Register]]:
        rows, run = (
            (x + n for x in self._rows.steps for n in range(self._rows.run)),
            self._columns.run,
        )
        for row, sums in zip(rows, self._sums):
            values = [value for total in sums for value in total.get().lanes()]
            for number, column in enumerate(self._columns.steps):
                yield row, column, self.code.vector(values[number * run :][:run])


class _TensorCores(Sums):
    """A warp covers its share with products of 16 rows by 8 columns.

    In a fragment, thread `4 * g + t` has word `t` of a chunk of row or column `g`.
    """

    def __init__(self, code: DeviceCode, tiling: Tiling, left: Slab, right: Slab) -> None:
        super().__init__(code, tiling, left, right)
        self._sums = [self._zeros(self.width // 8, LANES) for _ in range(self.height // 16)]

    def _square(self, is_left: bool, start: Register, free: int, terms: int) -> list[Register]:
        """Four fragments, of 16 rows or columns by two chunks, in the order that `mma` takes them.

        The left factor's go along the rows first, and the right one's along the depth.
        """
        code, lane = self.code, self.lane
        slab, corner = (self.left, self.top) if is_left else (self.right, self.start)
        chunk, order = CHUNK // slab.itemsize, 1 if is_left else -1
        if slab.itemsize == 4 and not slab.along_depth:
            # `ldmatrix` transposes only elements of 16 bits.
            at = start + slab.place(corner + (lane >> 2), lane & 3)
            steps = ((number & 1, number >> 1)[::order] for number in range(4))
            places = (slab.moved(at, free + 8 * x, terms + chunk * n) for x, n in steps)
            words = [code.read(place, UINT32, shared=True) for place in places]
        else:
            further, deeper = (lane >> 3 & 1, lane >> 4)[::order]
            row, term = corner + further * 8, deeper * chunk
            row, term = (row + (lane & 7), term) if slab.along_depth else (row, term + (lane & 7))
            at = slab.moved(start + slab.place(row, term), free, terms)
            words = code.load_matrices(at, transposed=not slab.along_depth).lanes()
        return words if slab.itemsize == 2 else list(map(code.to_tf32, words))

    def _multiply(self, left: Register, right: Register) -> None:
        code, dtype = self.code, self.tiling.dtype
        for terms in range(0, self.tiling.depth, 2 * CHUNK // dtype.itemsize):
            rows = [self._square(True, left, x, terms) for x in range(0, self.height, 16)]
            for column in range(0, self.width, 16):
                words = self._square(False, right, column, terms)
                for a, sums in zip(rows, self._sums):
                    for b, total in zip((words[:2], words[2:]), sums[column // 8 :]):
                        total.set(code.multiply_fragments(dtype, a, b, total.get()))

    def _corner(self) -> tuple[Register, Register]:
        return self.top + (self.lane >> 2), self.start + (self.lane & 3) * 2

    def _pieces(self) -> Iterator[tuple[int, int, Register]]:
        for row, sums in enumerate(self._sums):
            for column, total in enumerate(sums):
                yield 16 * row, 8 * column, total.get().shuffle([0, 1])
                yield 16 * row + 8, 8 * column, total.get().shuffle([2, 3])
