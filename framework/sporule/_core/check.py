"""Checks of what users pass. Each error names the op, the argument, the need and what came."""

from __future__ import annotations

import functools
import inspect
import operator
import reprlib
import types
import typing
from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, Literal, NamedTuple, NoReturn, ParamSpec, TypeVar

import numpy as np

from sporule._core import dtypes as public_dtypes
from sporule._core.errors import bind, hide_frames
from sporule._core.numbers import TracedNumber
from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule_compiler.ir.constraints import ErrorTemplate, require
from sporule_compiler.ir.dimensions import Expression
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.scope import Origin, originating, scope
from sporule_compiler.primitives import require_shape, reshape
from sporule_runtime.dtypes import FLOAT64, FLOATS, DType

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Limit(NamedTuple):
    """A rule on a number, or on each number of a tuple, for use in `Annotated`."""

    description: str
    allows: Callable[[Any], bool]


POSITIVE = Limit("positive", lambda number: number > 0)
NOT_NEGATIVE = Limit("zero or more", lambda number: number >= 0)
Count = Annotated[int, POSITIVE]
Index = Annotated[int, NOT_NEGATIVE]
Real = int | float
Axes = int | tuple[int, ...]
Size = int | Expression
Sizes = tuple[Size, ...]
Counts = Annotated[int | tuple[int, ...], POSITIVE]
Paddings = Annotated[int | tuple[int, ...], NOT_NEGATIVE]
Positive = Annotated[Real, POSITIVE]
NotNegative = Annotated[Real, NOT_NEGATIVE]
Chance = Annotated[Real, Limit("in [0, 1]", lambda number: 0 <= number <= 1)]
KeepRate = Annotated[float, Limit("in (0, 1]", lambda number: 0 < number <= 1)]

# NumPy's own limit, which `asnumpy` has to meet.
MOST_AXES = 64

_MISFIT = object()


def describe(value: Any) -> str:
    if isinstance(value, Tensor | np.ndarray):
        return f"a {type(value).__name__} of type {value.dtype} and shape {value.shape}"
    return "None" if value is None else f"{reprlib.repr(value)} ({type(value).__name__})"


def refuse(name: str, need: str, got: object, error: type[Exception] = ValueError) -> NoReturn:
    raise error(f"For '{scope.origin.operator}', '{name}' must be {need}, but got {got}.")


def _need(annotation: Any) -> str:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return " or ".join(_need(part) for part in parts if part is not Expression)
    if origin is Annotated:
        return _need(parts[0])
    if origin is Literal:
        return "one of " + ", ".join(map(repr, parts))
    if origin in (tuple, Sequence):
        return f"a tuple or list, each item {_need(parts[0])}"
    if origin is np.dtype or annotation is public_dtypes.Type:
        return "a dtype"
    name = (origin or annotation).__name__
    return "None" if name == "NoneType" else f"{'an' if name[0] in 'aeiouAEIOU' else 'a'} {name}"


def _is_tuple(annotation: Any) -> bool:
    origin = typing.get_origin(annotation)
    return _is_tuple(typing.get_args(annotation)[0]) if origin is Annotated else origin is tuple


def _fit(name: str, value: Any, annotation: Any) -> Any:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is Any:
        return value
    if origin is Annotated:
        fitted = _fit(name, value, parts[0])
        for number in fitted if isinstance(fitted, tuple) else (fitted,):
            for limit in parts[1:]:
                if isinstance(number, int | float) and not limit.allows(number):
                    refuse(name, limit.description, value)
        return fitted
    if origin in (types.UnionType, typing.Union):
        if Expression in parts and isinstance(value, TracedNumber | Tensor):
            size = TracedNumber.of_integer(value)
            if size is not None:
                return size.dim() if isinstance(size, TracedNumber) else size
        fits = (_fit(name, value, part) for part in parts)
        return next((fitted for fitted in fits if fitted is not _MISFIT), _MISFIT)
    if origin in (tuple, Sequence):
        if isinstance(value, Tensor) and value.ndim == 1 and parts[0] is not Tensor:
            value = TracedNumber.items_of(value)
        elif isinstance(value, Tensor) and value.ndim == 2 and _is_tuple(parts[0]):
            value = list(value)
        if not isinstance(value, tuple | list | range):
            return _MISFIT
        items = tuple(_fit(name, item, parts[0]) for item in value)
        return _MISFIT if any(item is _MISFIT for item in items) else items
    if origin is Literal:
        if not isinstance(value, str):
            return _MISFIT
        spellings = {choice.lower(): choice for choice in parts}
        return spellings.get(value.lower()) or refuse(name, _need(annotation), repr(value))
    if origin is np.dtype or annotation is public_dtypes.Type:
        found = public_dtypes.recognize(value)
        return _MISFIT if found is None else found.numpy if origin else found
    if annotation in (bool, int, float):
        return _fit_number(value, annotation)
    return value if isinstance(value, origin or annotation) else _MISFIT


def _fit_number(value: Any, kind: type) -> Any:
    if isinstance(value, np.generic) or (isinstance(value, Tensor) and value.ndim == 0):
        value = value.item()
    if isinstance(value, TracedNumber):
        assert state.trace is not None
        value = state.trace.pinned_number(value) if value.kind is kind else None
    return (
        kind(value)
        if isinstance(value, kind) and (kind is bool) == (type(value) is bool)
        else _MISFIT
    )


def lone_integer(value: Any, annotation: Any) -> Any:
    """Where only an int will do, a vector of one element stands for that element."""
    is_vector = isinstance(value, Tensor) and value.ndim == 1
    if is_vector and annotation in (int, Size, int | None, Size | None) and value.size == 1:
        return value.reshape(())
    return value


def convert(name: str, value: Any, annotation: Any) -> Any:
    """`value` in the plain form that `annotation` describes."""
    if annotation is Tensor and isinstance(value, Tensor):
        return value
    fitted = _fit(name, value, annotation)
    if fitted is _MISFIT:
        fitted = _fit(name, lone_integer(value, annotation), annotation)
    if fitted is _MISFIT:
        refuse(name, _need(annotation), describe(value), TypeError)
    return fitted


def arguments(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Check and convert a function's or a constructor's arguments by their annotations."""
    owner = function.__qualname__.removesuffix(".__init__")
    origin = Origin(owner)

    @functools.cache
    def checks(count: int, *keywords: str) -> list[tuple[int | str, str, Any]]:
        """The place, name and annotation of each argument to check, in calls of one form."""
        signature = inspect.signature(function)
        bound = bind(signature, owner, range(count), dict(zip(keywords, keywords)))
        annotations = typing.get_type_hints(function, include_extras=True)
        return [
            (place, name, annotations[name])
            for name, place in bound.arguments.items()
            if name in annotations and isinstance(place, int | str)
        ]

    @functools.wraps(function)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        values: Any = list(args)
        try:
            with originating(origin):
                for place, name, annotation in checks(len(args), *kwargs.keys()):
                    holder: Any = values if isinstance(place, int) else kwargs
                    holder[place] = convert(name, holder[place], annotation)
                return function(*values, **kwargs)
        except Exception as error:
            hide_frames(error)
            raise

    return checked


def axis(name: str, value: int, rank: int) -> int:
    """An axis counted from the front. A scalar has one axis to name, as in MindSpore."""
    count = max(rank, 1)
    if not -count <= value < count:
        refuse(name, f"in [{-count}, {count}) for a tensor of rank {rank}", value)
    return value % count


def axes(name: str, value: Axes | None, rank: int) -> tuple[int, ...]:
    """Distinct axes in order. None and the empty tuple mean all of them."""
    given = (value,) if isinstance(value, int) else value or range(rank)
    return tuple(sorted({axis(name, item, rank) for item in given})) if rank or given else ()


def sizes(name: str, shape: Sizes) -> None:
    if len(shape) > MOST_AXES:
        refuse(name, f"of at most {MOST_AXES} axes", len(shape))
    for size in shape:
        require(
            size, ">=", ErrorTemplate(f"'{name}' must hold no negative size, but got {{}}.", shape)
        )


def rank(name: str, x: Value | Tensor, least: int, most: int | None = None) -> None:
    if x.ndim < least or (most is not None and x.ndim > most):
        need = f"{least} or more" if most is None else " to ".join(map(str, sorted({least, most})))
        refuse(name, f"of rank {need}", f"the shape {x.shape}")


def dtype(name: str, given: DType, allowed: Collection[DType]) -> None:
    if given not in allowed:
        names = sorted(allowed, key=operator.attrgetter("kind", "itemsize"))
        refuse(name, f"of type {' or '.join(map(str, names))}", given, TypeError)


def same_dtype(**operands: Value) -> None:
    # NumPy makes float64 unasked, so that is the likeliest to be the odd one out.
    is_mixed = {x.dtype for x in operands.values()} <= FLOATS
    ranked = sorted(operands.items(), key=lambda item: is_mixed and item[1].dtype == FLOAT64)
    (first_name, first), *others = ranked
    for name, other in others:
        if other.dtype != first.dtype:
            hint = ", which NumPy makes by default" if is_mixed and other.dtype == FLOAT64 else ""
            need = f"of type {first.dtype}, as '{first_name}' is"
            refuse(name, need, f"{other.dtype}{hint}", TypeError)


def per_axis(name: str, value: int | tuple[int, ...], count: int) -> tuple[int, ...]:
    """One number for each of `count` spatial axes. Leading 1s for N and C are dropped."""
    if isinstance(value, int):
        return (value,) * count
    if len(value) != count and (len(value) != count + 2 or value[:2] != (1, 1)):
        refuse(name, f"an int or a tuple of {count} ints", value)
    return value[-count:]


def shaped(name: str, x: Value, shape: Sequence[Size]) -> Value:
    """`x`, which must have this shape."""
    if x.shape == shape:
        return x
    complaint = ErrorTemplate(
        f"'{name}' must have the shape {{}}, but got {{}}.", tuple(shape), x.shape
    )
    return require_shape(x, shape, complaint)


def scalar(name: str, x: Value) -> Value:
    """`x`, which must have one element, with no axes."""
    if not x.shape:
        return x
    template = f"'{name}' must be a number or a tensor of one element, but got the shape {{}}."
    require(x.size - 1, "==", ErrorTemplate(template, x.shape))
    return reshape(x, ())


def at_least(name: str, size: Size, least: Size) -> None:
    complaint = ErrorTemplate(f"{name} must be at least {{}}, but got {{}}.", least, size)
    require(size - least, ">=", complaint)


def multiple(name: str, size: Size, factor: Size) -> None:
    complaint = ErrorTemplate(f"{name} must be a multiple of {{}}, but got {{}}.", factor, size)
    require(size % factor, "==", complaint)


def only(value: object) -> Limit:
    """For an argument that MindSpore accepts with one value alone."""
    return Limit(repr(value), lambda given: given == value)


def rank_for(owner: str, x: Tensor, least: int, most: int) -> None:
    """`rank`, for a layer's input."""
    if not (isinstance(x, Tensor) and least <= x.ndim <= most):
        with originating(Origin(owner)):
            rank("x", convert("x", x, Tensor), least, most)
