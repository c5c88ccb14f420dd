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
from sporule._core.dtypes import Type as Type
def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Tensor:
    """The numbers from `start` up to `stop`, `step` apart."""
def argmax(a: Tensor, axis: SupportsIndex | None = None) -> Tensor:
    """The position of the largest element, along an axis or in the flattened tensor."""
def argmin(a: Tensor, axis: SupportsIndex | None = None) -> Tensor:
    """The position of the smallest element, along an axis or in the flattened tensor."""
def array(obj: Any, dtype: Any = None, copy: bool = True, ndmin: SupportsIndex = 0) -> Tensor:
    """A tensor of this data."""
def asarray(a: Any, dtype: Any = None) -> Tensor:
    """`array`, which does not copy a tensor."""
from sporule._core.dtypes import bfloat16 as bfloat16
def bincount(x: Any, weights: Any = None, minlength: SupportsIndex = 0, length: SupportsIndex | None = None) -> Tensor:
    """How often each number occurs, or its total weight. `length` fixes the result's size."""
from sporule._core.dtypes import bool_ as bool_
def broadcast_to(input: Tensor, shape: Sequence[Any]) -> Tensor:
    """Repeats axes of size 1, and adds leading ones. A size of -1 keeps that of the input."""
from sporule._core.dtypes import byte as byte
def column_stack(tup: Any) -> Tensor:
    """Joins matrices side by side. A vector is a column."""
from sporule._core.dtypes import complex128 as complex128
from sporule._core.dtypes import complex64 as complex64
def concatenate(arrays: Any, axis: SupportsIndex | None = 0) -> Tensor:
    """Joins tensors along an axis, or flattened. Their types are promoted."""
def copy(a: Any) -> Tensor:
    """A copy."""
def cumprod(a: Any, axis: SupportsIndex | None = None, dtype: Any = None) -> Tensor:
    """Running products along an axis, or along the flattened tensor. Narrow integers give int32."""
def cumsum(x: Tensor, axis: SupportsIndex | None = None, dtype: Any = None, *, dim: Any = None) -> Tensor:
    """Running sums along an axis, or along the flattened tensor."""
def diag(v: Tensor, k: SupportsIndex = 0) -> Tensor:
    """A matrix's diagonal `k`, or the matrix with a vector there."""
def diagonal(a: Tensor, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1) -> Tensor:
    """A diagonal over two axes, as the last axis."""
from sporule._core.dtypes import double as double
from sporule._core.dtypes import dtype_to_nptype as dtype_to_nptype
e: float
def empty(shape: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """A tensor to be written to. It holds zeros."""
def expand_dims(a: Tensor, axis: Any) -> Tensor:
    """New axes of size 1."""
def eye(N: SupportsIndex, M: SupportsIndex | None = None, k: SupportsIndex = 0, dtype: Any = _dtypes.float32) -> Tensor:
    """A matrix with ones on diagonal `k`."""
def flip(m: Tensor, axis: Any = None) -> Tensor:
    """Reverses some axes, by default all."""
from sporule._core.dtypes import float16 as float16
from sporule._core.dtypes import float32 as float32
from sporule._core.dtypes import float64 as float64
from sporule._core.dtypes import float32 as _float__
float_ = _float__
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    """A tensor of one value."""
def full_like(a: Any, fill_value: Any, dtype: Any = None, shape: Any = None) -> Tensor:
    """A tensor of one value, by default with the shape and the type of another."""
from sporule._core.dtypes import half as half
def identity(n: SupportsIndex, dtype: Any = _dtypes.float32) -> Tensor:
    """A square matrix with ones on its diagonal."""
inf: float
from sporule._core.dtypes import int16 as int16
from sporule._core.dtypes import int32 as int32
from sporule._core.dtypes import int64 as int64
from sporule._core.dtypes import int8 as int8
from sporule._core.dtypes import int32 as _int__
int_ = _int__
from sporule._core.dtypes import intc as intc
from sporule._core.dtypes import intp as intp
def isclose(input: Tensor | _Number, other: Tensor | _Number, rtol: SupportsFloat = 1e-05, atol: SupportsFloat = 1e-08, equal_nan: bool = False) -> Tensor:
    """Whether `|input - other| <= atol + rtol * |other|`."""
def mean(a: Any, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Tensor:
    """The mean along some axes. That of integers is a float."""
def meshgrid(*xi: Any, sparse: bool = False, indexing: str = 'xy') -> list[Tensor]:
    """A grid of each vector. A sparse one is not repeated along the other axes."""
nan: float
newaxis: None
def norm(x: Tensor, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The norm of vectors or of matrices."""
def pad(arr: Tensor, pad_width: Any, mode: str = 'constant', stat_length: Any = None, constant_values: Any = 0, end_values: Any = 0) -> Tensor:
    """Pads in any of NumPy's modes but "median" and "empty". Integers round towards zero."""
pi: float
from sporule._core.dtypes import pytype_to_dtype as pytype_to_dtype
def rand(*shape: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """Floats that are uniform in [0, 1). With no shape, a vector of one."""
def randint(minval: Any, maxval: Any = None, shape: Any = None, dtype: Any = _dtypes.int32) -> Tensor:
    """Integers that are uniform in [minval, maxval), or else in [0, minval)."""
def randn(*shape: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """Normal floats, of mean 0 and deviation 1. With no shape, a vector of one."""
def repeat(a: Tensor, repeats: Any, axis: SupportsIndex | None = None) -> Tensor:
    """Repeats each element."""
def reshape(x: Tensor, new_shape: Any) -> Tensor:
    """The same elements in another shape."""
def roll(a: Tensor, shift: Any, axis: Any = None) -> Tensor:
    """Shifts elements, which wrap around."""
def rot90(a: Tensor, k: SupportsIndex = 1, axes: Any = (0, 1)) -> Tensor:
    """Turns the plane of two axes by `k` quarters, from the first towards the second."""
def round(a: Any, decimals: SupportsIndex = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
def searchsorted(a: Any, v: Any, side: str = 'left', sorter: Any = None) -> Tensor:
    """Where each of `v` would go in the sorted vector."""
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    """For each element, the choice of the first condition that holds, or else `default`."""
from sporule._core.dtypes import short as short
from sporule._core.dtypes import single as single
def size(a: Any, axis: SupportsIndex | None = None) -> Any:
    """The count of elements, in all or along an axis."""
def split(x: Tensor, indices_or_sections: Any, axis: SupportsIndex = 0) -> list[Tensor]:
    """So many equal parts, or the parts between these positions."""
def squeeze(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor:
    """A view without those of these axes that have size 1, or without every such axis."""
def stack(tensors: Sequence[Tensor], axis: SupportsIndex = 0) -> Tensor:
    """Joins tensors of one shape and type along a new axis."""
def std(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ddof: SupportsIndex | bool = 0, keepdims: bool = False, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ..., keepdim: bool = ..., correction: SupportsIndex | bool = ...) -> Tensor:
    """The root of `var`."""
def sum(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The sum along some axes."""
def swapaxes(input: Tensor, axis0: SupportsIndex, axis1: SupportsIndex) -> Tensor:
    """A view with two axes exchanged."""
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
def tril(input: Tensor, diagonal: SupportsIndex = 0) -> Tensor:
    """Zeroes what lies above a diagonal of each matrix."""
def triu(input: Tensor, diagonal: SupportsIndex = 0) -> Tensor:
    """Zeroes what lies below a diagonal of each matrix."""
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
from sporule._core.dtypes import ushort as ushort
def var(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ddof: SupportsIndex | bool = 0, keepdims: bool = False, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ..., keepdim: bool = ..., correction: SupportsIndex | bool = ...) -> Tensor:
    """The variance. The sum of the squares is divided by the count less `ddof`."""
def vstack(tup: Any) -> Tensor:
    """Joins matrices one above another. A vector is a row."""
def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    """`x` where the condition holds and `y` elsewhere, or with neither, where it holds."""
def abs(*inputs: Any, dtype: Any = None) -> Tensor:
    """The absolute value. That of a complex number is real."""
def absolute(*inputs: Any, dtype: Any = None) -> Tensor:
    """The absolute value. That of a complex number is real."""
def add(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input + other`."""
def amax(a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def amin(a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def arccos(*inputs: Any, dtype: Any = None) -> Tensor:
    """The inverse cosine."""
def arccosh(*inputs: Any, dtype: Any = None) -> Tensor:
    """The inverse hyperbolic cosine."""
def arcsin(*inputs: Any, dtype: Any = None) -> Tensor:
    """The inverse sine."""
def arcsinh(*inputs: Any, dtype: Any = None) -> Tensor:
    """The inverse hyperbolic sine."""
def arctan(*inputs: Any, dtype: Any = None) -> Tensor:
    """The inverse tangent."""
def arctan2(*inputs: Any, dtype: Any = None) -> Tensor:
    """The angle of the point (`other`, `input`)."""
def arctanh(*inputs: Any, dtype: Any = None) -> Tensor:
    """The inverse hyperbolic tangent."""
def around(a: Any, decimals: SupportsIndex = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
def bitwise_and(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input & other`."""
def bitwise_not(*inputs: Any, dtype: Any = None) -> Tensor:
    """Flips every bit."""
def bitwise_or(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input | other`."""
def bitwise_xor(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input ^ other`."""
def ceil(*inputs: Any, dtype: Any = None) -> Tensor:
    """Rounds up."""
def clip(*inputs: Any, dtype: Any = None) -> Tensor:
    """Keeps each element within the bounds, of which one may be None."""
def cos(*inputs: Any, dtype: Any = None) -> Tensor:
    """The cosine."""
def cosh(*inputs: Any, dtype: Any = None) -> Tensor:
    """The hyperbolic cosine."""
def divide(*inputs: Any, dtype: Any = None) -> Tensor:
    """The quotient: exact, or rounded towards zero ("trunc") or down ("floor")."""
def dot(*inputs: Any, dtype: Any = None) -> Tensor:
    """`numpy.dot`: sums over the last axis of `input` and the last but one of `other`."""
def equal(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input == other`."""
def exp(*inputs: Any, dtype: Any = None) -> Tensor:
    """`e` to the power of each element."""
def expm1(*inputs: Any, dtype: Any = None) -> Tensor:
    """`exp(x) - 1`, exact near zero."""
def fix(*inputs: Any, dtype: Any = None) -> Tensor:
    """Rounds towards zero."""
def floor(*inputs: Any, dtype: Any = None) -> Tensor:
    """Rounds down."""
def floor_divide(*inputs: Any, dtype: Any = None) -> Tensor:
    """Division that rounds down."""
def fmod(*inputs: Any, dtype: Any = None) -> Tensor:
    """The remainder that has the dividend's sign."""
def greater(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input > other`."""
def greater_equal(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input >= other`."""
def hypot(*inputs: Any, dtype: Any = None) -> Tensor:
    """`sqrt(input ** 2 + other ** 2)`, without overflow."""
def invert(*inputs: Any, dtype: Any = None) -> Tensor:
    """Flips every bit."""
def isfinite(*inputs: Any, dtype: Any = None) -> Tensor:
    """Whether each element is neither infinite nor NaN."""
def isinf(*inputs: Any, dtype: Any = None) -> Tensor:
    """Whether each element is infinite."""
def isnan(*inputs: Any, dtype: Any = None) -> Tensor:
    """Whether each element is NaN."""
def less(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input < other`."""
def less_equal(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input <= other`."""
def linspace(start: Tensor | _Number, end: Tensor | _Number, steps: SupportsIndex) -> Tensor:
    """`steps` numbers, evenly from `start` to `end`."""
def log(*inputs: Any, dtype: Any = None) -> Tensor:
    """The natural logarithm."""
def log10(*inputs: Any, dtype: Any = None) -> Tensor:
    """The logarithm to base 10."""
def log1p(*inputs: Any, dtype: Any = None) -> Tensor:
    """`log(1 + x)`, exact near zero."""
def log2(*inputs: Any, dtype: Any = None) -> Tensor:
    """The logarithm to base 2, exact at powers of 2."""
def logical_and(*inputs: Any, dtype: Any = None) -> Tensor:
    """Whether both elements are other than zero."""
def logical_not(*inputs: Any, dtype: Any = None) -> Tensor:
    """Whether each element is zero."""
def logical_or(*inputs: Any, dtype: Any = None) -> Tensor:
    """Whether either element is other than zero."""
def logical_xor(*inputs: Any, dtype: Any = None) -> Tensor:
    """Whether exactly one of the two elements is other than zero."""
def matmul(*inputs: Any, dtype: Any = None) -> Tensor:
    """`numpy.matmul`: a vector is a row on the left and a column on the right."""
def max(a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def maximum(*inputs: Any, dtype: Any = None) -> Tensor:
    """The larger of each pair of elements. NaN propagates."""
def min(a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def minimum(*inputs: Any, dtype: Any = None) -> Tensor:
    """The smaller of each pair of elements. NaN propagates."""
def mod(*inputs: Any, dtype: Any = None) -> Tensor:
    """The remainder that has the divisor's sign."""
def moveaxis(x: Tensor, source: SupportsIndex | Sequence[SupportsIndex] | Tensor, destination: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Moves axes to new places, and keeps the others in order."""
def multiply(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input * other`."""
def negative(*inputs: Any, dtype: Any = None) -> Tensor:
    """`-input`."""
def not_equal(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input != other`."""
def ones(shape: Sequence[SupportsIndex] | Tensor | SupportsIndex, dtype: _DTypeLike | None = None) -> Tensor:
    """A tensor of ones, by default float32."""
def ones_like(input: Tensor, dtype: _DTypeLike | None = None) -> Tensor:
    """Ones, in the shape and by default the type of the input."""
def outer(*inputs: Any, dtype: Any = None) -> Tensor:
    """The outer product of two vectors."""
def power(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input ** exponent`."""
def ravel(*inputs: Any, dtype: Any = None) -> Tensor:
    """All the elements, as a vector."""
def reciprocal(*inputs: Any, dtype: Any = None) -> Tensor:
    """`1 / input`. Integers give a float32."""
def remainder(*inputs: Any, dtype: Any = None) -> Tensor:
    """The remainder that has the divisor's sign."""
def rint(*inputs: Any, dtype: Any = None) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
def sign(*inputs: Any, dtype: Any = None) -> Tensor:
    """-1, 0 or 1. NaN stays. A complex number is divided by its size."""
def sin(*inputs: Any, dtype: Any = None) -> Tensor:
    """The sine."""
def sinh(*inputs: Any, dtype: Any = None) -> Tensor:
    """The hyperbolic sine."""
def sqrt(*inputs: Any, dtype: Any = None) -> Tensor:
    """The square root."""
def square(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input * input`."""
def subtract(*inputs: Any, dtype: Any = None) -> Tensor:
    """`input - other`."""
def tan(*inputs: Any, dtype: Any = None) -> Tensor:
    """The tangent."""
def tanh(*inputs: Any, dtype: Any = None) -> Tensor:
    """The hyperbolic tangent."""
def true_divide(*inputs: Any, dtype: Any = None) -> Tensor:
    """True division. Integers give a float32."""
def trunc(*inputs: Any, dtype: Any = None) -> Tensor:
    """Rounds towards zero."""
def zeros(size: Sequence[SupportsIndex] | Tensor | SupportsIndex, dtype: _DTypeLike | None = None) -> Tensor:
    """A tensor of zeros, by default float32."""
def zeros_like(input: Tensor, dtype: _DTypeLike | None = None) -> Tensor:
    """Zeros, in the shape and by default the type of the input."""
