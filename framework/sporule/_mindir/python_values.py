"""The nodes that work on numbers, tuples and lists. Dynamic sizes pass through them."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sporule._core import check
from sporule._core.numbers import TracedNumber, kind_of
from sporule._core.tensor import Tensor
from sporule._core.trace import MOST_OPS
from sporule._mindir.functions import State


def require_few(count: Any) -> None:
    """For a count from a file that would cost time or memory before any tensor is made."""
    if type(count) is int and count > MOST_OPS:
        raise ValueError(f"It has {count:,} parts, and a graph may hold {MOST_OPS:,}.")


def _parts(tree: Any) -> Iterator[Any]:
    yield tree
    for child in tree if isinstance(tree, tuple | list) else ():
        yield from _parts(child)


def _bounded(items: Any) -> Any:
    """Each node could otherwise double the size of a nested tuple."""
    require_few(sum(1 for _ in itertools.islice(_parts(items), MOST_OPS + 1)))
    return items


def _sequence(items: Any) -> Any:
    if not isinstance(items, tuple | list):
        raise TypeError(f"It needs a tuple or a list, but got {check.describe(items)}.")
    return items


def _on_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*numbers: Any) -> Any:
        if not all(map(kind_of, numbers)):
            raise TypeError(f"It needs numbers, but got {', '.join(map(check.describe, numbers))}.")
        result = function(*numbers)
        if type(result) is int and result.bit_length() > 64:
            raise ValueError("Its result does not fit in 64 bits.")
        return result

    return checked


def _power(base: Any, exponent: Any) -> Any:
    if type(base) is int and type(exponent) is int and abs(base) > 1:
        # Any more overflows as surely, and would take long.
        exponent = min(exponent, 65)
    return base**exponent


def _is_traced(*numbers: Any) -> bool:
    return TracedNumber in map(type, numbers)


def _larger(a: Any, b: Any) -> Any:
    return TracedNumber.larger(a, b) if _is_traced(a, b) else max(a, b)


def _smaller(a: Any, b: Any) -> Any:
    return -_larger(-a, -b)


def _repeated(items: Any, count: int) -> Any:
    require_few(len(_sequence(items)) * operator.index(count))
    return _bounded(items * count)


def _with_item(items: Any, position: int, item: Any) -> Any:
    changed = list(_sequence(items))
    changed[position] = item
    return _bounded(type(items)(changed))


def _range(*bounds: int) -> tuple[int, ...]:
    require_few(len(numbers := range(*bounds)))
    return tuple(numbers)


def _dict(keys: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(_sequence(keys), _sequence(values), strict=True))


def _joined(*parts: Any) -> str:
    """An error's message. The `repr` of a traced value needs no data."""
    require_few(len(text := "".join(x if type(x) is str else repr(x) for x in parts)))
    return text


def _raise(kind: str, message: str = "", *others: Any) -> None:
    raise _ERRORS.get(kind, RuntimeError)(message)


_ERRORS = {kind.__name__: kind for kind in (AssertionError, IndexError, TypeError, ValueError)}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "ScalarAdd": operator.add,
    "ScalarSub": operator.sub,
    "ScalarMul": operator.mul,
    "ScalarDiv": operator.truediv,
    "ScalarFloorDiv": operator.floordiv,
    "ScalarMod": operator.mod,
    "ScalarPow": _power,
    "ScalarLog": math.log,
    "ScalarUadd": operator.pos,
    "ScalarUsub": operator.neg,
    "ScalarMax": _larger,
    "ScalarMin": _smaller,
    "ScalarEq": operator.eq,
    "ScalarGt": operator.gt,
    "ScalarGe": operator.ge,
    "ScalarLt": operator.lt,
    "ScalarLe": operator.le,
    "ScalarBool": lambda x: x != 0,
    "BoolNot": lambda x: x == 0,
    "bool_not": lambda x: x == 0,
    "bit_and": operator.and_,
    "bit_or": operator.or_,
}
_multiply = _on_numbers(operator.mul)
# Several names in one key are spellings of one op.
_OTHERS: dict[str, Any] = {
    "Depend": lambda value, *earlier: value,
    "UpdateState": lambda *earlier: State(),
    "MakeTuple": lambda *items: _bounded(items),
    "make_list MakeList": lambda *items: _bounded(list(items)),
    "make_dict": _dict,
    "make_range": _range,
    "TupleGetItem RealTupleGetItem list_getitem ListGetItem": lambda x, at: _sequence(x)[at],
    "tuple_setitem list_setitem": _with_item,
    "ListAppend": lambda items, item: _bounded([*_sequence(items), item]),
    "ListToTuple": lambda items: tuple(_sequence(items)),
    "TupleToList": lambda items: list(_sequence(items)),
    "SequenceAdd": lambda first, second: _bounded(_sequence(first) + _sequence(second)),
    "SequenceMul": _repeated,
    "SequenceSlice": lambda items, *bounds: _sequence(items)[slice(*bounds)],
    "SequenceMax": lambda items: functools.reduce(_on_numbers(_larger), _sequence(items)),
    "SequenceMin": lambda items: functools.reduce(_on_numbers(_smaller), _sequence(items)),
    "shape_mul": lambda items: functools.reduce(_multiply, _sequence(items), 1),
    "sequence_len": lambda items: len(_sequence(items)),
    "array_len": lambda x: x.shape[0],
    "InSequence": lambda item, items: item in _sequence(items),
    "tuple_equal list_equal": lambda first, second: _sequence(first) == _sequence(second),
    "is_": lambda a, b: a == b if kind_of(a) is kind_of(b) is bool else a is b,
    "TensorToScalar": Tensor.item,
    "JoinedStr": _joined,
    "raise": _raise,
}
PYTHON_OPS = {name: _on_numbers(function) for name, function in _ARITHMETIC.items()} | {
    name: function for names, function in _OTHERS.items() for name in names.split()
}
