"""The one register-tiled kernel behind matrix products and convolutions.

Both factors are addressed through tables of offsets, so any strided view will do, the overlapping
windows of a convolution included. The right factor is packed a block at a time, unless a packed
copy of it exists. The left one is mostly read where it lies, one broadcast at a time. Each finished
group of rows goes to a generated epilogue while it is still in the first-level cache.

Every result is a chain of fused multiply-adds, or of dot instructions, in order of depth. It
restarts for each block of depth, which depends on the depth alone, and not on rows or threads.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any, NamedTuple

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cpu.factors import Factors
from sporule_compiler.codegen.cpu.packing import (
    DEPTH_MULTIPLE,
    Packing,
    copy_strip,
    transpose_strip,
)
from sporule_compiler.codegen.cpu.tiles import (
    MOST_DEPTH,
    Prefetcher,
    Strip,
    Tiles,
    wide_vectors,
)
from sporule_compiler.codegen.kernels import Kernel, Words
from sporule_compiler.codegen.routines import Routine
from sporule_runtime.program import UNFILLED

STREAMS = 2


class Arguments(NamedTuple):
    """The kernel's argument block. Its fields are words to the caller, and registers inside.

    An address for each stream follows, and then the epilogue's arguments.
    """

    left: Any
    right: Any
    # Tables of offsets in elements. The last two are those of a packed strip.
    left_batch: Any
    left_rows: Any
    left_depth: Any
    right_batch: Any
    right_columns: Any
    right_depth: Any
    strip_rows: Any
    strip_depth: Any
    # The packed copy of the whole right factor (see `PrepackedInput`), which is the last address.
    packed: Any
    packed_slot: Any
    # The depth of one of its panels.
    packed_depth: Any
    rows: Any
    columns: Any
    depth: Any
    # The sizes of a work item's block. The block of depth is a whole number of vectors.
    block_rows: Any
    block_columns: Any
    block_depth: Any
    # How many rows go to the epilogue at once, and how many left rows are packed at once.
    group_rows: Any
    strip_height: Any
    packing: Any
    # How the left factor lies if it is to be packed, where COLUMNS stands for its rows, or else 0.
    packs_left: Any
    # The length of the runs that its terms lie in, as in a `Strip`.
    run: Any
    # Where the packed strip and the results lie in scratch memory, after the packed columns.
    strip_at: Any
    results_at: Any
    # Whether to fetch the next rows of the left factor, and not the next block of the right.
    follows_left: Any
    # What `prefetch_schedule` gives, and the bytes between the streams' rows.
    fetch_until: Any
    ahead_step: Any
    stream_step: Any
    stream_pitch: Any
    # How many batches share a matrix of the streams.
    stream_sharing: Any
    # Whether to leave a factor that has no packed copy to the routine for few rows.
    has_few_rows: Any
    few_rows: Any
    multiply: Any
    pack: Any
    # The epilogue's address, which is 0 in a launch that only packs.
    epilogue: Any


def read_arguments(block: Register, frame: Register) -> tuple[Arguments, list[Register], Register]:
    """The arguments, the addresses of the streams, and the epilogue's block."""
    words, addresses = Words.at(block, frame), Arguments._fields.index("packed") + 1
    fields = [words.address() for _ in range(addresses)]
    fields += [words.take() for _ in Arguments._fields[addresses:]]
    streams = [words.address() for _ in range(STREAMS)]
    return Arguments(*fields), streams, block + 8 * (len(fields) + addresses + 2 * STREAMS)


@dataclass(frozen=True)
class Contraction(Kernel):
    """The contraction kernel. Its work items are (batch, block of rows, block of columns)."""

    def emit(self, code: Code, *arguments: Register) -> None:
        words, frame, first, last, scratch = arguments
        given, *_ = read_arguments(words, frame)
        has_copy = code.word(frame, given.packed_slot).differs(0)
        is_left_to_another = given.has_few_rows.differs(0) & ~has_copy
        with code.when(is_left_to_another):
            code.call_routine(given.few_rows, *arguments)
        row_blocks = (given.rows - 1) // given.block_rows + 1
        column_blocks = (given.columns - 1) // given.block_columns + 1
        with code.loop(first, code.select(is_left_to_another, 0, last)) as item:
            batch = item // column_blocks // row_blocks
            top = item // column_blocks % row_blocks * given.block_rows
            start = item % column_blocks * given.block_columns
            rows = top, code.lesser(top + given.block_rows, given.rows)
            columns = start, code.lesser(start + given.block_columns, given.columns)
            block = batch, *rows, *columns, 0, given.depth
            code.call_routine(given.multiply, words, frame, scratch, *block)


@dataclass(frozen=True)
class MultiplyBlock(Routine):
    """Multiplies rows `top` to `bottom` by columns `start` to `stop`, over some of the depth.

    The columns must be whole panels, and no more than a block of them.
    """

    factors: Factors

    parameters = (
        *("block", "frame", "scratch", "batch"),
        *("top", "bottom", "start", "stop", "first_term", "last_term"),
    )

    def emit(self, code: Code, *arguments: Register) -> None:
        words, frame, scratch, batch, top, bottom, start, stop, first_term, last_term = arguments
        given, streams, epilogue_block = read_arguments(words, frame)
        # The bytes of a term, in the left factor and in a panel, and those of a result.
        size, result_size = self.factors.left.itemsize, self.factors.dtype.itemsize
        lanes = code.target.lanes(self.factors.dtype)
        width, columns = lanes * wide_vectors(code.target), stop - start
        prefetcher = Prefetcher(code, given.fetch_until, streams, given.stream_pitch)
        copy, has_copy = given.packed, code.word(frame, given.packed_slot).differs(0)
        must_pack = ~has_copy | (copy & UNFILLED).differs(0)
        panel_depth = code.select(has_copy, given.packed_depth, given.block_depth)
        left = given.left + code.load(given.left_batch, batch) * size
        right = given.right + code.load(given.right_batch, batch) * self.factors.right.itemsize
        before = batch * (given.columns + (lanes - 1) & -lanes) + start
        panels = code.select(has_copy, (copy & ~UNFILLED) + before * panel_depth * size, scratch)
        # Sums restart at the same terms wherever they begin.
        origin = Variable(first_term)
        with code.when(first_term > 0):
            origin.set(first_term - first_term % given.block_depth)
        is_one_pass = last_term <= origin.get() + given.block_depth
        with contextlib.ExitStack() as loops:
            # With no depth at all, one pass still has to write the zeros.
            restart = loops.enter_context(
                code.loop(origin.get(), code.greater(last_term, 1), given.block_depth)
            )
            done = code.greater(restart, first_term)
            depth = code.lesser(restart + given.block_depth, last_term) - done
            skipped, is_last = code.select(has_copy, done, 0), done + depth >= last_term
            with code.when(must_pack):
                source = (
                    right,
                    given.right_columns + start * 8,
                    columns,
                    given.right_depth + done * 8,
                )
                place = panels, panel_depth, skipped
                code.call_routine(given.pack, given.packing, *source, depth, *place)
            following = panels + code.select(is_last, panel_depth, skipped + depth) * (width * size)
            prefetcher.follow_block(following, code.select(must_pack, 0, given.ahead_step))
            tiles = Tiles(code, self.factors, given.block_columns, done > first_term, prefetcher)

            loops.enter_context(code.when(given.epilogue.differs(0)))
            row = loops.enter_context(code.loop(top, bottom, given.group_rows))
            end = code.lesser(row + given.group_rows, bottom)
            # Results that are finished in one pass can all use the same few rows of scratch.
            held = code.select(is_one_pass, 0, row - top)
            results = scratch + given.results_at + held * given.block_columns * result_size
            matrix = batch // given.stream_sharing
            streamed = (matrix * given.rows + row) * given.stream_pitch + start * result_size
            pace = code.select(is_last, given.stream_step, 0)
            prefetcher.follow_rows(streamed, columns * result_size, pace)
            with code.when(given.follows_left.differs(0)):
                later = code.load(given.left_rows, code.lesser(end, given.rows - 1))
                prefetcher.follow_block(left + later * size, given.ahead_step)
            with code.loop(row, end, given.strip_height) as upper:
                lower = code.lesser(upper + given.strip_height, end)
                terms = given.left_depth + done * 8, depth, given.run
                strip = Strip(left, given.left_rows, upper, lower, *terms)
                strip = self._packed(code, strip, given, scratch + given.strip_at)
                tile = results + (upper - row) * given.block_columns * result_size
                tiles.multiply_all(strip, panels, columns, (panel_depth, skipped), tile)
            with code.when(is_last):
                rows = batch * given.rows + row, batch * given.rows + end
                span = start, stop, results, given.block_columns
                code.call_routine(given.epilogue, epilogue_block, frame, *rows, *span)

    def _packed(self, code: Code, strip: Strip, given: Arguments, memory: Register) -> Strip:
        """The strip, or a copy in which each row's terms are adjacent."""
        packs, zero = given.packs_left.differs(0), code.constant(0)
        with code.when(given.packs_left.equals(Packing.COLUMNS)):
            transpose_strip(strip, self.factors, memory)
        kind, run = (
            (Packing.NEITHER, 1) if self.factors.terms == 2 else (Packing.DEPTH, DEPTH_MULTIPLE)
        )
        with code.when(given.packs_left.equals(kind)):
            copy_strip(strip, self.factors, memory, run)
        rows = given.strip_rows, zero, strip.last - strip.first
        copied = memory, *rows, given.strip_depth, strip.depth, code.constant(MOST_DEPTH)
        return Strip(*(code.select(packs, *pair) for pair in zip(copied, strip)))
