# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Where editors find the methods that the op table attaches to Tensor."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import numpy
import sporule._core.dtypes
import sporule._core.seeds
import sporule._core.sparse_tensors
import sporule._transforms.gradient_hooks
class TensorMethods:
    T: Tensor
    mT: Tensor
    H: Tensor
    mH: Tensor
    data: Tensor
    device: str
    strides: tuple[int, ...]
    @staticmethod
    def remove_hook(id: builtins.int) -> None: ...
    def copy(self) -> Tensor:
        """Copies a tensor."""
    def clone(self) -> Tensor:
        """Copies a tensor."""
    def expand_dims(self, axis: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor:
        """Inserts an axis of size 1."""
    def unsqueeze(self, axis: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor:
        """Inserts an axis of size 1."""
    def swapaxes(self, axis0: SupportsIndex, axis1: SupportsIndex) -> Tensor:
        """A view with two axes exchanged."""
    def swapdims(self, dim0: SupportsIndex, dim1: SupportsIndex) -> Tensor:
        """A view with two axes exchanged."""
    def squeeze(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor:
        """Removes those of these axes that have size 1, by default all of them. See `ops.Squeeze`."""
    def broadcast_to(self, shape: Sequence[Any]) -> Tensor:
        """Repeats axes of size 1, and adds leading axes, to reach a shape. See `ops.BroadcastTo`."""
    def flatten(self, order: Any = 'C', *last: SupportsIndex, start_dim: SupportsIndex = 0, end_dim: SupportsIndex = -1) -> Tensor:
        """Merges the axes from `start_dim` to `end_dim`, by default all. Those may replace `order`."""
    def split(self, split_size_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor = ..., axis: SupportsIndex = 0, *, dim: SupportsIndex = ..., split_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = ...) -> tuple[Tensor, ...]:
        """Parts of one size, of which the last may be shorter, or parts of each of several sizes."""
    def sqrt(self) -> Tensor:
        """Takes the square root of each element. A negative real number gives NaN."""
    def rsqrt(self) -> Tensor:
        """`1 / sqrt(input)`."""
    def exp(self) -> Tensor:
        """Raises `e` to the power of each element."""
    def log(self) -> Tensor:
        """Takes the natural logarithm of each element. A negative real number gives NaN."""
    def erf(self) -> Tensor:
        """The error function."""
    def sin(self) -> Tensor:
        """The sine."""
    def cos(self) -> Tensor:
        """The cosine."""
    def tan(self) -> Tensor:
        """The tangent."""
    def tanh(self) -> Tensor:
        """Takes the hyperbolic tangent of each element."""
    def sigmoid(self) -> Tensor:
        """Computes `1 / (1 + exp(-input))` for each element."""
    def __add__(self, other: Any) -> Tensor: ...
    def __radd__(self, other: Any) -> Tensor: ...
    def __sub__(self, other: Any) -> Tensor: ...
    def __rsub__(self, other: Any) -> Tensor: ...
    def __mul__(self, other: Any) -> Tensor: ...
    def __rmul__(self, other: Any) -> Tensor: ...
    def mul(self, other: Tensor | _Number) -> Tensor:
        """Multiplies element by element, as `input * other` does."""
    def multiply(self, other: Tensor | _Number) -> Tensor:
        """Multiplies element by element, as `input * other` does."""
    def __truediv__(self, other: Any) -> Tensor: ...
    def __rtruediv__(self, other: Any) -> Tensor: ...
    def true_divide(self, other: Tensor | _Number) -> Tensor:
        """Divides element by element, as `input / other` does."""
    def __floordiv__(self, other: Any) -> Tensor: ...
    def __rfloordiv__(self, other: Any) -> Tensor: ...
    def floor_divide(self, other: Tensor | _Number) -> Tensor:
        """Division that rounds down."""
    def __mod__(self, other: Any) -> Tensor: ...
    def __rmod__(self, other: Any) -> Tensor: ...
    def remainder(self, other: Tensor | _Number) -> Tensor:
        """The remainder that has the divisor's sign."""
    def __pow__(self, other: Any) -> Tensor: ...
    def __rpow__(self, other: Any) -> Tensor: ...
    def pow(self, exponent: Any) -> Any:
        """Raises each element to a power, as `input ** exponent` does."""
    def maximum(self, other: Tensor | _Number) -> Tensor:
        """Takes the larger of each pair of elements."""
    def minimum(self, other: Tensor | _Number) -> Tensor:
        """Takes the smaller of each pair of elements."""
    def neg(self) -> Tensor:
        """`-input`."""
    def negative(self) -> Tensor:
        """`-input`."""
    def __neg__(self) -> Tensor:
        """`-input`."""
    def abs(self) -> Tensor:
        """Takes the absolute value of each element."""
    def absolute(self) -> Tensor:
        """Takes the absolute value of each element."""
    def __abs__(self) -> Tensor:
        """Takes the absolute value of each element."""
    def square(self) -> Tensor:
        """Multiplies each element by itself."""
    def floor(self) -> Tensor:
        """Rounds each element down to a whole number."""
    def reciprocal(self) -> Tensor:
        """Computes `1 / input` for each element."""
    def inv(self) -> Tensor:
        """Computes `1 / input` for each element."""
    def fmod(self, other: Tensor | _Number) -> Tensor:
        """The remainder that has the dividend's sign."""
    def __pos__(self) -> Any: ...
    def add(self, other: Any, *, alpha: Any = None) -> Any:
        """`ops.Add`, with `other` first multiplied by `alpha` if that is given."""
    def sub(self, other: Any, *, alpha: Any = None) -> Any:
        """`ops.Sub`, with `other` first multiplied by `alpha` if that is given."""
    def subtract(self, other: Any, *, alpha: Any = None) -> Any:
        """`ops.Sub`, with `other` first multiplied by `alpha` if that is given."""
    def div(self, other: Any, *, rounding_mode: Literal['trunc', 'floor'] | str | None = None) -> Tensor:
        """The quotient: exact, or rounded towards zero ("trunc") or down ("floor")."""
    def divide(self, other: Any, *, rounding_mode: Literal['trunc', 'floor'] | str | None = None) -> Tensor:
        """The quotient: exact, or rounded towards zero ("trunc") or down ("floor")."""
    def where(self, condition: Tensor, y: Any) -> Tensor:
        """This tensor where `condition` holds, and `y` elsewhere."""
    def nonzero(self, *, as_tuple: builtins.bool = False) -> Any:
        """The coordinates of what is not zero: a row for each element, or a vector for each axis."""
    def masked_select(self, mask: Tensor) -> Tensor:
        """The elements where the mask is true, after the two are broadcast together."""
    def ceil(self) -> Tensor:
        """Rounds up."""
    def trunc(self) -> Tensor:
        """Rounds towards zero."""
    def round(self, decimals: SupportsIndex = 0) -> Tensor:
        """Rounds to `decimals` places. A tie goes to the even neighbour."""
    def sign(self) -> Tensor:
        """-1, 0 or 1. NaN stays. A complex number is divided by its size."""
    def sgn(self) -> Tensor:
        """-1, 0 or 1. NaN stays. A complex number is divided by its size."""
    def isnan(self) -> Tensor:
        """Whether each element is NaN."""
    def isinf(self) -> Tensor:
        """Whether each element is infinite."""
    def isfinite(self) -> Tensor:
        """Whether each element is neither infinite nor NaN."""
    def isclose(self, other: Tensor | _Number, rtol: SupportsFloat = 1e-05, atol: SupportsFloat = 1e-08, equal_nan: builtins.bool = False) -> Tensor:
        """Whether `|input - other| <= atol + rtol * |other|`."""
    def approximate_equal(self, y: Tensor, tolerance: SupportsFloat = 1e-05) -> Tensor:
        """Whether the elements differ by less than `tolerance`."""
    def nan_to_num(self, nan: SupportsFloat | None = None, posinf: SupportsFloat | None = None, neginf: SupportsFloat | None = None) -> Tensor:
        """Replaces NaN with 0 and the infinities with the largest numbers, or with those given."""
    def clamp(self, min: Tensor | _Number | None = None, max: Tensor | _Number | None = None) -> Tensor:
        """Keeps each element within the bounds, of which one may be None. A NaN bound gives NaN."""
    def clip(self, min: Tensor | _Number | None = None, max: Tensor | _Number | None = None) -> Tensor:
        """Keeps each element within the bounds, of which one may be None. A NaN bound gives NaN."""
    def lerp(self, end: Tensor | _Number, weight: Tensor | _Number) -> Tensor:
        """`start + weight * (end - start)`."""
    def addcmul(self, tensor1: Tensor | _Number, tensor2: Tensor | _Number, value: Tensor | _Number = 1) -> Tensor:
        """`input + value * tensor1 * tensor2`."""
    def masked_fill(self, mask: Tensor, value: Tensor | _Number) -> Tensor:
        """`value` where the mask is true, and the input elsewhere."""
    def nextafter(self, x2: Tensor | _Number) -> Tensor:
        """The float that follows `x1` in the direction of `x2`."""
    def log2(self) -> Tensor:
        """The logarithm to base 2, exact at powers of 2."""
    def log10(self) -> Tensor:
        """The logarithm to base 10."""
    def hypot(self, other: Tensor | _Number) -> Tensor:
        """`sqrt(input ** 2 + other ** 2)`, without overflow."""
    def mvlgamma(self, p: SupportsIndex) -> Tensor:
        """The logarithm of the multivariate gamma function in `p` dimensions."""
    def log1p(self) -> Tensor:
        """`log(1 + x)`, exact near zero."""
    def expm1(self) -> Tensor:
        """`exp(x) - 1`, exact near zero."""
    def asin(self) -> Tensor:
        """The inverse sine."""
    def arcsin(self) -> Tensor:
        """The inverse sine."""
    def acos(self) -> Tensor:
        """The inverse cosine."""
    def arccos(self) -> Tensor:
        """The inverse cosine."""
    def atan(self) -> Tensor:
        """The inverse tangent."""
    def arctan(self) -> Tensor:
        """The inverse tangent."""
    def sinh(self) -> Tensor:
        """The hyperbolic sine."""
    def cosh(self) -> Tensor:
        """The hyperbolic cosine."""
    def asinh(self) -> Tensor:
        """The inverse hyperbolic sine."""
    def arcsinh(self) -> Tensor:
        """The inverse hyperbolic sine."""
    def acosh(self) -> Tensor:
        """The inverse hyperbolic cosine."""
    def arccosh(self) -> Tensor:
        """The inverse hyperbolic cosine."""
    def atanh(self) -> Tensor:
        """The inverse hyperbolic tangent."""
    def arctanh(self) -> Tensor:
        """The inverse hyperbolic tangent."""
    def erfc(self) -> Tensor:
        """`1 - erf(x)`, exact where that is small."""
    def erfinv(self) -> Tensor:
        """The inverse of `erf`."""
    def lgamma(self) -> Tensor:
        """The logarithm of the size of the gamma function."""
    def digamma(self) -> Tensor:
        """The derivative of `Lgamma`."""
    def igamma(self, x: Tensor) -> Tensor:
        """The lower regularised incomplete gamma function. The gradient for `a` is NaN."""
    def igammac(self, x: Tensor) -> Tensor:
        """The upper regularised incomplete gamma function. The gradient for `a` is NaN."""
    def atan2(self, other: Tensor | _Number) -> Tensor:
        """The angle of the point (`other`, `input`)."""
    def arctan2(self, other: Tensor | _Number) -> Tensor:
        """The angle of the point (`other`, `input`)."""
    def hardshrink(self, lambd: SupportsFloat = 0.5) -> Tensor:
        """Replaces each element that is within `lambd` of zero with zero."""
    def soft_shrink(self, lambd: SupportsFloat = 0.5) -> Tensor:
        """Moves each element towards zero by `lambd`, and no further."""
    def relu(self) -> Tensor:
        """Replaces each negative element with zero. A NaN stays."""
    def softmax(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = -1, dtype: Any = None, *, dim: SupportsIndex | None = None) -> Tensor:
        """Computes `exp(input)`, scaled to sum to 1 along `axis`, which may be called `dim`."""
    def log_softmax(self, axis: SupportsIndex = -1, dtype: Any = None, *, dim: SupportsIndex | None = None) -> Tensor:
        """Computes the logarithm of the softmax along `axis`, which may be called `dim`."""
    def index_select(self, axis: SupportsIndex = ..., index: Tensor = ..., *, dim: SupportsIndex = ...) -> Tensor:
        """The slices along an axis at a vector of positions."""
    def scatter_add(self, indices: Any = None, updates: Any = None, *rest: Any, **named: Any) -> Tensor:
        """`ops.tensor_scatter_add`. With `(dim, index, src)`, each element goes along one axis."""
    def scatter_sub(self, indices: Tensor, updates: Tensor) -> Tensor:
        """Subtracts updates from the slices of a copy at some coordinates."""
    def scatter_mul(self, indices: Tensor, updates: Tensor) -> Tensor:
        """Multiplies updates into the slices of a copy at some coordinates."""
    def scatter_div(self, indices: Tensor, updates: Tensor) -> Tensor:
        """Divides by updates the slices of a copy at some coordinates."""
    def scatter_max(self, indices: Tensor, updates: Tensor) -> Tensor:
        """Raises to updates the slices of a copy at some coordinates."""
    def scatter_min(self, indices: Tensor, updates: Tensor) -> Tensor:
        """Lowers to updates the slices of a copy at some coordinates."""
    def index_add(self, *args: Any, alpha: Any = None, **named: Any) -> Any:
        """`ops.index_add`. With `(dim, index, source)`, a copy to which `source * alpha` is added."""
    def gather_nd(self, indices: Tensor) -> Tensor:
        """Takes the elements or slices at some coordinates."""
    def gather_elements(self, dim: SupportsIndex, index: Tensor) -> Tensor:
        """Takes one element for each index, which gives its position along one axis."""
    def scatter(self, axis: SupportsIndex = ..., index: Tensor = ..., src: Tensor | _Number = ..., *, dim: SupportsIndex = ..., value: Tensor | _Number = ...) -> Tensor:
        """A copy, in which each element of `src` goes to the place along `axis` of its index."""
    def index_fill(self, axis: SupportsIndex = ..., index: Tensor = ..., value: Tensor | _Number = ..., *, dim: SupportsIndex = ...) -> Tensor:
        """A copy, with `value` in the slices along `axis` at some positions."""
    def inplace_update(self, v: Tensor, indices: Any) -> Tensor:
        """A copy, with the rows at `indices` replaced."""
    def unsorted_segment_prod(self, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor:
        """The product of the slices with each id."""
    def unsorted_segment_max(self, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor:
        """The largest of the slices with each id, or else the lowest finite number."""
    def unsorted_segment_min(self, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor:
        """The smallest of the slices with each id, or else the highest finite number."""
    def bincount(self, weights: Tensor | None = None, minlength: SupportsIndex = 0) -> Tensor:
        """How often each number occurs, or its total weight, as float32."""
    def inverse(self) -> Tensor:
        """The inverse of each matrix, or with `adjoint` of its adjoint. A singular one raises."""
    def det(self) -> Tensor:
        """The determinant of each matrix."""
    def matrix_determinant(self) -> Tensor:
        """The determinant of each matrix."""
    def slogdet(self) -> tuple[Tensor, Tensor]:
        """The sign of each determinant, and the logarithm of its size."""
    def log_matrix_determinant(self) -> tuple[Tensor, Tensor]:
        """The sign of each determinant, and the logarithm of its size."""
    def svd(self, full_matrices: builtins.bool = False, compute_uv: builtins.bool = True) -> Any:
        """The singular values, and with `compute_uv` also `u` and `v`."""
    def sort(self, axis: SupportsIndex = -1, descending: builtins.bool = False, *, dim: Any = None, stable: builtins.bool = False) -> Any:
        """The sorted elements along an axis, and where each came from. It is always stable."""
    def argsort(self, axis: SupportsIndex = -1, descending: builtins.bool = False, *, dim: Any = None, stable: builtins.bool = False) -> Tensor:
        """The positions that sort an axis."""
    def topk(self, k: Any, dim: Any = None, largest: builtins.bool = True, sorted: builtins.bool = True) -> Any:
        """The `k` largest or smallest elements along an axis, and where each came from."""
    def unique_consecutive(self, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, dim: SupportsIndex | None = None) -> Any:
        """The first of each run of equal elements or slices. Also each one's run, and their lengths."""
    def cumsum(self, axis: SupportsIndex | None = None, dtype: Any = None, *, dim: Any = None) -> Tensor:
        """Running sums along an axis, or along the flattened tensor."""
    def cumprod(self, dim: SupportsIndex, dtype: Any = None) -> Tensor:
        """Running products along an axis. Integers and bools are multiplied in int64."""
    def var(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ddof: SupportsIndex | builtins.bool = 0, keepdims: builtins.bool = False, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ..., keepdim: builtins.bool = ..., correction: SupportsIndex | builtins.bool = ...) -> Tensor:
        """The variance. The sum of the squares is divided by the count less `ddof`."""
    def std(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ddof: SupportsIndex | builtins.bool = 0, keepdims: builtins.bool = False, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ..., keepdim: builtins.bool = ..., correction: SupportsIndex | builtins.bool = ...) -> Tensor:
        """The root of `var`."""
    def logsumexp(self, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor, keepdim: builtins.bool = False) -> Tensor:
        """`log(sum(exp(input)))`, without overflow."""
    def norm(self, ord: SupportsFloat | Literal['fro', 'nuc'] | str | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, keepdim: builtins.bool = False, dtype: _DTypeLike | None = None) -> Tensor:
        """Computes the norm of vectors or, over two axes, of matrices."""
    def renorm(self, p: SupportsFloat, axis: SupportsIndex, maxnorm: SupportsFloat) -> Tensor:
        """Scales down each slice along `axis` whose `p`-norm is above `maxnorm`."""
    def top_k(self, k: Any, sorted: builtins.bool = True) -> Any:
        """The `k` largest elements along the last axis, always in order, and where each came from."""
    def unique_with_pad(self, pad_num: Any) -> Any:
        """`unique`, with the distinct elements padded to the input's length."""
    def unique(self, sorted: builtins.bool = True, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, dim: SupportsIndex | None = None) -> Any:
        """The distinct elements, or slices along `dim`, always in ascending order."""
    def searchsorted(self, v: Any, side: Literal['left', 'right'] | str = 'left', sorter: Tensor | None = None) -> Tensor:
        """Where each of `v` would go in this vector, which is sorted or which `sorter` sorts."""
    def mean(self, axis: Any = None, keep_dims: builtins.bool = False, dtype: Any = None, *, keepdims: builtins.bool | None = None, dim: Any = None, keepdim: builtins.bool | None = None) -> Tensor:
        """Averages the elements along some axes. See `ops.ReduceMean`."""
    def amax(self, *args: Any, initial: Any = None, where: Tensor | None = None, **options: Any) -> Tensor:
        """The extreme along some axes, among `initial` and the elements that `where` picks."""
    def amin(self, *args: Any, initial: Any = None, where: Tensor | None = None, **options: Any) -> Tensor:
        """The extreme along some axes, among `initial` and the elements that `where` picks."""
    def prod(self, axis: Any = None, keep_dims: builtins.bool = False, dtype: Any = None, *, keepdims: builtins.bool | None = None, dim: Any = None, keepdim: builtins.bool | None = None) -> Tensor:
        """The product along some axes. See `ops.ReduceProd`."""
    def any(self, axis: Any = None, keep_dims: builtins.bool = False, dtype: Any = None, *, keepdims: builtins.bool | None = None, dim: Any = None, keepdim: builtins.bool | None = None) -> Tensor:
        """Whether any element along some axes is other than zero. See `ops.ReduceAny`."""
    def all(self, axis: Any = None, keep_dims: builtins.bool = False, dtype: Any = None, *, keepdims: builtins.bool | None = None, dim: Any = None, keepdim: builtins.bool | None = None) -> Tensor:
        """Whether all elements along some axes are other than zero. See `ops.ReduceAll`."""
    def sum(self, axis: Any = None, dtype: Any = None, keepdims: builtins.bool = False, initial: Any = None, *, dim: Any = None, keepdim: builtins.bool | None = None) -> Tensor:
        """Sums the elements along some axes."""
    def argmax(self, dim: SupportsIndex | None = None, keepdim: builtins.bool = False, *, axis: SupportsIndex | None = None, keepdims: builtins.bool | None = None) -> Tensor:
        """Finds the position of the first NaN, or else of the first largest element. See `ops.Argmax`. With no axis, the input is flattened first."""
    def argmin(self, dim: SupportsIndex | None = None, keepdim: builtins.bool = False, *, axis: SupportsIndex | None = None, keepdims: builtins.bool | None = None) -> Tensor:
        """The position of the first NaN, or else of the first smallest element. See `ops.Argmin`. With no axis, the input is flattened first."""
    def max(self, axis: Any = None, keepdims: builtins.bool = False, *, initial: Any = None, where: Tensor | None = None, return_indices: builtins.bool = False, dim: SupportsIndex | None = None, keepdim: builtins.bool | None = None) -> Any:
        """The values. With `dim` or `return_indices`, also where they are."""
    def min(self, axis: Any = None, keepdims: builtins.bool = False, *, initial: Any = None, where: Tensor | None = None, return_indices: builtins.bool = False, dim: SupportsIndex | None = None, keepdim: builtins.bool | None = None) -> Any:
        """The values. With `dim` or `return_indices`, also where they are."""
    def argmax_with_value(self, axis: SupportsIndex | None = 0, keep_dims: builtins.bool = False) -> Any:
        """The largest elements along an axis, and where they are."""
    def argmin_with_value(self, axis: SupportsIndex | None = 0, keep_dims: builtins.bool = False) -> Any:
        """The smallest elements along an axis, and where they are."""
    def astype(self, dtype: Any, copy: builtins.bool = True) -> Tensor:
        """Converts this tensor to another dtype, as `ops.Cast` does."""
    def to(self, dtype: Any = None, *others: Any, **options: Any) -> Tensor:
        """This tensor if it has the type, and else a copy that does."""
    def contiguous(self) -> Tensor:
        """This tensor if its memory is in row-major order, and else a copy whose memory is."""
    def reshape(self, *shape: Any) -> Tensor:
        """Arranges the elements in another shape, given size by size or whole. See `ops.Reshape`."""
    def view(self, *shape: Any) -> Tensor:
        """Reshapes this tensor, as `ops.Reshape` does, or reads its bytes as another dtype."""
    def permute(self, *axis: Any) -> Tensor:
        """A view with the axes in this order."""
    def transpose(self, *axes: Any, dim0: Any = None, dim1: Any = None) -> Tensor:
        """Reorders the axes of this tensor, or swaps `dim0` and `dim1`."""
    def nelement(self) -> Any:
        """How many elements a tensor has."""
    def ndimension(self) -> builtins.int:
        """How many axes a tensor has."""
    def is_complex(self) -> builtins.bool:
        """Whether the elements are complex numbers."""
    def register_hook(self, hook: Any = None, *, hook_fn: Any = None) -> sporule._transforms.gradient_hooks.HookHandle:
        """`hook(gradient)` is given this tensor's gradient, and may return another in its place."""
    def new_zeros(self, size: Any, dtype: Any = None) -> Tensor:
        """Zeros of this shape, by default in this tensor's type."""
    def new_ones(self, size: Any, dtype: Any = None) -> Tensor:
        """Ones of this shape, by default in this tensor's type."""
    def new_full(self, size: Any, fill_value: Any, *, dtype: Any = None) -> Tensor:
        """A tensor of this shape and of one value, by default in this tensor's type."""
    def new_empty(self, size: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
        """A tensor to be filled, by default in this tensor's type. It holds zeros."""
    def type_as(self, other: Tensor) -> Tensor:
        """The input in the type of `other`."""
    def fill(self, value: Any) -> Tensor:
        """A new tensor of one value, with the shape and the type of this one."""
    def fills(self, value: Any) -> Tensor:
        """A new tensor of one value, with the shape and the type of this one."""
    def float(self) -> Tensor:
        """This tensor as float32."""
    def int(self) -> Tensor:
        """This tensor as int32."""
    def long(self) -> Tensor:
        """This tensor as int64."""
    def bool(self) -> Tensor:
        """This tensor as bool."""
    def byte(self) -> Tensor:
        """This tensor as uint8."""
    def half(self) -> Tensor:
        """This tensor as float16."""
    def double(self) -> Tensor:
        """This tensor as float64."""
    def short(self) -> Tensor:
        """This tensor as int16."""
    def bfloat16(self) -> Tensor:
        """This tensor as bfloat16."""
    def bernoulli(self, p: Any = 0.5, seed: SupportsIndex | None = None) -> Tensor:
        """Ones with the chance `p`, and else zeros, in the shape and the type of the input."""
    def multinomial(self, num_samples: Any, replacement: builtins.bool = True, seed: Any = None) -> Any:
        """Draws classes in proportion to each row's weights."""
    def random_categorical(self, num_sample: Any, seed: Any = 0, dtype: Any = _dtypes.int64) -> Tensor:
        """Draws classes, with replacement, from each row's logits. A seed of 0 is no seed."""
    def dot(self, other: Tensor) -> Tensor:
        """`numpy.dot`: sums over the last axis of `input` and the last but one of `other`."""
    def addmm(self, mat1: Tensor, mat2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
        """`beta * input + alpha * (mat1 @ mat2)`. With a `beta` of 0, the input is not read."""
    def baddbmm(self, batch1: Tensor, batch2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
        """`addmm` for stacks of matrices."""
    def ger(self, vec2: Tensor) -> Tensor:
        """The outer product of two vectors."""
    def outer(self, vec2: Tensor) -> Tensor:
        """The outer product of two vectors."""
    def mm(self, x2: Tensor) -> Tensor:
        """Multiplies two matrices."""
    def matmul(self, other: Tensor) -> Tensor:
        """Multiplies matrices, stacks of matrices or vectors, as `input @ other` does."""
    def __matmul__(self, other: Tensor) -> Tensor:
        """Multiplies matrices, stacks of matrices or vectors, as `input @ other` does."""
    def bmm(self, x2: Tensor) -> Tensor:
        """Multiplies the matrices in the last two axes, and broadcasts the other axes."""
    def tril(self, diagonal: SupportsIndex = 0) -> Tensor:
        """Zeroes what lies above a diagonal of each matrix."""
    def triu(self, diagonal: SupportsIndex = 0) -> Tensor:
        """Zeroes what lies below a diagonal of each matrix."""
    def diagonal(self, offset: SupportsIndex = 0, dim1: SupportsIndex = 0, dim2: SupportsIndex = 1) -> Tensor:
        """A diagonal over two axes, as the last axis."""
    def fill_diagonal(self, fill_value: Any, wrap: builtins.bool = False) -> Tensor:
        """A copy with its main diagonal set. With `wrap`, a tall matrix's starts again after a gap."""
    def diag(self) -> Tensor:
        """The tensor of twice the rank that has the input on its diagonal."""
    def trace(self) -> Tensor:
        """The sum of a matrix's diagonal."""
    def assign_value(self, value: Any) -> Tensor:
        """Overwrites this tensor, and returns it. No gradient reaches `value`."""
    def clamp_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`clamp`, with the result written over the input, which is returned."""
    def tanh_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`tanh`, with the result written over the input, which is returned."""
    def addmm_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`addmm`, with the result written over the input, which is returned."""
    def div_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`div`, with the result written over the input, which is returned."""
    def exp_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`exp`, with the result written over the input, which is returned."""
    def fill_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`fill`, with the result written over the input, which is returned."""
    def fill_diagonal_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`fill_diagonal`, with the result written over the input, which is returned."""
    def floor_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`floor`, with the result written over the input, which is returned."""
    def floor_divide_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`floor_divide`, with the result written over the input, which is returned."""
    def log_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`log`, with the result written over the input, which is returned."""
    def masked_fill_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`masked_fill`, with the result written over the input, which is returned."""
    def mul_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`mul`, with the result written over the input, which is returned."""
    def remainder_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`remainder`, with the result written over the input, which is returned."""
    def sigmoid_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`sigmoid`, with the result written over the input, which is returned."""
    def sign_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`sign`, with the result written over the input, which is returned."""
    def add_(self, other: Any, *, alpha: Any = 1) -> Tensor:
        """Adds `alpha * other` to this tensor, and returns it."""
    def sub_(self, other: Any, *, alpha: Any = 1) -> Tensor:
        """Subtracts `alpha * other` from this tensor, and returns it."""
    def copy_(self, src: Any, non_blocking: builtins.bool = False) -> Tensor:
        """Overwrites this tensor with `src`, broadcast and converted, and returns it."""
    def zero_(self) -> Tensor:
        """Overwrites the input with zeros, and returns it."""
    def index_fill_(self, dim: SupportsIndex, index: Tensor, value: Any) -> Tensor:
        """Sets the slices along `dim` at some positions, and returns this tensor."""
    def index_add_(self, dim: SupportsIndex, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
        """Adds `alpha * source` to the slices along `dim` at some positions, in this tensor."""
    def scatter_(self, dim: SupportsIndex, index: Tensor, src: Any = None, *, value: Any = None, reduce: Literal['add', 'multiply'] | str | None = None) -> Tensor:
        """Writes each element of `src`, or `value`, to the place along `dim` that its index gives."""
    def scatter_add_(self, dim: SupportsIndex, index: Tensor, src: Tensor) -> Tensor:
        """Adds each element of `src` to the place along `dim` that its index gives."""
    def gather(self, *args: Any, **named: Any) -> Tensor:
        """`ops.gather`. With `(dim, index)`, `ops.gather_elements`."""
    def __getitem__(self, index: Any) -> Tensor: ...
    def __setitem__(self, index: Any, value: Any) -> None: ...
    def tile(self, *dims: Any) -> Tensor:
        """Repeats the whole tensor so many times along each of its last axes."""
    def repeat_interleave(self, repeats: Any, axis: Any = None, *, dim: Any = None, output_size: Any = None) -> Tensor:
        """Repeats each element along an axis, or of the flattened tensor, alike or by its own count."""
    def repeat(self, *repeats: Any, axis: SupportsIndex | None = None) -> Tensor:
        """With `axis`, or with fewer counts than axes, this is `numpy.repeat`. Otherwise it tiles."""
    def flip(self, dims: Any) -> Tensor:
        """Reverses some axes."""
    def reverse(self, dims: Any) -> Tensor:
        """Reverses some axes."""
    def reverse_sequence(self, seq_lengths: Tensor, seq_dim: SupportsIndex, batch_dim: SupportsIndex = 0) -> Tensor:
        """Reverses the first `seq_lengths[i]` elements along `seq_dim` of each item of a batch."""
    def roll(self, shifts: SupportsIndex | Sequence[SupportsIndex] | Tensor, dims: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> Tensor:
        """Shifts elements along some axes, or along the flattened tensor. They wrap around."""
    def narrow(self, axis: SupportsIndex = ..., start: SupportsIndex = ..., length: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor:
        """`length` elements along an axis, from `start`."""
    def select(self, dim: SupportsIndex, index: SupportsIndex) -> Tensor:
        """The slice at one position of an axis, without that axis."""
    def unbind(self, dim: SupportsIndex = 0) -> tuple[Tensor, ...]:
        """The slices along an axis."""
    def chunk(self, chunks: SupportsIndex, axis: SupportsIndex = 0, dim: SupportsIndex | None = None) -> Any:
        """At most `chunks` parts of one size, of which the last may be shorter."""
    def expand(self, *size: Any) -> Tensor:
        """`broadcast_to`."""
    def movedim(self, source: SupportsIndex | Sequence[SupportsIndex] | Tensor, destination: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Tensor:
        """Moves axes to new places, and keeps the others in order."""
    def moveaxis(self, source: SupportsIndex | Sequence[SupportsIndex] | Tensor, destination: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Tensor:
        """Moves axes to new places, and keeps the others in order."""
    def t(self) -> Tensor:
        """The transpose of a matrix. A vector stays as it is."""
    def ravel(self) -> Tensor:
        """All the elements, as a vector."""
    def expand_as(self, other: Tensor) -> Tensor:
        """The input, broadcast to the shape of `other`."""
    def view_as(self, other: Tensor) -> Tensor:
        """The same elements in the shape of `other`."""
    def reshape_as(self, other: Tensor) -> Tensor:
        """The same elements in the shape of `other`."""
    def rot90(self, k: SupportsIndex, dims: Sequence[SupportsIndex] | Tensor) -> Tensor:
        """Turns the plane of two axes by `k` quarters, from the first towards the second."""
    def unfold(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> Tensor:
        """Each window as a column: (batch, channels x places in the window, windows)."""
    def real(self) -> Tensor:
        """The real parts."""
    def imag(self) -> Tensor:
        """The imaginary parts."""
    def conj(self) -> Tensor:
        """The complex conjugates."""
    def angle(self) -> Tensor:
        """The angle of each complex number."""
    def adjoint(self) -> Tensor:
        """The conjugates, with the last two axes swapped."""
    def cholesky(self, upper: builtins.bool = False) -> Tensor:
        """The lower `L` for which `L @ L.mH` is the input, or with `upper` its adjoint."""
    def cholesky_solve(self, input2: Tensor, upper: builtins.bool = False) -> Tensor:
        """The solution of `A @ x = input`, where `input2` is the Cholesky factor of `A`."""
    def cholesky_inverse(self, upper: builtins.bool = False) -> Tensor:
        """The inverse of the matrix that has this Cholesky factor."""
    def triangular_solve(self, A: Tensor, upper: builtins.bool = True, transpose: builtins.bool = False, unitriangular: builtins.bool = False) -> tuple[Tensor, Tensor]:
        """The solution of `A @ x = b` for one triangle of `A`, and a copy of `A`."""
    def qr(self, some: builtins.bool = True) -> Any:
        """The factors `q` and `r`. Without `some`, `q` is square."""
    def geqrf(self) -> tuple[Tensor, ...]:
        """`r` with the Householder vectors of `q` below its diagonal, and their scales."""
    def orgqr(self, input2: Tensor) -> Tensor:
        """The first columns of `q`, from the results of `geqrf`."""
    def ormqr(self, input2: Tensor, input3: Tensor, left: builtins.bool = True, transpose: builtins.bool = False) -> Tensor:
        """`ops.ormqr`, with `input2` for `tau` and `input3` for `other`."""
    def lu_solve(self, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
        """The solution of `A @ x = b`, from the packed LU factors of `A` and their pivots."""
    def eigvals(self) -> Tensor:
        """The complex eigenvalues of each matrix."""
    def fold(self, output_size: Sequence[SupportsIndex] | Tensor | SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> Tensor:
        """The transpose of `unfold`: adds each column into its window of an image of `output_size`."""
    def col2im(self, output_size: Any, kernel_size: Any, dilation: Any, padding_value: Any, stride: Any) -> Tensor:
        """`fold`, for columns of the shape (batch, channels, places in the window, windows)."""
    def __and__(self, other: Any) -> Tensor: ...
    def __rand__(self, other: Any) -> Tensor: ...
    def bitwise_and(self, other: Tensor | _Number) -> Tensor:
        """`input & other`."""
    def __or__(self, other: Any) -> Tensor: ...
    def __ror__(self, other: Any) -> Tensor: ...
    def bitwise_or(self, other: Tensor | _Number) -> Tensor:
        """`input | other`."""
    def __xor__(self, other: Any) -> Tensor: ...
    def __rxor__(self, other: Any) -> Tensor: ...
    def bitwise_xor(self, other: Tensor | _Number) -> Tensor:
        """`input ^ other`."""
    def __eq__(self, other: Any) -> Tensor: ...
    def equal(self, other: Tensor | _Number) -> Tensor:
        """Tests `input == other` element by element."""
    def eq(self, other: Tensor | _Number) -> Tensor:
        """Tests `input == other` element by element."""
    def __ne__(self, other: Any) -> Tensor: ...
    def not_equal(self, other: Tensor | _Number) -> Tensor:
        """Tests `input != other` element by element."""
    def ne(self, other: Tensor | _Number) -> Tensor:
        """Tests `input != other` element by element."""
    def __lt__(self, other: Any) -> Tensor: ...
    def less(self, other: Tensor | _Number) -> Tensor:
        """Tests `input < other` element by element."""
    def lt(self, other: Tensor | _Number) -> Tensor:
        """Tests `input < other` element by element."""
    def __le__(self, other: Any) -> Tensor: ...
    def less_equal(self, other: Tensor | _Number) -> Tensor:
        """Tests `input <= other` element by element."""
    def le(self, other: Tensor | _Number) -> Tensor:
        """Tests `input <= other` element by element."""
    def __gt__(self, other: Any) -> Tensor: ...
    def greater(self, other: Tensor | _Number) -> Tensor:
        """Tests `input > other` element by element."""
    def gt(self, other: Tensor | _Number) -> Tensor:
        """Tests `input > other` element by element."""
    def __ge__(self, other: Any) -> Tensor: ...
    def greater_equal(self, other: Tensor | _Number) -> Tensor:
        """Tests `input >= other` element by element."""
    def ge(self, other: Tensor | _Number) -> Tensor:
        """Tests `input >= other` element by element."""
    def logical_and(self, other: Tensor | _Number) -> Tensor:
        """Whether both elements are other than zero."""
    def logical_or(self, other: Tensor | _Number) -> Tensor:
        """Whether either element is other than zero."""
    def logical_xor(self, other: Tensor | _Number) -> Tensor:
        """Whether exactly one of the two elements is other than zero."""
    def logical_not(self) -> Tensor:
        """Whether each element is zero."""
    def invert(self) -> Tensor:
        """Flips every bit."""
    def bitwise_not(self) -> Tensor:
        """Flips every bit."""
    def __invert__(self) -> Tensor:
        """Flips every bit."""
    def __array_ufunc__(self, ufunc: numpy.ufunc, manner: str, *inputs: Any, **options: Any) -> Any: ...
    def __array_function__(self, function: Callable[..., Any], kinds: Any, args: Any, options: dict[Any, Any]) -> Any: ...
    def erfinv_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`erfinv`, with the result written over the input, which is returned."""
    def lstsq(self, A: Tensor) -> Tensor:
        """The shortest `y` for which `input @ y` is nearest to `A`."""
    def matrix_power(self, n: SupportsIndex) -> Tensor:
        """Each matrix to the power `n`. A negative power is that of the inverse."""
    def logdet(self) -> Tensor:
        """The logarithm of each determinant, which is NaN for a negative one."""
    def i0(self) -> Tensor:
        """The modified Bessel function of the first kind, of order 0."""
    def addmv(self, mat: Tensor, vec: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
        """`beta * input + alpha * (mat @ vec)`."""
    def addr(self, vec1: Tensor, vec2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
        """`beta * x + alpha * outer(vec1, vec2)`."""
    def addbmm(self, batch1: Tensor, batch2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
        """`beta * input + alpha * (batch1 @ batch2).sum(0)`."""
    def inner(self, other: Tensor) -> Tensor:
        """Sums products over the last axis of each input. A scalar multiplies the other input."""
    def cross(self, other: Tensor, dim: SupportsIndex | None = None) -> Tensor:
        """The cross products along an axis of size 3, by default the first such axis."""
    def tensor_split(self, indices_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor, axis: SupportsIndex = 0, *, dim: SupportsIndex = ...) -> tuple[Tensor, ...]:
        """Cuts at some positions, or into so many parts, of which the first may be longer by one."""
    def vsplit(self, indices_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Any:
        """`tensor_split` along the first axis."""
    def hsplit(self, indices_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Any:
        """`tensor_split` along the second axis, or of a vector."""
    def dsplit(self, indices_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Any:
        """`tensor_split` along the third axis."""
    def flipud(self) -> Tensor:
        """Reverses the first axis."""
    def fliplr(self) -> Tensor:
        """Reverses the second axis."""
    def masked_scatter(self, mask: Tensor, source: Tensor = ..., *, x: Tensor = ..., tensor: Tensor = ...) -> Tensor:
        """A copy, with the elements of `source` in turn wherever the mask is true."""
    def index_put(self, indices: Any, values: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """A copy, in which `values` replace `self[indices]`, or with `accumulate` are added to it."""
    def masked_scatter_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`masked_scatter`, with the result written over the input, which is returned."""
    def index_put_(self, *args: Any, **kwargs: Any) -> Tensor:
        """`index_put`, with the result written over the input, which is returned."""
    def index_copy_(self, dim: SupportsIndex, index: Tensor, tensor: Tensor) -> Tensor:
        """Writes the slices of `tensor` to some positions along `dim`, and returns this tensor."""
    def itemset(self, *args: Any) -> Tensor:
        """A copy with one element set: `(value)`, `(flat_position, value)` or `(position, value)`."""
    def slice_scatter(self, src: Tensor, axis: SupportsIndex = 0, start: SupportsIndex | None = None, end: SupportsIndex | None = None, step: SupportsIndex = 1, *, dim: SupportsIndex = ...) -> Tensor:
        """A copy, with `src` in place of the slice `start:end:step` along an axis."""
    def select_scatter(self, src: Tensor, axis: SupportsIndex = ..., index: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor:
        """A copy, with `src` in place of the slice at one position of an axis."""
    def diagonal_scatter(self, src: Tensor, offset: SupportsIndex = 0, dim1: SupportsIndex = 0, dim2: SupportsIndex = 1) -> Tensor:
        """A copy, with `src` in place of what `diagonal` would give."""
    def diagflat(self, offset: SupportsIndex = 0) -> Tensor:
        """A matrix with all the input's elements on one diagonal."""
    def take(self, indices: Any = None, axis: SupportsIndex | None = None, mode: str | None = None, *, index: Tensor | None = None) -> Tensor:
        """The slices at some positions along an axis, or the elements of the flattened tensor."""
    def choose(self, choices: Any, mode: str = 'clip') -> Tensor:
        """At each place, the element of that choice which this tensor numbers there."""
    def argwhere(self) -> Tensor:
        """A row of coordinates for each element that is not zero."""
    def msort(self) -> Tensor:
        """The elements, sorted along the first axis."""
    def stride(self, dim: SupportsIndex | None = None) -> Any:
        """How many elements apart neighbours lie in memory: a list for all axes, or an int for one."""
    def is_contiguous(self) -> builtins.bool:
        """Whether the memory is in row-major order, so that `contiguous` would make no copy."""
    def data_ptr(self) -> builtins.int:
        """The address of the first element in the host's memory."""
    def get_bytes(self) -> bytes:
        """The bytes of the elements, in row-major order."""
    def type(self, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        """This tensor in another dtype. Given none, the name of its own."""
    def set_dtype(self, dtype: _DTypeLike) -> sporule._core.dtypes.Type:
        """Converts this very tensor, and returns the dtype. Its views keep the old memory."""
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor:
        """Sets `requires_grad`, which says whether a Parameter is trained, and returns this tensor."""
    def set_const_arg(self, const_arg: builtins.bool = True) -> Tensor:
        """Returns this tensor. A graph takes it as an input either way."""
    def to_coo(self) -> sporule._core.sparse_tensors.COOTensor:
        """The elements of a matrix that are not zero, with their int32 coordinates."""
    def to_csr(self) -> sporule._core.sparse_tensors.CSRTensor:
        """The elements of a matrix that are not zero, stored by rows."""
    def ldexp(self, other: Tensor | _Number) -> Tensor:
        """`x * 2 ** other`."""
    def logaddexp(self, other: Tensor | _Number) -> Tensor:
        """`log(exp(input) + exp(other))`, without overflow."""
    def logaddexp2(self, other: Tensor | _Number) -> Tensor:
        """`log2(2 ** input + 2 ** other)`, without overflow."""
    def logit(self, eps: SupportsFloat | None = None) -> Tensor:
        """The inverse of the sigmoid, of an input that is first kept `eps` away from 0 and 1."""
    def deg2rad(self) -> Tensor:
        """Converts angles from degrees to radians."""
    def rad2deg(self) -> Tensor:
        """Converts angles from radians to degrees."""
    def sinc(self) -> Tensor:
        """`sin(pi * x) / (pi * x)`, which is 1 at zero."""
    def float_power(self, other: Tensor | _Number) -> Tensor:
        """`self ** other`, in double precision."""
    def bitwise_left_shift(self, other: Tensor | _Number) -> Tensor:
        """Moves the bits of `input` up by `other` places."""
    def bitwise_right_shift(self, other: Tensor | _Number) -> Tensor:
        """Moves the bits of `input` down by `other` places, and keeps the sign."""
    def gcd(self, other: Tensor | _Number) -> Tensor:
        """The greatest common divisor."""
    def lcm(self, other: Tensor | _Number) -> Tensor:
        """The least common multiple."""
    def signbit(self) -> Tensor:
        """Whether each element is negative, as -0.0 is here."""
    def copysign(self, other: Tensor | _Number) -> Tensor:
        """The size of `x` with the sign of `other`."""
    def isposinf(self) -> Tensor:
        """Whether each element is plus infinity."""
    def isneginf(self) -> Tensor:
        """Whether each element is minus infinity."""
    def isreal(self) -> Tensor:
        """Whether each element's imaginary part is zero."""
    def frac(self) -> Tensor:
        """What is left after rounding towards zero."""
    def positive(self) -> Tensor:
        """The input itself, as `+input` gives."""
    def fmin(self, other: Tensor | _Number) -> Tensor:
        """The smaller of two elements. A NaN gives way to a number."""
    def heaviside(self, values: Tensor | _Number) -> Tensor:
        """1 where the input is positive, `values` where it is zero, and 0 elsewhere."""
    def fmax(self, other: Tensor | _Number) -> Tensor:
        """The larger of two elements. A NaN gives way to a number."""
    def xdivy(self, y: Tensor | _Number) -> Tensor:
        """The quotient, or 0 where `x` is 0."""
    def xlogy(self, other: Tensor | _Number) -> Tensor:
        """`input * log(other)`, or 0 where `input` is 0 and `other` is not NaN."""
    def addcdiv(self, tensor1: Tensor | _Number, tensor2: Tensor | _Number, value: Tensor | _Number = 1) -> Tensor:
        """`input + value * tensor1 / tensor2`."""
    def uniform(self, from_: Any = 0.0, to: Any = 1.0, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
        """Floats that are uniform in [from_, to), in the shape and the type of this tensor."""
    def uniform_(self, from_: Any = 0, to: Any = 1, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
        """Overwrites the input with floats that are uniform in [from_, to)."""
    def normal_(self, mean: Any = 0, std: Any = 1, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
        """Overwrites the input with normal floats."""
    def bernoulli_(self, p: Any = 0.5, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
        """Overwrites the input with ones, with the chance `p`, and else zeros."""
    def exponential_(self, lambd: SupportsFloat = 1, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
        """Overwrites this tensor with exponential waits, whose mean is `1 / lambd`."""
    def cauchy(self, median: SupportsFloat = 0.0, sigma: SupportsFloat = 1.0) -> Tensor:
        """Draws of float32 from the Cauchy distribution, in the shape of this tensor."""
    def log_normal(self, mean: SupportsFloat = 1.0, std: SupportsFloat = 2.0) -> Tensor:
        """Floats like this tensor, whose logarithms are normal with this mean and deviation."""
    def nanmedian(self, axis: SupportsIndex = -1, keepdims: builtins.bool = False) -> Any:
        """`median`, of the elements that are not NaN."""
    def median(self, axis: SupportsIndex = -1, keepdims: builtins.bool = False, *, dim: SupportsIndex | None = None, keepdim: builtins.bool | None = None) -> Any:
        """The median along an axis, and where it is. Of two middle elements it is the lower."""
    def quantile(self, q: Any, axis: SupportsIndex | None = None, keepdims: builtins.bool = False) -> Tensor:
        """The value that a share `q` of the elements are below, by linear interpolation."""
    def nanquantile(self, q: Any, axis: SupportsIndex | None = None, keepdims: builtins.bool = False) -> Tensor:
        """`quantile`, of the elements that are not NaN."""
    def histc(self, bins: SupportsIndex = 100, min: SupportsFloat = 0.0, max: SupportsFloat = 0.0) -> Tensor:
        """Counts the elements in each of `bins` equal parts of [min, max], or of their own range."""
    def cummax(self, axis: SupportsIndex) -> Any:
        """The largest element so far along an axis, and where it last occurred."""
    def cummin(self, axis: SupportsIndex) -> Any:
        """The smallest element so far along an axis, and where it last occurred."""
    def logcumsumexp(self, axis: SupportsIndex) -> Tensor:
        """`log(cumsum(exp(input)))` along an axis, without overflow."""
    def diff(self, n: SupportsIndex = 1, axis: SupportsIndex = -1, prepend: Tensor | None = None, append: Tensor | None = None, *, dim: SupportsIndex = ...) -> Tensor:
        """Each element less the one before it, `n` times over. Bools give whether the two differ."""
    def aminmax(self, *, axis: SupportsIndex | None = 0, keepdims: builtins.bool = False) -> Any:
        """The smallest and the largest elements along an axis, or with None, of all."""
    def count_nonzero(self, axis: Any = None, keep_dims: builtins.bool = False, dtype: Any = None, *, dim: Any = None) -> Tensor:
        """How many elements along some axes are not zero, as int32 or, with `dim`, as int64."""
    def nansum(self, axis: Any = None, keepdims: builtins.bool = False, *, dtype: Any = None, dim: Any = None, keepdim: builtins.bool | None = None) -> Tensor:
        """The sum along some axes, in which NaN counts as zero."""
    def nanmean(self, axis: Any = None, keepdims: builtins.bool = False, *, dtype: Any = None) -> Tensor:
        """The mean along some axes of the elements that are not NaN."""
    def cov(self, *, correction: SupportsIndex = 1, fweights: Any = None, aweights: Any = None) -> Any:
        """The covariance of each pair of rows, whose columns are the observations."""
    def sum_to_size(self, *size: Any) -> Tensor:
        """Sums down to a shape that broadcasts to this tensor's."""
    def allclose(self, other: Tensor, rtol: SupportsFloat = 1e-05, atol: SupportsFloat = 1e-08, equal_nan: builtins.bool = False) -> builtins.bool:
        """Whether `isclose` holds for every element."""
    def __iadd__(self, other: Any) -> Self: ...
    def __isub__(self, other: Any) -> Self: ...
    def __imul__(self, other: Any) -> Self: ...
    def __itruediv__(self, other: Any) -> Self: ...
    def __ifloordiv__(self, other: Any) -> Self: ...
    def __imod__(self, other: Any) -> Self: ...
    def __ipow__(self, other: Any) -> Self: ...
