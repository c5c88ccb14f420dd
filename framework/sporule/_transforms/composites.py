"""MindSpore's building blocks for graphs that Python itself provides here."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from sporule._capture import printing
from sporule._capture.statements import capturing, item
from sporule._core import check
from sporule._core.numbers import TracedNumber, kind_of
from sporule._core.row_tensor import RowTensor
from sporule._core.state import FullyGuarded
from sporule._core.tensor import Function, Tensor


class Map(FullyGuarded):
    """Calls a function on the items that sequences have at each position, and gives a tuple.

    The function is `ops`, or else the first argument. `reverse` calls it from the end.
    """

    def __init__(self, ops: Callable[..., Any] | None = None, reverse: bool = False) -> None:
        self.ops, self.reverse = ops, reverse

    def __call__(self, *args: Any) -> Any:
        return self._map(*args) if self.ops is None else self._map(self.ops, *args)

    def _map(self, function: Any, *sequences: Any) -> Any:
        name = type(self).__name__
        if not all(isinstance(sequence, tuple | list) for sequence in sequences):
            found = ", ".join(map(check.describe, sequences))
            raise TypeError(f"For '{name}', every input must be a tuple or list, but got {found}.")
        if len(lengths := set(map(len, sequences))) > 1:
            raise ValueError(f"For '{name}', the inputs differ in length: {sorted(lengths)}.")
        step = -1 if self.reverse else 1
        return tuple(self._call(function, *row) for row in list(zip(*sequences))[::step])[::step]

    def _call(self, function: Any, *items: Any) -> Any:
        return capturing(function)(*items)


class HyperMap(Map):
    """As `Map`, through any depth of nesting."""

    def __call__(self, *args: Any) -> Any:
        return self._call(*args) if self.ops is None else self._call(self.ops, *args)

    def _call(self, function: Any, *items: Any) -> Any:
        if items and isinstance(items[0], dict):
            return {key: self._call(function, *(x[key] for x in items)) for key in items[0]}
        is_nested = items and isinstance(items[0], tuple | list)
        return (self._map if is_nested else super()._call)(function, *items)


_KINDS: dict[str, Callable[[Any], Any]] = {
    "Tensor": lambda thing: isinstance(thing, Tensor),
    "RowTensor": lambda thing: isinstance(thing, RowTensor),
    "Number": kind_of,
    "Bool": lambda thing: kind_of(thing) is bool,
    "Int": lambda thing: kind_of(thing) is int,
    "Float": lambda thing: kind_of(thing) is float,
    "String": lambda thing: isinstance(thing, str),
    "Tuple": lambda thing: isinstance(thing, tuple),
    "List": lambda thing: isinstance(thing, list),
    "Dictionary": lambda thing: isinstance(thing, dict),
    "Slice": lambda thing: isinstance(thing, slice),
    "Ellipsis": lambda thing: thing is ...,
    "Function": callable,
    "Object": lambda thing: True,
    **dict.fromkeys(["None", "NoneType"], lambda thing: thing is None),
    # Programs register these beside "Tensor". No value here is one.
    **dict.fromkeys(["COOTensor", "CSRTensor", "MapTensor"], lambda thing: False),
}
# Of several bodies that fit, the one for the narrowest kinds is chosen.
_BREADTHS = {"RowTensor": -1, "Number": 1, "Object": 1}


class MultitypeFuncGraph(FullyGuarded):
    """A function with a body for each combination of argument kinds, such as "Tensor"."""

    def __init__(self, name: str, read_value: bool = False) -> None:
        self.name = name
        self.entries: list[tuple[tuple[str, ...], Callable[..., Any]]] = []

    def register(self, *type_names: str) -> Callable[[Function], Function]:
        for name in type_names:
            if name not in _KINDS:
                raise ValueError(f"For '{self.name}', {name!r} is not one of {list(_KINDS)}.")

        def add(function: Function) -> Function:
            self.entries.append((type_names, function))
            return function

        return add

    def __call__(self, *args: Any) -> Any:
        fitting = [
            (sum(_BREADTHS.get(name, 0) for name in names), function)
            for names, function in self.entries
            if len(self.entries) == 1
            or (len(names) == len(args) and all(_KINDS[name](x) for name, x in zip(names, args)))
        ]
        if not fitting:
            raise ValueError(
                f"For '{self.name}', the arguments must be one of {[x for x, _ in self.entries]}, "
                f"but got {', '.join(map(check.describe, args))}."
            )
        return capturing(min(fitting, key=operator.itemgetter(0))[1])(*args)


def partial(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Callable[..., Any]:
    """A function with its first arguments filled in."""
    return functools.partial(function, *args, **kwargs)


class Partial:
    """A function with its first arguments filled in."""

    __call__ = staticmethod(partial)


def depend(value: Any, expr: Any) -> Any:
    """`value`. Effects keep their order without help."""
    return value


class Depend:
    """Gives its first input. Effects already happen in program order."""

    __call__ = staticmethod(depend)


def make_tuple(*items: Any) -> tuple[Any, ...]:
    """Its arguments, as a tuple."""
    return items


def tuple_getitem(items: Any, index: Any) -> Any:
    """An item of a tuple."""
    return item(items, index)


def constexpr(
    fn: Callable[..., Any] | None = None,
    get_instance: bool = True,
    name: str | None = None,
    reuse_result: bool = True,
    check: bool = True,
) -> Any:
    """Marks a function of plain values. All Python runs while a graph is traced, so it just runs.

    Without `get_instance`, the result has to be called once to give the function.
    """
    if fn is None:
        return functools.partial(constexpr, get_instance=get_instance)
    return fn if get_instance else lambda: fn


def is_sequence_value_unknown(sequence: Any) -> bool:
    """Whether a shape, say, has an item that only the running graph knows."""
    return any(type(number) is TracedNumber for number in sequence)


def print_(*input_x: Any) -> None:
    """Print each argument on a line, whenever the program gets here."""
    for thing in input_x:
        printing.say(printing.later(print, repr, thing) if isinstance(thing, Tensor) else thing)


class Print:
    """Prints its inputs whenever the program gets here, in a graph too."""

    __call__ = staticmethod(print_)
