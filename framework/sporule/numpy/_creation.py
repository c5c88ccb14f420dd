"""New tensors: ranges, grids, matrices and random numbers."""

from collections.abc import Callable
from typing import Any

from sporule._core import check
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
from sporule._core.tensor import named as _named
from sporule.numpy._arrays import _ops, _promoted, asarray


def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Tensor:
    """The numbers from `start` up to `stop`, `step` apart."""
    result = _ops.arange(start, stop, 1 if step is None else step, dtype=dtype)
    return result.int() if dtype is None and result.dtype is _dtypes.int64 else result


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    """A tensor of one value."""
    return _ops.broadcast_to(asarray(fill_value, dtype), _ops.zeros(shape).shape)


def full_like(a: Any, fill_value: Any, dtype: Any = None, shape: Any = None) -> Tensor:
    """A tensor of one value, by default with the shape and the type of another."""
    a = asarray(a)
    return full(a.shape if shape is None else shape, asarray(fill_value).to(dtype or a.dtype))


def empty(shape: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """A tensor to be written to. It holds zeros."""
    return _ops.zeros(shape, dtype)


def empty_like(prototype: Any, dtype: Any = None, shape: Any = None) -> Tensor:
    """A tensor to be written to, by default like another. It holds zeros."""
    return full_like(prototype, 0, dtype, shape)


def rand(*shape: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """Floats that are uniform in [0, 1). With no shape, a vector of one."""
    return _ops.rand(*shape or (1,), dtype=dtype)


def randn(*shape: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """Normal floats, of mean 0 and deviation 1. With no shape, a vector of one."""
    return _ops.randn(*shape or (1,), dtype=dtype)


def randint(
    minval: Any, maxval: Any = None, shape: Any = None, dtype: Any = _dtypes.int32
) -> Tensor:
    """Integers that are uniform in [minval, maxval), or else in [0, minval)."""
    ends = (0, minval) if maxval is None else (minval, maxval)
    return _ops.randint(*ends, empty(1 if shape is None else shape).shape, dtype=dtype)


def identity(n: int, dtype: Any = _dtypes.float32) -> Tensor:
    """A square matrix with ones on its diagonal."""
    return _ops.eye(n, n, dtype)


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = _dtypes.float32) -> Tensor:
    """A matrix with ones on diagonal `k`."""
    return _ops.tril(_ops.triu(_ops.ones((N, N if M is None else M), dtype), k), k)


def diag(v: Tensor, k: int = 0) -> Tensor:
    """A matrix's diagonal `k`, or the matrix with a vector there."""
    return _ops.matrix_diag(v, k) if v.ndim == 1 else _ops.diagonal(v, k)


def meshgrid(*xi: Any, sparse: bool = False, indexing: str = "xy") -> list[Tensor]:
    """A grid of each vector. A sparse one is not repeated along the other axes."""
    grids = list(_ops.meshgrid(*(asarray(x).ravel() for x in xi), indexing=indexing))
    if not sparse:
        return grids
    for number, grid in enumerate(grids):
        own = 1 - number if indexing == "xy" and number < 2 <= len(xi) else number
        grids[number] = grid[tuple(slice(None if n == own else 1) for n in range(grid.ndim))]
    return grids


def diagflat(v: Any, k: int = 0) -> Tensor:
    """The matrix with the flattened tensor on diagonal `k`."""
    return diag(asarray(v).ravel(), k)


def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = _dtypes.float32) -> Tensor:
    """A matrix with ones on and below diagonal `k`."""
    return _ops.tril(_ops.ones((N, N if M is None else M), dtype), k)


@check.arguments
def vander(x: Any, N: check.Index | None = None, increasing: bool = False) -> Tensor:
    """The matrix whose columns are the first `N` powers of a vector."""
    x = asarray(x)
    check.rank("x", x, 1, 1)
    powers = arange(x.size if N is None else N, dtype=x.dtype)
    return x[:, None] ** (powers if increasing else powers.flip([0]))


def _spaced(start: Tensor, stop: Tensor, num: int, endpoint: bool) -> Tensor:
    """Even steps in float64, along a new first axis."""
    check.convert("num", num, check.Index)
    span = stop.double() - start.double()
    shares = arange(num, dtype=_dtypes.float64) / max(num - bool(endpoint), 1)
    return shares.reshape((num,) + (1,) * span.ndim) * span + start.double()


@check.arguments
def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: check.Real = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Tensor:
    """`base` to powers that are evenly spaced from `start` to `stop`."""
    powers = _spaced(_exact(start), _exact(stop), num, endpoint)
    return (base**powers).movedim(0, axis).to(dtype or _dtypes.float32)


@check.arguments
def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> Tensor:
    """Numbers from `start` to `stop`, each the same multiple of the one before."""
    first, last = _exact(start), _exact(stop)
    growth = (last / first).log()
    found = first * _spaced(_ops.zeros_like(growth), growth, num, endpoint).exp()
    # A whole number that came out a hair short must not be rounded down.
    nearest = found.round()
    found = _ops.select(_ops.isclose(found, nearest, 1e-14, 0), nearest, found)
    return found.movedim(0, axis).to(dtype or _dtypes.float32)


def _exact(number: Any) -> Tensor:
    return asarray(number, _dtypes.float64)


def indices(dimensions: Any, dtype: Any = _dtypes.int32, sparse: bool = False) -> Any:
    """The coordinates of each point of a grid, along a first axis or, if sparse, in a tuple."""
    axes = [arange(size, dtype=dtype) for size in dimensions]
    if sparse:
        return ix_(*axes)
    return _dense(axes) if axes else empty((0,), dtype)


@check.arguments
def ix_(*args: Any) -> tuple[Tensor, ...]:
    """Each vector along an axis of its own, so that together they index a block."""
    found = []
    for axis, vector in enumerate(map(asarray, args)):
        check.rank("args", vector, 1, 1)
        places = vector.nonzero()[:, 0] if vector.dtype is _dtypes.bool_ else vector
        found.append(places.reshape([places.size if n == axis else 1 for n in range(len(args))]))
    return tuple(found)


def _dense(axes: list[Tensor]) -> Tensor:
    return _ops.stack([x.broadcast_to([y.size for y in axes]) for x in ix_(*axes)])


def _window(name: str, source: str) -> Callable[[int], Tensor]:
    def window(M: int) -> Tensor:
        return getattr(_ops, source)(max(M, 0), False, dtype=_dtypes.float32)

    window.__doc__ = f"`ops.{source}`, symmetric and of `M` points."
    return _named(name, window)


bartlett, blackman = _window("bartlett", "bartlett_window"), _window("blackman", "blackman_window")
hamming, hanning = _window("hamming", "hamming_window"), _window("hanning", "hann_window")


class _Grid:
    """Makes a grid from slices. An imaginary step is a count of points, which includes the stop."""

    def __init__(self, is_sparse: bool) -> None:
        self._is_sparse = is_sparse

    def __getitem__(self, key: Any) -> Any:
        axes = _promoted(*map(self._axis, key if isinstance(key, tuple) else [key]))
        if not isinstance(key, tuple):
            return axes[0]
        return list(ix_(*axes)) if self._is_sparse else _dense(axes)

    @staticmethod
    def _axis(span: Any) -> Tensor:
        if not isinstance(span, slice) or span.stop is None:
            raise TypeError(f"A grid is indexed by slices that have a stop, but got {span!r}.")
        if isinstance(span.step, complex):
            ends = _exact(span.start or 0), _exact(span.stop)
            return _spaced(*ends, int(abs(span.step)), True).float()
        return arange(span.start or 0, span.stop, span.step)
