"""Gathers, scatters and segments. Updates to one place are made in order."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal

from sporule._core import check
from sporule._core.check import Axes, Size, Sizes
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import ones_like
from sporule._ops.elementwise.arithmetic import maximum
from sporule._ops.inputs import Indices, Operand, Variable
from sporule._ops.operator import Operator, fixed
from sporule._ops.promotion import exact_dtype, promote
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Shape, smaller
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import cast, check_index, place_index, replaced, select, widen
from sporule_compiler.primitives.indexing import Sources
from sporule_runtime import dtypes
from sporule_runtime.dtypes import ANY, COMPLEX, FLOATS, INT64, NUMBERS, UINT64, DType

_COMBINERS = {
    "Add": primitives.add,
    "Mul": primitives.multiply,
    "Max": primitives.maximum,
    "Min": primitives.minimum,
}
_VERBS = {
    "Update": "Writes updates to",
    "Add": "Adds updates to",
    "Sub": "Subtracts updates from",
    "Mul": "Multiplies updates into",
    "Div": "Divides by updates",
    "Max": "Raises to updates",
    "Min": "Lowers to updates",
}


def _along(axis: int, rank: int) -> Sources:
    return tuple(None if other == axis else other for other in range(rank))


def _divided(x: Value, divisors: Value, sources: Sources, *at: Value) -> Value:
    """By one divisor after another, since their product may overflow."""
    if x.dtype not in FLOATS:
        # Integers round towards zero, so their sizes round down.
        signs = [select(y < 0, -1, primitives.full(y.shape, 1, INT64)) for y in (x, divisors)]
        sizes = [cast(cast(y, INT64) * sign, UINT64) for y, sign in zip((x, divisors), signs)]
        size = primitives.Scatter(sources, primitives.floor_divide)(*sizes, *at)
        return cast(size, INT64) * primitives.Scatter(sources, primitives.multiply)(*signs, *at)

    def rule(grad: Value, out: Value, x: Value, divisors: Value, *at: Value) -> Gradients:
        for_divisors = -primitives.Gather(sources)(grad * out, *at) / divisors
        return _divided(grad, divisors, sources, *at), for_divisors, *[None] * len(at)

    result = primitives.Scatter(sources, primitives.divide)(x, divisors, *at)
    return primitives.with_gradient(rule, result, x, divisors, *at)


def _scattered(kind: str, x: Value, updates: Value, sources: Sources, *at: Value) -> Value:
    check.same_dtype(input_x=x, updates=updates)
    updates = check.shaped("updates", updates, at[0].shape)
    if kind == "Update":
        return primitives.Scatter(sources)(x, updates, *at)
    wide, updates = widen(x), widen(updates)
    if kind == "Div":
        return cast(_divided(wide, updates, sources, *at), x.dtype)
    kind, updates = ("Add", -updates) if kind == "Sub" else (kind, updates)
    return cast(primitives.Scatter(sources, _COMBINERS[kind])(wide, updates, *at), x.dtype)


def _by_rows(shape: Shape, indices: Value, axis: int = 0) -> tuple[Any, ...]:
    """The sources and positions for indices that each choose a slice along an axis."""
    whole = replaced(shape, axis, *indices.shape)
    sources = (*range(axis), None, *range(axis + indices.ndim, len(whole)))
    return sources, place_index(check_index(indices, shape[axis], wraps=False), whole, axis)


def _by_coordinates(shape: Shape, indices: Value) -> tuple[Any, ...]:
    """Those for indices whose last axis holds positions along the first axes."""
    check.rank("indices", indices, 1)
    last, depth = indices.ndim - 1, fixed(indices.shape[-1])
    if not 1 <= depth <= len(shape):
        check.refuse("indices", f"of 1 to {len(shape)} coordinates", depth)
    whole, columns = (
        indices.shape[:-1] + shape[depth:],
        primitives.split(indices, last, [1] * depth),
    )
    checked = (check_index(primitives.drop_axes(x, [last]), n) for x, n in zip(columns, shape))
    return (*[None] * depth, *range(last, len(whole))), *(place_index(x, whole, 0) for x in checked)


def _by_elements(x: Value, axis: int, index: Value) -> tuple[Sources, Value]:
    check.rank("input", x, 1)
    check.rank("index", index, x.ndim, x.ndim)
    axis = check.axis("dim", axis, x.ndim)
    for other in (other for other in range(x.ndim) if other != axis):
        check.at_least(f"axis {other} of the input", x.shape[other], index.shape[other])
    return _along(axis, x.ndim), check_index(index, x.shape[axis])


class GatherNd(Operator, dtypes=ANY):
    """Takes the elements or slices at some coordinates.

    Args:
        input_x: The tensor to take from.
        indices: An integer tensor of shape `(..., K)`, whose rows index the first `K` axes.

    Returns:
        A tensor of shape `indices.shape[:-1] + input_x.shape[K:]`.

    Examples:
        >>> ops.gather_nd(Tensor([[1.0, 2.0], [3.0, 4.0]]), Tensor([[0, 1], [1, 0]])).tolist()
        [2.0, 3.0]
    """

    def compute(self, input_x: Value, indices: Indices) -> Value:
        sources, *at = _by_coordinates(input_x.shape, indices)
        return primitives.Gather(sources)(input_x, *at)


class GatherD(Operator, dtypes=ANY):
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

    def compute(self, input: Value, dim: int, index: Indices) -> Value:
        sources, at = _by_elements(input, dim, index)
        return primitives.Gather(sources)(input, at)


@entry(ANY, "index_select", aliases="dim=axis")
def index_select(input: Value, axis: int, index: Indices) -> Value:
    """The slices along an axis at a vector of positions."""
    check.rank("input", input, 1)
    check.rank("index", index, 1, 1)
    return primitives.take(input, index, check.axis("axis", axis, input.ndim))


class EmbeddingLookup(Operator):
    """The rows at `indices - offset`. One that is out of range gives zeros."""

    def compute(self, params: Value, indices: Indices, offset: Size) -> Value:
        check.rank("params", params, 1)
        rows = cast(indices, INT64) - primitives.constant(offset, INT64)
        inside = (rows >= 0) & (rows < primitives.constant(params.shape[0], INT64))
        found = primitives.take(params, select(inside, rows, 0), 0)
        return select(place_index(inside, found.shape, 0), found, 0)


class ScatterNd(Operator, dtypes=NUMBERS | COMPLEX):
    """Zeros of this shape, with the updates added at their coordinates."""

    def compute(self, indices: Indices, updates: Value, shape: Sizes) -> Value:
        check.sizes("shape", shape)
        blank = primitives.full(shape, 0, updates.dtype)
        return _scattered("Add", blank, updates, *_by_coordinates(shape, indices))


class _TensorScatter(Operator):
    _kind: ClassVar[str]

    def compute(self, input_x: Value, indices: Indices, updates: Value) -> Value:
        return _scattered(self._kind, input_x, updates, *_by_coordinates(input_x.shape, indices))


class _Scatter(Operator):
    use_locking: bool = False

    _kind: ClassVar[str]
    _address: ClassVar[Callable[..., tuple[Any, ...]]] = _by_rows

    def compute(self, input_x: Variable, indices: Indices, updates: Value) -> Value:
        check.rank("input_x", old := input_x.value, 1)
        if promote(old.dtype, updates.dtype, "updates") == old.dtype:
            updates = cast(updates, old.dtype)
        address = type(self)._address(old.shape, indices)
        input_x.update(new := _scattered(self._kind, old, updates, *address))
        return new


class _ScatterNd(_Scatter):
    _address = _by_coordinates


def _define(base: type[Operator], kind: str, target: str) -> None:
    """There is a class and a function for each base and each way to combine."""
    name = base.__name__.lstrip("_") + kind
    members = {"_kind": kind, "__module__": __name__, "__doc__": f"{_VERBS[kind]} {target}."}
    allowed = {"Update": ANY, "Add": NUMBERS | COMPLEX, "Sub": NUMBERS | COMPLEX}.get(kind, NUMBERS)
    globals()[name] = operator = type(name, (base,), members, dtypes=allowed)
    snake = re.sub("(?<=.)([A-Z])", r"_\1", name).lower()
    is_method = base is _TensorScatter and kind != "Update"
    methods = [snake.removeprefix("tensor_")] if is_method else []
    globals()[snake] = function_of(operator(), *methods)


for _kind in _VERBS:
    _define(_Scatter, _kind, "some rows of a Parameter")
    _define(_ScatterNd, _kind, "the slices of a Parameter at some coordinates")
    _define(_TensorScatter, _kind, "the slices of a copy at some coordinates")


class TensorScatterElements(Operator):
    """A copy, in which each update goes to the position along `axis` that its index gives."""

    axis: int = 0
    reduction: Literal["none", "add"] = "none"

    def compute(self, data: Value, indices: Indices, updates: Value) -> Value:
        kind = "Add" if self.reduction == "add" else "Update"
        return _scattered(kind, data, updates, *_by_elements(data, self.axis, indices))


def tensor_scatter_elements(
    input_x: Tensor, indices: Tensor, updates: Tensor, axis: int = 0, reduction: Any = "none"
) -> Tensor:
    """A copy, in which each update goes to the position along `axis` that its index gives."""
    return TensorScatterElements(axis, reduction)(input_x, indices, updates)


class _FromNumber(Operator):
    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return exact_dtype(*operands.values())


class _ScatterElements(_FromNumber, aliases="dim=axis value=src"):
    """A copy, in which each element of `src` goes to the place along `axis` of its index."""

    kind: str = "Update"

    def compute(self, input: Value, axis: int, index: Indices, src: Operand) -> Value:
        if src.ndim:
            check.rank("src", src, index.ndim, index.ndim)
            for number, (size, needed) in enumerate(zip(src.shape, index.shape)):
                check.at_least(f"axis {number} of 'src'", size, needed)
                src = primitives.slice_axis(src, number, 0, needed)
        updates = primitives.broadcast_to(cast(src, input.dtype), index.shape)
        return _scattered(self.kind, input, updates, *_by_elements(input, axis, index))


class IndexFill(_FromNumber, aliases="dim=axis"):
    """A copy, with `value` in the slices along `axis` at some positions."""

    def compute(self, x: Value, axis: int, index: Indices, value: Operand) -> Value:
        check.rank("x", x, 1)
        axis = check.axis("axis", axis, x.ndim)
        sources, at = _by_rows(x.shape, check_index(index, x.shape[axis]), axis)
        updates = primitives.broadcast_to(cast(value, x.dtype), at.shape)
        return _scattered("Update", x, updates, sources, at)


class IndexAdd(Operator, dtypes=NUMBERS):
    """Adds to the slices of a Parameter along an axis. Every index is checked."""

    axis: int
    use_lock: bool = True
    check_index_bound: bool = True

    def compute(self, x: Variable, indices: Indices, y: Value) -> Value:
        check.rank("indices", indices, 1, 1)
        address = _by_rows(x.value.shape, indices, check.axis("axis", self.axis, x.value.ndim))
        x.update(new := _scattered("Add", x.value, y, *address))
        return new


def index_add(x: Tensor, indices: Tensor, y: Tensor, axis: int, *flags: bool, **named: bool) -> Any:
    """Adds to the slices of a Parameter along an axis."""
    return IndexAdd(axis, *flags, **named)(x, indices, y)


@method("index_add")
def _index_add(self: Tensor, *args: Any, alpha: Any = None, **named: Any) -> Any:
    """`ops.index_add`. With `(dim, index, source)`, a copy to which `source * alpha` is added."""

    def to_copy(dim: int, index: Tensor, source: Tensor) -> Any:
        return IndexAdd(dim)(self.copy(), index, source if alpha is None else source * alpha)

    if "dim" in named or alpha is not None or (args and not isinstance(args[0], Tensor)):
        return to_copy(*args, **named)
    return index_add(self, *args, **named)


@method("scatter_add")
def _scatter_add(
    self: Tensor, indices: Any = None, updates: Any = None, *rest: Any, **named: Any
) -> Tensor:
    """`ops.tensor_scatter_add`. With `(dim, index, src)`, each element goes along one axis."""
    if not rest and not named:
        return globals()["tensor_scatter_add"](self, indices, updates)
    given = [x for x in (indices, updates, *rest) if x is not None]
    return _ScatterElements("Add")(self, *given, **named)


gather_nd = function_of(GatherNd(), "gather_nd")
gather_elements = gather_d = function_of(GatherD(), "gather_elements")
scatter_nd = function_of(ScatterNd())
scatter = function_of(_ScatterElements(), "scatter")
index_fill = function_of(IndexFill(), "index_fill")


class InplaceUpdate(Operator, dtypes=NUMBERS):
    """A copy, with the rows at `indices` replaced."""

    indices: Axes

    _kind: ClassVar[str] = "Update"

    def compute(self, x: Value, v: Value) -> Value:
        check.rank("x", x, 1)
        rows: Sequence[int] = (self.indices,) if isinstance(self.indices, int) else self.indices
        places = primitives.concatenate([primitives.full((1,), n, INT64) for n in rows], 0)
        return _scattered(self._kind, x, v, *_by_rows(x.shape, check_index(places, x.shape[0])))


class InplaceAdd(InplaceUpdate):
    """A copy, with `v` added to the rows at `indices`."""

    _kind = "Add"


class InplaceSub(InplaceUpdate):
    """A copy, with `v` subtracted from the rows at `indices`."""

    _kind = "Sub"


def _in_rows(kind: type[InplaceUpdate]) -> Callable[..., Tensor]:
    def function(x: Tensor, v: Tensor, indices: Any) -> Tensor:
        return kind(indices)(x, v)

    function.__doc__ = kind.__doc__
    return function


inplace_update = method("inplace_update")(_in_rows(InplaceUpdate))
inplace_add, inplace_sub = _in_rows(InplaceAdd), _in_rows(InplaceSub)


class UnsortedSegmentSum(Operator, dtypes=NUMBERS | COMPLEX):
    """The sum of the slices with each id. A negative id is left out."""

    _kind: ClassVar[str] = "Add"

    def compute(self, x: Value, segment_ids: Indices, num_segments: Size) -> Value:
        check.at_least("'num_segments'", num_segments, 0)
        ids = cast(check.shaped("segment_ids", segment_ids, x.shape[: segment_ids.ndim]), INT64)
        low, high = dtypes.extremes(dtypes.part_dtype(x.dtype) if x.dtype in COMPLEX else x.dtype)
        if x.dtype in FLOATS:
            low, high = -(most := dtypes.float_limits(x.dtype)[0]), most
        start = {"Add": 0, "Mul": 1, "Max": low, "Min": high}[self._kind]
        # A spare first row takes what is left out.
        blank = primitives.full((num_segments + 1, *x.shape[ids.ndim :]), start, x.dtype)
        fits = ids < primitives.constant(num_segments, INT64)
        fault = primitives.runtime_assert(fits, "each segment id must be below 'num_segments'.")
        rows = select(fits, primitives.maximum(ids + 1, 0), 0) + fault
        total = _scattered(self._kind, blank, x, *_by_rows(blank.shape, rows))
        return primitives.slice_axis(total, 0, 1, num_segments)


class UnsortedSegmentProd(UnsortedSegmentSum, dtypes=NUMBERS):
    """The product of the slices with each id."""

    _kind = "Mul"


class UnsortedSegmentMax(UnsortedSegmentSum, dtypes=NUMBERS):
    """The largest of the slices with each id, or else the lowest finite number."""

    _kind = "Max"


class UnsortedSegmentMin(UnsortedSegmentSum, dtypes=NUMBERS):
    """The smallest of the slices with each id, or else the highest finite number."""

    _kind = "Min"


unsorted_segment_sum = function_of(UnsortedSegmentSum())
unsorted_segment_prod = function_of(UnsortedSegmentProd(), "unsorted_segment_prod")
unsorted_segment_max = function_of(UnsortedSegmentMax(), "unsorted_segment_max")
unsorted_segment_min = function_of(UnsortedSegmentMin(), "unsorted_segment_min")


class Bincount(Operator, dtypes=NUMBERS):
    """The total weight of each number below `size`. With no weights, each counts 1."""

    def compute(self, array: Indices, size: Size, weights: Value) -> Value:
        numbers = cast(array, INT64)
        numbers = numbers + primitives.runtime_assert(numbers >= 0, "no number may be negative.")
        ids = select(numbers < primitives.constant(size, INT64), numbers, -1)
        if fixed(smaller(weights.size, 1)) == 0:
            weights = primitives.full(array.shape, 1, weights.dtype)
        return UnsortedSegmentSum().compute(weights, ids, size)


@method()
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each number occurs, or its total weight, as float32."""
    size = maximum(input.max() + 1, minlength) if input.size else minlength
    # A count in float32 would stop at 2^24.
    terms = ones_like(input).long() if weights is None else weights.float()
    return Bincount()(input, size, terms).float()
