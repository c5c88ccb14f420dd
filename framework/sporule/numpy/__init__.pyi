# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Ops under NumPy's names. Python's numbers become int32 and float32."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import sporule.numpy._creation
from sporule._core.dtypes import Type as Type
from sporule.numpy._creation import _Grid as _Grid
def append(arr: Any, values: Any, axis: SupportsIndex | None = None) -> Tensor:
    """Joins two tensors along an axis, or flattened."""
def apply_along_axis(func1d: Any, axis: SupportsIndex, arr: Any, *args: Any, **kwargs: Any) -> Tensor:
    """Calls a function on each vector along an axis. Its results' axes take that one's place."""
def apply_over_axes(func: Any, a: Any, axes: Any) -> Tensor:
    """Calls `func(a, axis)` for each axis in turn. An axis that it removes is put back."""
def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Tensor:
    """The numbers from `start` up to `stop`, `step` apart."""
def argmax(a: Tensor, axis: SupportsIndex | None = None) -> Tensor:
    """The position of the largest element, along an axis or in the flattened tensor."""
def argmin(a: Tensor, axis: SupportsIndex | None = None) -> Tensor:
    """The position of the smallest element, along an axis or in the flattened tensor."""
def argwhere(a: Any) -> Tensor:
    """A row of coordinates for each element that is not zero."""
def array(obj: Any, dtype: Any = None, copy: bool = True, ndmin: SupportsIndex = 0) -> Tensor:
    """A tensor of this data."""
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Tensor:
    """Whether the shapes and the elements are the same."""
def array_equiv(a1: Any, a2: Any) -> Tensor:
    """Whether the two broadcast together, and the elements are then the same."""
def array_split(x: Tensor, indices_or_sections: Any, axis: SupportsIndex = 0) -> list[Tensor]:
    """`split`, where the first parts are one longer if the parts cannot be equal."""
def array_str(a: Tensor) -> str:
    """The elements as text."""
def asarray(a: Any, dtype: Any = None) -> Tensor:
    """`array`, which does not copy a tensor."""
def asfarray(a: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """A tensor of floats. A dtype that is no float stands for float32."""
def atleast_1d(*arys: Any) -> Any:
    """Each tensor with at least one axis. Several are given in a list."""
def atleast_2d(*arys: Any) -> Any:
    """Each tensor with at least two axes. A vector becomes a row."""
def atleast_3d(*arys: Any) -> Any:
    """Each tensor with at least three axes. A matrix gains a last one."""
def average(x: Any, axis: Any = None, weights: Any = None, returned: bool = False) -> Any:
    """The weighted mean, and if `returned`, the total weight. `weights` may lie along `axis`."""
from sporule._core.dtypes import bfloat16 as bfloat16
def bincount(x: Any, weights: Any = None, minlength: SupportsIndex = 0, length: SupportsIndex | None = None) -> Tensor:
    """How often each number occurs, or its total weight. `length` fixes the result's size."""
from sporule._core.dtypes import bool_ as bool_
def broadcast_arrays(*args: Any) -> list[Tensor]:
    """The tensors, broadcast to one shape."""
def broadcast_to(input: Tensor, shape: Sequence[Any]) -> Tensor:
    """Repeats axes of size 1, and adds leading axes, to reach a shape. See `ops.BroadcastTo`."""
from sporule._core.dtypes import byte as byte
def cbrt(x: Any, dtype: Any = None) -> Tensor:
    """The cube root, which has the sign of `x`."""
from sporule._core.dtypes import cdouble as cdouble
from sporule._core.dtypes import cfloat as cfloat
def choose(a: Any, choices: Any, mode: Literal['raise', 'wrap', 'clip'] | str = 'clip') -> Tensor:
    """For each element of `a`, the element of the choice that it numbers."""
def clip(x: Any, xmin: Any = None, xmax: Any = None, dtype: Any = None) -> Tensor:
    """The elements, kept within the bounds."""
def column_stack(tup: Any) -> Tensor:
    """Joins matrices side by side. A vector is a column."""
from sporule._core.dtypes import complex128 as complex128
from sporule._core.dtypes import complex64 as complex64
def concatenate(arrays: Any, axis: SupportsIndex | None = 0) -> Tensor:
    """Joins tensors along an axis, or flattened. Their types are promoted."""
def convolve(a: Any, v: Any, mode: Literal['full', 'same', 'valid'] | str = 'full') -> Tensor:
    """The convolution of two vectors: all of it, as much as the longer, or where they overlap."""
def copy(a: Any) -> Tensor:
    """A copy."""
def corrcoef(x: Any, y: Any = None, rowvar: bool = True, dtype: Any = None) -> Tensor:
    """Pearson's correlation of each pair of the variables."""
def correlate(a: Any, v: Any, mode: Literal['full', 'same', 'valid'] | str = 'valid') -> Tensor:
    """The dot product of `v` with `a` at each shift. `mode` is that of `convolve`."""
def count_nonzero(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """How many elements along some axes are not zero."""
def cov(m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: SupportsIndex | None = None, fweights: Any = None, aweights: Any = None, dtype: Any = None) -> Tensor:
    """The covariance of each pair of the variables, which are the rows or else the columns."""
def cross(a: Any, b: Any, axisa: SupportsIndex = -1, axisb: SupportsIndex = -1, axisc: SupportsIndex = -1, axis: SupportsIndex | None = None) -> Tensor:
    """The cross products of vectors of size 2 or 3. Two of size 2 give only the last component."""
def cumprod(a: Any, axis: SupportsIndex | None = None, dtype: Any = None) -> Tensor:
    """Running products along an axis, or along the flattened tensor. Narrow integers give int32."""
def cumsum(x: Tensor, axis: SupportsIndex | None = None, dtype: Any = None, *, dim: Any = None) -> Tensor:
    """Running sums along an axis, or along the flattened tensor."""
def diag(v: Tensor, k: SupportsIndex = 0) -> Tensor:
    """A matrix's diagonal `k`, or the matrix with a vector there."""
def diag_indices(n: SupportsIndex, ndim: SupportsIndex = 2) -> tuple[Tensor, ...]:
    """The coordinates of the main diagonal."""
def diagflat(v: Any, k: SupportsIndex = 0) -> Tensor:
    """The matrix with the flattened tensor on diagonal `k`."""
def diagonal(a: Tensor, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1) -> Tensor:
    """A diagonal over two axes, as the last axis."""
def diff(a: Any, n: SupportsIndex = 1, axis: SupportsIndex = -1, prepend: Any = None, append: Any = None) -> Tensor:
    """Each element less the one before it, `n` times over, after the ends are joined on."""
def digitize(x: Any, bins: Any, right: bool = False) -> Tensor:
    """The bin of each element, among edges that ascend or descend."""
def divmod(x1: Any, x2: Any, dtype: Any = None) -> tuple[Tensor, Tensor]:
    """`floor_divide` and `remainder`."""
from sporule._core.dtypes import double as double
def dsplit(x: Tensor, indices_or_sections: Any) -> list[Tensor]:
    """`split`, along the third axis."""
def dstack(tup: Any) -> Tensor:
    """Joins tensors along their third axis, after `atleast_3d`."""
from sporule._core.dtypes import dtype_to_nptype as dtype_to_nptype
e: float
def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Tensor:
    """The differences of the flattened tensor, with further elements at either end."""
def empty(shape: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """A tensor to be written to. It holds zeros."""
def empty_like(prototype: Any, dtype: Any = None, shape: Any = None) -> Tensor:
    """A tensor to be written to, by default like another. It holds zeros."""
def expand_dims(a: Tensor, axis: Any) -> Tensor:
    """New axes of size 1."""
def eye(N: SupportsIndex, M: SupportsIndex | None = None, k: SupportsIndex = 0, dtype: Any = _dtypes.float32) -> Tensor:
    """A matrix with ones on diagonal `k`."""
def fabs(x: Any, dtype: Any = None) -> Tensor:
    """The absolute value, as a float."""
def flip(m: Tensor, axis: Any = None) -> Tensor:
    """Reverses some axes, by default all."""
def fliplr(m: Tensor) -> Tensor:
    """Reverses the second axis."""
def flipud(m: Tensor) -> Tensor:
    """Reverses the first axis."""
from sporule._core.dtypes import float16 as float16
from sporule._core.dtypes import float32 as float32
from sporule._core.dtypes import float64 as float64
from sporule._core.dtypes import float_ as float_
def float_power(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """`power`, in floats."""
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    """A tensor of one value."""
def full_like(a: Any, fill_value: Any, dtype: Any = None, shape: Any = None) -> Tensor:
    """A tensor of one value, by default with the shape and the type of another."""
def geomspace(start: Any, stop: Any, num: SupportsIndex = 50, endpoint: bool = True, dtype: Any = None, axis: SupportsIndex = 0) -> Tensor:
    """Numbers from `start` to `stop`, each the same multiple of the one before."""
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: SupportsIndex = 1) -> Any:
    """The slope along each axis. `varargs` are the axes' spacings or coordinates."""
from sporule._core.dtypes import half as half
def histogram(a: Any, bins: Any = 10, range: Any = None, weights: Any = None, density: bool = False) -> tuple[Tensor, Tensor]:
    """Counts the elements in each bin, and gives the edges. The last includes its right edge."""
def histogram2d(x: Any, y: Any, bins: Any = 10, range: Any = None, weights: Any = None, density: bool = False) -> tuple[Tensor, Tensor, Tensor]:
    """`histogramdd` of points in a plane. More than two `bins` are the edges for both axes."""
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Tensor:
    """The edges of so many equal bins, or else the edges given. As in NumPy, no weight matters."""
def histogramdd(sample: Any, bins: Any = 10, range: Any = None, weights: Any = None, density: bool = False) -> tuple[Tensor, list[Tensor]]:
    """Counts points in a grid of bins, and gives the edges. A last bin includes its right edge.

    `sample` is a matrix with a row for each point, or a sequence of vectors of coordinates.
    """
def hsplit(x: Tensor, indices_or_sections: Any) -> list[Tensor]:
    """`split`, along the second axis or else the only one."""
def hstack(tup: Any) -> Tensor:
    """Joins tensors along their second axis, or vectors end to end."""
def identity(n: SupportsIndex, dtype: Any = _dtypes.float32) -> Tensor:
    """A square matrix with ones on its diagonal."""
def in1d(ar1: Any, ar2: Any, invert: bool = False) -> Tensor:
    """`isin`, for the flattened tensor."""
def indices(dimensions: Any, dtype: Any = _dtypes.int32, sparse: bool = False) -> Any:
    """The coordinates of each point of a grid, along a first axis or, if sparse, in a tuple."""
inf: float
def inner(a: Any, b: Any) -> Tensor:
    """Sums products over the last axis of each."""
from sporule._core.dtypes import int16 as int16
from sporule._core.dtypes import int32 as int32
from sporule._core.dtypes import int64 as int64
from sporule._core.dtypes import int8 as int8
from sporule._core.dtypes import int32 as _int__
int_ = _int__
from sporule._core.dtypes import intc as intc
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Tensor:
    """Interpolates linearly among points, whose `xp` ascend. Outside, the end values hold."""
def intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The distinct elements that both have, in order. Also where each first is in each."""
from sporule._core.dtypes import intp as intp
def isclose(input: Tensor | _Number, other: Tensor | _Number, rtol: SupportsFloat = 1e-05, atol: SupportsFloat = 1e-08, equal_nan: bool = False) -> Tensor:
    """Whether `|input - other| <= atol + rtol * |other|`."""
def isin(element: Any, test_elements: Any, invert: bool = False) -> Tensor:
    """Whether each element is among the others, or with `invert`, whether it is not."""
def isscalar(element: Any) -> bool:
    """Whether this is a number or a string. No tensor is."""
def ix_(*args: Any) -> tuple[Tensor, ...]:
    """Each vector along an axis of its own, so that together they index a block."""
def kron(a: Any, b: Any) -> Tensor:
    """The Kronecker product."""
def logspace(start: Any, stop: Any, num: SupportsIndex = 50, endpoint: bool = True, base: SupportsFloat = 10.0, dtype: Any = None, axis: SupportsIndex = 0) -> Tensor:
    """`base` to powers that are evenly spaced from `start` to `stop`."""
from sporule._core.dtypes import long as long
def mean(a: Any, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Tensor:
    """The mean along some axes. That of integers is a float."""
def meshgrid(*xi: Any, sparse: bool = False, indexing: str = 'xy') -> list[Tensor]:
    """A grid of each vector. A sparse one is not repeated along the other axes."""
mgrid: sporule.numpy._creation._Grid
def multi_dot(arrays: Any) -> Tensor:
    """The product of a chain of matrices, in the cheapest order. The ends may be vectors."""
nan: float
def nancumsum(a: Any, axis: SupportsIndex | None = None, dtype: Any = None) -> Tensor:
    """Running sums, in which NaN counts as zero."""
def nanmax(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The largest element that is not NaN, or NaN if there is none."""
def nanmean(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The mean of the elements that are not NaN."""
def nanmin(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The smallest element that is not NaN, or NaN if there is none."""
def nanstd(a: Any, axis: Any = None, dtype: Any = None, ddof: SupportsIndex = 0, keepdims: bool = False) -> Tensor:
    """The root of `nanvar`."""
def nansum(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The sum along some axes, in which NaN counts as zero."""
def nanvar(a: Any, axis: Any = None, dtype: Any = None, ddof: SupportsIndex = 0, keepdims: bool = False) -> Tensor:
    """The variance of the elements that are not NaN. Their count less `ddof` is the divisor."""
newaxis: None
def norm(x: Tensor, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The norm of vectors or of matrices."""
ogrid: sporule.numpy._creation._Grid
def pad(arr: Tensor, pad_width: Any, mode: str = 'constant', stat_length: Any = None, constant_values: Any = 0, end_values: Any = 0) -> Tensor:
    """Pads in any of NumPy's modes but "median" and "empty". Integers round towards zero."""
pi: float
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Tensor:
    """For each element, the function or number of the last condition that holds.

    One function more than conditions serves where none holds. Each is given all of `x`.
    """
def polyadd(a1: Any, a2: Any) -> Tensor:
    """The sum of two polynomials."""
def polyder(p: Any, m: SupportsIndex = 1) -> Tensor:
    """The derivative of order `m`."""
def polyint(p: Any, m: SupportsIndex = 1, k: Any = None) -> Tensor:
    """The antiderivative of order `m`. `k` is the constant of each integration, or of all."""
def polymul(a1: Any, a2: Any) -> Tensor:
    """The product of two polynomials."""
def polysub(a1: Any, a2: Any) -> Tensor:
    """The difference of two polynomials."""
def polyval(p: Any, x: Any) -> Tensor:
    """A polynomial's value at each `x`, by Horner's rule."""
def positive(a: Any, dtype: Any = None) -> Tensor:
    """A copy."""
def promote_types(type1: Any, type2: Any) -> Any:
    """The dtype that ops would combine these two in."""
def ptp(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The largest element less the smallest, along some axes."""
from sporule._core.dtypes import pytype_to_dtype as pytype_to_dtype
def rand(*shape: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """Floats that are uniform in [0, 1). With no shape, a vector of one."""
def randint(minval: Any, maxval: Any = None, shape: Any = None, dtype: Any = _dtypes.int32) -> Tensor:
    """Integers that are uniform in [minval, maxval), or else in [0, minval)."""
def randn(*shape: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """Normal floats, of mean 0 and deviation 1. With no shape, a vector of one."""
def ravel_multi_index(multi_index: Any, dims: Any, mode: Literal['wrap', 'clip'] | str = 'clip', order: Literal['C', 'F'] | str = 'C') -> Tensor:
    """The flat positions of coordinates. `mode` says what one outside the shape means."""
def repeat(a: Tensor, repeats: Any, axis: SupportsIndex | None = None) -> Tensor:
    """Repeats each element."""
def reshape(x: Tensor, new_shape: Any) -> Tensor:
    """The same elements in another shape."""
def result_type(*arrays_and_dtypes: Any) -> Any:
    """The dtype that ops would combine these tensors, numbers and dtypes in."""
def rint(x: Any, decimals: SupportsIndex = 0, *, dtype: Any = None) -> Tensor:
    """`round`, with the result converted to `dtype`."""
def roll(a: Tensor, shift: Any, axis: Any = None) -> Tensor:
    """Shifts elements, which wrap around."""
def rollaxis(x: Tensor, axis: SupportsIndex, start: SupportsIndex = 0) -> Tensor:
    """Moves an axis to just before the one at `start`."""
def rot90(a: Tensor, k: SupportsIndex = 1, axes: Any = (0, 1)) -> Tensor:
    """Turns the plane of two axes by `k` quarters, from the first towards the second."""
def round(a: Any, decimals: SupportsIndex = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
def searchsorted(a: Any, v: Any, side: str = 'left', sorter: Any = None) -> Tensor:
    """Where each of `v` would go in the sorted vector."""
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    """For each element, the choice of the first condition that holds, or else `default`."""
def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Tensor:
    """The distinct elements that only the first has. With `assume_unique` they are not sorted."""
from sporule._core.dtypes import short as short
from sporule._core.dtypes import single as single
def size(a: Any, axis: SupportsIndex | None = None) -> Any:
    """The count of elements, in all or along an axis."""
def sometrue(a: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """Whether any element along some axes is other than zero."""
def split(x: Tensor, indices_or_sections: Any, axis: SupportsIndex = 0) -> list[Tensor]:
    """So many equal parts, or the parts between these positions."""
def squeeze(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor:
    """Removes those of these axes that have size 1, by default all of them. See `ops.Squeeze`."""
def stack(tensors: Sequence[Tensor], axis: SupportsIndex = 0) -> Tensor:
    """Joins tensors of one shape and dtype along a new axis. See `ops.Stack`."""
def std(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ddof: SupportsIndex | bool = 0, keepdims: bool = False, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ..., keepdim: bool = ..., correction: SupportsIndex | bool = ...) -> Tensor:
    """The root of `var`."""
def sum(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The sum along some axes."""
def swapaxes(input: Tensor, axis0: SupportsIndex, axis1: SupportsIndex) -> Tensor:
    """A view with two axes exchanged."""
def take(a: Any, indices: Any, axis: SupportsIndex | None = None, mode: Literal['raise', 'wrap', 'clip'] | str = 'clip') -> Tensor:
    """The elements or slices at these positions. `mode` says what a position outside means.

    As in MindSpore and unlike in NumPy, a negative position counts from the end even with "clip".
    """
def take_along_axis(arr: Tensor, indices: Tensor, axis: SupportsIndex | None) -> Tensor:
    """An element for each index, which gives its position along `axis`."""
def tensordot(a: Tensor, b: Tensor, axes: Any = 2) -> Tensor:
    """Sums products over pairs of axes."""
def tile(a: Tensor, reps: Any) -> Tensor:
    """Repeats the whole tensor."""
def trace(a: Tensor, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1, dtype: Any = None) -> Tensor:
    """The sum of a diagonal over two axes."""
def transpose(a: Tensor, axes: Any = None) -> Tensor:
    """The axes in another order, by default reversed."""
def trapz(y: Any, x: Any = None, dx: SupportsFloat = 1.0, axis: SupportsIndex = -1) -> Tensor:
    """The integral by the trapezoid rule, with samples at `x` or else `dx` apart."""
def tri(N: SupportsIndex, M: SupportsIndex | None = None, k: SupportsIndex = 0, dtype: Any = _dtypes.float32) -> Tensor:
    """A matrix with ones on and below diagonal `k`."""
def tril(input: Tensor, diagonal: SupportsIndex = 0) -> Tensor:
    """Zeroes what lies above a diagonal of each matrix."""
def tril_indices(n: SupportsIndex, k: SupportsIndex = 0, m: SupportsIndex | None = None) -> tuple[Tensor, ...]:
    """The rows and the columns of what is on and below diagonal `k`."""
def tril_indices_from(arr: Tensor, k: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """`tril_indices`, for the shape of a matrix."""
def triu(input: Tensor, diagonal: SupportsIndex = 0) -> Tensor:
    """Zeroes what lies below a diagonal of each matrix."""
def triu_indices(n: SupportsIndex, k: SupportsIndex = 0, m: SupportsIndex | None = None) -> tuple[Tensor, ...]:
    """The rows and the columns of what is on and above diagonal `k`."""
def triu_indices_from(arr: Tensor, k: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """`triu_indices`, for the shape of a matrix."""
from sporule._core.dtypes import ubyte as ubyte
from sporule._core.dtypes import uint32 as _uint_
uint = _uint_
from sporule._core.dtypes import uint16 as uint16
from sporule._core.dtypes import uint32 as uint32
from sporule._core.dtypes import uint64 as uint64
from sporule._core.dtypes import uint8 as uint8
from sporule._core.dtypes import uintc as uintc
from sporule._core.dtypes import uintp as uintp
def unique(x: Any, return_inverse: bool = False) -> Any:
    """The distinct elements in order of appearance, and where each element is among them."""
def unravel_index(indices: Any, shape: Any, order: Literal['C', 'F'] | str = 'C') -> tuple[Tensor, ...]:
    """The coordinates of flat positions. One outside the shape is clipped to it."""
def unwrap(p: Any, discont: SupportsFloat = 3.141592653589793, axis: SupportsIndex = -1) -> Tensor:
    """Adds whole turns to angles, to shorten each jump that is longer than `discont`."""
from sporule._core.dtypes import ushort as ushort
def vander(x: Any, N: SupportsIndex | None = None, increasing: bool = False) -> Tensor:
    """The matrix whose columns are the first `N` powers of a vector."""
def var(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ddof: SupportsIndex | bool = 0, keepdims: bool = False, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ..., keepdim: bool = ..., correction: SupportsIndex | bool = ...) -> Tensor:
    """The variance. The sum of the squares is divided by the count less `ddof`."""
def vsplit(x: Tensor, indices_or_sections: Any) -> list[Tensor]:
    """`split`, along the first axis of at least two."""
def vstack(tup: Any) -> Tensor:
    """Joins matrices one above another. A vector is a row."""
def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    """`x` where the condition holds and `y` elsewhere, or with neither, where it holds."""
def abs(x: Any, dtype: Any = None) -> Tensor:
    """Takes the absolute value of each element. This is `ops.abs`, with the result converted to `dtype`."""
def absolute(x: Any, dtype: Any = None) -> Tensor:
    """Takes the absolute value of each element. This is `ops.absolute`, with the result converted to `dtype`."""
def add(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Adds element by element, as `input + other` does. This is `ops.add`, with the result converted to `dtype`."""
def amax(a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def amin(a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def arccos(x: Any, dtype: Any = None) -> Tensor:
    """The inverse cosine. This is `ops.arccos`, with the result converted to `dtype`."""
def arccosh(x: Any, dtype: Any = None) -> Tensor:
    """The inverse hyperbolic cosine. This is `ops.arccosh`, with the result converted to `dtype`."""
def arcsin(x: Any, dtype: Any = None) -> Tensor:
    """The inverse sine. This is `ops.arcsin`, with the result converted to `dtype`."""
def arcsinh(x: Any, dtype: Any = None) -> Tensor:
    """The inverse hyperbolic sine. This is `ops.arcsinh`, with the result converted to `dtype`."""
def arctan(x: Any, dtype: Any = None) -> Tensor:
    """The inverse tangent. This is `ops.arctan`, with the result converted to `dtype`."""
def arctan2(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """The angle of the point (`other`, `input`). This is `ops.arctan2`, with the result converted to `dtype`."""
def arctanh(x: Any, dtype: Any = None) -> Tensor:
    """The inverse hyperbolic tangent. This is `ops.arctanh`, with the result converted to `dtype`."""
def around(a: Any, decimals: SupportsIndex = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
def bartlett(M: SupportsIndex) -> Tensor:
    """`ops.bartlett_window`, symmetric and of `M` points."""
def bitwise_and(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """`input & other`. This is `ops.bitwise_and`, with the result converted to `dtype`."""
def bitwise_not(x: Any, dtype: Any = None) -> Tensor:
    """Flips every bit. This is `ops.invert`, with the result converted to `dtype`."""
def bitwise_or(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """`input | other`. This is `ops.bitwise_or`, with the result converted to `dtype`."""
def bitwise_xor(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """`input ^ other`. This is `ops.bitwise_xor`, with the result converted to `dtype`."""
def blackman(M: SupportsIndex) -> Tensor:
    """`ops.blackman_window`, symmetric and of `M` points."""
def ceil(x: Any, dtype: Any = None) -> Tensor:
    """Rounds up. This is `ops.ceil`, with the result converted to `dtype`."""
def copysign(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """The size of `x` with the sign of `other`. This is `ops.copysign`, with the result converted to `dtype`."""
def cos(x: Any, dtype: Any = None) -> Tensor:
    """The cosine. This is `ops.cos`, with the result converted to `dtype`."""
def cosh(x: Any, dtype: Any = None) -> Tensor:
    """The hyperbolic cosine. This is `ops.cosh`, with the result converted to `dtype`."""
def deg2rad(x: Any, dtype: Any = None) -> Tensor:
    """Converts angles from degrees to radians. This is `ops.deg2rad`, with the result converted to `dtype`."""
def divide(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """The quotient: exact, or rounded towards zero ("trunc") or down ("floor"). This is `ops.divide`, with the result converted to `dtype`."""
def dot(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """`numpy.dot`: sums over the last axis of `input` and the last but one of `other`. This is `ops.dot`, with the result converted to `dtype`."""
def equal(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Tests `input == other` element by element. This is `ops.equal`, with the result converted to `dtype`."""
def exp(x: Any, dtype: Any = None) -> Tensor:
    """Raises `e` to the power of each element. This is `ops.exp`, with the result converted to `dtype`."""
def exp2(x: Any, dtype: Any = None) -> Tensor:
    """2 to the power of each element. This is `ops.exp2`, with the result converted to `dtype`."""
def expm1(x: Any, dtype: Any = None) -> Tensor:
    """`exp(x) - 1`, exact near zero. This is `ops.expm1`, with the result converted to `dtype`."""
def fix(x: Any, dtype: Any = None) -> Tensor:
    """Rounds towards zero. This is `ops.trunc`, with the result converted to `dtype`."""
def floor(x: Any, dtype: Any = None) -> Tensor:
    """Rounds each element down to a whole number. This is `ops.floor`, with the result converted to `dtype`."""
def floor_divide(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Division that rounds down. This is `ops.floor_divide`, with the result converted to `dtype`."""
def fmod(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """The remainder that has the dividend's sign. This is `ops.fmod`, with the result converted to `dtype`."""
def gcd(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """The greatest common divisor. This is `ops.gcd`, with the result converted to `dtype`."""
def greater(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Tests `input > other` element by element. This is `ops.greater`, with the result converted to `dtype`."""
def greater_equal(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Tests `input >= other` element by element. This is `ops.greater_equal`, with the result converted to `dtype`."""
def hamming(M: SupportsIndex) -> Tensor:
    """`ops.hamming_window`, symmetric and of `M` points."""
def hanning(M: SupportsIndex) -> Tensor:
    """`ops.hann_window`, symmetric and of `M` points."""
def heaviside(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """1 where the input is positive, `values` where it is zero, and 0 elsewhere. This is `ops.heaviside`, with the result converted to `dtype`."""
def hypot(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """`sqrt(input ** 2 + other ** 2)`, without overflow. This is `ops.hypot`, with the result converted to `dtype`."""
def invert(x: Any, dtype: Any = None) -> Tensor:
    """Flips every bit. This is `ops.invert`, with the result converted to `dtype`."""
def isfinite(x: Any, dtype: Any = None) -> Tensor:
    """Whether each element is neither infinite nor NaN. This is `ops.isfinite`, with the result converted to `dtype`."""
def isinf(x: Any, dtype: Any = None) -> Tensor:
    """Whether each element is infinite. This is `ops.isinf`, with the result converted to `dtype`."""
def isnan(x: Any, dtype: Any = None) -> Tensor:
    """Whether each element is NaN. This is `ops.isnan`, with the result converted to `dtype`."""
def isneginf(x: Any, dtype: Any = None) -> Tensor:
    """Whether each element is minus infinity. This is `ops.isneginf`, with the result converted to `dtype`."""
def isposinf(x: Any, dtype: Any = None) -> Tensor:
    """Whether each element is plus infinity. This is `ops.isposinf`, with the result converted to `dtype`."""
def lcm(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """The least common multiple. This is `ops.lcm`, with the result converted to `dtype`."""
def less(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Tests `input < other` element by element. This is `ops.less`, with the result converted to `dtype`."""
def less_equal(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Tests `input <= other` element by element. This is `ops.less_equal`, with the result converted to `dtype`."""
def linspace(start: Tensor | _Number, end: Tensor | _Number, steps: SupportsIndex) -> Tensor:
    """`steps` numbers, evenly from `start` to `end`."""
def log(x: Any, dtype: Any = None) -> Tensor:
    """Takes the natural logarithm of each element. A negative real number gives NaN. This is `ops.log`, with the result converted to `dtype`."""
def log10(x: Any, dtype: Any = None) -> Tensor:
    """The logarithm to base 10. This is `ops.log10`, with the result converted to `dtype`."""
def log1p(x: Any, dtype: Any = None) -> Tensor:
    """`log(1 + x)`, exact near zero. This is `ops.log1p`, with the result converted to `dtype`."""
def log2(x: Any, dtype: Any = None) -> Tensor:
    """The logarithm to base 2, exact at powers of 2. This is `ops.log2`, with the result converted to `dtype`."""
def logaddexp(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """`log(exp(input) + exp(other))`, without overflow. This is `ops.logaddexp`, with the result converted to `dtype`."""
def logaddexp2(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """`log2(2 ** input + 2 ** other)`, without overflow. This is `ops.logaddexp2`, with the result converted to `dtype`."""
def logical_and(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Whether both elements are other than zero. This is `ops.logical_and`, with the result converted to `dtype`."""
def logical_not(x: Any, dtype: Any = None) -> Tensor:
    """Whether each element is zero. This is `ops.logical_not`, with the result converted to `dtype`."""
def logical_or(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Whether either element is other than zero. This is `ops.logical_or`, with the result converted to `dtype`."""
def logical_xor(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Whether exactly one of the two elements is other than zero. This is `ops.logical_xor`, with the result converted to `dtype`."""
def matmul(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Multiplies matrices, stacks of matrices or vectors, as `input @ other` does. This is `ops.matmul`, with the result converted to `dtype`."""
def max(a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def maximum(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Takes the larger of each pair of elements. This is `ops.maximum`, with the result converted to `dtype`."""
def min(a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def minimum(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Takes the smaller of each pair of elements. This is `ops.minimum`, with the result converted to `dtype`."""
def mod(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """The remainder that has the divisor's sign. This is `ops.remainder`, with the result converted to `dtype`."""
def moveaxis(x: Tensor, source: SupportsIndex | Sequence[SupportsIndex] | Tensor, destination: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Moves axes to new places, and keeps the others in order."""
def multiply(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Multiplies element by element, as `input * other` does. This is `ops.multiply`, with the result converted to `dtype`."""
def negative(x: Any, dtype: Any = None) -> Tensor:
    """`-input`. This is `ops.negative`, with the result converted to `dtype`."""
def not_equal(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Tests `input != other` element by element. This is `ops.not_equal`, with the result converted to `dtype`."""
def ones(shape: Sequence[SupportsIndex] | Tensor | SupportsIndex, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a tensor of ones.

    Args:
        shape: The shape of the result, or the length of a vector.
        dtype: The dtype of the result, by default float32.

    Returns:
        A new tensor of that shape and dtype.

    Examples:
        >>> ops.ones((1, 2)).tolist()
        [[1.0, 1.0]]
    """
def ones_like(input: Tensor, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a tensor of ones in the shape of another.

    Args:
        input: The tensor whose shape the result has.
        dtype: The dtype of the result, by default that of `input`.

    Returns:
        A new tensor of ones.

    Examples:
        >>> ops.ones_like(Tensor([3.0, 4.0])).tolist()
        [1.0, 1.0]
    """
def outer(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """The outer product of two vectors. This is `ops.outer`, with the result converted to `dtype`."""
def power(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Raises each element to a power, as `input ** exponent` does. This is `ops.pow`, with the result converted to `dtype`."""
def rad2deg(x: Any, dtype: Any = None) -> Tensor:
    """Converts angles from radians to degrees. This is `ops.rad2deg`, with the result converted to `dtype`."""
def radians(x: Any, dtype: Any = None) -> Tensor:
    """Converts angles from degrees to radians. This is `ops.deg2rad`, with the result converted to `dtype`."""
def ravel(x: Any, dtype: Any = None) -> Tensor:
    """All the elements, as a vector. This is `ops.ravel`, with the result converted to `dtype`."""
def reciprocal(x: Any, dtype: Any = None) -> Tensor:
    """Computes `1 / input` for each element. This is `ops.reciprocal`, with the result converted to `dtype`."""
def remainder(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """The remainder that has the divisor's sign. This is `ops.remainder`, with the result converted to `dtype`."""
def sign(x: Any, dtype: Any = None) -> Tensor:
    """-1, 0 or 1. NaN stays. A complex number is divided by its size. This is `ops.sign`, with the result converted to `dtype`."""
def signbit(x: Any, dtype: Any = None) -> Tensor:
    """Whether each element is negative, as -0.0 is here. This is `ops.signbit`, with the result converted to `dtype`."""
def sin(x: Any, dtype: Any = None) -> Tensor:
    """The sine. This is `ops.sin`, with the result converted to `dtype`."""
def sinh(x: Any, dtype: Any = None) -> Tensor:
    """The hyperbolic sine. This is `ops.sinh`, with the result converted to `dtype`."""
def sqrt(x: Any, dtype: Any = None) -> Tensor:
    """Takes the square root of each element. A negative real number gives NaN. This is `ops.sqrt`, with the result converted to `dtype`."""
def square(x: Any, dtype: Any = None) -> Tensor:
    """Multiplies each element by itself. This is `ops.square`, with the result converted to `dtype`."""
def subtract(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Subtracts element by element, as `input - other` does. This is `ops.subtract`, with the result converted to `dtype`."""
def tan(x: Any, dtype: Any = None) -> Tensor:
    """The tangent. This is `ops.tan`, with the result converted to `dtype`."""
def tanh(x: Any, dtype: Any = None) -> Tensor:
    """Takes the hyperbolic tangent of each element. This is `ops.tanh`, with the result converted to `dtype`."""
def true_divide(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """Divides element by element, as `input / other` does. This is `ops.true_divide`, with the result converted to `dtype`."""
def trunc(x: Any, dtype: Any = None) -> Tensor:
    """Rounds towards zero. This is `ops.trunc`, with the result converted to `dtype`."""
def zeros(size: Sequence[SupportsIndex] | Tensor | SupportsIndex, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a tensor of zeros.

    Args:
        size: The shape of the result, or the length of a vector.
        dtype: The dtype of the result, by default float32.

    Returns:
        A new tensor of that shape and dtype.

    Examples:
        >>> ops.zeros((1, 2)).tolist()
        [[0.0, 0.0]]
    """
def zeros_like(input: Tensor, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a tensor of zeros in the shape of another.

    Args:
        input: The tensor whose shape the result has.
        dtype: The dtype of the result, by default that of `input`.

    Returns:
        A new tensor of zeros.

    Examples:
        >>> ops.zeros_like(Tensor([3.0, 4.0])).tolist()
        [0.0, 0.0]
    """
