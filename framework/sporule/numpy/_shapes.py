"""Reshaping, joining, splitting and rearranging."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from sporule._core import check
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
from sporule._ops.promotion import promote
from sporule.numpy._arrays import _ops, array, asarray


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


def _each(shaped: Callable[[Tensor], Tensor], arrays: tuple[Any, ...]) -> Any:
    found = [shaped(asarray(x)) for x in arrays]
    return found[0] if len(found) == 1 else found


def atleast_1d(*arys: Any) -> Any:
    """Each tensor with at least one axis. Several are given in a list."""
    return _each(lambda x: x if x.ndim else x[None], arys)


def atleast_2d(*arys: Any) -> Any:
    """Each tensor with at least two axes. A vector becomes a row."""
    return _each(lambda x: array(x, copy=False, ndmin=2), arys)


def atleast_3d(*arys: Any) -> Any:
    """Each tensor with at least three axes. A matrix gains a last one."""
    return _each(lambda x: x if x.ndim > 2 else atleast_2d(x)[..., None], arys)


def broadcast_arrays(*args: Any) -> list[Tensor]:
    """The tensors, broadcast to one shape."""
    tensors = list(map(asarray, args))
    masks = (x.bool() for x in tensors)
    shape = functools.reduce(_ops.logical_or, masks).shape if tensors else ()
    return [x.broadcast_to(shape) for x in tensors]


@check.arguments
def rollaxis(x: Tensor, axis: int, start: int = 0) -> Tensor:
    """Moves an axis to just before the one at `start`."""
    axis = check.axis("axis", axis, x.ndim)
    start = start if start == x.ndim else check.axis("start", start, x.ndim)
    return x.movedim(axis, start - (axis < start))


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


def hstack(tup: Any) -> Tensor:
    """Joins tensors along their second axis, or vectors end to end."""
    parts = [atleast_1d(x) for x in tup]
    return concatenate(parts, int(any(x.ndim > 1 for x in parts)))


def dstack(tup: Any) -> Tensor:
    """Joins tensors along their third axis, after `atleast_3d`."""
    return concatenate([atleast_3d(x) for x in tup], 2)


def append(arr: Any, values: Any, axis: int | None = None) -> Tensor:
    """Joins two tensors along an axis, or flattened."""
    return concatenate([arr, values], axis)


def split(x: Tensor, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    """So many equal parts, or the parts between these positions."""
    if isinstance(indices_or_sections, int):
        return list(_ops.Split(axis, indices_or_sections)(x))
    ends, before = [None, *indices_or_sections, None], (slice(None),) * (axis % x.ndim)
    return [x[(*before, slice(*pair))] for pair in itertools.pairwise(ends)]


@check.arguments
def array_split(x: Tensor, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    """`split`, where the first parts are one longer if the parts cannot be equal."""
    axis, ends = check.axis("axis", axis, x.ndim), indices_or_sections
    if isinstance(ends, int):
        each, spare = divmod(int(x.shape[axis]), check.convert("sections", ends, check.Count))
        ends = [each * n + min(n, spare) for n in range(1, ends)]
    return split(x, ends, axis)


def hsplit(x: Tensor, indices_or_sections: Any) -> list[Tensor]:
    """`split`, along the second axis or else the only one."""
    return split(x, indices_or_sections, int(x.ndim > 1))


@check.arguments
def vsplit(x: Tensor, indices_or_sections: Any) -> list[Tensor]:
    """`split`, along the first axis of at least two."""
    check.rank("x", x, 2)
    return split(x, indices_or_sections)


@check.arguments
def dsplit(x: Tensor, indices_or_sections: Any) -> list[Tensor]:
    """`split`, along the third axis."""
    check.rank("x", x, 3)
    return split(x, indices_or_sections, 2)


def tile(a: Tensor, reps: Any) -> Tensor:
    """Repeats the whole tensor."""
    return a.tile(reps)


def repeat(a: Tensor, repeats: Any, axis: int | None = None) -> Tensor:
    """Repeats each element."""
    return _ops.repeat_interleave(a, repeats, axis)


def flip(m: Tensor, axis: Any = None) -> Tensor:
    """Reverses some axes, by default all."""
    return m.flip(range(m.ndim) if axis is None else [axis] if isinstance(axis, int) else axis)


def fliplr(m: Tensor) -> Tensor:
    """Reverses the second axis."""
    return flip(m, 1)


def flipud(m: Tensor) -> Tensor:
    """Reverses the first axis."""
    return flip(m, 0)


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
