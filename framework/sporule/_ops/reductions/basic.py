"""Sums, means and extremes along axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.check import Axes
from sporule._core.tensor import Tensor, named
from sporule._ops.arrays.shapes import zeros_like
from sporule._ops.elementwise.arithmetic import TruncateDiv, maximum, minimum, select
from sporule._ops.operator import Operator
from sporule._ops.reductions.statistics import _vector_norm
from sporule._ops.spellings import method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import cast
from sporule_runtime.dtypes import ANY, BOOL, COMPLEX, FLOATS, INT32, INT64, NUMBERS


class _Reduction(Operator, aliases="dim=axis"):
    """The empty tuple of axes, like None, means all of them."""

    keep_dims: bool = False

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        raise NotImplementedError

    def compute(self, x: Value, axis: Axes | None = ()) -> Value:
        axes = check.axes("axis", axis, x.ndim)[: x.ndim]
        reduced = self.reduce(x, axes)
        return reduced if self.keep_dims else primitives.drop_axes(reduced, axes)


class ReduceSum(_Reduction, dtypes=ANY):
    """Sums the elements along some axes.

    Attributes:
        keep_dims: If True, each reduced axis stays with size 1. Otherwise it is removed.
        skip_mode: If True, the empty tuple of axes means none of them, so nothing is summed.

    Args:
        x: A tensor of any shape.
        axis: An axis or a tuple of axes. None and the empty tuple mean all of them.

    Returns:
        The sums, in the dtype of `x`.

    Examples:
        >>> ops.ReduceSum()(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1).tolist()
        [3.0, 7.0]
    """

    skip_mode: bool = False

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        return primitives.reduce_sum(x, axes)

    def compute(self, x: Value, axis: Axes | None = ()) -> Value:
        return x if self.skip_mode and axis == () else super().compute(x, axis)


class ReduceMean(_Reduction, dtypes=NUMBERS | COMPLEX):
    """Averages the elements along some axes.

    Attributes:
        keep_dims: If True, each reduced axis stays with size 1. Otherwise it is removed.

    Args:
        x: A tensor of any shape.
        axis: An axis or a tuple of axes. None and the empty tuple mean all of them.

    Returns:
        The means, in the dtype of `x`. The mean of integers is rounded towards zero.

    Examples:
        >>> ops.ReduceMean(keep_dims=True)(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1).tolist()
        [[1.5], [3.5]]
    """

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        if x.dtype in FLOATS | COMPLEX:
            return primitives.reduce_mean(x, axes)
        total = primitives.reduce_sum(cast(x, INT64), axes)
        count = primitives.constant(primitives.reduced_count(x, axes), INT64)
        return cast(TruncateDiv().compute(total, count), x.dtype)


class ReduceMax(_Reduction):
    """Finds the largest element along some axes.

    Attributes:
        keep_dims: If True, each reduced axis stays with size 1. Otherwise it is removed.

    Args:
        x: A tensor of any shape.
        axis: An axis or a tuple of axes. None and the empty tuple mean all of them.

    Returns:
        The largest elements, in the dtype of `x`. A NaN counts as the largest.

    Examples:
        >>> ops.ReduceMax()(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1).tolist()
        [2.0, 4.0]
    """

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        primitives.require_elements(x, axes)
        return primitives.reduce_max(x, axes)


class ReduceMin(_Reduction):
    """The smallest element along some axes. NaN propagates."""

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        primitives.require_elements(x, axes)
        return primitives.reduce_min(x, axes)


class ReduceProd(_Reduction, dtypes=NUMBERS):
    """The product along some axes."""

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        return primitives.reduce_product(x, axes)


class EuclideanNorm(_Reduction, dtypes=FLOATS, wide=True):
    """The root of the sum of the squares along some axes."""

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        return _vector_norm(x, 2, axes)


class ReduceAny(_Reduction):
    """Whether any element along some axes is other than zero."""

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        return primitives.reduce_max(cast(x, BOOL), axes)


class ReduceAll(_Reduction):
    """Whether all elements along some axes are other than zero."""

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        return primitives.reduce_min(cast(x, BOOL), axes)


class Argmax(Operator):
    """Finds the position of the first NaN, or else of the first largest element.

    Attributes:
        axis: The axis to search along.
        output_type: The dtype of the result, which is int32 or int64.

    Args:
        x: A tensor of any shape.

    Returns:
        The positions, in the shape of `x` without `axis`.

    Examples:
        >>> ops.Argmax()(Tensor([[1.0, 2.0], [4.0, 3.0]])).tolist()
        [1, 0]
    """

    axis: int = -1
    output_type: public.Type = public.int32

    _largest: ClassVar[bool] = True

    def _validate(self) -> None:
        if self.output_type.numpy not in (INT32, INT64):
            check.refuse("output_type", "int32 or int64", str(self.output_type.numpy))

    def compute(self, x: Value) -> Value:
        x = x if x.ndim else primitives.reshape(x, (1,))
        axes = [check.axis("axis", self.axis, x.ndim)]
        found = primitives.arg_extreme(x, axes, self._largest, self.output_type.numpy)
        return primitives.drop_axes(found, axes)


class Argmin(Argmax):
    """The position of the first NaN, or else of the first smallest element."""

    _largest = False


class ArgMaxWithValue(Operator):
    """Finds the largest element along an axis, and its position.

    Attributes:
        axis: The axis to search along.
        keep_dims: If True, that axis stays in the results with size 1.

    Args:
        x: A tensor of any shape.

    Returns:
        The int64 positions and then the elements, both in the shape of `x` without `axis`.

    Examples:
        >>> positions, values = ops.ArgMaxWithValue(1)(Tensor([[1.0, 2.0], [4.0, 3.0]]))
        >>> positions.tolist(), values.tolist()
        ([1, 0], [2.0, 4.0])
    """

    axis: int = 0
    keep_dims: bool = False

    _largest: ClassVar[bool] = True

    def compute(self, x: Value) -> tuple[Value, Value]:
        rows = x if x.ndim else primitives.reshape(x, (1,))
        axes = (check.axis("axis", self.axis, x.ndim),)
        found = primitives.arg_extreme(rows, axes, self._largest, INT64)

        def to_winner(grad: Value, out: Value, rows: Value, found: Value) -> Gradients:
            wins = primitives.equal(primitives.iota(rows.shape, axes), found)
            return primitives.select(wins, grad, 0), None

        best = (primitives.reduce_max if self._largest else primitives.reduce_min)(rows, axes)
        best = primitives.with_gradient(to_winner, best, rows, found)
        dropped = () if self.keep_dims and x.ndim else axes
        return primitives.drop_axes(found, dropped), primitives.drop_axes(best, dropped)


class ArgMinWithValue(ArgMaxWithValue):
    """The position of the smallest element along an axis, and that element."""

    _largest = False


def _either(first: Any, second: Any) -> Any:
    """MindSpore has two spellings for many arguments."""
    return first if second is None else second


def _pointer_to(kind: type[Operator]) -> str:
    """The docstring of a function that runs this op, with other arguments than the op's own."""
    summary = (kind.__doc__ or "").partition("\n")[0]
    return f"{summary} See `ops.{kind.__name__}`."


def _spelling(kind: type[_Reduction], *methods: str) -> Callable[..., Tensor]:
    def reduce(
        input: Tensor,
        axis: Any = None,
        keep_dims: bool = False,
        dtype: Any = None,
        *,
        keepdims: bool | None = None,
        dim: Any = None,
        keepdim: bool | None = None,
    ) -> Tensor:
        keeps = _either(_either(keep_dims, keepdims), keepdim)
        return kind(keeps)(input if dtype is None else input.to(dtype), _either(axis, dim))

    reduce.__doc__ = _pointer_to(kind)
    return method(*methods)(reduce) if methods else reduce


def _bounded(name: str, kind: type[_Reduction], pair: Callable[..., Any]) -> Callable[..., Tensor]:
    along = named(name, _spelling(kind))

    @method(name)
    def bounded(
        input: Tensor, *args: Any, initial: Any = None, where: Tensor | None = None, **options: Any
    ) -> Tensor:
        """The extreme along some axes, among `initial` and the elements that `where` picks."""
        found = along(_picked(name, input, initial, where), *args, **options)
        return found if initial is None else pair(found, initial)

    return bounded


def _picked(name: str, input: Tensor, initial: Any, where: Tensor | None) -> Tensor:
    if where is None:
        return input
    if initial is None:
        raise ValueError(f"For '{name}', 'where' needs an 'initial'.")
    return select(where, input, initial)


reduce_sum = _spelling(ReduceSum)
mean = reduce_mean = _spelling(ReduceMean, "mean")
amax = reduce_max = _bounded("amax", ReduceMax, maximum)
amin = reduce_min = _bounded("amin", ReduceMin, minimum)
prod = reduce_prod = _spelling(ReduceProd, "prod")
any = _spelling(ReduceAny, "any")
all = _spelling(ReduceAll, "all")


def sum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """Integers and bools are summed in int64, unless `dtype` says otherwise."""
    if dtype is None and isinstance(input, Tensor) and input.dtype.numpy not in FLOATS | COMPLEX:
        dtype = public.uint64 if input.dtype is public.uint64 else public.int64
    return ReduceSum(keepdim)(input if dtype is None else input.to(dtype), dim)


@method("sum")
def _sum(
    self: Tensor,
    axis: Any = None,
    dtype: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    *,
    dim: Any = None,
    keepdim: bool | None = None,
) -> Tensor:
    """Sums the elements along some axes.

    Args:
        axis: An axis or a tuple of axes, by default all of them. `dim` means the same.
        dtype: The dtype to sum in. By default, integers and bools are summed in 64 bits.
        keepdims: If True, each summed axis stays with size 1. `keepdim` means the same.
        initial: A number to add to each sum.

    Returns:
        The sums, in the shape of this tensor without those axes.

    Examples:
        >>> Tensor([[1.0, 2.0], [3.0, 4.0]]).sum(1).tolist()
        [3.0, 7.0]
    """
    if isinstance(dtype, bool):
        dtype, keepdims = None, dtype
    total = sum(self, _either(axis, dim), _either(keepdims, keepdim), dtype=dtype)
    return total if initial is None else total + initial


def _position(kind: type[Argmax], name: str, dtype: public.Type) -> Callable[..., Tensor]:
    def position(
        input: Tensor,
        dim: int | None = None,
        keepdim: bool = False,
        *,
        axis: int | None = None,
        keepdims: bool | None = None,
    ) -> Tensor:
        axis, keeps = _either(dim, axis), _either(keepdim, keepdims)
        if axis is None:
            return kind(0, dtype)(input.reshape(input.size))
        found: Tensor = kind(axis, dtype)(input)
        return found.expand_dims(axis) if keeps and input.ndim else found

    position.__doc__ = f"{_pointer_to(kind)} With no axis, the input is flattened first."
    return method(name)(position)


# The two types are MindSpore's.
argmax = _position(Argmax, "argmax", public.int64)
argmin = _position(Argmin, "argmin", public.int32)


def _extreme(
    name: str, kind: type[ArgMaxWithValue], values: Callable[..., Tensor], pair: Callable[..., Any]
) -> Callable[..., Any]:
    def function(
        input: Tensor,
        axis: int | None = None,
        keepdims: bool = False,
        *,
        initial: Any = None,
        where: Tensor | None = None,
    ) -> Any:
        """The extreme values, and where they are. With no axis, the position is given as 0."""
        input = _picked(name, input, initial, where)
        if axis is None:
            best = values(input, None, keepdims)
            found = zeros_like(best, dtype=public.int64)
        else:
            found, best = kind(axis, keepdims)(input)
        return best if initial is None else pair(best, initial), found

    @method(name)
    def extreme(
        self: Tensor,
        axis: Any = None,
        keepdims: bool = False,
        *,
        initial: Any = None,
        where: Tensor | None = None,
        return_indices: bool = False,
        dim: int | None = None,
        keepdim: bool | None = None,
    ) -> Any:
        """The values. With `dim` or `return_indices`, also where they are."""
        arguments = self, _either(axis, dim), _either(keepdims, keepdim)
        if not return_indices and dim is None:
            return values(*arguments, initial=initial, where=where)
        best, found = function(*arguments, initial=initial, where=where)
        if arguments[1] is None:
            position = argmax if kind._largest else argmin
            found = position(_picked(name, self, initial, where)).to(public.int64)
        return best, found

    return function


max = _extreme("max", ArgMaxWithValue, amax, maximum)
min = _extreme("min", ArgMinWithValue, amin, minimum)


@method("argmax_with_value")
def _argmax_with_value(self: Tensor, axis: int | None = 0, keep_dims: bool = False) -> Any:
    """The largest elements along an axis, and where they are."""
    return max(self, axis, keep_dims)


@method("argmin_with_value")
def _argmin_with_value(self: Tensor, axis: int | None = 0, keep_dims: bool = False) -> Any:
    """The smallest elements along an axis, and where they are."""
    return min(self, axis, keep_dims)
