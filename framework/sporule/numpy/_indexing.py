"""Picking elements, finding their positions, and sets."""

import functools
import math
from typing import Any, Literal

import numpy as np

from sporule._core import check
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
from sporule.numpy._arrays import _ops, _promoted, asarray
from sporule.numpy._creation import arange, full


def diagonal(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A diagonal over two axes, as the last axis."""
    return _ops.diagonal(a, offset, axis1, axis2)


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


def take_along_axis(arr: Tensor, indices: Tensor, axis: int | None) -> Tensor:
    """An element for each index, which gives its position along `axis`."""
    arr, axis = (arr.ravel(), 0) if axis is None else (arr, axis % arr.ndim)
    pairs = enumerate(zip(arr.shape, indices.shape, strict=True))
    shape = [own if n == axis or size == 1 else size for n, (size, own) in pairs]
    arr = arr.broadcast_to([-1 if n == axis else size for n, size in enumerate(shape)])
    return arr.gather_elements(axis, indices.broadcast_to(shape))


_Mode = Literal["raise", "wrap", "clip"]


def _within(places: Tensor, size: Any, mode: str) -> Tensor:
    """With "raise" the positions are left for a gather to check."""
    return (
        places
        if mode == "raise"
        else places % size
        if mode == "wrap"
        else places.clamp(0, size - 1)
    )


@check.arguments
def take(a: Any, indices: Any, axis: int | None = None, mode: _Mode = "clip") -> Tensor:
    """The elements or slices at these positions. `mode` says what a position outside means.

    As in MindSpore and unlike in NumPy, a negative position counts from the end even with "clip".
    """
    return asarray(a).take(asarray(indices).long(), axis, mode)


@check.arguments
def choose(a: Any, choices: Any, mode: _Mode = "clip") -> Tensor:
    """For each element of `a`, the element of the choice that it numbers."""
    return asarray(a).long().choose(list(map(asarray, choices)), mode)


@check.arguments
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Tensor:
    """For each element, the function or number of the last condition that holds.

    One function more than conditions serves where none holds. Each is given all of `x`.
    """
    x = asarray(x)
    is_lone = isinstance(condlist, Tensor) and condlist.ndim == x.ndim
    conditions = [condlist] if is_lone else list(condlist)
    if len(funclist) - len(conditions) not in (0, 1):
        check.refuse("funclist", f"{len(conditions)} long, or one more", len(funclist))
    pieces = [full(x.shape, f(x, *args, **kw) if callable(f) else f, x.dtype) for f in funclist]
    rest = pieces.pop() if len(pieces) > len(conditions) else _ops.zeros_like(x)
    return select(conditions[::-1], pieces[::-1], rest)


def argwhere(a: Any) -> Tensor:
    """A row of coordinates for each element that is not zero."""
    a = asarray(a)
    return a.nonzero() if a.ndim else a[None].nonzero()[:, :0]


def diag_indices(n: int, ndim: int = 2) -> tuple[Tensor, ...]:
    """The coordinates of the main diagonal."""
    return (arange(n),) * ndim


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows and the columns of what is on and below diagonal `k`."""
    return tuple(Tensor(x, _dtypes.int32) for x in np.tril_indices(n, k, m))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows and the columns of what is on and above diagonal `k`."""
    return tuple(Tensor(x, _dtypes.int32) for x in np.triu_indices(n, k, m))


@check.arguments
def tril_indices_from(arr: Tensor, k: int = 0) -> tuple[Tensor, ...]:
    """`tril_indices`, for the shape of a matrix."""
    check.rank("arr", arr, 2, 2)
    return tril_indices(int(arr.shape[0]), k, int(arr.shape[1]))


@check.arguments
def triu_indices_from(arr: Tensor, k: int = 0) -> tuple[Tensor, ...]:
    """`triu_indices`, for the shape of a matrix."""
    check.rank("arr", arr, 2, 2)
    return triu_indices(int(arr.shape[0]), k, int(arr.shape[1]))


def _strides(shape: Any, order: str) -> list[tuple[int, int]]:
    """The size and the stride of each axis."""
    sizes = [shape] if isinstance(shape, int) else list(shape)
    return [
        (size, math.prod(sizes[axis + 1 :] if order == "C" else sizes[:axis]))
        for axis, size in enumerate(sizes)
    ]


@check.arguments
def unravel_index(indices: Any, shape: Any, order: Literal["C", "F"] = "C") -> tuple[Tensor, ...]:
    """The coordinates of flat positions. One outside the shape is clipped to it."""
    axes = _strides(shape, order)
    places = asarray(indices).clamp(0, math.prod(size for size, _ in axes) - 1)
    return tuple(places // stride % size for size, stride in axes)


@check.arguments
def ravel_multi_index(
    multi_index: Any,
    dims: Any,
    mode: Literal["wrap", "clip"] = "clip",
    order: Literal["C", "F"] = "C",
) -> Tensor:
    """The flat positions of coordinates. `mode` says what one outside the shape means."""
    axes, coordinates = _strides(dims, order), list(map(asarray, multi_index))
    if len(coordinates) != len(axes):
        check.refuse("multi_index", f"{len(axes)} long, as 'dims' is", len(coordinates))
    terms = (_within(x, size, mode) * stride for x, (size, stride) in zip(coordinates, axes))
    return functools.reduce(_ops.add, terms)


def argmax(a: Tensor, axis: int | None = None) -> Tensor:
    """The position of the largest element, along an axis or in the flattened tensor."""
    return a.argmax(axis)


def argmin(a: Tensor, axis: int | None = None) -> Tensor:
    """The position of the smallest element, along an axis or in the flattened tensor."""
    return a.argmin(axis)


def unique(x: Any, return_inverse: bool = False) -> Any:
    """The distinct elements in order of appearance, and where each element is among them."""
    found = _ops.unique(asarray(x).ravel())
    return found if return_inverse else found[0]


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Tensor:
    """Where each of `v` would go in the sorted vector."""
    return asarray(a).searchsorted(v, side, None if sorter is None else asarray(sorter))


def isin(element: Any, test_elements: Any, invert: bool = False) -> Tensor:
    """Whether each element is among the others, or with `invert`, whether it is not."""
    wanted, known = _promoted(element, test_elements)
    if wanted.dtype is _dtypes.bool_:
        wanted, known = wanted.int(), known.int()
    if not known.size:
        return full(wanted.shape, invert)
    ordered = known.ravel().sort()[0]
    found = take(ordered, searchsorted(ordered, wanted)) == wanted
    return ~found if invert else found


def in1d(ar1: Any, ar2: Any, invert: bool = False) -> Tensor:
    """`isin`, for the flattened tensor."""
    return isin(asarray(ar1).ravel(), ar2, invert)


def intersect1d(
    ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The distinct elements that both have, in order. Also where each first is in each."""
    first, second = (x.ravel() for x in _promoted(ar1, ar2))
    distinct = first.sort()[0] if assume_unique else first.unique()
    common = distinct[isin(distinct, second)]
    if not return_indices:
        return common
    orders = (x.sort() for x in (first, second))
    return common, *(order[searchsorted(ordered, common)] for ordered, order in orders)


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Tensor:
    """The distinct elements that only the first has. With `assume_unique` they are not sorted."""
    distinct = asarray(ar1).ravel() if assume_unique else asarray(ar1).unique()
    return distinct[isin(distinct, ar2, invert=True)]


@check.arguments
def apply_along_axis(func1d: Any, axis: int, arr: Any, *args: Any, **kwargs: Any) -> Tensor:
    """Calls a function on each vector along an axis. Its results' axes take that one's place."""
    arr = asarray(arr)
    axis = check.axis("axis", axis, arr.ndim)
    rows = arr.movedim(axis, -1)
    batch = rows.shape[:-1]
    if not (count := math.prod(batch)):
        check.refuse("arr", "a tensor with at least one vector", arr.shape)
    vectors = rows.reshape(count, rows.shape[-1]).unbind(0)
    results = _ops.stack([asarray(func1d(x, *args, **kwargs)) for x in vectors])
    results = results.reshape(batch + results.shape[1:])
    rank = len(batch)
    return _ops.transpose(results, (*range(axis), *range(rank, results.ndim), *range(axis, rank)))


@check.arguments
def apply_over_axes(func: Any, a: Any, axes: Any) -> Tensor:
    """Calls `func(a, axis)` for each axis in turn. An axis that it removes is put back."""
    found = asarray(a)
    for axis in [axes] if isinstance(axes, int) else axes:
        result = func(found, axis)
        if found.ndim - result.ndim not in (0, 1):
            check.refuse("func", "a function that removes at most one axis", result.shape)
        found = result if result.ndim == found.ndim else result.expand_dims(axis)
    return found
