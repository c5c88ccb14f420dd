"""The `mutable` ints among a graph's arguments. Where one is used as a size, it is a symbol.

Such a symbol is known when the call begins, as a shape is, so a graph can have guards on it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, new_symbol, symbols_in
from sporule_compiler.ir.graph import Primitive, TensorType, Value, ancestors
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.primitives.sources import Constant, SizeValue
from sporule_compiler.transforms.effects import ReadSize
from sporule_runtime.dtypes import BOOL, INT64

_ON_SIZES: dict[Primitive, Callable[..., Any]] = {
    primitives.add: operator.add,
    primitives.subtract: operator.sub,
    primitives.multiply: operator.mul,
    primitives.stop_gradient: lambda dim: dim,
}


class IntegerArguments:
    def __init__(self) -> None:
        # Whether the trace may assume that bounds stay on the same side as in this call.
        self.allow_guesses = True
        # For each input, the call that reads it, and its positive and negative parts.
        self._parts: dict[Value, tuple[Value, Dim, Dim]] = {}
        self._sizes: dict[Value, Dim] = {}
        self._used = set[Value]()

    def add(self, value: Value, number: int) -> None:
        """The symbols are made now, so that they are older than any region that uses them."""
        positive, negative = (new_symbol(size) for size, _ in ReadSize.shapes(number))
        results = tuple(TensorType((size, 0), BOOL) for size in (positive, negative))
        self._parts[value] = HostCall(results, ReadSize())(value), positive, negative

    def calls(self) -> list[Value]:
        return [call for value, (call, *_) in self._parts.items() if value in self._used]

    def bear_on(self, dims: Sequence[Dim]) -> bool:
        """Whether some of these sizes follow from an argument."""
        parts = (part for value in self._used for part in self._parts[value][1:])
        own, found = (set().union(*map(symbols_in, x)) for x in (parts, dims))
        return not own.isdisjoint(found)

    def size_of(self, value: Value, expects: Callable[[Dim], bool]) -> Dim | None:
        """The size that a value is, if it is a polynomial in these arguments and other sizes."""
        sizes, steps = self._sizes, ancestors([value], self._sizes) if self._parts else []
        for step in steps:
            is_plain = isinstance(step.primitive, Constant | SizeValue) or step in self._parts
            if step.type != ((), INT64) or not (is_plain or step.primitive in _ON_SIZES):
                return None
        for step in steps:
            if step in self._parts:
                _, positive, negative = self._parts[step]
                self._used.add(step)
                sizes[step] = positive if expects(-negative) else positive - negative
            elif isinstance(step.primitive, Constant):
                sizes[step] = int(step.primitive.number)
            elif isinstance(step.primitive, SizeValue):
                sizes[step] = step.primitive.dim
            else:
                sizes[step] = _ON_SIZES[step.primitive](*map(sizes.get, step.operands))
        return sizes.get(value)
