"""Decides whether a chain makes the image under its windows a block at a time, and how tall.

A block is whole lines of one sample. The lines that two blocks share are made twice.
"""

from __future__ import annotations

from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cpu.blocking import NO_COPY, block_size
from sporule_compiler.codegen.cpu.chain import Feed
from sporule_compiler.codegen.prologue import ceiling, divide, maximum, product
from sporule_compiler.schedule.chains import Chain

# A thread's share of the last-level cache holds this much of a whole image at little cost.
_CACHED_BYTES = 2 << 20
# Writing an element to main memory and reading it again costs about this many multiply-adds.
_SPILLING = 16
_BLOCKS_PER_THREAD = 2


class Feeding:
    """Where it `gains` nothing, the feeder runs first, and leaves its image at `whole`."""

    def __init__(self, chain: Chain, binding: Binding) -> None:
        assert chain.feeder is not None and chain.feeder.nest.factors is not None
        self.nest, self.image, axes, offset, reach = chain.feeder
        size, threads = binding.size, binding.assembler.threads
        itemsize, cache = self.image.type.dtype.itemsize, binding.assembler.target.cache_bytes
        self.samples, height, line = (size(count) for count, _ in axes)
        sample_step, step, _ = (size(step) * itemsize for _, step in axes)
        pitch, nbytes = size(self.nest.axes[-1].size) * itemsize, size(self.image.nbytes)
        start, span = size(offset) * itemsize, size(reach) * itemsize

        shared = maximum(span - step, 0)
        own = step + line * size(chain.width) * sum(x.type.dtype.itemsize for x in chain.internal)
        fitting = ceiling(height, maximum(divide(cache * 3 // 4 - shared, own), 1))
        sharing = ceiling(_BLOCKS_PER_THREAD * threads, self.samples)
        lines = block_size(height, maximum(fitting, sharing), 1)
        self.rows, self.block_rows = height * line, lines * line
        # The most that a block reads. It may begin in the middle of a pixel.
        self.pixels = ceiling((lines - 1) * step + span, pitch) + 1

        depth = product(size(count) for count, _ in chain.feeder.nest.factors[0].depth)
        self.gains = (nbytes > threads * _CACHED_BYTES) & (self.pixels * pitch <= 2 * cache)
        self.gains &= (shared * depth <= _SPILLING * lines * step) & (self.samples * self.rows > 0)
        self.scratch_bytes = self.pixels * pitch * self.gains
        if self.gains != 1:
            binding.reserve(self.image, 1 - self.gains)
        place = NO_COPY if self.gains == 1 else binding.locate(self.image)
        self.whole = place, nbytes * (1 - self.gains)
        # The chain fills in where its block, slot and place are.
        self.feed = Feed(0, 0, 0, line, sample_step, step, start, span, pitch, nbytes, place)
