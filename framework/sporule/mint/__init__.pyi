# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Ops, layers and optimizers under PyTorch's names, and with its arguments."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import sporule._core.seeds
from sporule._core.tensor import Tensor as Tensor
def add(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    """`input + alpha * other`."""
def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """`beta * input + alpha * (batch1 @ batch2).sum(0)`."""
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`. With a `beta` of 0, the input is not read."""
def addmv(input: Tensor, mat: Tensor, vec: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """`beta * input + alpha * (mat @ vec)`."""
def addr_(input: Tensor, vec1: Tensor, vec2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """Overwrites the input with `beta * input + alpha * outer(vec1, vec2)`, and returns it."""
def all(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """Whether all elements along some axes are other than zero."""
def amax(input: Tensor, dim: Any = (), keepdim: bool = False) -> Tensor:
    """The largest element along some axes."""
def amin(input: Tensor, dim: Any = (), keepdim: bool = False) -> Tensor:
    """The smallest element along some axes."""
def any(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """Whether any element along some axes is other than zero."""
def arange(start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None) -> Tensor:
    """The numbers from `start` up to `end`, `step` apart: int64, or float32 if any is a float."""
def arcsin(x: Tensor) -> Tensor:
    """The inverse sine."""
def argmax(input: Tensor, dim: SupportsIndex | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first largest element, along an axis or in the flattened tensor."""
def argmin(input: Tensor, dim: SupportsIndex | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first smallest element, along an axis or in the flattened tensor."""
def argsort(input: Tensor, dim: SupportsIndex = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """The positions that sort an axis. It is always stable."""
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """`addmm` for stacks of matrices."""
def batch_norm_elemt(input: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, mean: Tensor | None = None, invstd: Tensor | None = None, eps: SupportsFloat = 1e-05) -> Tensor:
    """`(input - mean) * invstd * weight + bias` by channel. `invstd` holds `eps` already."""
def batch_norm_gather_stats_with_counts(input: Tensor, mean: Tensor, invstd: Tensor, running_mean: Tensor | None = None, running_var: Tensor | None = None, momentum: SupportsFloat = 0.1, eps: SupportsFloat = 1e-05, counts: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Pools rows of `batch_norm_stats`, and moves the running statistics towards the result.

    `counts` has the number of elements behind each row, by default that of a channel of `input`.
    """
def batch_norm_stats(input: Tensor, eps: SupportsFloat) -> tuple[Tensor, Tensor]:
    """Each channel's mean and `1 / sqrt(variance + eps)`, in at least float32."""
def bernoulli(input: Tensor, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
    """Ones, each with the chance that the input gives, and else zeros."""
def bincount(input: Tensor, weights: Tensor | None = None, minlength: SupportsIndex = 0) -> Tensor:
    """How often each number occurs, as int64, or its total weight, as a float."""
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two stacks of matrices."""
def broadcast_to(input: Tensor, shape: Sequence[Any]) -> Tensor:
    """Repeats axes of size 1, and adds leading axes, to reach a shape. See `ops.BroadcastTo`."""
def cat(tensors: Sequence[Tensor], dim: SupportsIndex = 0) -> Tensor:
    """Joins tensors along an axis, in their common dtype. An empty vector fits any shape."""
def cdist(x1: Tensor, x2: Tensor, p: SupportsFloat = 2.0, compute_mode: Literal['use_mm_for_euclid_dist_if_necessary', 'use_mm_for_euclid_dist', 'donot_use_mm_for_euclid_dist'] | str = 'use_mm_for_euclid_dist_if_necessary') -> Tensor:
    """The `p`-norm of the difference of each row of `x1` and each of `x2`.

    Every `compute_mode` subtracts the rows, since a matrix product would lose digits.
    """
def cdist_(x1: Tensor, x2: Tensor, p: SupportsFloat = 2.0) -> Tensor:
    """`cdist`. Despite its name, it writes to neither input."""
def chunk(input: Tensor, chunks: SupportsIndex, axis: SupportsIndex = 0, dim: SupportsIndex | None = None) -> Any:
    """At most `chunks` parts of one size, of which the last may be shorter."""
def clamp(input: Tensor | _Number, min: Tensor | _Number | None = None, max: Tensor | _Number | None = None) -> Tensor:
    """Keeps each element within the bounds, of which one may be None. A NaN bound gives NaN."""
def clone(input: Tensor) -> Tensor:
    """A copy, through which gradients pass."""
from sporule._transforms.composites import constexpr as constexpr
def conv2d(input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor | Literal['same', 'valid'] | str = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1) -> Tensor:
    """Cross-correlation with a weight of shape (out channels, channels / groups, *window)."""
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: SupportsIndex = 0) -> Tensor:
    """Convolves (time, batch, channels) with a weight of (window, channels, out channels)."""
def count_nonzero(input: Tensor, dim: Any = None) -> Tensor:
    """How many elements along some axes are not zero."""
def cross(input: Tensor, other: Tensor, dim: SupportsIndex | None = None) -> Tensor:
    """The cross products along an axis of size 3, by default the first such axis."""
def cummax(input: Tensor, dim: SupportsIndex) -> Any:
    """The largest element so far along an axis, and where it last occurred."""
def cummin(input: Tensor, dim: SupportsIndex) -> Any:
    """The smallest element so far along an axis, and where it last occurred."""
def cumprod(input: Tensor, dim: SupportsIndex, dtype: Any = None) -> Tensor:
    """Running products along an axis. Integers and bools are multiplied in int64."""
def cumsum(input: Tensor, dim: SupportsIndex, dtype: Any = None) -> Tensor:
    """Running sums along an axis. Those of integers and bools are int64."""
def diag(input: Tensor, diagonal: SupportsIndex = 0) -> Tensor:
    """The matrix with a vector on one diagonal, or that diagonal of a matrix."""
def diff(input: Tensor, n: SupportsIndex = 1, dim: SupportsIndex = -1, prepend: Any = None, append: Any = None) -> Tensor:
    """Each element less the one before it, `n` times over, after the ends are joined on."""
def div(input: Any, other: Any, *, rounding_mode: Literal['trunc', 'floor'] | str | None = None) -> Tensor:
    """The quotient: exact, or rounded towards zero ("trunc") or down ("floor")."""
def dot(input: Tensor, other: Tensor) -> Tensor:
    """The dot product of two vectors."""
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their third axis, after `atleast_3d`."""
def einsum(equation: Any, *operands: Any) -> Tensor:
    """Sums products as an equation such as "bij,bjk->bik" says.

    Or each tensor is followed by a list of ints that label its axes, and the result's list is last.
    """
def empty(*sizes: Any, size: Any = None, dtype: Any = None, device: Any = None, pin_memory: bool = False) -> Tensor:
    """A tensor to be filled, of a shape given size by size or whole. It holds zeros."""
def empty_like(input: Tensor, *, dtype: Any = None, device: Any = None, pin_memory: bool = False) -> Tensor:
    """A tensor to be filled, with the shape and the type of another. It holds zeros."""
def equal(input: Tensor, other: Tensor) -> Any:
    """Whether two tensors have the same shape and elements, as a Python bool."""
def erfinv(input: Tensor) -> Tensor:
    """The inverse of `erf`. An integer gives a float32."""
def exp2(input: Tensor) -> Tensor:
    """2 to the power of each element."""
def flatten(input: Tensor, start_dim: SupportsIndex = 0, end_dim: SupportsIndex = -1) -> Tensor:
    """Merges the axes from `start_dim` to `end_dim`, by default all."""
def flip(input: Tensor, dims: Any) -> Tensor:
    """Reverses some axes."""
def frac(input: Tensor) -> Tensor:
    """What is left after rounding towards zero."""
def full(size: Any, fill_value: Any, *, dtype: Any = None) -> Tensor:
    """A tensor of one value."""
def full_like(input: Tensor, fill_value: Any, *, dtype: Any = None) -> Tensor:
    """A tensor of one value, with the shape and the type of another."""
def histc(input: Tensor, bins: SupportsIndex = 100, min: SupportsFloat = 0.0, max: SupportsFloat = 0.0) -> Tensor:
    """Counts the elements in each of `bins` equal parts of [min, max], or of their own range."""
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their second axis, or vectors end to end."""
def index_add(input: Tensor, dim: SupportsIndex, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    """A copy, with `alpha * source` added to the slices along `dim` at some positions."""
def index_select(input: Tensor, dim: SupportsIndex, index: Tensor) -> Tensor:
    """The slices along an axis at a vector of positions, or at one position."""
def isclose(input: Tensor | _Number, other: Tensor | _Number, rtol: SupportsFloat = 1e-05, atol: SupportsFloat = 1e-08, equal_nan: bool = False) -> Tensor:
    """Whether `|input - other| <= atol + rtol * |other|`."""
def isnan(tensor: Tensor) -> Tensor:
    """Whether each element is NaN."""
def isneginf(input: Tensor) -> Tensor:
    """Whether each element is minus infinity."""
def item(input: Tensor) -> Any:
    """The one element, as a Python number."""
def kthvalue(input: Tensor, k: SupportsIndex, dim: SupportsIndex = -1, keepdim: bool = False) -> tuple[Tensor, ...]:
    """The `k`th smallest element along an axis, counting from 1, and where it came from."""
def lerp(input: Tensor, end: Tensor, weight: Tensor | _Number) -> Tensor:
    """`input + weight * (end - input)`."""
def linspace(start: Any, end: Any, steps: Any, *, dtype: Any = None) -> Tensor:
    """`steps` numbers, evenly from `start` to `end`, by default float32."""
def log10(input: Tensor) -> Tensor:
    """The logarithm to base 10."""
def log2(input: Tensor) -> Tensor:
    """The logarithm to base 2, exact at powers of 2."""
def logaddexp(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`log(exp(input) + exp(other))`, without overflow."""
def logaddexp2(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`log2(2 ** input + 2 ** other)`, without overflow."""
def logsumexp(input: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(input)))`, without overflow. That of integers is float32."""
def max(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
    """The largest element; or those along `dim`, and where they are; or the larger of two."""
def mean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The mean along some axes. Integers need a float `dtype`."""
def median(input: Tensor, dim: SupportsIndex | None = None, keepdim: bool = False) -> Any:
    """The median of all the elements, or those along `dim` and where they are."""
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """A grid of each vector. With "xy", the first two axes are swapped."""
def min(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
    """The smallest element; or those along `dim`, and where they are; or the smaller of two."""
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
def multinomial(input: Tensor, num_samples: Any, replacement: bool = False, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
    """Draws classes in proportion to each row's weights."""
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
def nan_to_num(input: Tensor, nan: SupportsFloat | None = None, posinf: SupportsFloat | None = None, neginf: SupportsFloat | None = None) -> Tensor:
    """Replaces NaN with 0 and the infinities with the largest numbers, or with those given."""
def nansum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The sum along some axes, in which NaN counts as zero."""
def narrow(input: Tensor, axis: SupportsIndex = ..., start: SupportsIndex = ..., length: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor:
    """`length` elements along an axis, from `start`."""
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The coordinates of what is not zero: a row for each element, or a vector for each axis."""
def normal(mean: Any = 0.0, std: Any = 1.0, size: Any = None, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
    """Normal floats, of this size or else in the shape that `mean` and `std` broadcast to."""
def ones(size: Any, *, dtype: Any = None) -> Tensor:
    """A tensor of ones, by default float32."""
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The outer product of two vectors, whose dtypes may differ."""
def permute(input: Tensor, dims: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """A view with the axes in this order."""
def prod(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The product along an axis, or of all the elements. That of integers is int64."""
def rand(*sizes: Any, size: Any = None, generator: sporule._core.seeds.Generator | None = None, dtype: Any = None, device: str | None = None) -> Tensor:
    """Floats that are uniform in [0, 1)."""
def rand_like(input: Tensor, *, dtype: Any = None, device: str | None = None) -> Tensor:
    """`rand`, in the shape and the type of another tensor."""
def randint(low: Any = None, high: Any = None, size: Any = None, *, generator: sporule._core.seeds.Generator | None = None, dtype: Any = None, device: str | None = None) -> Tensor:
    """Integers that are uniform in [low, high). `randint(high, size)` starts from 0."""
def randint_like(input: Tensor, low: Any = None, high: Any = None, *, dtype: Any = None, device: str | None = None) -> Tensor:
    """`randint`, in the shape and the type of another tensor. A lone bound is `high`."""
def randn(*sizes: Any, size: Any = None, generator: sporule._core.seeds.Generator | None = None, dtype: Any = None, device: str | None = None) -> Tensor:
    """Normal floats, of mean 0 and deviation 1."""
def randn_like(input: Tensor, *, dtype: Any = None, device: str | None = None) -> Tensor:
    """`randn`, in the shape and the type of another tensor."""
def randperm(n: Any, *, generator: sporule._core.seeds.Generator | None = None, dtype: Any = _dtypes.int64) -> Tensor:
    """The numbers below `n` in a random order."""
def ravel(input: Tensor) -> Tensor:
    """All the elements, as a vector."""
def repeat_interleave(input: Tensor, repeats: Any, dim: SupportsIndex | None = None, *, output_size: SupportsIndex | None = None) -> Tensor:
    """Repeats each element along an axis, or of the flattened tensor, alike or by its own count."""
def roll(input: Tensor, shifts: SupportsIndex | Sequence[SupportsIndex] | Tensor, dims: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> Tensor:
    """Shifts elements along some axes, or along the flattened tensor. They wrap around."""
def round(input: Tensor, decimals: SupportsIndex = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
def scatter_add(input: Tensor, dim: SupportsIndex, index: Tensor, src: Tensor) -> Tensor:
    """A copy, with each element of `src` added to the place along `dim` that its index gives."""
def searchsorted(sorted_sequence: Tensor, values: Any, *, out_int32: bool = False, right: bool = False, side: str | None = None, sorter: Tensor | None = None) -> Tensor:
    """Where each value would go in its row, which is sorted or which `sorter` sorts."""
def sign(input: Tensor) -> Tensor:
    """-1, 0 or 1. NaN gives 0."""
def softmax(input: Tensor, dim: SupportsIndex | None = None, dtype: Any = None) -> Tensor:
    """`exp(x)` in the type `dtype`, scaled to sum to 1 along `dim`.

    By default `dim` is 0 for a rank of 0, 1 or 3, and 1 for any other.
    """
def sort(input: Tensor, dim: SupportsIndex = -1, descending: bool = False, stable: bool = False) -> tuple[Tensor, Tensor]:
    """The sorted elements along an axis, and where each came from. It is always stable."""
def split(tensor: Tensor, split_size_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor = ..., axis: SupportsIndex = 0, *, dim: SupportsIndex = ..., split_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = ...) -> tuple[Tensor, ...]:
    """Parts of one size, of which the last may be shorter, or parts of each of several sizes."""
def squeeze(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor:
    """Removes those of these axes that have size 1, by default all of them. See `ops.Squeeze`."""
def stack(tensors: Sequence[Tensor], dim: SupportsIndex = 0) -> Tensor:
    """Joins tensors of one shape along a new axis, in their common dtype."""
def std(input: Tensor, dim: Any = None, *, correction: SupportsIndex = 1, keepdim: bool = False) -> Tensor:
    """The root of `var`."""
def std_mean(input: Tensor, dim: Any = None, *, correction: SupportsIndex = 1, keepdim: bool = False) -> Any:
    """`std` and `mean`."""
def sub(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    """`input - alpha * other`."""
def sum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """Integers and bools are summed in int64, unless `dtype` says otherwise."""
def swapaxes(input: Tensor, axis0: SupportsIndex, axis1: SupportsIndex) -> Tensor:
    """A view with two axes exchanged."""
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix. A vector stays as it is."""
def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at some positions of the flattened tensor."""
def topk(input: Tensor, k: Any, dim: SupportsIndex = -1, largest: bool = True, sorted: bool = True) -> tuple[Tensor, Tensor]:
    """The `k` largest or smallest elements along an axis, in order, and where each came from."""
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal. Integers and bools are summed as int64."""
def tril(input: Tensor, diagonal: SupportsIndex = 0) -> Tensor:
    """Zeroes what lies above a diagonal of each matrix."""
def triu(input: Tensor, diagonal: SupportsIndex = 0) -> Tensor:
    """Zeroes what lies below a diagonal of each matrix."""
def unbind(input: Tensor, dim: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """The slices along an axis."""
def unique(input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False, dim: SupportsIndex | None = None) -> Any:
    """The distinct elements or slices, ascending. Also each one's place among them, and counts."""
def unique_consecutive(input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: SupportsIndex | None = None) -> Any:
    """The first of each run of equal elements or slices. Also each one's run, and their lengths."""
def unsqueeze(input: Tensor, dim: SupportsIndex) -> Tensor:
    """A view with a new axis of size 1."""
def var(input: Tensor, dim: Any = None, *, correction: SupportsIndex = 1, keepdim: bool = False) -> Tensor:
    """The variance. The sum of the squares is divided by the count less `correction`."""
def var_mean(input: Tensor, dim: Any = None, *, correction: SupportsIndex = 1, keepdim: bool = False) -> Any:
    """`var` and `mean`."""
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """The dot product of two vectors, of which the first is conjugated."""
def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    """`input` where `condition` holds, and `other` elsewhere. Given neither, where it holds."""
def abs(input: Tensor) -> Tensor:
    """Takes the absolute value of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Complex numbers give real ones.

    Examples:
        >>> ops.abs(Tensor([-1.0, 2.0])).tolist()
        [1.0, 2.0]
    """
def acos(input: Tensor) -> Tensor:
    """The inverse cosine."""
def acosh(input: Tensor) -> Tensor:
    """The inverse hyperbolic cosine."""
def addcdiv(input: Tensor | _Number, tensor1: Tensor | _Number, tensor2: Tensor | _Number, value: Tensor | _Number = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
def allclose(input: Tensor, other: Tensor, rtol: SupportsFloat = 1e-05, atol: SupportsFloat = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds for every element."""
def arccos(input: Tensor) -> Tensor:
    """The inverse cosine."""
def arccosh(input: Tensor) -> Tensor:
    """The inverse hyperbolic cosine."""
def arcsinh(input: Tensor) -> Tensor:
    """The inverse hyperbolic sine."""
def arctan(input: Tensor) -> Tensor:
    """The inverse tangent."""
def arctan2(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The angle of the point (`other`, `input`)."""
def arctanh(input: Tensor) -> Tensor:
    """The inverse hyperbolic tangent."""
def asin(input: Tensor) -> Tensor:
    """The inverse sine."""
def asinh(input: Tensor) -> Tensor:
    """The inverse hyperbolic sine."""
def atan(input: Tensor) -> Tensor:
    """The inverse tangent."""
def atan2(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The angle of the point (`other`, `input`)."""
def atanh(input: Tensor) -> Tensor:
    """The inverse hyperbolic tangent."""
def bitwise_and(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`input & other`."""
def bitwise_not(input: Tensor) -> Tensor:
    """Flips every bit."""
def bitwise_or(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`input | other`."""
def bitwise_xor(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`input ^ other`."""
def ceil(input: Tensor) -> Tensor:
    """Rounds up."""
def clip(input: Tensor | _Number, min: Tensor | _Number | None = None, max: Tensor | _Number | None = None) -> Tensor:
    """Keeps each element within the bounds, of which one may be None. A NaN bound gives NaN."""
def concat(tensors: Sequence[Tensor], dim: SupportsIndex = 0) -> Tensor:
    """Joins tensors along an axis, in their common dtype. An empty vector fits any shape."""
def cos(input: Tensor) -> Tensor:
    """The cosine."""
def cosh(input: Tensor) -> Tensor:
    """The hyperbolic cosine."""
from . import distributed as distributed
def divide(input: Any, other: Any, *, rounding_mode: Literal['trunc', 'floor'] | str | None = None) -> Tensor:
    """The quotient: exact, or rounded towards zero ("trunc") or down ("floor")."""
def eq(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input == other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
def erf(input: Tensor) -> Tensor:
    """The error function."""
def erfc(input: Tensor) -> Tensor:
    """`1 - erf(x)`, exact where that is small."""
def exp(input: Tensor) -> Tensor:
    """Raises `e` to the power of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.exp(Tensor([0.0, 1.0])).asnumpy().round(3))
        [1.    2.718]
    """
def expm1(input: Tensor) -> Tensor:
    """`exp(x) - 1`, exact near zero."""
def eye(n: SupportsIndex, m: SupportsIndex | None = None, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a matrix with ones on its diagonal and zeros elsewhere.

    Args:
        n: The number of rows.
        m: The number of columns, by default `n`.
        dtype: The dtype of the result, by default float32.

    Returns:
        A tensor of shape `(n, m)`.

    Examples:
        >>> ops.eye(2).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """
def fix(input: Tensor) -> Tensor:
    """Rounds towards zero."""
def flatten_ext(input: Tensor, start_dim: SupportsIndex = 0, end_dim: SupportsIndex = -1) -> Tensor:
    """Merges the axes from `start_dim` to `end_dim`, by default all."""
def float_power(input: Tensor | _Number, exponent: Tensor | _Number) -> Tensor:
    """`input ** exponent`, in double precision."""
def floor(input: Tensor) -> Tensor:
    """Rounds each element down to a whole number.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.floor(Tensor([1.5, -1.5])).tolist()
        [1.0, -2.0]
    """
def floor_divide(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Division that rounds down."""
def fmod(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The remainder that has the dividend's sign."""
from sporule.mint.nn import functional as functional
def gather(input: Tensor, dim: SupportsIndex, index: Tensor) -> Tensor:
    """Takes one element for each index, which gives its position along one axis.

    Args:
        input: The tensor to take from.
        dim: The axis that the positions lie along.
        index: An integer tensor with as many axes as `input`.

    Returns:
        A tensor with the shape of `index`.

    Examples:
        >>> ops.gather_elements(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1, Tensor([[1], [0]])).tolist()
        [[2.0], [3.0]]
    """
def gcd(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The greatest common divisor."""
def ge(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input >= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater_equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
def greater(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input > other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater(Tensor([1.0, 2.0]), 1).tolist()
        [False, True]
    """
def greater_equal(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input >= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater_equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
def gt(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input > other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater(Tensor([1.0, 2.0]), 1).tolist()
        [False, True]
    """
def imag(input: Tensor) -> Tensor:
    """The imaginary parts."""
def inverse(input: Tensor) -> Tensor:
    """The inverse of each matrix. A singular one raises."""
def isfinite(input: Tensor) -> Tensor:
    """Whether each element is neither infinite nor NaN."""
def isinf(input: Tensor) -> Tensor:
    """Whether each element is infinite."""
def le(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input <= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less_equal(Tensor([1.0, 2.0]), 1).tolist()
        [True, False]
    """
def less(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input < other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
def less_equal(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input <= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less_equal(Tensor([1.0, 2.0]), 1).tolist()
        [True, False]
    """
from . import linalg as linalg
def log(input: Tensor) -> Tensor:
    """Takes the natural logarithm of each element. A negative real number gives NaN.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.log(Tensor([1.0, 2.0])).asnumpy().round(3))
        [0.    0.693]
    """
def log1p(input: Tensor) -> Tensor:
    """`log(1 + x)`, exact near zero."""
def logical_and(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Whether both elements are other than zero."""
def logical_not(input: Tensor) -> Tensor:
    """Whether each element is zero."""
def logical_or(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Whether either element is other than zero."""
def logical_xor(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Whether exactly one of the two elements is other than zero."""
def lt(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input < other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where the mask is true, after the two are broadcast together."""
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """Multiplies matrices, stacks of matrices or vectors, as `input @ other` does.

    Args:
        input: A tensor of shape `(..., M, K)`, or a vector that counts as one row.
        other: A tensor of shape `(..., K, N)` and the same dtype, or a vector that counts as one
            column.

    Returns:
        A tensor of shape `(..., M, N)`, without the axis that a vector lacks.

    Examples:
        >>> ops.matmul(Tensor([[1.0, 2.0]]), Tensor([3.0, 4.0])).tolist()
        [11.0]
    """
def maximum(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Takes the larger of each pair of elements.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A tensor of the broadcast shape. It holds NaN where either input does.

    Examples:
        >>> ops.maximum(Tensor([1.0, 3.0]), 2).tolist()
        [2.0, 3.0]
    """
def minimum(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Takes the smaller of each pair of elements.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A tensor of the broadcast shape. It holds NaN where either input does.

    Examples:
        >>> ops.minimum(Tensor([1.0, 3.0]), 2).tolist()
        [1.0, 2.0]
    """
def mul(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Multiplies element by element, as `input * other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The products, in the broadcast shape.

    Examples:
        >>> ops.mul(Tensor([1.0, 2.0]), 10).tolist()
        [10.0, 20.0]
    """
def ne(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input != other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.not_equal(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
def neg(input: Tensor) -> Tensor:
    """`-input`."""
def negative(input: Tensor) -> Tensor:
    """`-input`."""
from . import nn as nn
def norm(input: Tensor, p: Any = 'fro', dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The `p`-norm of the elements along some axes, or with "nuc", the nuclear norm of matrices."""
def not_equal(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input != other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.not_equal(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
def npu_gelu(input: Tensor, approximate: Literal['none', 'tanh'] | str = 'none') -> Tensor:
    """`input` times the normal distribution function, exact or approximated by tanh."""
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
from . import optim as optim
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers with these sizes and angles."""
def pow(input: Any, exponent: Any) -> Any:
    """Raises each element to a power, as `input ** exponent` does.

    Args:
        input: A tensor or a number.
        exponent: A tensor or a number that broadcasts with `input`.

    Returns:
        The powers, in the broadcast shape.

    Examples:
        >>> ops.pow(Tensor([2.0, 3.0]), 2).tolist()
        [4.0, 9.0]
    """
def real(input: Tensor) -> Tensor:
    """The real parts."""
def reciprocal(input: Tensor) -> Tensor:
    """Computes `1 / input` for each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> ops.reciprocal(Tensor([2.0, 4.0])).tolist()
        [0.5, 0.25]
    """
def remainder(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The remainder that has the divisor's sign."""
def reshape(input: Tensor, shape: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Arranges the same elements in another shape.

    Args:
        input: A tensor of any shape.
        shape: The new sizes. One of them may be -1, which stands for whatever is left.

    Returns:
        A tensor of that shape. It shares the input's memory where the layout allows.

    Examples:
        >>> ops.reshape(ops.zeros((2, 6)), (3, -1)).shape
        (3, 4)
    """
def rsqrt(input: Tensor) -> Tensor:
    """`1 / sqrt(input)`."""
def scatter(input: Tensor, axis: SupportsIndex = ..., index: Tensor = ..., src: Tensor | _Number = ..., *, dim: SupportsIndex = ..., value: Tensor | _Number = ...) -> Tensor:
    """A copy, in which each element of `src` goes to the place along `axis` of its index."""
def select(input: Tensor, dim: SupportsIndex, index: SupportsIndex) -> Tensor:
    """The slice at one position of an axis, without that axis."""
def sigmoid(input: Tensor) -> Tensor:
    """Computes `1 / (1 + exp(-input))` for each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.sigmoid(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.5   0.731]
    """
def sin(input: Tensor) -> Tensor:
    """The sine."""
def sinc(input: Tensor) -> Tensor:
    """`sin(pi * x) / (pi * x)`, which is 1 at zero."""
def sinh(input: Tensor) -> Tensor:
    """The hyperbolic sine."""
def softmax_ext(input: Tensor, dim: SupportsIndex | None = None, dtype: Any = None) -> Tensor:
    """`exp(x)` in the type `dtype`, scaled to sum to 1 along `dim`.

    By default `dim` is 0 for a rank of 0, 1 or 3, and 1 for any other.
    """
from . import special as special
def sqrt(input: Tensor) -> Tensor:
    """Takes the square root of each element. A negative real number gives NaN.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> ops.sqrt(Tensor([4.0, 9.0])).tolist()
        [2.0, 3.0]
    """
def square(input: Tensor) -> Tensor:
    """Multiplies each element by itself.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.square(Tensor([2.0, -3.0])).tolist()
        [4.0, 9.0]
    """
def tan(input: Tensor) -> Tensor:
    """The tangent."""
def tanh(input: Tensor) -> Tensor:
    """Takes the hyperbolic tangent of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.tanh(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.    0.762]
    """
def tile(input: Tensor, dims: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Repeats a whole tensor along its axes.

    Args:
        input: A tensor of any shape.
        dims: How many times to repeat each of the last axes. Extra counts add leading axes.

    Returns:
        A tensor in which each size is multiplied by its count.

    Examples:
        >>> ops.tile(Tensor([1.0, 2.0]), (2,)).tolist()
        [1.0, 2.0, 1.0, 2.0]
    """
def transpose(input: Tensor, dim0: SupportsIndex, dim1: SupportsIndex) -> Tensor:
    """A view with two axes exchanged."""
def triangular_solve(b: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False) -> tuple[Tensor, Tensor]:
    """The solution of `A @ x = b` for one triangle of `A`, and a copy of `A`."""
def trunc(input: Tensor) -> Tensor:
    """Rounds towards zero."""
def xlogy(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`input * log(other)`, or 0 where `input` is 0 and `other` is not NaN."""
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
