"""Small names of the top level: hints to the compiler, and checks."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np

from sporule._core import check, dtypes
from sporule._core.state import settings
from sporule._core.tensor import Tensor


class Symbol:
    """A size that may vary, for the shape of a Tensor that describes an input.

    It acts as None does. The bounds and the divisor are hints, which no graph here relies on.
    """

    @check.arguments
    def __init__(
        self,
        max: Annotated[int, check.NOT_NEGATIVE] = 0,
        min: check.Count = 1,
        divisor: check.Count = 1,
        remainder: Annotated[int, check.NOT_NEGATIVE] = 0,
        unique: bool = False,
    ) -> None:
        if 0 < max < min:
            check.refuse("max", f"0 or at least 'min' ({min})", max)
        if remainder >= divisor:
            check.refuse("remainder", f"less than 'divisor' ({divisor})", remainder)
        self.max, self.min, self.divisor, self.remainder = max, min, divisor, remainder
        self.unique = unique

    def __index__(self) -> int:
        return -1


def lazy_inline(fn: Any = None, attrs: Any = None, policy: Any = None) -> Any:
    """The `__init__` that it decorates, as it is. A graph inlines every Cell."""
    return lazy_inline if fn is None else fn


def no_inline(fn: Any = None) -> Any:
    """The function that it decorates, as it is. A graph inlines every function."""
    return no_inline if fn is None else fn


@check.arguments
def frombuffer(buffer: Any, dtype: dtypes.Type, count: int = -1, offset: int = 0) -> Tensor:
    """A vector over a buffer, from `offset` bytes in. It shares memory that can be written."""
    return Tensor.from_numpy(np.frombuffer(buffer, dtype.numpy, count, offset))


def run_check() -> None:
    """Compile and run a small product on the current device, and print that it was right."""
    left, right = (np.arange(start, start + 3, dtype=np.float32) for start in (1, 4))
    if not np.array_equal((Tensor(left) * Tensor(right)).asnumpy(), left * right):
        raise RuntimeError(f"A product on the {settings['device_target']} gave a wrong result.")
    print(f"Sporule is installed, and computes correctly on the {settings['device_target']}.")
