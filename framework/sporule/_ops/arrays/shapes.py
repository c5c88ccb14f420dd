"""Ops that change a tensor's shape or type, cut it up, or join it to others."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.assumptions import assumed
from sporule._core.check import Axes, Count, Size, Sizes
from sporule._core.graph_breaks import GraphBreak
from sporule._core.numbers import kind_of
from sporule._core.state import state
from sporule._core.tensor import Tensor, memory_of
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator, fixed
from sporule._ops.promotion import exact_dtype, promote
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate, decide, require
from sporule_compiler.ir.dimensions import hint_of, larger, product, smaller
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.primitives import replaced
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import ANY, FLOAT32, INT64, NUMBERS, DType


class Cast(Operator, dtypes=ANY):
    """A copy in another type. A float becomes an integer by rounding towards zero."""

    _follows_precision = False

    def __call__(self, x: Any, dst_type: Any) -> Any:
        return fill(dst_type, (), x) if kind_of(x) else super().__call__(x, dst_type)

    def compute(self, x: Value, dst_type: DType) -> Value:
        return primitives.cast(x, dst_type)


class Identity(Operator, dtypes=ANY):
    """A copy, in row-major order."""

    def compute(self, input_x: Value) -> Value:
        return input_x


class _Alias(Operator, views=True):
    def compute(self, x: Value) -> Value:
        return primitives.alias(x)


class Reshape(Operator, views=True):
    """One size may be -1, for whatever is left."""

    def compute(self, input: Value, shape: Sizes) -> Value:
        if any(isinstance(size, int) and size < -1 for size in shape) or shape.count(-1) > 1:
            check.refuse("shape", "made of sizes, with at most one -1", shape)
        if -1 in shape:
            known = -product(shape)
            template = "the shape {} cannot be cut into {}."
            require(known, "!=", complaint := ErrorTemplate(template, input.shape, shape))
            require(input.size % known, "==", complaint)
            shape = replaced(shape, shape.index(-1), input.size // known)
        elif any(decide(size, ">=") is None and hint_of(size) is None for size in shape):
            # A size that comes from data may turn out to be the -1.
            require(1 + sum(smaller(size, 0) for size in shape), ">=", _bad_shape(shape))
            rest = input.size // larger(product(larger(size, -size) for size in shape), 1)
            shape = tuple(larger(larger(size, 0) - smaller(size, 0) * rest, 0) for size in shape)
        check.sizes("shape", shape)
        return primitives.reshape(input, shape)


def _bad_shape(shape: Sizes) -> ErrorTemplate:
    return ErrorTemplate("'shape' must be made of sizes, with at most one -1, but got {}.", shape)


class Flatten(Operator, views=True):
    """Keeps the first axis, and merges the others."""

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 1)
        return primitives.reshape(x, (x.shape[0], product(x.shape[1:])))


class ExpandDims(Operator, views=True, aliases="dim=axis"):
    """A view with a new axis of size 1."""

    def compute(self, input_x: Value, axis: int) -> Value:
        shape, axis = input_x.shape, check.axis("axis", axis, input_x.ndim + 1)
        return primitives.reshape(input_x, (*shape[:axis], 1, *shape[axis:]))


class Squeeze(Operator, views=True):
    """Drops those of these axes that have size 1, or every such axis."""

    axis: Axes = ()

    def compute(self, x: Value) -> Value:
        assert state.trace is not None
        number, chosen = state.trace.number, check.axes("axis", self.axis, x.ndim)[: x.ndim]
        return primitives.drop_axes(
            x, [axis for axis in chosen if assumed(number(x.shape[axis]) == 1)]
        )


class Transpose(Operator, views=True):
    """A view whose axis `i` is axis `perm[i]` of the input."""

    def compute(self, x: Value, perm: tuple[int, ...]) -> Value:
        order = [check.axis("perm", axis, x.ndim) for axis in perm]
        if sorted(order) != list(range(x.ndim)):
            check.refuse("perm", f"an order of all {x.ndim} axes", perm)
        return primitives.transpose(x, order)


class BroadcastTo(Operator, dtypes=ANY):
    """A size of -1 keeps that of the input."""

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
    """Cuts an axis into `output_num` equal parts."""

    axis: int = 0
    output_num: Count = 1

    def compute(self, x: Value) -> list[Value]:
        check.rank("x", x, 1)
        axis, count = check.axis("axis", self.axis, x.ndim), self.output_num
        template = f"axis {axis} of the shape {{}} cannot be cut into {count} equal parts."
        require(x.shape[axis] % count, "==", ErrorTemplate(template, x.shape))
        return primitives.split(x, axis, [x.shape[axis] // count] * count)


class Concat(Operator, dtypes=ANY):
    """Joins tensors of one type along an axis that they have."""

    axis: int = 0

    def compute(self, tensors: Sequence[Value]) -> Value:
        check.rank("tensors", tensors[0], 1)
        for tensor in tensors:
            check.same_dtype(**{"tensors[0]": tensors[0], "tensors": tensor})
        return primitives.concatenate(tensors, check.axis("axis", self.axis, tensors[0].ndim))


class Stack(Concat):
    """Joins tensors of one shape and type along a new axis."""

    def compute(self, tensors: Sequence[Value]) -> Value:
        return super().compute([ExpandDims().compute(tensor, self.axis) for tensor in tensors])


class Fill(Operator, dtypes=ANY):
    """A tensor of one value."""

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
    """A tensor of zeros, by default float32."""

    def compute(self, size: Sizes | Size, dtype: DType | None = None) -> Value:
        return Fill().compute(dtype or FLOAT32, size, primitives.constant(0, FLOAT32))


class Ones(Operator):
    """A tensor of ones, by default float32."""

    def compute(self, shape: Sizes | Size, dtype: DType | None = None) -> Value:
        return Fill().compute(dtype or FLOAT32, shape, primitives.constant(1, FLOAT32))


class ZerosLike(Operator, dtypes=ANY):
    """Zeros, in the shape and by default the type of the input."""

    def compute(self, input: Value, dtype: DType | None = None) -> Value:
        return primitives.full(input.shape, 0, dtype or input.dtype)


class OnesLike(Operator, dtypes=ANY):
    """Ones, in the shape and by default the type of the input."""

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
    """The shape, as a tuple."""

    def __call__(self, input_x: Tensor) -> tuple[Any, ...]:
        return shape(input_x)


@check.arguments
def shape(input_x: Tensor) -> tuple[Any, ...]:
    """The shape, as a tuple."""
    return input_x.shape


shape_ = shape
cast = function_of(Cast())
identity = function_of(Identity(), "copy", "clone")
reshape = reshape_ = function_of(Reshape())
transpose = permute = function_of(Transpose())
expand_dims = unsqueeze = function_of(ExpandDims(), "expand_dims", "unsqueeze")
fill = function_of(Fill())
zeros = function_of(Zeros())
ones = function_of(Ones())
zeros_like = function_of(ZerosLike())
ones_like = function_of(OnesLike())
_alias = function_of(_Alias())


@method("astype")
def _astype(self: Tensor, dtype: Any, copy: bool = True) -> Tensor:
    """A copy in this type. Without `copy`, a tensor that has the type is itself the result."""
    return self if not copy and public.recognize(dtype) is self.dtype else cast(self, dtype)


@method("to")
def _to(self: Tensor, dtype: Any) -> Tensor:
    """This tensor if it has the type, and else a copy that does."""
    return _astype(self, dtype, copy=False)


@method("contiguous")
def _contiguous(self: Tensor) -> Tensor:
    """This tensor if its memory is in row-major order, and else a copy whose memory is."""
    if state.trace is not None:
        return state.trace.contiguous(self)
    return self if memory_of(self).form.is_dense else identity(self)


def _unpacked(given: tuple[Any, ...]) -> Any:
    """`f(2, 3)` and `f((2, 3))` mean the same."""
    is_packed = len(given) == 1 and not kind_of(given[0]) and getattr(given[0], "ndim", True)
    return given[0] if is_packed else given


@method("reshape")
def _reshape(self: Tensor, *shape: Any) -> Tensor:
    """The same elements in another shape. One size may be -1, for whatever is left."""
    return reshape(self, _unpacked(shape))


@entry(NUMBERS)
def _view(input: Value, dtype: DType) -> Value:
    check.dtype("dtype", dtype, NUMBERS)
    shape = input.shape
    if dtype.itemsize != input.dtype.itemsize:
        check.rank("input", input, 1)
        length = shape[-1] * input.dtype.itemsize
        check.multiple("the bytes along the last axis", length, dtype.itemsize)
        shape = (*shape[:-1], length // dtype.itemsize)
    return on_host(lambda x: x.copy().view(dtype), [TensorType(shape, dtype)], input)[0]


@method("view")
def _view_as_given(self: Tensor, *shape: Any) -> Tensor:
    """`reshape`. Given a dtype, a copy of the same bytes, read as that type."""
    if len(shape) == 1 and isinstance(shape[0], (public.Type, type)):
        return _view(self, shape[0])
    return reshape(self, _unpacked(shape))


@method("permute")
def _permute(self: Tensor, *axis: Any) -> Tensor:
    """A view with the axes in this order."""
    return transpose(self, _unpacked(axis))


@method("transpose")
def _transpose(self: Tensor, *axes: Any) -> Tensor:
    """No axes reverse the order, two ints are swapped, and anything else is a permutation."""
    if len(axes) == 2:
        return swapaxes(self, *axes)
    return transpose(self, _unpacked(axes) or tuple(reversed(range(self.ndim))))


Tensor.T = property(_transpose)  # type: ignore[assignment]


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
    """A view without those of these axes that have size 1, or without every such axis."""
    return Squeeze(() if axis is None else axis).compute(input)


@method()
def broadcast_to(input: Tensor, shape: Sequence[Any]) -> Tensor:
    """Repeats axes of size 1, and adds leading ones. A size of -1 keeps that of the input."""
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
def _flatten(self: Tensor, order: Any = "C", *, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merges the axes from `start_dim` to `end_dim`, by default all."""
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
    """Joins tensors of one type along an axis that they have."""
    return Concat(axis)(tensors)


cat = concat
Pack = Stack


def stack(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Joins tensors of one shape and type along a new axis."""
    return Stack(axis)(tensors)


def _assemble(data: Any, dtype: public.Type | None) -> Tensor:
    """`Tensor(data)`, for a tensor or for nested lists that hold traced values."""
    if isinstance(data, Tensor):
        return _alias(data) if dtype in (None, data.dtype) else cast(data, dtype)
    if kind := kind_of(data):
        if kind is float and dtype is None and state.trace and state.trace.has_numpy_floats:
            raise GraphBreak("a float makes a float64 tensor only if it is NumPy's")
        return fill(dtype or kind, (), data)
    if not isinstance(data, list | tuple):
        return Tensor(data, dtype)
    parts = [_assemble(item, dtype) for item in data]
    common = functools.reduce(promote, (part.dtype.numpy for part in parts))
    return stack([part.to(common) for part in parts])


Tensor._assemble = _assemble
