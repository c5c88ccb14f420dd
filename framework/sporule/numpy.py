"""Ops under NumPy's names. Python's numbers become int32 and float32."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sporule import ops
from sporule._core import dtypes as _dtypes
from sporule._core import exports
from sporule._core.dtypes import *  # noqa: F403
from sporule._core.numbers import kind_of
from sporule._core.tensor import Tensor
from sporule._core.tensor import named as _named
from sporule._ops import table as _table
from sporule._ops.promotion import promote

_ops: Any = ops
pi, e, inf, nan, newaxis = math.pi, math.e, math.inf, math.nan, None
float_, int_, uint = _dtypes.float32, _dtypes.int32, _dtypes.uint32


def array(obj: Any, dtype: Any = None, copy: bool = True, ndmin: int = 0) -> Tensor:
    """A tensor of this data."""
    result = Tensor(obj, dtype)
    if dtype is None and not isinstance(obj, Tensor | np.ndarray):
        result = result.to(_dtypes.int32 if result.dtype is _dtypes.int64 else result.dtype)
    result = result.copy() if copy and isinstance(obj, Tensor) else result
    return result.reshape((1,) * (ndmin - result.ndim) + result.shape)


def asarray(a: Any, dtype: Any = None) -> Tensor:
    """`array`, which does not copy a tensor."""
    return array(a, dtype, copy=False)


def copy(a: Any) -> Tensor:
    """A copy."""
    return array(a)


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


def diagonal(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A diagonal over two axes, as the last axis."""
    return _ops.diagonal(a, offset, axis1, axis2)


def trace(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Tensor:
    """The sum of a diagonal over two axes."""
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype)


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    """For each element, the choice of the first condition that holds, or else `default`."""
    result = default
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = where(condition, asarray(choice), result)
    return asarray(result)


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    """`x` where the condition holds and `y` elsewhere, or with neither, where it holds."""
    if x is None and y is None:
        return _ops.nonzero(condition, as_tuple=True)
    return _ops.select(asarray(condition).bool(), x, y)


def size(a: Any, axis: int | None = None) -> Any:
    """The count of elements, in all or along an axis."""
    return asarray(a).size if axis is None else asarray(a).shape[axis]


def reshape(x: Tensor, new_shape: Any) -> Tensor:
    """The same elements in another shape."""
    return x.reshape(new_shape)


def transpose(a: Tensor, axes: Any = None) -> Tensor:
    """The axes in another order, by default reversed."""
    return a.T if axes is None else _ops.transpose(a, axes)


def expand_dims(a: Tensor, axis: Any) -> Tensor:
    """New axes of size 1."""
    axes = axis if isinstance(axis, tuple | list) else (axis,)
    for place in sorted(np.lib.array_utils.normalize_axis_tuple(axes, a.ndim + len(axes))):
        a = a.expand_dims(place)
    return a


def concatenate(arrays: Any, axis: int | None = 0) -> Tensor:
    """Joins tensors along an axis, or flattened. Their types are promoted."""
    parts = [asarray(x).ravel() if axis is None else asarray(x) for x in arrays]
    dtype = functools.reduce(promote, (part.dtype.numpy for part in parts))
    return _ops.concat([part.to(dtype) for part in parts], axis or 0)


def column_stack(tup: Any) -> Tensor:
    """Joins matrices side by side. A vector is a column."""
    return concatenate([x.reshape(-1, 1) if x.ndim < 2 else x for x in map(asarray, tup)], 1)


def vstack(tup: Any) -> Tensor:
    """Joins matrices one above another. A vector is a row."""
    return concatenate([array(x, copy=False, ndmin=2) for x in tup])


def split(x: Tensor, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    """So many equal parts, or the parts between these positions."""
    if isinstance(indices_or_sections, int):
        return list(_ops.Split(axis, indices_or_sections)(x))
    ends, before = [None, *indices_or_sections, None], (slice(None),) * (axis % x.ndim)
    return [x[(*before, slice(*pair))] for pair in itertools.pairwise(ends)]


def tile(a: Tensor, reps: Any) -> Tensor:
    """Repeats the whole tensor."""
    return a.tile(reps)


def repeat(a: Tensor, repeats: Any, axis: int | None = None) -> Tensor:
    """Repeats each element."""
    return _ops.repeat_interleave(a, repeats, axis)


def flip(m: Tensor, axis: Any = None) -> Tensor:
    """Reverses some axes, by default all."""
    return m.flip(range(m.ndim) if axis is None else [axis] if isinstance(axis, int) else axis)


def roll(a: Tensor, shift: Any, axis: Any = None) -> Tensor:
    """Shifts elements, which wrap around."""
    if axis is not None:
        shift, axis = (tuple(x.ravel().tolist()) for x in np.broadcast_arrays(shift, axis))
    return a.roll(shift, axis)


def rot90(a: Tensor, k: int = 1, axes: Any = (0, 1)) -> Tensor:
    """Turns the plane of two axes by `k` quarters, from the first towards the second."""
    return _ops.rot90(a, k, axes)


_STATISTICS = {"mean": _ops.mean, "maximum": _ops.amax, "minimum": _ops.amin}


def _border(x: Tensor, axis: int, width: int, mode: str, setting: Any) -> Tensor:
    """What goes before `x`. `setting` is a ramp's end, or the length that a statistic is of."""
    shape, before = (*x.shape[:axis], width, *x.shape[axis + 1 :]), (slice(None),) * axis
    if mode in _STATISTICS:
        return _STATISTICS[mode](x[(*before, slice(setting))], axis, True).broadcast_to(shape)
    steps = _ops.arange(width, dtype=_dtypes.float64).reshape((width,) + (1,) * (x.ndim - axis - 1))
    return ((x[(*before, slice(1))].double() - setting) * steps / width + setting).to(x.dtype)


def pad(
    arr: Tensor,
    pad_width: Any,
    mode: str = "constant",
    stat_length: Any = None,
    constant_values: Any = 0,
    end_values: Any = 0,
) -> Tensor:
    """Pads in any of NumPy's modes but "median" and "empty". Integers round towards zero."""
    widths = np.broadcast_to(pad_width, (arr.ndim, 2))
    if mode in (*_STATISTICS, "linear_ramp"):
        settings = np.broadcast_to(stat_length if mode in _STATISTICS else end_values, widths.shape)
        for axis, (pair, (first, last)) in enumerate(zip(widths.tolist(), settings.tolist())):
            low = _border(arr, axis, pair[0], mode, first)
            high = _border(flip(arr, axis), axis, pair[1], mode, last)
            arr = _ops.concat([low, arr, flip(high, axis)], axis)
        return arr
    if mode in ("reflect", "symmetric"):
        return _ops.MirrorPad(mode)(arr, widths.tolist())
    if mode != "constant":
        return _ops.PadV3("circular" if mode == "wrap" else mode)(
            arr, widths[::-1].ravel().tolist()
        )
    for (axis, side), fill in np.ndenumerate(np.broadcast_to(constant_values, widths.shape)):
        amounts = np.zeros_like(widths)
        amounts[axis, side] = widths[axis, side]
        arr = _ops.pad(arr, amounts[::-1].ravel().tolist(), value=fill.item())
    return arr


def meshgrid(*xi: Any, sparse: bool = False, indexing: str = "xy") -> list[Tensor]:
    """A grid of each vector. A sparse one is not repeated along the other axes."""
    grids = list(_ops.meshgrid(*(asarray(x).ravel() for x in xi), indexing=indexing))
    if not sparse:
        return grids
    for number, grid in enumerate(grids):
        own = 1 - number if indexing == "xy" and number < 2 <= len(xi) else number
        grids[number] = grid[tuple(slice(None if n == own else 1) for n in range(grid.ndim))]
    return grids


def take_along_axis(arr: Tensor, indices: Tensor, axis: int | None) -> Tensor:
    """An element for each index, which gives its position along `axis`."""
    arr, axis = (arr.ravel(), 0) if axis is None else (arr, axis % arr.ndim)
    pairs = enumerate(zip(arr.shape, indices.shape, strict=True))
    shape = [own if n == axis or size == 1 else size for n, (size, own) in pairs]
    arr = arr.broadcast_to([-1 if n == axis else size for n, size in enumerate(shape)])
    return arr.gather_elements(axis, indices.broadcast_to(shape))


def argmax(a: Tensor, axis: int | None = None) -> Tensor:
    """The position of the largest element, along an axis or in the flattened tensor."""
    return a.argmax(axis)


def argmin(a: Tensor, axis: int | None = None) -> Tensor:
    """The position of the smallest element, along an axis or in the flattened tensor."""
    return a.argmin(axis)


def _extreme(along: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def function(
        a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True
    ) -> Tensor:
        """The extreme along some axes, among `initial` and the elements that `where` picks."""
        mask = None if where is True else asarray(where)
        return along(asarray(a), axis, keepdims, initial=initial, where=mask)

    return _named(along.__qualname__, function)


max = amax = _extreme(_ops.amax)
min = amin = _extreme(_ops.amin)


def cumprod(a: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
    """Running products along an axis, or along the flattened tensor. Narrow integers give int32."""
    a = asarray(a).ravel() if axis is None else asarray(a)
    is_narrow = not a.is_floating_point() and a.itemsize < 4
    return a.cumprod(axis or 0, dtype or (_dtypes.int32 if is_narrow else a.dtype))


def bincount(x: Any, weights: Any = None, minlength: int = 0, length: int | None = None) -> Tensor:
    """How often each number occurs, or its total weight. `length` fixes the result's size."""
    weights = None if weights is None else asarray(weights)
    return _ops.bincount(asarray(x), weights, length or minlength)[:length]


def unique(x: Any, return_inverse: bool = False) -> Any:
    """The distinct elements in order of appearance, and where each element is among them."""
    found = _ops.unique(asarray(x).ravel())
    return found if return_inverse else found[0]


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Tensor:
    """Where each of `v` would go in the sorted vector."""
    return asarray(a).searchsorted(v, side, None if sorter is None else asarray(sorter))


def round(a: Any, decimals: int = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
    return _ops.round(asarray(a), decimals)


def tensordot(a: Tensor, b: Tensor, axes: Any = 2) -> Tensor:
    """Sums products over pairs of axes."""
    return _ops.tensor_dot(a, b, axes)


def norm(x: Tensor, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The norm of vectors or of matrices."""
    return _ops.norm(x if x.is_floating_point() else x.float(), ord, axis, keepdims)


def sum(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The sum along some axes."""
    return asarray(a).sum(axis, dtype, keepdims)


def mean(a: Any, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Tensor:
    """The mean along some axes. That of integers is a float."""
    a = asarray(a, dtype if _dtypes.recognize(dtype) in _dtypes.float_type else None)
    result = (a if a.is_floating_point() else a.float()).mean(axis, keepdims)
    return result if dtype is None else result.to(dtype)


def _elementwise(name: str) -> Callable[..., Tensor]:
    op = getattr(ops, name)

    def function(*inputs: Any, dtype: Any = None) -> Tensor:
        result: Tensor = op(*(x if kind_of(x) and inputs[1:] else asarray(x) for x in inputs))
        return result if dtype is None else result.to(dtype)

    summary = (op.__doc__ or "").partition("\n")[0]
    function.__doc__ = f"{summary} This is `ops.{name}`, with the result converted to `dtype`."
    return _named(name, function)


_ELEMENTWISE = """
    abs absolute add arccos arccosh arcsin arcsinh arctan arctan2 arctanh bitwise_and bitwise_or
    bitwise_xor ceil clip cos cosh divide dot equal exp expm1 floor floor_divide fmod greater
    greater_equal hypot invert isfinite isinf isnan less less_equal log log10 log1p log2
    logical_and logical_not logical_or logical_xor matmul maximum minimum multiply negative
    not_equal outer ravel reciprocal remainder sign sin sinh sqrt square subtract tan tanh
    true_divide trunc
"""
_SAME = """
    broadcast_to cumsum isclose linspace moveaxis ones ones_like squeeze stack
    std swapaxes tril triu var zeros zeros_like
"""
for _name in _ELEMENTWISE.split():
    globals()[_name] = _elementwise(_name)
power, rint = _elementwise("pow"), _elementwise("round")
for _name in _SAME.split():
    globals()[_name] = getattr(ops, _name)
mod, fix, bitwise_not = _elementwise("remainder"), _elementwise("trunc"), _elementwise("invert")
around = round

_IMPORTED = {
    "Any",
    "Callable",
    "Tensor",
    "exports",
    "functools",
    "itertools",
    "kind_of",
    "math",
    "np",
    "ops",
    "promote",
}
for _name, _member in list(globals().items()):
    if callable(_member) and not (_name[0] == "_" or _name in {*_IMPORTED, *_dtypes.__all__}):
        _table.add(f"numpy.{_name}", _member)
# The families of ops may have added spellings too.
globals().update(_table.members("numpy"))
__all__ = sorted(name for name in globals() if name[0] != "_" and name not in _IMPORTED)
__getattr__ = exports.absent(__name__)


def __dir__() -> list[str]:
    return __all__
