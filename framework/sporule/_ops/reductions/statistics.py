"""Running totals, moments, norms, and statistics of order."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar, Literal

from sporule._core import check
from sporule._core.check import Axes, Real
from sporule._core.tensor import Tensor
from sporule._ops.algebra.decompositions import Svd
from sporule._ops.arrays.sorting import TopK, UniqueWithPad, searchsorted, unique_consecutive
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.promotion import promote
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import always_ordered, larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import absolute, cast, drop_axes, equal, reduce_sum, select
from sporule_compiler.primitives.markers import materialize
from sporule_runtime.dtypes import BOOL, COMPLEX, FLOAT64, FLOATS, INT64, NUMBERS, DType

_FEW_COORDINATES = 32


class CumSum(Operator, dtypes=NUMBERS | COMPLEX, aliases="dim=axis"):
    """Running sums along an axis. With `exclusive`, each leaves out its own element."""

    exclusive: bool = False
    reverse: bool = False

    _neutral: ClassVar[int] = 0

    def compute(self, x: Value, axis: int) -> Value:
        axis = check.axis("axis", axis, x.ndim)
        if not x.ndim:
            return drop_axes(self.compute(primitives.reshape(x, (1,)), 0), [0])
        flipped = [x.ndim - 1] if self.reverse else []
        rows = primitives.flip(primitives.move_axis(x, axis, -1), flipped)
        if self.exclusive:
            rows = primitives.pad_to(rows, (*[0] * (x.ndim - 1), 1), rows.shape, self._neutral)
        totals = (primitives.running_product if self._neutral else primitives.running_sum)(rows)
        return primitives.move_axis(primitives.flip(totals, flipped), -1, axis)


class CumProd(CumSum, dtypes=NUMBERS):
    """Running products along an axis. With `exclusive`, each leaves out its own element."""

    _neutral = 1


@method()
def cumsum(x: Tensor, axis: int | None = None, dtype: Any = None, *, dim: Any = None) -> Tensor:
    """Running sums along an axis, or along the flattened tensor."""
    axis = axis if dim is None else dim
    x = x.to(dtype or (INT64 if x.dtype.numpy == BOOL else x.dtype))
    return CumSum()(x.reshape(x.size), 0) if axis is None else CumSum()(x, axis)


@method()
def cumprod(input: Tensor, dim: int, dtype: Any = None) -> Tensor:
    """Running products along an axis. Integers and bools are multiplied in int64."""
    is_float = input.is_floating_point()
    return CumProd()(input.to(dtype or (input.dtype if is_float else INT64)), dim)


def _axes(x: Value, axis: Axes | None) -> tuple[int, ...]:
    return check.axes("axis", axis, x.ndim)[: x.ndim]


def _root(total: Value, root: Callable[[Value], Value] = primitives.sqrt) -> Value:
    """At zero the gradient is zero, and not NaN."""
    return select(equal(total, 0), 0, root(select(equal(total, 0), 1, total)))


@entry(FLOATS, "var", wide=True, aliases="dim=axis keepdim=keepdims correction=ddof")
def var(
    input: Value, axis: Axes | None = None, ddof: int | bool = 0, keepdims: bool = False
) -> Value:
    """The variance. The sum of the squares is divided by the count less `ddof`."""
    axes = _axes(input, axis)
    centred = input - primitives.reduce_mean(input, axes)
    count = larger(primitives.reduced_count(input, axes) - int(ddof), 0)
    result = reduce_sum(centred * centred, axes) / primitives.constant(count, input.dtype)
    return result if keepdims else drop_axes(result, axes)


@entry(FLOATS, "std", wide=True, aliases="dim=axis keepdim=keepdims correction=ddof")
def std(
    input: Value, axis: Axes | None = None, ddof: int | bool = 0, keepdims: bool = False
) -> Value:
    """The root of `var`."""
    axes = _axes(input, axis)
    size = _long_norm(input - primitives.reduce_mean(input, axes), 2, axes)
    count = larger(primitives.reduced_count(input, axes) - int(ddof), 0)
    result = cast(size / primitives.sqrt(primitives.constant(count, FLOAT64)), input.dtype)
    return result if keepdims else drop_axes(result, axes)


@entry(FLOATS, "logsumexp", wide=True)
def logsumexp(input: Value, dim: Axes, keepdim: bool = False) -> Value:
    """`log(sum(exp(input)))`, without overflow."""
    axes = _axes(input, dim)
    most = primitives.stop_gradient(primitives.reduce_max(input, axes))
    shift = select(absolute(most) < math.inf, most, 0)
    result = primitives.log(reduce_sum(primitives.exp(input - shift), axes)) + shift
    return result if keepdim else drop_axes(result, axes)


def _scale_of(x: Value, axes: Sequence[int], largest: bool = True) -> Value:
    """What to divide by, so that powers neither overflow nor vanish. It cancels in the result."""
    reduce = primitives.reduce_max if largest else primitives.reduce_min
    size = primitives.stop_gradient(reduce(absolute(x), axes))
    return select((size > 0) & (size < math.inf), size, 1)


def _long_norm(x: Value, order: Real, axes: Sequence[int]) -> Value:
    """The norm as a float64, which holds that of any float32."""
    if abs(order) == math.inf or order in (0, 1):
        return cast(_vector_norm(x, order, axes), FLOAT64)
    long = cast(x, FLOAT64)
    if order == 2 and x.dtype != FLOAT64:
        # Its squares fit too, so one pass is enough.
        return _root(reduce_sum(long * long, axes))
    scale = _scale_of(long, axes, order > 0)
    long = long / scale
    if order == 2:
        return _root(reduce_sum(long * long, axes)) * scale
    total = reduce_sum(primitives.power(absolute(long), order), axes)
    return _root(total, lambda total: primitives.power(total, 1 / order)) * scale


def _vector_norm(x: Value, order: Real, axes: Sequence[int]) -> Value:
    if abs(order) == math.inf:
        return (primitives.reduce_max if order > 0 else primitives.reduce_min)(absolute(x), axes)
    if order in (0, 1):
        return reduce_sum(absolute(x) if order else cast(cast(x, BOOL), x.dtype), axes)
    return cast(_long_norm(x, order, axes), x.dtype)


def _matrix_norm(x: Value, order: Real | str, rows: int, columns: int) -> Value:
    if order in (2, -2, "nuc"):
        others = [axis for axis in range(x.ndim) if axis not in (rows, columns)]
        (values, *_) = Svd().compute(primitives.transpose(x, [*others, rows, columns]))
        kind = 1 if isinstance(order, str) else order * math.inf
        kept = [size if axis in others else 1 for axis, size in enumerate(x.shape)]
        return primitives.reshape(_vector_norm(values, kind, [len(others)]), kept)
    if isinstance(order, str) or abs(order) not in (1, math.inf):
        check.refuse("ord", "'fro', 'nuc', ±1, ±2 or ±inf for a matrix", order)
    summed, compared = (rows, columns) if abs(order) == 1 else (columns, rows)
    return _vector_norm(_vector_norm(x, 1, [summed]), order * math.inf, [compared])


@entry(FLOATS, "norm")
def norm(
    A: Value,
    ord: Real | Literal["fro", "nuc"] | None = None,
    dim: Axes | None = None,
    keepdim: bool = False,
    dtype: DType | None = None,
) -> Value:
    """Computes the norm of vectors or, over two axes, of matrices.

    Args:
        A: A tensor of any shape.
        ord: The order of the norm: a number or, for matrices, "fro" or "nuc". By default it is the
            root of the sum of the squares.
        dim: The axis of the vectors or the two axes of the matrices, by default all axes.
        keepdim: If True, each of those axes stays with size 1.
        dtype: The float dtype to convert `A` to first.

    Returns:
        The norms, in the shape of `A` without those axes.

    Examples:
        >>> ops.norm(Tensor([3.0, 4.0])).tolist()
        5.0
    """
    dtype = dtype or A.dtype
    check.dtype("dtype", dtype, FLOATS)
    x, axes = primitives.widen(cast(A, dtype)), _axes(A, dim)
    if ord is None or (ord == "fro" and len(axes) == 2):
        result = _vector_norm(x, 2, axes)
    elif len(axes) == 2:
        ordered = [axis % x.ndim for axis in dim] if isinstance(dim, tuple) else axes
        result = _matrix_norm(x, ord, *ordered)
    elif isinstance(ord, str) or len(axes) > 2:
        check.refuse("ord", f"a norm for {len(axes)} axes", ord)
    else:
        result = _vector_norm(x, ord, axes)
    return cast(result if keepdim else drop_axes(result, axes), dtype)


class LpNorm(Operator, dtypes=FLOATS, wide=True):
    """The `p`-norm along some axes, but at least `epsilon`."""

    axis: Axes
    p: int = 2
    keep_dims: bool = False
    epsilon: float = 1e-12

    def compute(self, input: Value) -> Value:
        axes = _axes(input, self.axis)
        result = primitives.maximum(_vector_norm(input, self.p, axes), self.epsilon)
        return result if self.keep_dims else drop_axes(result, axes)


class L2Normalize(Operator, dtypes=FLOATS, wide=True):
    """Scales vectors to length 1, by computing `x / sqrt(max(sum(x * x), epsilon))`.

    Attributes:
        axis: The axis that the vectors lie along.
        epsilon: The least squared length to divide by.

    Args:
        x: A float tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> print(ops.L2Normalize()(Tensor([3.0, 4.0])))
        [0.6 0.8]
    """

    axis: Axes = 0
    epsilon: float = 1e-4

    def compute(self, x: Value) -> Value:
        size = _long_norm(x, 2, _axes(x, self.axis))
        size = primitives.maximum(size, math.sqrt(max(self.epsilon, 0)))
        return cast(cast(x, FLOAT64) / size, x.dtype)


def _sum_of_squares(x: Value) -> Value:
    return primitives.reshape(reduce_sum(x * x, range(x.ndim)), ())


class L2Loss(Operator, dtypes=FLOATS, wide=True):
    """Half the sum of the squares."""

    def compute(self, input_x: Value) -> Value:
        return _sum_of_squares(input_x) * 0.5


class SquareSumAll(Operator, dtypes=FLOATS, wide=True):
    """The sum of the squares of each of two tensors."""

    def compute(self, x: Value, y: Value) -> tuple[Value, Value]:
        return _sum_of_squares(x), _sum_of_squares(check.shaped("y", y, x.shape))


def _scaled(x: Value, factor: Value) -> Value:
    wide = primitives.widen(x)
    return cast(wide * cast(factor, wide.dtype), x.dtype)


class Renorm(Operator, dtypes=FLOATS, wide=True):
    """Scales down each slice along `dim` whose `p`-norm is above `maxnorm`."""

    p: check.Positive
    dim: int
    maxnorm: check.NotNegative

    def compute(self, x: Value) -> Value:
        kept = check.axis("dim", self.dim, x.ndim)
        size = _long_norm(x, self.p, [axis for axis in range(x.ndim) if axis != kept])
        return _scaled(x, select(size > self.maxnorm, self.maxnorm / (size + 1e-7), 1))


@method()
def renorm(input: Tensor, p: float, axis: int, maxnorm: float) -> Tensor:
    """Scales down each slice along `axis` whose `p`-norm is above `maxnorm`."""
    return Renorm(p, axis, maxnorm)(input)


def _with_axis(x: Value, axis: int) -> Value:
    """`x` with a new axis of size 1, which is counted from the result's end."""
    at = x.ndim + 1 + axis
    return primitives.reshape(x, (*x.shape[:at], 1, *x.shape[at:]))


class Cdist(Operator, dtypes=FLOATS, wide=True):
    """The `p`-norm of the difference of each row of `x1` and each of `x2`."""

    p: Annotated[float, check.NOT_NEGATIVE] = 2.0

    def compute(self, x1: Value, x2: Value) -> Value:
        check.rank("x1", x1, 2)
        check.rank("x2", x2, 2)
        x2 = check.shaped("x2", x2, (*x2.shape[:-1], x1.shape[-1]))
        left, right, axis = _with_axis(x1, -2), _with_axis(x2, -3), -1
        # A point's few coordinates would leave lanes idle, so a vector holds several points.
        if always_ordered(x1.shape[-1], _FEW_COORDINATES):
            columns = materialize(primitives.swap_last_axes(x2))
            left, right, axis = _with_axis(x1, -1), _with_axis(columns, -3), -2
        gaps = left - right
        return drop_axes(_vector_norm(gaps, self.p, [gaps.ndim + axis]), [gaps.ndim + axis])


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm of the difference of each row of `x1` and each of `x2`."""
    return Cdist(p)(x1, x2)


@entry(FLOATS, wide=True)
def cosine_similarity(x1: Value, x2: Value, dim: int = 1, eps: Real = 1e-8) -> Value:
    """The dot product along `dim`, over the product of the norms or else `eps`."""
    check.same_dtype(x1=x1, x2=x2)
    shape = primitives.broadcast_shapes(x1.shape, x2.shape)
    x1, x2 = (primitives.broadcast_to(x, shape) for x in (x1, x2))
    axes = _axes(x1, dim)
    dtype, least = x1.dtype, primitives.constant(eps, FLOAT64)
    if dtype == FLOAT64:
        scales = _scale_of(x1, axes), _scale_of(x2, axes)
        x1, x2, least = x1 / scales[0], x2 / scales[1], least / scales[0] / scales[1]
    sizes = primitives.maximum(_long_norm(x1, 2, axes) * _long_norm(x2, 2, axes), least)
    products = reduce_sum(cast(x1, FLOAT64) * cast(x2, FLOAT64), axes)
    return cast(drop_axes(products / sizes, axes), dtype)


@entry(FLOATS, wide=True)
def _clip_by_norm(x: Value, clip_norm: Operand, axis: Axes | None) -> Value:
    limit = cast(clip_norm, FLOAT64)
    return _scaled(x, limit / primitives.maximum(_long_norm(x, 2, _axes(x, axis)), limit))


def _joint_norm(tensors: Sequence[Value], order: Real) -> Value:
    """The norm of the tensors' norms, as a float64."""
    wide = list(map(primitives.widen, tensors))
    if order == 2 and all(x.dtype != FLOAT64 for x in wide):
        first, *others = (_sum_of_squares(cast(x, FLOAT64)) for x in wide)
        return _root(sum(others, first))
    norms = [primitives.reshape(_long_norm(x, order, range(x.ndim)), (1,)) for x in wide]
    return drop_axes(_long_norm(primitives.concatenate(norms, 0), order, [0]), [0])


@entry(FLOATS)
def _clip_together(x: Sequence[Value], clip_norm: Operand) -> list[Value]:
    limit = cast(check.scalar("clip_norm", clip_norm), FLOAT64)
    scale = limit / primitives.maximum(_joint_norm(x, 2), limit)
    return [_scaled(item, scale) for item in x]


@check.arguments
def clip_by_global_norm(x: Any, clip_norm: Any = 1.0, use_norm: None = None) -> Any:
    """Scales tensors by one factor, so that the norm of all their elements is at most `clip_norm`.

    Args:
        x: A tuple or list of float tensors, such as a network's gradients.
        clip_norm: The largest Euclidean norm to allow.
        use_norm: It must be None.

    Returns:
        The scaled tensors, each in its own shape and dtype.

    Examples:
        >>> clipped = ops.clip_by_global_norm([Tensor([3.0]), Tensor([4.0])], 2.5)
        >>> [part.tolist() for part in clipped]
        [[1.5], [2.0]]
    """
    if isinstance(clip_norm, int | float):
        clip_norm = float(check.convert("clip_norm", clip_norm, check.Positive))
    return (
        _clip_together([x], clip_norm)[0] if isinstance(x, Tensor) else _clip_together(x, clip_norm)
    )


@entry(FLOATS)
def _clip_to_norm(
    x: Sequence[Value], max_norm: Operand, norm_type: Real, error_if_nonfinite: bool
) -> list[Value]:
    total = _joint_norm(x, norm_type)
    if error_if_nonfinite:
        fault = primitives.runtime_assert(total < math.inf, "the total norm must be finite.")
        total = total + cast(fault, total.dtype)
    limit = cast(check.scalar("max_norm", max_norm), total.dtype)
    scale = primitives.minimum(limit / (total + 1e-6), 1)
    return [_scaled(item, scale) for item in x]


def clip_by_norm(
    x: Any, max_norm: Any, norm_type: float = 2.0, error_if_nonfinite: bool = False
) -> Any:
    """Scales tensors alike, so that the norm of all their elements is at most `max_norm`."""
    is_alone = isinstance(x, Tensor)
    clipped = _clip_to_norm([x] if is_alone else x, max_norm, norm_type, error_if_nonfinite)
    return clipped[0] if is_alone else clipped


@method()
def top_k(input_x: Tensor, k: Any, sorted: bool = True) -> Any:
    """The `k` largest elements along the last axis, always in order, and where each came from."""
    return TopK(sorted)(input_x, k)


@method()
def unique_with_pad(x: Tensor, pad_num: Any) -> Any:
    """`unique`, with the distinct elements padded to the input's length."""
    return UniqueWithPad()(x, pad_num)


class UniqueConsecutive(Operator):
    """The first of each run of equal elements or slices, each one's run, and the runs' lengths.

    Of the last two, one that is not asked for is a scalar zero.
    """

    return_inverse: bool = False
    return_counts: bool = False
    dim: int | None = None

    def compute(self, input: Value) -> list[Value]:
        firsts, runs, lengths = unique_consecutive(input, True, True, self.dim)
        zero = primitives.constant(0, INT64)
        return [
            firsts,
            runs if self.return_inverse else zero,
            lengths if self.return_counts else zero,
        ]


@method("unique")
@check.arguments
def _unique(
    self: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`, always in ascending order.

    Also, where asked for, the place of each element among them and how often each occurs.
    """
    axis = 0 if dim is None else check.axis("dim", dim, self.ndim)
    x = self.ravel() if dim is None else self
    keys = x.movedim(axis, 0).flatten(1).unbind(1) if x.ndim > 1 else (x,)
    # The sort is stable, so sorting by the last key first orders the slices as words are ordered.
    order = keys[-1].argsort()
    for key in reversed(keys[:-1]):
        order = order[key[order].argsort()]
    found, runs, counts = unique_consecutive(x.gather(order, axis), True, True, axis)
    extras = [counts] if return_counts else []
    if return_inverse:
        inverse = runs[order.argsort()]
        extras.insert(0, inverse.reshape(self.shape) if dim is None else inverse)
    return (found, *extras) if extras else found


@method("searchsorted")
@check.arguments
def _searchsorted(
    self: Tensor, v: Any, side: Literal["left", "right"] = "left", sorter: Tensor | None = None
) -> Tensor:
    """Where each of `v` would go in this vector, which is sorted or which `sorter` sorts."""
    ordered = self if sorter is None else self.gather_elements(-1, sorter)
    # Python's floats have 64 bits, which a table of float64 needs.
    values = (
        v if isinstance(v, Tensor) else Tensor(v, FLOAT64 if self.dtype.numpy == FLOAT64 else None)
    )
    dtype = promote(ordered.dtype.numpy, values.dtype.numpy)
    return searchsorted(ordered.to(dtype), values.to(dtype), out_int32=True, right=side == "right")
