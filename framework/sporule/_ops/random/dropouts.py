"""Dropout of sequences' channels, and dropout whose mask is drawn apart from its use."""

from __future__ import annotations

from sporule._core import check
from sporule._core.check import Sizes
from sporule._core.tensor import Tensor
from sporule._ops.inputs import Operand, Unchecked, Variable
from sporule._ops.operator import Operator
from sporule._ops.random.distributions import _Random, dropout2d
from sporule._ops.random.draws import _uniform
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import ceiling_quotient, product
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, iota, reshape, select
from sporule_runtime.dtypes import FLOAT32, FLOATS, INT64, UINT8


@check.arguments
def dropout1d(input: Tensor, p: check.Chance = 0.5, training: bool = True) -> Tensor:
    """Drops whole channels, with the chance `p`, of one sequence or a batch of them."""
    check.rank("input", input, 2, 3)
    if not (training and p):
        return input
    if p == 1:
        return input * 0
    images = input.reshape((*(1,) * (3 - input.ndim), *input.shape, 1))
    return dropout2d(images, p).reshape(input.shape)


def _bit_values() -> Value:
    return primitives.power(2, iota((8,), (0,), INT64))


class DropoutGenMask(_Random, dtypes=FLOATS):
    """Draws which elements dropout keeps: eight to a uint8, lowest bit first, in blocks of 128."""

    Seed0: int = 0
    Seed1: int = 0

    _seeds = ("Seed0", "Seed1")

    def compute(self, key: Variable, shape: Sizes, keep_prob: Operand) -> Value:
        check.sizes("shape", shape)
        draws = _uniform(key, (ceiling_quotient(product(shape), 128) * 16, 8))
        kept = draws < cast(check.scalar("keep_prob", keep_prob), FLOAT32)
        packed = primitives.reduce_sum(select(kept, _bit_values(), 0), [1])
        return cast(primitives.drop_axes(packed, [1]), UINT8)


class DropoutDoMask(Operator, dtypes=FLOATS, wide=True):
    """Zeroes the elements that a mask from `DropoutGenMask` drops, and scales up the rest."""

    def compute(self, x: Value, mask: Unchecked, keep_prob: Operand) -> Value:
        check.dtype("mask", mask.dtype, [UINT8])
        check.at_least("the count of bits in 'mask'", mask.size * 8, x.size)
        bits = primitives.not_equal(cast(reshape(mask, (mask.size, 1)), INT64) & _bit_values(), 0)
        places = iota(x.shape, tuple(range(x.ndim)))
        kept = primitives.take(reshape(bits, (bits.size,)), places, 0)
        return select(kept, x / cast(check.scalar("keep_prob", keep_prob), x.dtype), 0)
