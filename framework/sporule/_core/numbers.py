"""Python numbers that are known only when a graph runs: dynamic sizes, counters, `mutable`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from sporule._core.frames import users_code, users_line
from sporule._core.graph_breaks import GraphBreak, NeedsFloats
from sporule._core.state import SymbolicNumber, state
from sporule._core.tensor import Tensor
from sporule_compiler import primitives
from sporule_compiler.ir import constraints, dimensions
from sporule_compiler.ir.constraints import Constraint, Relation
from sporule_compiler.ir.dimensions import Dim, Expression
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.primitives.sources import SizeValue
from sporule_runtime.dtypes import BOOL, FLOAT64, FLOATS, INT64, INTEGERS, DType, arithmetic_dtype

DTYPES: dict[type, DType] = {bool: BOOL, int: INT64, float: FLOAT64}

# The operator for each ufunc that a graph computes, and its reflection. A root is a power.
_UFUNCS = {
    np.add: ("__add__", "__radd__"),
    np.subtract: ("__sub__", "__rsub__"),
    np.multiply: ("__mul__", "__rmul__"),
    np.divide: ("__truediv__", "__rtruediv__"),
    np.sqrt: ("__pow__", "__rpow__"),
}


class MutableInt(int):
    """An int that a graph takes as an input, rather than being traced for."""


class MutableFloat(float):
    pass


class MutableBool(int):
    """Python's bool has no subclasses."""

    def __repr__(self) -> str:
        return repr(bool(self))


MUTABLE: dict[type, type] = {bool: MutableBool, int: MutableInt, float: MutableFloat}


def kind_of(number: Any) -> type | None:
    """Which of bool, int and float something is, in the eyes of arithmetic."""
    if (kind := type(number)) in DTYPES:
        return kind
    if isinstance(number, TracedNumber):
        return number.kind
    # A union of types would be built anew at each call.
    if isinstance(number, (np.bool_, MutableBool)):
        return bool
    if isinstance(number, (int, np.integer)):
        return int
    return float if isinstance(number, (float, np.floating)) else None


def value_of(number: Any, dtype: DType) -> Value:
    if isinstance(number, TracedNumber):
        return primitives.cast(number.value, dtype)
    # A 16-bit float is rounded twice, as it is when the number comes at run time.
    return primitives.cast(primitives.constant(number, arithmetic_dtype(dtype)), dtype)


def as_number(content: Dim | Value) -> Any:
    """What users see for a size, or for a value that has one element."""
    if isinstance(content, int):
        return content
    if isinstance(content, Expression):
        return TracedNumber(SizeValue(content)())
    dtype = FLOAT64 if content.dtype in FLOATS else INT64 if content.dtype in INTEGERS else BOOL
    return TracedNumber(
        primitives.stop_gradient(primitives.cast(primitives.reshape(content, ()), dtype))
    )


def _known_dim(number: Any) -> Dim | None:
    if not isinstance(number, TracedNumber):
        return int(number) if kind_of(number) is int else None
    return number.value.primitive.dim if isinstance(number.value.primitive, SizeValue) else None


_NARROW_FLOATS = frozenset({np.float16, np.float32})


def _is_numpy(number: Any) -> bool:
    return number.is_numpy if type(number) is TracedNumber else isinstance(number, np.generic)


def binary(
    primitive: Callable[[Value, Value], Value],
    on_dims: Callable[[Dim, Dim], Any] | None = None,
    least: type = int,
    divides: bool = False,
) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    """An operator and its reflection."""

    def forward(a: Any, b: Any) -> Any:
        kinds = kind_of(a), kind_of(b)
        if None in kinds:
            return NotImplemented
        if not _NARROW_FLOATS.isdisjoint({type(a), type(b)}):
            # NumPy would compute in the narrow type, so a float argument has to stay a number.
            (a if type(a) is TracedNumber else b).require_value_of_floats()
        checks = divides and not (_is_numpy(a) or _is_numpy(b))
        if checks and type(b) is TracedNumber:
            b = b.provided(b != 0, ZeroDivisionError("division by zero"))
        elif checks and b == 0:
            raise ZeroDivisionError("division by zero")
        first, second = _known_dim(a), _known_dim(b)
        if on_dims is not None and first is not None and second is not None:
            result = on_dims(first, second)
            return as_number(result) if isinstance(result, Expression) else result
        dtype = next(DTYPES[kind] for kind in (float, int, bool) if kind in (*kinds, least))
        return TracedNumber(primitive(value_of(a, dtype), value_of(b, dtype))).like(a, b)

    return forward, lambda b, a: forward(a, b)


def _larger(a: Dim, b: Dim) -> Dim:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else dimensions.larger(a, b)


def _comparison(
    primitive: Callable[[Value, Value], Value], relation: Relation, margin: int = 0
) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    def on_dims(a: Dim, b: Dim) -> Any:
        test = Constraint(b - a - margin, relation)
        verdict = constraints.decide(test.dim, relation)
        return (
            TracedNumber(primitive(SizeValue(a)(), SizeValue(b)()), test)
            if verdict is None
            else verdict
        )

    return binary(primitive, on_dims)


class TracedNumber(SymbolicNumber):
    """Does arithmetic in the graph. Asking for its value ties the graph to the sizes behind it."""

    def __array_ufunc__(self, ufunc: np.ufunc, manner: str, *args: Any, **kwargs: Any) -> Any:
        if ufunc in _UFUNCS and manner == "__call__" and all(map(kind_of, args)):
            a, *others = (x.like(np.float64(0)) if type(x) is TracedNumber else x for x in args)
            if others and type(a) is not TracedNumber:
                # A NumPy scalar on the left would come back here.
                return getattr(others[0], _UFUNCS[ufunc][1])(a)
            return getattr(a, _UFUNCS[ufunc][0])(*others or [0.5])
        plain = (x.concrete() if type(x) is TracedNumber else x for x in args)
        return getattr(ufunc, manner)(*plain, **kwargs)

    def __init__(self, value: Value, test: Constraint | None = None) -> None:
        self.value = value
        self.kind: type = next(kind for kind, dtype in DTYPES.items() if dtype == value.dtype)
        # What a comparison of sizes asks, so that deciding it need not fix the sizes themselves.
        self.test = test
        # Whether it stands for one of NumPy's scalars, whose float makes a float64 tensor.
        self.is_numpy = False

    def like(self, *others: Any) -> TracedNumber:
        """This number, as NumPy's if one of the others is."""
        if not any(map(_is_numpy, others)):
            return self
        twin = TracedNumber(self.value, self.test)
        twin.is_numpy = True
        return twin

    def require_value_of_floats(self) -> None:
        if state.trace is not None and state.trace.follows_floats(self.value):
            self.concrete()

    # `isinstance(size, int)` must hold in a graph as it does outside one.
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.kind

    @staticmethod
    def of_integer(subject: TracedNumber | Tensor) -> Any:
        number = subject.item() if isinstance(subject, Tensor) and not subject.ndim else subject
        return number if kind_of(number) is int else None

    @staticmethod
    def items_of(vector: Tensor) -> list[Any]:
        return [item.item() for item in vector] if state.trace else list(vector.tolist())

    def concrete(self) -> Any:
        if state.trace is None:
            raise RuntimeError("A number that was traced has no value outside its graph.")
        dim = _known_dim(self)
        if dim is not None and (size := dimensions.hint_of(dim)) is not None:
            state.trace.guard(Constraint(dim - size, "=="))
            return size
        try:
            return state.trace.evaluate(self.value).item()
        except GraphBreak as refusal:
            refusal.asker = users_code()
            raise

    @property
    def is_size(self) -> bool:
        """Whether it follows from the inputs' sizes, rather than from their contents."""
        return _known_dim(self) is not None

    def dim(self) -> Dim:
        """The number as a size."""
        dim = _known_dim(self)
        assert state.trace is not None
        return state.trace.size_from(self.value) if dim is None else dim

    def decided(self) -> bool | None:
        """The truth of a test on sizes or on float arguments, kept so by a guard."""
        if state.trace is not None and state.trace.follows_floats(self.value):
            return bool(state.trace.evaluate(primitives.cast(self.value, BOOL)))
        dim = _known_dim(self)
        test = self.test if dim is None else Constraint(dim, "!=")
        size = None if test is None else dimensions.hint_of(test.dim)
        if test is None or size is None or state.trace is None:
            return None
        verdict = bool(constraints.decide(size, test.relation))
        state.trace.guard(test if verdict else test.negated())
        return verdict

    def provided(self, test: Any, error: Exception) -> Any:
        """The same number, for a use where Python raises `error` unless `test` holds."""
        assert state.trace is not None
        with originating(Origin(type(error).__name__, *users_line())):
            if type(test) is TracedNumber and test.test is not None:
                complaint = constraints.ErrorTemplate(f"{error}.", error=type(error))
                constraints.require(test.test.dim, test.test.relation, complaint)
            elif type(test) is TracedNumber and not state.trace.follows_floats(test.value):
                zero = primitives.runtime_assert(test.value, f"{error}.", type(error))
                return TracedNumber(primitives.select(primitives.equal(zero, 0), self.value, 0))
            elif not test:
                raise error
        return self

    def __bool__(self) -> bool:
        verdict = self.decided()
        return bool(self.concrete()) if verdict is None else verdict

    def __index__(self) -> int:
        return operator.index(self.concrete())

    def __int__(self) -> int:
        return int(self.concrete())

    def __float__(self) -> float:
        return float(self.concrete())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.concrete(), dtype)

    def __hash__(self) -> int:
        return hash(self.concrete())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.concrete(), digits)

    def __format__(self, specification: str) -> str:
        return format(self.concrete(), specification)

    def __repr__(self) -> str:
        try:
            return repr(self.concrete())
        except NeedsFloats:
            raise
        except (GraphBreak, RuntimeError):
            return f"<traced {self.kind.__name__}>"

    def __str__(self) -> str:
        return str(self.concrete())

    __add__, __radd__ = binary(primitives.add, operator.add)
    __sub__, __rsub__ = binary(primitives.subtract, operator.sub)
    __floordiv__, __rfloordiv__ = binary(primitives.floor_divide, operator.floordiv, divides=True)
    __mod__, __rmod__ = binary(primitives.floor_modulo, operator.mod, divides=True)
    __truediv__, __rtruediv__ = binary(primitives.divide, least=float, divides=True)
    __and__, __rand__ = binary(primitives.bitwise_and, least=bool)
    __or__, __ror__ = binary(primitives.bitwise_or, least=bool)
    __xor__, __rxor__ = binary(primitives.bitwise_xor, least=bool)
    __lt__, __gt__ = _comparison(primitives.less, ">=", margin=1)
    __le__, __ge__ = _comparison(primitives.less_equal, ">=")
    __eq__ = _comparison(primitives.equal, "==")[0]
    __ne__ = _comparison(primitives.not_equal, "!=")[0]
    __mul__, __rmul__ = binary(primitives.multiply, operator.mul)
    _power = binary(primitives.power)[0]
    larger = staticmethod(binary(primitives.maximum, _larger)[0])

    def __pow__(self, exponent: Any) -> Any:
        if type(exponent) in (int, float) and not self.is_numpy:
            if exponent < 0:
                self = self.provided(self != 0, ZeroDivisionError("0 to a negative power"))
            if exponent % 1:
                is_real = self >= 0 if self.kind is int else (self >= 0) | (self != self)
                self = self.provided(is_real, ValueError("the power would be a complex number"))
        if kind_of(exponent) is int and exponent < 0:
            return TracedNumber._power(self, exponent * 1.0)
        if type(exponent) is int and _known_dim(self) is not None:
            return dimensions.product([self] * exponent)  # type: ignore[list-item]
        return TracedNumber._power(self, exponent)

    def __rpow__(self, base: Any) -> Any:
        return TracedNumber._power(base * 1.0 if self.kind is int and self < 0 else base, self)

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self * 1

    def __abs__(self) -> Any:
        dim = _known_dim(self)
        if dim is None:
            return TracedNumber(primitives.absolute(self.value)).like(self)
        return as_number(dimensions.larger(dim, -dim))
