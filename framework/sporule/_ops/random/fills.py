"""Random numbers in the shape and the type of a tensor, which may be written to it."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.seeds import Generator, key_of
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import _Overwrite
from sporule._ops.random.distributions import _draw, _flipped, _Floats
from sporule._ops.spellings import method
from sporule_runtime.dtypes import FLOATS


@method("uniform")
def _uniform_like(
    self: Tensor, from_: Any = 0.0, to: Any = 1.0, generator: Generator | None = None
) -> Tensor:
    """Floats that are uniform in [from_, to), in the shape and the type of this tensor."""
    return _Floats()(key_of(generator), self.shape, from_, to, self.dtype)


@method()
def uniform_(
    input: Tensor, from_: Any = 0, to: Any = 1, *, generator: Generator | None = None
) -> Tensor:
    """Overwrites the input with floats that are uniform in [from_, to)."""
    return _Overwrite()(input, _uniform_like(input, from_, to, generator))


@method()
def normal_(
    input: Tensor, mean: Any = 0, std: Any = 1, *, generator: Generator | None = None
) -> Tensor:
    """Overwrites the input with normal floats."""
    drawn = _draw(key_of(generator), input.shape, input.dtype, True)
    return _Overwrite()(input, drawn * std + mean)


@method()
def bernoulli_(input: Tensor, p: Any = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Overwrites the input with ones, with the chance `p`, and else zeros."""
    return _Overwrite()(input, _flipped(key_of(generator), input, p))


@method("exponential_")
@check.arguments
def _exponential(
    self: Tensor, lambd: check.Positive = 1, *, generator: Generator | None = None
) -> Tensor:
    """Overwrites this tensor with exponential waits, whose mean is `1 / lambd`."""
    check.dtype("self", self.dtype.numpy, FLOATS)
    # With 53 bits a wait is all but never zero, so it is safe to divide by.
    shares = _draw(key_of(generator), self.shape, public.float64, False)
    return _Overwrite()(self, ((-shares).log1p() / -lambd).to(self.dtype))
