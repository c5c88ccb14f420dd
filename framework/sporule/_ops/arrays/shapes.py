"""Ops that change a tensor's shape or type, cut it up, or join it to others."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.assumptions import assumed
from sporule._core.check import Axes, Count, Size, Sizes
from sporule._core.numbers import kind_of
from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator, fixed
from sporule._ops.promotion import exact_dtype, promote
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate, require
from sporule_compiler.ir.dimensions import larger, product, smaller
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import replaced
from sporule_runtime.dtypes import ANY, FLOAT32, INT64, DType


class Cast(Operator, dtypes=ANY):
    """Converts a tensor to another dtype. A float becomes an integer by rounding towards zero.

    Args:
        x: The tensor or Python number to convert.
        dst_type: The dtype of the result.

    Returns:
        A new tensor with the shape of `x`.

    Examples:
        >>> ops.cast(Tensor([1.5, -2.5]), ms.int32).tolist()
        [1, -2]
    """

    _follows_precision = False

    def __call__(self, x: Any, dst_type: Any) -> Any:
        return fill(dst_type, (), x) if kind_of(x) else super().__call__(x, dst_type)

    def compute(self, x: Value, dst_type: DType) -> Value:
        return primitives.cast(x, dst_type)


class Identity(Operator, dtypes=ANY):
    """Copies a tensor.

    Args:
        input_x: A tensor of any shape.

    Returns:
        A tensor with the same elements, in new memory that is in row-major order.

    Examples:
        >>> ops.identity(Tensor([1.0, 2.0])).tolist()
        [1.0, 2.0]
    """

    def compute(self, input_x: Value) -> Value:
        return input_x


class _Alias(Operator, views=True):
    def compute(self, x: Value) -> Value:
        return primitives.alias(x)


class Reshape(Operator, views=True):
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

    def compute(self, input: Value, shape: Sizes) -> Value:
        if any(isinstance(size, int) and size < -1 for size in shape) or shape.count(-1) > 1:
            check.refuse("shape", "made of sizes, with at most one -1", shape)
        if -1 in shape:
            known = -product(shape)
            template = "the shape {} cannot be cut into {}."
            message = ErrorTemplate(template, input.shape, shape)
            require(known, "!=", message)
            require(input.size % known, "==", message)
            shape = replaced(shape, shape.index(-1), input.size // known)
        elif state.trace and any(map(state.trace.may_be_negative, shape)):
            # A size that comes from data may turn out to be the -1.
            require(1 + sum(smaller(size, 0) for size in shape), ">=", _bad_shape(shape))
            rest = input.size // larger(product(larger(size, -size) for size in shape), 1)
            shape = tuple(larger(larger(size, 0) - smaller(size, 0) * rest, 0) for size in shape)
        check.sizes("shape", shape)
        return primitives.reshape(input, shape)


def _bad_shape(shape: Sizes) -> ErrorTemplate:
    return ErrorTemplate("'shape' must be made of sizes, with at most one -1, but got {}.", shape)


class Flatten(Operator, views=True):
    """Keeps the first axis and merges all the others into one.

    Args:
        x: A tensor of shape `(N, ...)`.

    Returns:
        A matrix with `N` rows.

    Examples:
        >>> ops.Flatten()(ops.zeros((2, 3, 4))).shape
        (2, 12)
    """

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 1)
        return primitives.reshape(x, (x.shape[0], product(x.shape[1:])))


class ExpandDims(Operator, views=True, aliases="dim=axis"):
    """Inserts an axis of size 1.

    Args:
        input_x: A tensor of any shape.
        axis: The position of the new axis in the result. A negative one counts from the end.

    Returns:
        A view of the input with one more axis.

    Examples:
        >>> ops.expand_dims(ops.zeros((2, 3)), -1).shape
        (2, 3, 1)
    """

    def compute(self, input_x: Value, axis: int) -> Value:
        shape, axis = input_x.shape, check.axis("axis", axis, input_x.ndim + 1)
        return primitives.reshape(input_x, (*shape[:axis], 1, *shape[axis:]))


class Squeeze(Operator, views=True):
    """Removes axes of size 1.

    Attributes:
        axis: The axes to remove, by default all of size 1. An axis of another size stays.

    Args:
        x: A tensor of any shape.

    Returns:
        A view of the input without those axes.

    Examples:
        >>> ops.Squeeze(0)(ops.zeros((1, 3, 1))).shape
        (3, 1)
    """

    axis: Axes = ()

    def compute(self, x: Value) -> Value:
        assert state.trace is not None
        number, chosen = state.trace.number, check.axes("axis", self.axis, x.ndim)[: x.ndim]
        return primitives.drop_axes(
            x, [axis for axis in chosen if assumed(number(x.shape[axis]) == 1)]
        )


class Transpose(Operator, views=True):
    """Reorders the axes of a tensor.

    Args:
        x: A tensor of any shape.
        perm: A tuple that names each axis of `x` once.

    Returns:
        A view whose axis `i` is axis `perm[i]` of the input.

    Examples:
        >>> ops.transpose(ops.zeros((2, 3, 4)), (2, 0, 1)).shape
        (4, 2, 3)
    """

    def compute(self, x: Value, perm: tuple[int, ...]) -> Value:
        order = [check.axis("perm", axis, x.ndim) for axis in perm]
        if sorted(order) != list(range(x.ndim)):
            check.refuse("perm", f"an order of all {x.ndim} axes", perm)
        return primitives.transpose(x, order)


class BroadcastTo(Operator, dtypes=ANY):
    """Repeats axes of size 1, and adds leading axes, to reach a shape.

    Attributes:
        shape: The shape of the result. A size of -1 keeps that of the input.

    Args:
        x: A tensor that broadcasts to `shape`.

    Returns:
        A new tensor of that shape.

    Examples:
        >>> ops.BroadcastTo((2, -1))(Tensor([1.0, 2.0])).tolist()
        [[1.0, 2.0], [1.0, 2.0]]
    """

    shape: Sizes

    def compute(self, x: Value) -> Value:
        extra = len(self.shape) - x.ndim
        shape = tuple(
            x.shape[axis - extra] if size == -1 and axis >= extra >= 0 else size
            for axis, size in enumerate(self.shape)
        )
        check.sizes("shape", shape)
        return primitives.broadcast_to(x, shape)


class Split(Operator, views=True):
    """Cuts a tensor into equal parts along an axis.

    Attributes:
        axis: The axis to cut.
        output_num: The number of parts, which must divide the size of that axis.

    Args:
        x: A tensor with at least one axis.

    Returns:
        A tuple of `output_num` views of the input.

    Examples:
        >>> [part.shape for part in ops.Split(1, 2)(ops.zeros((2, 6)))]
        [(2, 3), (2, 3)]
    """

    axis: int = 0
    output_num: Count = 1

    def compute(self, x: Value) -> list[Value]:
        check.rank("x", x, 1)
        axis, count = check.axis("axis", self.axis, x.ndim), self.output_num
        template = f"axis {axis} of the shape {{}} cannot be cut into {count} equal parts."
        require(x.shape[axis] % count, "==", ErrorTemplate(template, x.shape))
        return primitives.split(x, axis, [x.shape[axis] // count] * count)


class Concat(Operator, dtypes=ANY):
    """Joins tensors along an axis that they already have.

    Attributes:
        axis: The axis to join along.

    Args:
        tensors: A tuple or list of tensors of one dtype, whose shapes differ only along `axis`.

    Returns:
        A tensor whose size along `axis` is the sum of theirs.

    Examples:
        >>> ops.Concat(0)([Tensor([1.0, 2.0]), Tensor([3.0])]).tolist()
        [1.0, 2.0, 3.0]
    """

    axis: int = 0

    def compute(self, tensors: Sequence[Value]) -> Value:
        check.rank("tensors", tensors[0], 1)
        for tensor in tensors:
            check.same_dtype(**{"tensors[0]": tensors[0], "tensors": tensor})
        return primitives.concatenate(tensors, check.axis("axis", self.axis, tensors[0].ndim))


class Stack(Concat):
    """Joins tensors along a new axis.

    Attributes:
        axis: The position of the new axis in the result.

    Args:
        tensors: A tuple or list of tensors of one shape and dtype.

    Returns:
        A tensor with one more axis, whose size is the number of tensors.

    Examples:
        >>> ops.Stack(0)([Tensor([1.0, 2.0]), Tensor([3.0, 4.0])]).tolist()
        [[1.0, 2.0], [3.0, 4.0]]
    """

    def compute(self, tensors: Sequence[Value]) -> Value:
        return super().compute([ExpandDims().compute(tensor, self.axis) for tensor in tensors])


class Fill(Operator, dtypes=ANY):
    """Makes a tensor in which every element has the same value.

    Args:
        type: The dtype of the result.
        shape: The shape of the result.
        value: A number, or a tensor with no axes.

    Returns:
        A new tensor of that shape and dtype.

    Examples:
        >>> ops.fill(ms.float32, (2,), 7).tolist()
        [7.0, 7.0]
    """

    def compute(self, type: DType, shape: Sizes | Size, value: Operand) -> Value:
        shape = shape if isinstance(shape, tuple) else (shape,)
        check.sizes("shape", shape)
        return primitives.broadcast_to(primitives.cast(value, type), shape)

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return exact_dtype(operands["value"])


class FillV2(Operator, dtypes=ANY):
    """A tensor of one value, in that value's type."""

    def compute(self, shape: Sizes, value: Value) -> Value:
        check.rank("value", value, 0, 0)
        return Fill().compute(value.dtype, shape, value)


class Zeros(Operator):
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

    def compute(self, size: Sizes | Size, dtype: DType | None = None) -> Value:
        return Fill().compute(dtype or FLOAT32, size, primitives.constant(0, FLOAT32))


class Ones(Operator):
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

    def compute(self, shape: Sizes | Size, dtype: DType | None = None) -> Value:
        return Fill().compute(dtype or FLOAT32, shape, primitives.constant(1, FLOAT32))


class ZerosLike(Operator, dtypes=ANY):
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

    def compute(self, input: Value, dtype: DType | None = None) -> Value:
        return primitives.full(input.shape, 0, dtype or input.dtype)


class OnesLike(Operator, dtypes=ANY):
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

    def compute(self, input: Value, dtype: DType | None = None) -> Value:
        return primitives.full(input.shape, 1, dtype or input.dtype)


class TensorShape(Operator, dtypes=ANY):
    """The shape, as a tensor."""

    def compute(self, input_x: Value) -> Value:
        sizes = [primitives.reshape(primitives.constant(n, INT64), (1,)) for n in input_x.shape]
        return primitives.concatenate(sizes, 0) if sizes else primitives.full((0,), 0, INT64)


class DynamicShape(TensorShape):
    """An older name. The only `dtype` is 9, which is MindSpore's number for int64."""

    dtype: Annotated[int, check.only(9)] = 9


class Shape(Operator):
    """Gives the shape of a tensor as a tuple. See `ops.shape`."""

    def __call__(self, input_x: Tensor) -> tuple[Any, ...]:
        return shape(input_x)


@check.arguments
def shape(input_x: Tensor) -> tuple[Any, ...]:
    """Gives the shape of a tensor.

    Args:
        input_x: A tensor of any shape.

    Returns:
        A tuple with the size of each axis.

    Examples:
        >>> ops.shape(ops.zeros((2, 3)))
        (2, 3)
    """
    return input_x.shape


shape_ = shape
cast = function_of(Cast())
identity = deepcopy = function_of(Identity(), "copy", "clone")
dyn_shape = function_of(TensorShape())
reshape = reshape_ = function_of(Reshape())
transpose = permute = function_of(Transpose())
expand_dims = unsqueeze = function_of(ExpandDims(), "expand_dims", "unsqueeze")
fill = function_of(Fill())
zeros = function_of(Zeros())
ones = function_of(Ones())
zeros_like = function_of(ZerosLike())
ones_like = function_of(OnesLike())
_alias = function_of(_Alias())


def _unpacked(given: tuple[Any, ...], by_keyword: Any = None) -> Any:
    """`f(2, 3)`, `f((2, 3))` and `f(shape=(2, 3))` mean the same."""
    if by_keyword is not None:
        if given:
            raise TypeError(f"{given} is given by position, and {by_keyword} by keyword too.")
        given = (by_keyword,)
    if len(given) == 1 and type(given[0]) is tuple:
        return given[0]
    if len(given) != 1 or kind_of(given[0]) or getattr(given[0], "ndim", None) == 0:
        return given
    return given[0]


@entry(methods="swapaxes", views=True)
def swapaxes(input: Value, axis0: int, axis1: int) -> Value:
    """A view with two axes exchanged."""
    order = list(range(input.ndim))
    first, second = check.axis("axis0", axis0, input.ndim), check.axis("axis1", axis1, input.ndim)
    if order:
        order[first], order[second] = second, first
    return primitives.transpose(input, order)


@method()
def swapdims(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two axes exchanged."""
    return swapaxes(input, dim0, dim1)


@entry(methods="squeeze", views=True, aliases="dim=axis")
def squeeze(input: Value, axis: Axes | None = None) -> Value:
    """Removes those of these axes that have size 1, by default all of them. See `ops.Squeeze`."""
    return Squeeze(() if axis is None else axis).compute(input)


def broadcast_to(input: Tensor, shape: Sequence[Any]) -> Tensor:
    """Repeats axes of size 1, and adds leading axes, to reach a shape. See `ops.BroadcastTo`."""
    return BroadcastTo(shape)(input)  # type: ignore[arg-type]


@check.arguments
def flatten(
    input: Tensor, order: Literal["C", "F"] = "C", *, start_dim: int = 1, end_dim: int = -1
) -> Tensor:
    """Merges the axes from `start_dim` to `end_dim`. By default the first axis stays."""
    input = input.T if order == "F" else input
    if input.ndim <= 1 and start_dim in (-1, 0, 1):
        return reshape(input, (input.size,))
    sizes = input.shape
    first, last = (
        check.axis("start_dim", start_dim, len(sizes)),
        check.axis("end_dim", end_dim, len(sizes)),
    )
    if first > last:
        check.refuse("start_dim", f"no later than 'end_dim' ({end_dim})", start_dim)
    return reshape(input, (*sizes[:first], product(sizes[first : last + 1]), *sizes[last + 1 :]))


@method("flatten")
def _flatten(
    self: Tensor, order: Any = "C", *last: int, start_dim: int = 0, end_dim: int = -1
) -> Tensor:
    """Merges the axes from `start_dim` to `end_dim`, by default all. Those may replace `order`."""
    if len(last) > (0 if isinstance(order, str) else 1):
        raise TypeError("For 'flatten', give an order, or else 'start_dim' and 'end_dim'.")
    if kind_of(order) is int:
        order, start_dim, end_dim = "C", order, last[0] if last else end_dim
    return flatten(self, order, start_dim=start_dim, end_dim=end_dim)


@entry(methods="split", views=True, aliases="dim=axis split_size=split_size_or_sections")
def split(tensor: Value, split_size_or_sections: Size | Sizes, axis: int = 0) -> list[Value]:
    """Parts of one size, of which the last may be shorter, or parts of each of several sizes."""
    check.rank("tensor", tensor, 1)
    axis, sections = check.axis("axis", axis, tensor.ndim), split_size_or_sections
    if not isinstance(sections, tuple):
        step = check.convert("split_size_or_sections", fixed(sections), Count)
        total = fixed(tensor.shape[axis])
        sections = tuple(min(step, total - start) for start in range(0, max(total, 1), step))
    # One by one, since there may be more parts than a shape may have axes.
    for size in sections:
        check.sizes("split_size_or_sections", (size,))
    template = f"the sizes {{}} do not add up to axis {axis} of the shape {{}}."
    require(
        tensor.shape[axis] - sum(sections), "==", ErrorTemplate(template, sections, tensor.shape)
    )
    return primitives.split(tensor, axis, sections)


def concat(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Joins tensors of one dtype along an axis that they already have. See `ops.Concat`."""
    return Concat(axis)(tensors)


cat = concat
Pack = Stack


def stack(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Joins tensors of one shape and dtype along a new axis. See `ops.Stack`."""
    return Stack(axis)(tensors)


def _assemble(data: Any, dtype: public.Type | None, is_alone: bool = True) -> Tensor:
    """`Tensor(data)`, for a tensor or for nested lists that hold traced values."""
    if isinstance(data, Tensor):
        return _alias(data) if dtype in (None, data.dtype) else cast(data, dtype)
    if kind := kind_of(data):
        if dtype is None and kind is float and is_alone and getattr(data, "is_numpy", False):
            dtype = public.float64
        return fill(dtype or kind, (), data)
    if not isinstance(data, list | tuple):
        return Tensor(data, dtype)
    parts = [_assemble(item, dtype, is_alone=False) for item in data]
    common = functools.reduce(promote, (part.dtype.numpy for part in parts))
    return stack([part.to(common) for part in parts])


Tensor._assemble = _assemble
