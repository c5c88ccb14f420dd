"""Moving pixels among the batch, the channels and the image."""

from __future__ import annotations

from sporule._core import check
from sporule._core.check import Count
from sporule._core.tensor import Tensor
from sporule._ops.arrays.rearranging import BatchToSpaceND, _Block, _Margins, _regrouped
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry
from sporule_compiler.ir.dimensions import product
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import reshape


@entry()
def pixel_unshuffle(input: Value, downscale_factor: Count) -> Value:
    """The inverse of `pixel_shuffle`: gathers blocks of pixels into channels."""
    check.rank("input", input, 3)
    (*batch, depth, height, width), block = input.shape, downscale_factor
    check.multiple("the height", height, block)
    check.multiple("the width", width, block)
    cut = product(batch), depth, height // block, block, width // block, block
    moved = _regrouped(input, cut, [0], [1, 3, 5], [2], [4])
    return reshape(moved, (*batch, *moved.shape[1:]))


class ChannelShuffle(Operator):
    """Cuts the channels into groups, and takes one from each group in turn."""

    group: Count

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 3)
        batch, channels, *sizes = x.shape
        check.multiple("the count of channels", channels, self.group)
        cut = batch, self.group, channels // self.group, *sizes
        return _regrouped(x, cut, [0], [2, 1], *([axis] for axis in range(3, len(cut))))


def channel_shuffle(x: Tensor, groups: int) -> Tensor:
    """Cuts the channels into groups, and takes one from each group in turn."""
    return ChannelShuffle(groups)(x)


class BatchToSpace(Operator):
    """`BatchToSpaceND`, for images and square blocks."""

    block_size: _Block
    crops: _Margins

    def compute(self, input_x: Value) -> Value:
        check.rank("input_x", input_x, 4, 4)
        return BatchToSpaceND((self.block_size,) * 2, self.crops).compute(input_x)
