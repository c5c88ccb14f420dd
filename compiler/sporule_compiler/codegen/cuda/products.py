"""Builds a product's launches: chooses its tiles, and may pack its factors or split its depth.

A result of the forward pass is summed in an order that follows from the depth alone.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sporule_compiler.codegen.assembler import Address
from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cuda.code import CHUNK, LANES
from sporule_compiler.codegen.cuda.contraction import AddChunks, Contraction, Pack
from sporule_compiler.codegen.cuda.factors import (
    DIVIDEND_LIMIT,
    FEW_ROWS,
    Access,
    Axes,
    group_words,
)
from sporule_compiler.codegen.cuda.kernels import KernelLaunch
from sporule_compiler.codegen.cuda.tiles import Tiling
from sporule_compiler.codegen.prologue import (
    Word,
    ceiling,
    divide,
    equal,
    maximum,
    minimum,
    product,
    select,
)
from sporule_compiler.schedule.nest import Factor, Nest
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import FLOAT32, HALVES, DType, arithmetic_dtype

SMALL_TILE, LARGE_TILE = 64, 128
# A depth beyond twice this is always cut into chunks, which also keeps its rounding errors small.
_LONG_CHUNK = 8192
# A gradient with few tiles is cut into chunks as short as this, which is whole slabs of any tiling.
_SHORT_CHUNK = 256
_MOST_CHUNKS = 1024
# A factor that is not in whole chunks is copied first if more tiles than this would read it.
_READS_WORTH_A_COPY = 2


class Operand(NamedTuple):
    """A factor at the sizes of a call."""

    dtype: DType
    address: Address
    batch: Axes
    free: Axes
    depth: Axes
    along_depth: bool
    # Whether its first element is known to lie at the start of a chunk, if its buffer's does.
    starts_chunk: Word = 1

    @staticmethod
    def of(factor: Factor, binding: Binding) -> Operand:
        def sized(size: Word, step: Word) -> tuple[Word, Word]:
            # Even a copy that reads nothing, beyond the axis, must have an aligned address.
            return size, select(equal(size, 1), 0, step)

        batch, free, depth = (
            [sized(*map(binding.size, axis)) for axis in axes] or [(1, 0)] for axes in factor[2:]
        )
        is_adjacent = [bool(axes) and axes[-1][1] == 1 for axes in (factor.free, factor.depth)]
        for axes in (batch, free, depth):
            is_short = len(axes) == 1 or product(size for size, _ in axes) < DIVIDEND_LIMIT
            if is_short == 0:
                raise ValueError("On a GPU, a convolution has at most 2^31 positions in a batch.")
            binding.assembler.prologue.require(is_short)
        dtype, address = factor.buffer.type.dtype, binding.start_of(factor)
        starts_chunk = equal(binding.size(factor.offset) * dtype.itemsize % CHUNK, 0)
        return Operand(
            dtype, address, batch, free, depth, is_adjacent != [True, False], starts_chunk
        )

    @property
    def sizes(self) -> list[Word]:
        return [product(size for size, _ in axes) for axes in (self.batch, self.free, self.depth)]

    @property
    def access(self) -> Access:
        return Access(
            self.dtype, len(self.batch), len(self.free), len(self.depth), self.along_depth
        )

    @property
    def has_chunks(self) -> Word:
        """Whether each chunk of a slab lies at one address, as aligned as the batch's start is."""
        inner, outer = (self.depth, self.free) if self.along_depth else (self.free, self.depth)
        run, (size, step) = CHUNK // self.dtype.itemsize, inner[-1]
        fits = (equal(step, 1) | equal(size, 1)) & (len(inner) == 1 or equal(size % run, 0))
        for _, step in (*inner[:-1], *outer):
            fits &= equal(step % run, 0)
        return fits

    @property
    def words(self) -> list[Any]:
        groups = (group_words(x, self.dtype.itemsize) for x in (self.batch, self.free, self.depth))
        return [self.address, self.has_chunks, *(word for group in groups for word in group)]


def uses_tensor_cores(nest: Nest, tf32: Collection[str]) -> bool:
    assert nest.factors is not None
    dtype, kind = nest.factors[0].buffer.type.dtype, "convolution" if nest.convolves else "matmul"
    return dtype in HALVES or (dtype == FLOAT32 and kind in tf32)


class Product:
    def __init__(
        self, nest: Nest, binding: Binding, multiprocessors: int, tf32: Collection[str]
    ) -> None:
        assert nest.factors is not None
        self._assembler, self._multiprocessors = binding.assembler, multiprocessors
        self._left, self._right = (Operand.of(factor, binding) for factor in nest.factors)
        (self.batch, self.rows, self.depth), self.columns = self._left.sizes, self._right.sizes[1]
        self._kind = self._left.dtype, uses_tensor_cores(nest, tf32)
        self._is_gradient = bool(nest.origins) and nest.origins[0].is_gradient

    def _tiles(self, tiling: Tiling) -> Word:
        return self.batch * ceiling(self.rows, tiling.rows) * ceiling(self.columns, tiling.columns)

    def _chunks(self, tiling: Tiling) -> Word:
        chunks = select(self.depth > 2 * _LONG_CHUNK, ceiling(self.depth, _LONG_CHUNK), 1)
        if self._is_gradient:
            filling = divide(2 * self._multiprocessors, self._tiles(tiling))
            chunks = maximum(chunks, minimum(filling, self.depth // _SHORT_CHUNK))
        return minimum(chunks, _MOST_CHUNKS)

    def _tilings(self) -> Iterator[tuple[Tiling, Word]]:
        """Each tiling, and whether it is the one for these sizes."""
        dtype, on_tensor_cores = self._kind
        # Long slabs of the right factor stream past a few rows, in many narrow blocks.
        rows = FEW_ROWS if on_tensor_cores else 4
        few = Tiling(*self._kind, rows, 32, warps_down=1, depth_bytes=256, stages=5)
        yield few, (is_few := self.rows <= rows)
        large = Tiling(*self._kind, LARGE_TILE, LARGE_TILE)
        is_large = (self.rows > SMALL_TILE) & (self.columns > SMALL_TILE) & (dtype.itemsize <= 4)
        is_large &= self._tiles(large) * self._chunks(large) >= self._multiprocessors
        yield large, is_large
        yield Tiling(*self._kind, SMALL_TILE, SMALL_TILE), 1 - (is_few | is_large)

    def _packed(
        self, operand: Operand, others: Word, runs: Word, launches: list[KernelLaunch]
    ) -> Operand:
        """The operand, or a copy of it that a launch makes."""
        is_read_often = others > _READS_WORTH_A_COPY * SMALL_TILE
        is_scattered = len(operand.depth if operand.along_depth else operand.free) > 1
        if operand.has_chunks & operand.starts_chunk != 0 or not (
            is_scattered or is_read_often != 0
        ):
            return operand
        # Batches that share their factor share its copy.
        is_shared = all(step == 0 for _, step in operand.batch)
        source = operand._replace(batch=[(1, 0)]) if is_shared else operand
        batch, free, depth = source.sizes
        outer, inner = (free, depth) if operand.along_depth else (depth, free)
        across = ceiling(inner * operand.dtype.itemsize, CHUNK)
        count, pitch = batch * outer * across, across * (CHUNK // operand.dtype.itemsize)
        copy = self._assembler.allocate(count * CHUNK * runs)
        words = [count, across, copy, *source.words]
        launches.append(KernelLaunch(Pack(source.access), ceiling(count, THREADS), words))
        steps = (pitch, 1) if operand.along_depth else (1, pitch)
        groups = (
            [(self.batch, 0 if is_shared else outer * pitch)],
            [(free, steps[0])],
            [(depth, steps[1])],
        )
        return Operand(operand.dtype, copy, *groups, operand.along_depth)

    def launches(self, epilogue: Structure, words: Sequence[Any], runs: Word) -> list[KernelLaunch]:
        launches: list[KernelLaunch] = []
        left = self._packed(self._left, self.columns, runs, launches)
        right = self._packed(self._right, self.rows, runs, launches)
        tilings = [pair for pair in self._tilings() if pair[1] != 0]
        wanted: Word = sum((is_used * self._chunks(tiling) for tiling, is_used in tilings), 0)
        length = maximum(ceiling(self.depth, wanted * _SHORT_CHUNK), 1) * _SHORT_CHUNK
        chunks = 1 if wanted == 1 else maximum(ceiling(self.depth, length), 1)
        dtype = arithmetic_dtype(left.dtype)
        vectors = self.batch * self.rows * ceiling(self.columns, LANES) * (chunks > 1)
        scratch = self._assembler.allocate(chunks * vectors * LANES * dtype.itemsize * runs)
        for tiling, is_used in tilings:
            kernel = Contraction(epilogue, tiling, left.access, right.access)
            arguments = [chunks, length, scratch, *left.words, *right.words, *words]
            launches.append(KernelLaunch(kernel, self._tiles(tiling) * chunks * is_used, arguments))
        total = AddChunks(epilogue, dtype)
        return [
            *launches,
            KernelLaunch(total, ceiling(vectors, THREADS), [chunks, vectors, scratch, *words]),
        ]
