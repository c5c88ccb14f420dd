"""Random numbers."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.dtypes import float64, int64
from sporule._core.seeds import Generator, global_key, key_of
from sporule._core.tensor import Tensor
from sporule._ops.arrays.creation import arange
from sporule._ops.arrays.shape_methods import _check_device
from sporule._ops.operator import Operator
from sporule._ops.random import distributions
from sporule._ops.random.distributions import _check_count, _choose, _draw, _Integers
from sporule.mint._functions.creation import _size
from sporule_runtime.dtypes import FLOATS


def rand(
    *sizes: Any,
    size: Any = None,
    generator: Generator | None = None,
    dtype: Any = None,
    device: str | None = None,
) -> Tensor:
    """Floats that are uniform in [0, 1)."""
    _check_device("rand", device)
    return _draw(key_of(generator), _size("rand", sizes, size), dtype, False)


def randn(
    *sizes: Any,
    size: Any = None,
    generator: Generator | None = None,
    dtype: Any = None,
    device: str | None = None,
) -> Tensor:
    """Normal floats, of mean 0 and deviation 1."""
    _check_device("randn", device)
    return _draw(key_of(generator), _size("randn", sizes, size), dtype, True)


def rand_like(input: Tensor, *, dtype: Any = None, device: str | None = None) -> Tensor:
    """`rand`, in the shape and the type of another tensor."""
    _check_device("rand_like", device)
    return _draw(global_key, input.shape, dtype or input.dtype, False)


def randn_like(input: Tensor, *, dtype: Any = None, device: str | None = None) -> Tensor:
    """`randn`, in the shape and the type of another tensor."""
    _check_device("randn_like", device)
    return _draw(global_key, input.shape, dtype or input.dtype, True)


def _bounds(low: Any, high: Any) -> tuple[Any, Any]:
    if low is None and high is None:
        raise TypeError("'high' must be given.")
    return (0, low) if high is None else (0 if low is None else low, high)


def randint(
    low: Any = None,
    high: Any = None,
    size: Any = None,
    *,
    generator: Generator | None = None,
    dtype: Any = None,
    device: str | None = None,
) -> Tensor:
    """Integers that are uniform in [low, high). `randint(high, size)` starts from 0."""
    _check_device("randint", device)
    if size is None:
        high, size = None, high
    return _Integers()(key_of(generator), size, *_bounds(low, high), dtype or int64)


def randint_like(
    input: Tensor,
    low: Any = None,
    high: Any = None,
    *,
    dtype: Any = None,
    device: str | None = None,
) -> Tensor:
    """`randint`, in the shape and the type of another tensor. A lone bound is `high`."""
    _check_device("randint_like", device)
    return _Integers()(global_key, input.shape, *_bounds(low, high), dtype or input.dtype)


@check.arguments
def randperm(n: Any, *, generator: Generator | None = None, dtype: Any = int64) -> Tensor:
    """The numbers below `n` in a random order."""
    if isinstance(n, int):
        check.convert("n", n, check.Index)
    _check_count("n", n, dtype or int64)
    numbers = arange(n, dtype=dtype or int64)
    return Operator.__call__(distributions.RandomShuffle(), key_of(generator), numbers)


@check.arguments
def normal(
    mean: Any = 0.0, std: Any = 1.0, size: Any = None, *, generator: Generator | None = None
) -> Tensor:
    """Normal floats, of this size or else in the shape that `mean` and `std` broadcast to."""
    if not isinstance(std, Tensor):
        std = check.convert("std", std, check.NotNegative)
    like = mean + std
    if not isinstance(like, Tensor):
        return _draw(key_of(generator), size, None, True) * std + mean
    if size is not None:
        check.refuse("size", "None where 'mean' or 'std' is a Tensor", size)
    return _draw(key_of(generator), like.shape, like.dtype, True) * std + mean


@check.arguments
def bernoulli(input: Tensor, *, generator: Generator | None = None) -> Tensor:
    """Ones, each with the chance that the input gives, and else zeros."""
    check.dtype("input", input.dtype.numpy, FLOATS)
    dtype = float64 if input.dtype is float64 else None
    return (_draw(key_of(generator), input.shape, dtype, False) < input).to(input.dtype)


def multinomial(
    input: Tensor,
    num_samples: Any,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
) -> Tensor:
    """Draws classes in proportion to each row's weights."""
    return _choose(input, key_of(generator), num_samples, replacement, int64)
