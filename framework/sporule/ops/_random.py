"""Random ops. An element's bits follow from a key and its position, on any device."""

from __future__ import annotations

from typing import Annotated, Any

from sporule import _check as check
from sporule.common._seed import global_key, new_key
from sporule.common._tensor import Tensor
from sporule.ops._operator import Operator, Variable
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Shape
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast
from sporule_runtime.dtypes import FLOATS, UINT64

# Odd, so a key comes round again only after 2**64 draws.
_KEY_STEP = 0x9E3779B97F4A7C15
_DropRate = Annotated[check.Real, check.Limit("in [0, 1)", lambda number: 0 <= number < 1)]


def _draw_bits(key: Variable, shape: Shape) -> Value:
    counters = primitives.iota(shape, tuple(range(len(shape))), UINT64)
    bits = primitives.random_bits(key.value, counters)
    key.assign(key.value + _KEY_STEP)
    return bits


class Dropout(Operator, dtypes=FLOATS):
    """Zeroes elements at random and scales up the rest. Also gives the mask, of ones and zeros.

    With a seed that is not zero, the op has a stream of its own.
    """

    keep_prob: check.KeepRate = 0.5
    Seed0: int = 0
    Seed1: int = 0

    _always_read = ("_stream",)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        seeds = self.Seed0, self.Seed1
        vars(self)["_stream"] = new_key(*seeds) if any(seeds) else None

    def __call__(self, x: Any) -> Any:
        stream = vars(self)["_stream"]
        return super().__call__(x, global_key if stream is None else stream)

    def compute(self, x: Value, key: Variable) -> tuple[Value, Value]:
        kept = _draw_bits(key, x.shape) <= max(round(self.keep_prob * 2**32) - 1, 0)
        mask = cast(kept, x.dtype)
        scaled = cast(primitives.widen(x) * (1 / self.keep_prob), x.dtype)
        # Asking the mask means that an eager gradient need not draw the bits again.
        return primitives.select(primitives.equal(mask, 0), 0, scaled), mask


@check.arguments
def dropout(
    input: Tensor, p: _DropRate = 0.5, training: bool = True, seed: int | None = None
) -> Tensor:
    """`p` is the chance that an element is dropped."""
    return Dropout(1.0 - p, seed or 0)(input)[0] if training and p else input
