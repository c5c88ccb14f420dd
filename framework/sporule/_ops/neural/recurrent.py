"""Recurrent layers' steps, and the loop over time that runs them."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core.check import only
from sporule._ops.algebra.products import Dense
from sporule._ops.inputs import Indices
from sporule._ops.operator import Operator, fixed
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import select, sigmoid, tanh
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
