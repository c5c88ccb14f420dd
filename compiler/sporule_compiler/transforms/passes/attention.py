"""Prepares each softmax over a product's results to run a block of rows at a time.

The gradient gets its own copy of the scores, so that they need not be kept in memory. Where a mask
varies along the rows, the softmax is also told which columns can matter.
"""

from __future__ import annotations

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sporule_compiler.ir.dimensions import always_ordered
from sporule_compiler.ir.graph import Graph, Value, ancestors
from sporule_compiler.ir.scope import originating
from sporule_compiler.primitives.contractions import Contract
from sporule_compiler.primitives.elementwise import Elementwise, Exp, Subtract
from sporule_compiler.primitives.markers import Masked
from sporule_compiler.primitives.reductions import Reduce, ReduceMax
from sporule_compiler.primitives.views import Broadcast, Reshape, Transpose
from sporule_compiler.transforms.passes.masks import LiveColumns, live_columns
from sporule_runtime.dtypes import FLOATS

# A softmax is left alone if more values than this lie between it and its products.
_MOST_VALUES = 200
# Fewer scores than this stay in the cache.
_FEWEST_SCORES = 1 << 18

_Users = Mapping[Value, Sequence[Value]]


def _follows_rows(value: Value) -> bool:
    """Whether each of its rows comes from the same row of its operands."""
    match value:
        case Value(Reduce(axes)):
            return axes == (value.ndim - 1,)
        case Value(Reshape(), [source]):
            return value.shape[-1:] == source.shape[-1:]
        case Value(Broadcast(), [source]):
            return value.shape[:-1] == source.shape[:-1]
    return isinstance(value.primitive, Elementwise)


class _Softmax:
    """A softmax, with all that the forward pass computes row by row before and after it."""

    def __init__(self, weights: Value, peak: Value, users: _Users) -> None:
        self.weights, self.peak, self.users = weights, peak, users
        (self.logits,) = peak.operands
        self.forward, self.products = {weights: None}, list[Value]()
        for value in self._walk([weights], is_gradient=False):
            self.forward[value] = None
        pending = list(self.forward)
        while pending and len(self.forward) <= _MOST_VALUES:
            for operand in pending.pop().operands:
                if operand in self.forward:
                    continue
                if isinstance(operand.primitive, Contract) and operand.size == weights.size:
                    self.forward[operand] = None
                    self.products.append(operand)
                elif _follows_rows(operand) and (operand.size == weights.size or operand is peak):
                    self.forward[operand] = None
                    pending.append(operand)

    def _walk(self, start: Sequence[Value], is_gradient: bool) -> Iterator[Value]:
        """What is computed from these values, row by row, in the forward or the backward pass."""
        found = list(start)
        for value in found:
            for user in self.users[value] if len(found) <= _MOST_VALUES else ():
                goes_on = _follows_rows(user) or (is_gradient and type(user.primitive) is Transpose)
                if goes_on and user.origin.is_gradient == is_gradient and user not in found:
                    found.append(user)
                    yield user

    def is_worthwhile(self, by_sample: bool) -> bool:
        is_few = not by_sample and always_ordered(self.weights.size, _FEWEST_SCORES - 1)
        return bool(self.products) and not is_few and len(self.forward) <= _MOST_VALUES

    @property
    def is_recomputed(self) -> bool:
        """Short rows take no more memory than the queries and the keys do."""
        return not always_ordered(self.weights.size, 2 * self.products[0].operands[0].size)

    def partners(self, is_gradient: bool) -> list[Value]:
        """The floats that the weights are combined with, up to the forward or the backward pass."""
        inside = [self.weights, *self._walk([self.weights], False)]
        inside += list(self._walk(inside, True)) if is_gradient else []
        region = {*inside, *self.products, *self._walk(self.products, False)}
        others = (
            operand
            for value in inside
            for user in self.users[value]
            if is_gradient or not user.origin.is_gradient
            if _follows_rows(user) or isinstance(user.primitive, Contract)
            for operand in user.operands
        )
        return [x for x in dict.fromkeys(others) if x.dtype in FLOATS and x not in region]


def _softmaxes(graph: Graph, by_sample: bool) -> list[_Softmax]:
    users = defaultdict[Value, list[Value]](list)
    for value in graph.values:
        for operand in value.operands:
            users[operand].append(value)
    found = []
    for value in graph.values:
        match value:
            case Value(Exp(), [Value(Subtract(), [logits, Value(Broadcast(), [peak])])]):
                if peak.primitive == ReduceMax((value.ndim - 1,)) and peak.operands[0] is logits:
                    found.append(_Softmax(value, peak, users))
    return [softmax for softmax in found if softmax.is_worthwhile(by_sample)]


class _Rewriter:
    def __init__(self, softmaxes: Sequence[_Softmax]) -> None:
        self.owners = {value: softmax for softmax in softmaxes for value in softmax.forward}
        self.recomputed = {softmax for softmax in softmaxes if softmax.is_recomputed}
        # The new form of each value, and then the copies that gradients use.
        self.made: tuple[dict[Value, Value], ...] = {}, {}
        self.spans: dict[tuple[_Softmax, bool], Sequence[Value] | None] = {}
        self.columns: dict[_Softmax, LiveColumns | None] = {}

    def value(self, value: Value, is_copy: bool = False) -> Value:
        softmax = self.owners.get(value)
        is_copy, span = is_copy and softmax in self.recomputed, None
        if softmax in self.recomputed and value in (softmax.peak, softmax.weights):
            span = self.span(softmax, is_copy)
        if known := self.made[is_copy].get(value):
            return known
        reads_copies = is_copy or (value.origin.is_gradient and softmax is None)
        operands = tuple(self.value(x, reads_copies) for x in value.operands)
        with originating(value.origin):
            if span and isinstance(value.primitive, ReduceMax):
                operands = (Masked(-math.inf).mark(*operands, *span),)
            made = Value(value.primitive, operands, value.type) if operands else value
            if span and isinstance(value.primitive, Exp):
                made = Masked(0).mark(made, *span)
        self.made[is_copy][value] = made
        return made

    def span(self, softmax: _Softmax, is_copy: bool) -> Sequence[Value] | None:
        if (key := (softmax, is_copy)) in self.spans:
            return self.spans[key]
        # A partner may itself come from the softmax, which then gets no span.
        self.spans[key] = None
        if softmax not in self.columns:
            logits = self.value(softmax.logits)
            with originating(softmax.weights.origin):
                self.columns[softmax] = live_columns(logits)
        if columns := self.columns[softmax]:
            partners = softmax.partners(is_copy)
            for value in ancestors(partners, self.made[False]):
                self.value(value)
            partners = [self.value(x, is_copy) for x in partners]
            with originating(softmax.weights.origin):
                self.spans[key] = columns.span(partners)
        return self.spans[key]


def prepare_attention(graph: Graph, by_sample: bool = False) -> Graph:
    """With `by_sample`, the batch's size has no say, for a device where a chain changes bits."""
    may_attend = graph.uses(Contract) and graph.uses(ReduceMax)
    if not (may_attend and (softmaxes := _softmaxes(graph, by_sample))):
        return graph
    rewriter = _Rewriter(softmaxes)
    for value in graph.values:
        rewriter.value(value)
    return dataclasses.replace(graph, outputs=tuple(map(rewriter.value, graph.outputs)))
