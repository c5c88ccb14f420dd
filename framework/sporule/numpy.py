"""Ops under NumPy's names. Python's numbers become int32 and float32."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sporule import _exports, ops
from sporule._tracing.scalar import kind_of
from sporule.common import dtype as _dtypes
from sporule.common._tensor import Tensor
from sporule.common.dtype import *  # noqa: F403
from sporule.ops._promotion import promote

_ops: Any = ops
pi, e, inf, nan, newaxis = math.pi, math.e, math.inf, math.nan, None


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


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = _dtypes.float32) -> Tensor:
    """A matrix with ones on diagonal `k`."""
    return _ops.tril(_ops.triu(_ops.ones((N, N if M is None else M), dtype), k), k)


def diag(v: Tensor, k: int = 0) -> Tensor:
    """A matrix's diagonal `k`, or the matrix with a vector there."""
    return _ops.matrix_diag(v, k) if v.ndim == 1 else _ops.diagonal(v, k)


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    """`x` where the condition holds and `y` elsewhere, or with neither, where it holds."""
    if x is None and y is None:
        return _ops.nonzero(condition, as_tuple=True)
    return _ops.select(asarray(condition).bool(), x, y)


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
    for _ in range(k % 4):
        a = flip(a, axes[1]).swapaxes(*axes)
    return a


def pad(arr: Tensor, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Tensor:
    """Pads in the mode "constant", "edge", "wrap", "reflect" or "symmetric"."""
    widths = np.broadcast_to(pad_width, (arr.ndim, 2))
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
    for number, grid in enumerate(grids * sparse):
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
    a = asarray(a, dtype)
    return (a if a.is_floating_point() else a.float()).mean(axis, keepdims)


def _elementwise(name: str) -> Callable[..., Tensor]:
    op = getattr(ops, name)

    def function(*inputs: Any, dtype: Any = None) -> Tensor:
        result: Tensor = op(*(x if kind_of(x) and inputs[1:] else asarray(x) for x in inputs))
        return result if dtype is None else result.to(dtype)

    function.__doc__ = op.__doc__
    return function


_ELEMENTWISE = """
    abs absolute add arccos arccosh arcsin arcsinh arctan arctan2 arctanh bitwise_and bitwise_or
    bitwise_xor ceil clip cos cosh divide dot equal exp expm1 floor floor_divide fmod greater
    greater_equal hypot invert isfinite isinf isnan less less_equal log log10 log1p log2
    logical_and logical_not logical_or logical_xor matmul maximum minimum multiply negative
    not_equal outer ravel reciprocal remainder sign sin sinh sqrt square subtract tan tanh
    true_divide trunc
"""
_SAME = """
    amax amin argmin broadcast_to cumsum isclose linspace moveaxis ones ones_like squeeze stack
    std swapaxes tril triu var zeros zeros_like
"""
for _name in _ELEMENTWISE.split():
    globals()[_name] = _elementwise(_name)
power, rint = _elementwise("pow"), _elementwise("round")
for _name in _SAME.split():
    globals()[_name] = getattr(ops, _name)
__getattr__ = _exports.absent(__name__)
