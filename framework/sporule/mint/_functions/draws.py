"""Random numbers. Tensors live on the device of the context, whatever `device` names."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.dtypes import float64, int64
from sporule._core.seeds import Generator, global_key, key_of
from sporule._core.tensor import Tensor
from sporule._ops.arrays.creation import arange
from sporule._ops.arrays.shapes import _unpacked
from sporule._ops.operator import Operator
from sporule._ops.random import distributions
from sporule._ops.random.distributions import _check_count, _choose, _draw, _Integers
from sporule_runtime.dtypes import FLOATS


def _check_device(device: Any) -> None:
    if device is not None and not isinstance(device, str):
        raise TypeError(f"'device' must be a string or None, but got {check.describe(device)}.")


def _floats(size: Any, generator: Any, dtype: Any, device: Any, is_normal: bool) -> Tensor:
    _check_device(device)
    return _draw(key_of(generator), size, dtype, is_normal)


def _size(positional: tuple[Any, ...], named: Any) -> Any:
    if positional and named is not None:
        raise TypeError("'size' is given twice.")
    return _unpacked(positional if named is None else (named,))


def rand(
    *sizes: Any,
    size: Any = None,
    generator: Generator | None = None,
    dtype: Any = None,
    device: str | None = None,
) -> Tensor:
    """Floats that are uniform in [0, 1)."""
    return _floats(_size(sizes, size), generator, dtype, device, False)


def randn(
    *sizes: Any,
    size: Any = None,
    generator: Generator | None = None,
    dtype: Any = None,
    device: str | None = None,
) -> Tensor:
    """Normal floats, of mean 0 and deviation 1."""
    return _floats(_size(sizes, size), generator, dtype, device, True)


def rand_like(input: Tensor, *, dtype: Any = None, device: str | None = None) -> Tensor:
    """`rand`, in the shape and the type of another tensor."""
    return _floats(input.shape, None, dtype or input.dtype, device, False)


def randn_like(input: Tensor, *, dtype: Any = None, device: str | None = None) -> Tensor:
    """`randn`, in the shape and the type of another tensor."""
    return _floats(input.shape, None, dtype or input.dtype, device, True)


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
    _check_device(device)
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
    _check_device(device)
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
