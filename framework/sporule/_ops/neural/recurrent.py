"""Recurrent layers' steps, and the loop over time that runs them."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core.check import Count, only
from sporule._ops.algebra.products import Dense
from sporule._ops.inputs import Indices
from sporule._ops.operator import Operator, fixed
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import composites, select, sigmoid, tanh
from sporule_compiler.transforms.scanning import Values, scan
from sporule_runtime.dtypes import FLOATS, INT64

_GATES = {"LSTM": 4, "GRU": 3, "tanh": 1, "relu": 1}


def _gates(x: Value, count: int) -> list[Value]:
    return primitives.split(x, 1, [x.shape[1] // count] * count)


def _next(kind: str, given: Value, states: Values, weights: Values) -> list[Value]:
    """`given` is the input's part of the gates."""
    own = Dense().compute(states[0], *weights)
    if kind == "GRU":
        reset, update, candidate = zip(_gates(given, 3), _gates(own, 3))
        fresh = tanh(candidate[0] + sigmoid(reset[0] + reset[1]) * candidate[1])
        return [fresh + sigmoid(update[0] + update[1]) * (states[0] - fresh)]
    if kind == "LSTM":
        admit, keep, content, emit = _gates(given + own, 4)
        memory = sigmoid(keep) * states[1] + sigmoid(admit) * tanh(content)
        return [sigmoid(emit) * tanh(memory), memory]
    return [tanh(given + own) if kind == "tanh" else select(given + own > 0, given + own, 0)]


def _fitted(kind: str, x: Value, states: Values, weights: Values) -> tuple[Value, Values, Values]:
    """`weights` are those for the input and the state, and then their biases if there are any."""
    width = fixed(weights[1].shape[1])
    for other in (*states, *weights):
        check.same_dtype(x=x, weight=other)
    shapes = [(_GATES[kind] * width, *rest) for rest in (x.shape[-1:], (width,), (), ())]
    weights = [
        primitives.widen(check.shaped("weight", w, shape)) for w, shape in zip(weights, shapes)
    ]
    states = [primitives.widen(check.shaped("hx", state, (x.shape[-2], width))) for state in states]
    return Dense().compute(primitives.widen(x), *weights[::2]), states, weights[1::2]


@entry(FLOATS)
def _recurrent_step(x: Value, states: Sequence[Value], weights: Sequence[Value], kind: str) -> Any:
    check.rank("x", x, 2, 2)
    return [
        primitives.cast(new, x.dtype) for new in _next(kind, *_fitted(kind, x, states, weights))
    ]


def _masked_step(kind: str, states: Values, rows: Values, weights: Values) -> tuple[Values, Values]:
    new = _next(kind, rows[0], states, weights)
    if len(rows) == 1:
        return new, new[:1]
    return [select(rows[1], *pair) for pair in zip(new, states)], [select(rows[1], new[0], 0)]


def _live_steps(name: str, x: Value, lengths: Value | None) -> list[Value]:
    if lengths is None:
        return []
    time, batch, _ = x.shape
    lengths = primitives.check_index(
        check.shaped(name, lengths, (batch,)), time + 1, False, "length"
    )
    return [
        primitives.iota((time, batch, 1), (0,), INT64) < primitives.reshape(lengths, (batch, 1))
    ]


@entry(FLOATS)
def _recurrent(
    x: Value,
    states: Sequence[Value],
    weights: Sequence[Value],
    kind: str,
    lengths: Indices | None,
    backwards: bool,
    saves: bool = True,
) -> Any:
    """The output at each step, the last states, and with `saves` what an eager gradient needs."""
    check.rank("x", x, 3, 3)
    given, start, own = _fitted(kind, x, states, weights)
    sequences = [given, *_live_steps("seq_length", x, lengths)]
    ends, (output,), history = scan(
        functools.partial(_masked_step, kind), start, sequences, own, backwards, saves
    )
    inputs = x, *states, *weights, *filter(None, [lengths])
    output, *ends = (
        composites.Recurrence(kind, backwards, lengths is not None, position).mark(result, *inputs)
        for position, result in enumerate([output, *ends])
    )
    return (
        primitives.cast(output, x.dtype),
        [primitives.cast(end, x.dtype) for end in ends],
        [given, *history] if saves else [],
    )


class DynamicRNN(Operator, dtypes=FLOATS, wide=True):
    """An LSTM whose one weight has rows for the input and the state, and gates i, j, f and o.

    Gives, for each step: the output twice, the memory, the four gates, and tanh of the memory.
    """

    cell_type: Literal["LSTM"] = "LSTM"
    direction: Literal["UNIDIRECTIONAL"] = "UNIDIRECTIONAL"
    cell_depth: Annotated[int, only(1)] = 1
    use_peephole: Annotated[bool, only(False)] = False
    keep_prob: Annotated[float, only(1)] = 1.0
    cell_clip: Annotated[float, only(-1)] = -1.0
    num_proj: Annotated[int, only(0)] = 0
    time_major: Annotated[bool, only(True)] = True
    activation: Literal["tanh"] = "tanh"
    forget_bias: float = 0.0
    is_training: bool = True

    def _step(self, states: Values, rows: Values, weights: Values) -> tuple[Values, Values]:
        admit, content, keep, emit = _gates(rows[0] + primitives.matmul(states[0], weights[0]), 4)
        gates = sigmoid(admit), tanh(content), sigmoid(keep + self.forget_bias), sigmoid(emit)
        memory = gates[2] * states[1] + gates[0] * gates[1]
        output = gates[3] * tanh(memory)
        return [output, memory], [output, memory, *gates, tanh(memory)]

    def compute(
        self, x: Value, w: Value, b: Value, seq_length: None, init_h: Value, init_c: Value
    ) -> list[Value]:
        check.rank("x", x, 3, 3)
        check.rank("init_h", init_h, 3, 3)
        (_, batch, inputs), width = x.shape, init_h.shape[2]
        w = check.shaped("w", w, (inputs + width, 4 * width))
        for_input, for_state = primitives.split(w, 0, (inputs, width))
        given = primitives.matmul(x, for_input) + check.shaped("b", b, (4 * width,))
        start = (check.shaped("init_h", state, (1, batch, width)) for state in (init_h, init_c))
        _, made, _ = scan(
            self._step, [primitives.drop_axes(x, [0]) for x in start], [given], [for_state]
        )
        return [made[0], *made]


def _projected_step(states: Values, rows: Values, weights: Values) -> tuple[Values, Values]:
    output, memory = _next("LSTM", rows[0], states, weights[:1])
    output = Dense().compute(output, weights[1]) if len(weights) > 1 else output
    return [output, memory], [output]


class LSTM(Operator, dtypes=FLOATS, wide=True):
    """`nn.LSTM` over (time, batch, features), with all its weights in the flat tensor `w`.

    `w` has, for each layer and direction, the weights for the input, the state and the projection.
    Then come their biases, one each or two. Gives the outputs, the last two states, and two zeros
    in place of MindSpore's workspaces.
    """

    input_size: Count
    hidden_size: Count
    num_layers: Count
    has_bias: bool
    bidirectional: bool
    dropout: check.Chance
    proj_size: check.Index = 0

    def _validate(self) -> None:
        if self.dropout and self.num_layers > 1:
            check.refuse("dropout", "0 between layers, where only nn.LSTM has it", self.dropout)

    def _weights(self, w: Value, directions: int) -> list[tuple[list[Value], Value | None]]:
        gates, width = 4 * self.hidden_size, self.proj_size or self.hidden_size
        inputs = [self.input_size] * directions
        inputs += [width * directions] * directions * (self.num_layers - 1)
        own = [(gates, width)] + [(width, self.hidden_size)] * bool(self.proj_size)
        shapes = [shape for size in inputs for shape in ((gates, size), *own)]
        sizes, step = list(map(math.prod, shapes)), len(inputs) * gates
        totals = [sum(sizes) + n * step for n in ((1, 2) if self.has_bias else (0,))]
        if (total := math.prod(map(fixed, w.shape))) not in totals:
            check.refuse("w", f"of {' or '.join(map(str, totals))} elements", total)
        flat = primitives.reshape(check.shaped("w", w, tuple(map(fixed, w.shape))), (total,))
        each = (total - sum(sizes)) // step
        parts = iter(primitives.split(flat, 0, sizes + [gates] * each * len(inputs)))
        matrices = iter([primitives.reshape(next(parts), shape) for shape in shapes])
        return [
            (
                list(itertools.islice(matrices, 1 + len(own))),
                functools.reduce(primitives.add, itertools.islice(parts, each)) if each else None,
            )
            for _ in inputs
        ]

    def compute(self, input: Value, h: Value, c: Value, w: Value) -> tuple[Value, ...]:
        check.rank("input", input, 3, 3)
        directions, batch = 1 + self.bidirectional, input.shape[1]
        weights, ends = self._weights(w, directions), []
        count = len(weights)
        states = [
            primitives.split(check.shaped(name, x, (count, batch, size)), 0, [1] * count)
            for name, x, size in (
                ("h", h, self.proj_size or self.hidden_size),
                ("c", c, self.hidden_size),
            )
        ]
        for layer in range(0, count, directions):
            outputs = []
            for number in range(layer, layer + directions):
                (first, *own), bias = weights[number]
                start = [primitives.drop_axes(x[number], [0]) for x in states]
                given = Dense().compute(input, first, bias)
                end, (output,), _ = scan(_projected_step, start, [given], own, number > layer)
                outputs.append(output)
                ends.append([primitives.reshape(x, (1, *x.shape)) for x in end])
            input = primitives.concatenate(outputs, 2)
        unused = primitives.full((1, 1), 0, input.dtype)
        return input, *(primitives.concatenate(x, 0) for x in zip(*ends)), unused, unused
