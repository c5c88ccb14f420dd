"""Finds the first op whose result holds a NaN.

The check is a second graph on the same inputs. So the real graph is fused as usual, and has changed
no state when a NaN is found.
"""

import dataclasses
from collections.abc import Sequence

from sporule_compiler import primitives
from sporule_compiler.ir.graph import Graph, Input, Value, ancestors
from sporule_compiler.ir.scope import Origin
from sporule_runtime.dtypes import COMPLEX, FLOATS, INT32


def nan_error(origin: Origin, was_given: bool) -> FloatingPointError:
    fault = "an input already holds a NaN." if was_given else "the result holds a NaN."
    return FloatingPointError(origin.error_message(fault))


class NanCheck:
    """A graph that says whether there is a NaN in each input, and in each result of an op."""

    def __init__(self, graph: Graph) -> None:
        # Inside an op, a NaN may be computed only to be passed over.
        leaving = set(graph.outputs) | {
            operand
            for value in graph.values
            for operand in value.operands
            if operand.origin[:3] != value.origin[:3]
        }
        self._watched = [
            value
            for value in graph.values
            if value.dtype in FLOATS | COMPLEX and (value in leaving or _is_input(value))
        ]
        flags = tuple(map(_holds_nan, self._watched))
        self.graph = dataclasses.replace(graph, outputs=flags, updates=())

    def raise_if_found(self, flags: Sequence[bool]) -> None:
        found = [value for value, flag in zip(self._watched, flags) if flag]
        for number, value in enumerate(found):
            if not (_is_input(value) or value.primitive.moves_no_data):
                before = set(ancestors(value.operands))
                raise nan_error(value.origin, not before.isdisjoint(found[:number]))


def _is_input(value: Value) -> bool:
    return isinstance(value.primitive, Input)


def _holds_nan(value: Value) -> Value:
    marks = primitives.cast(primitives.not_equal(value, value), INT32)
    return primitives.reduce_max(marks, range(value.ndim)) > 0
