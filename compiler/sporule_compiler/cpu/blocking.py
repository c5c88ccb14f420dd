"""Chooses a contraction's blocks once its sizes are known, from the host's registers and caches."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from sporule_compiler.cpu.contraction import (
    NARROW_ROWS,
    WIDE_ROWS,
    Arguments,
    Packing,
    wide_vectors,
)
from sporule_compiler.ir.dimensions import Dim, Sizes, evaluate, evaluate_all
from sporule_compiler.schedule.nest import Buffer, Factor
from sporule_runtime import host
from sporule_runtime.program import Launch, aligned

# Sums restart after this many terms, which also keeps a tile's rows in the first-level cache.
_MOST_DEPTH = 256
# Results that are handed to the epilogue together.
_GROUP_ELEMENTS = 2048
# Multiply-adds that repay handing a task to another thread.
_TASK_WORK = 1 << 17
_TASKS_PER_THREAD = 4
# Left rows whose terms lie this many bytes apart would evict each other from the cache.
_FAR_APART = 512

_PACKED_DEPTH = np.arange(_MOST_DEPTH, dtype=np.int64) * NARROW_ROWS


def _ceiling(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def _block(total: int, count: int, multiple: int) -> int:
    """The size that cuts `total` into `count` even blocks, rounded up to a multiple."""
    return max(_ceiling(total, max(count, 1) * multiple), 1) * multiple


class _Axes:
    """A group of a factor's axes, with sizes."""

    def __init__(self, axes: Sequence[tuple[Dim, Dim]], sizes: Sizes) -> None:
        self.axes = [evaluate_all(axis, sizes) for axis in axes] or [(1, 1)]
        self.offsets: NDArray[np.int64] = np.zeros(1, np.int64)
        for size, step in self.axes:
            self.offsets = np.add.outer(self.offsets, np.arange(size) * step).reshape(-1)
        self.size = len(self.offsets)

    def is_contiguous(self, run: int | None = None) -> bool:
        """Whether all the elements are adjacent, or else those of each aligned `run`."""
        size, step = self.axes[-1]
        return step == 1 and (len(self.axes) == 1 or (run is not None and size % run == 0))


def plan_contraction(
    factors: tuple[Factor, Factor],
    kernel: int,
    epilogue: Sequence[int],
    sizes: Sizes,
    locate: Callable[[Buffer], tuple[int, int]],
    threads: int,
) -> Launch:
    """`epilogue` is that routine's address, followed by its arguments."""
    left, right = factors
    dtype, target = left.buffer.type.dtype, host.target()
    batch, rows, left_depth = (_Axes(axes, sizes) for axes in left[2:])
    right_batch, columns, depth = (_Axes(axes, sizes) for axes in right[2:])
    lanes = target.lanes(dtype)
    is_narrow = columns.size <= lanes
    height, width = (NARROW_ROWS, lanes) if is_narrow else (WIDE_ROWS, lanes * wide_vectors(target))

    block_depth = _block(depth.size, _ceiling(depth.size, _MOST_DEPTH), 16)
    one_pass = depth.size <= block_depth
    # The packed columns and the unfinished results each get a third of the second-level cache.
    room = host.private_cache_bytes() // 3 // dtype.itemsize
    column_blocks = max(_ceiling(columns.size * block_depth, room), 1)
    held = rows.size * _block(columns.size, column_blocks, width)
    row_blocks = 1 if one_pass else max(_ceiling(held, room), 1)
    work = batch.size * rows.size * _block(columns.size, 1, lanes) * (depth.size + 8)
    tasks = max(min(work // _TASK_WORK, threads * _TASKS_PER_THREAD), 1) if threads > 1 else 1
    while True:
        block_rows = _block(rows.size, row_blocks, height)
        block_columns = _block(columns.size, column_blocks, width)
        items = batch.size * _ceiling(rows.size, block_rows) * _ceiling(columns.size, block_columns)
        enough = items >= tasks or (
            items % threads == 0 and min(block_rows, block_columns) < 256 and items >= 2 * threads
        )
        if enough or items == 0 or (block_rows, block_columns) == (height, width):
            break
        # More blocks of rows pack the right factor again. More of columns read the left again.
        if block_columns > width and (block_rows < 2 * block_columns or block_rows == height):
            column_blocks += 1
        else:
            row_blocks += 1
    group_rows = min(_block(_GROUP_ELEMENTS // block_columns, 1, height), block_rows)

    packing = Packing.NEITHER
    if columns.is_contiguous(lanes):
        packing = Packing.COLUMNS
    elif depth.is_contiguous(lanes):
        packing = Packing.DEPTH
    far_apart = abs(left_depth.axes[-1][1]) * dtype.itemsize >= _FAR_APART
    packs_left = far_apart and rows.is_contiguous() and block_columns > width
    rows_at = aligned(block_depth * block_columns * dtype.itemsize)
    results_at = rows_at + aligned(block_depth * NARROW_ROWS * dtype.itemsize)
    results = (group_rows if one_pass else block_rows) * block_columns + target.vector_bytes

    (left_slot, left_at), (right_slot, right_at) = locate(left.buffer), locate(right.buffer)
    arguments = Arguments(
        left_slot,
        left_at + evaluate(left.offset, sizes) * dtype.itemsize,
        right_slot,
        right_at + evaluate(right.offset, sizes) * dtype.itemsize,
        batch.offsets,
        rows.offsets,
        left_depth.offsets,
        right_batch.offsets,
        columns.offsets,
        depth.offsets,
        packed_depth=_PACKED_DEPTH if packs_left else 0,
        rows=rows.size,
        columns=columns.size,
        depth=depth.size,
        block_rows=block_rows,
        block_columns=block_columns,
        block_depth=block_depth,
        group_rows=group_rows,
        packing=packing,
        rows_at=rows_at,
        results_at=results_at,
        epilogue=epilogue[0],
    )
    grain = max(items // tasks, 1)
    scratch_bytes = results_at + results * dtype.itemsize
    return Launch(kernel, [*arguments, *epilogue[1:]], items, grain, scratch_bytes)
