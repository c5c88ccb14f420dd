import numpy as np
from scipy import special

from . import (
    FLOATS,
    HALVES,
    ROUGH,
    Sample,
    record,
)

sigmoid = special.expit


def step(x, states, weights, kind):
    given, own = (
        y @ weight.T + bias for y, weight, bias in zip((x, states[0]), weights, weights[2:])
    )
    if kind == "GRU":
        reset, update, _ = np.split(sigmoid(given + own), 3, 1)
        fresh = np.tanh(np.split(given, 3, 1)[2] + reset * np.split(own, 3, 1)[2])
        return [(1 - update) * fresh + update * states[0]]
    admit, keep, content, emit = np.split(given + own, 4, 1)
    memory = sigmoid(keep) * states[1] + sigmoid(admit) * np.tanh(content)
    return [sigmoid(emit) * np.tanh(memory), memory]


def loop(x, states, weights, kind, lengths, backwards):
    outputs, history = (
        np.zeros((len(x), *states[0].shape)),
        np.zeros((len(states), len(x), *states[0].shape)),
    )
    for time in range(len(x))[:: -1 if backwards else 1]:
        is_live, history[:, time] = True if lengths is None else (time < lengths)[:, None], states
        states = [
            np.where(is_live, *pair) for pair in zip(step(x[time], states, weights, kind), states)
        ]
        outputs[time] = states[0] * is_live
    return outputs, states, x @ weights[0].T + weights[2], history[0] @ weights[1].T, list(history)


def weights(gates):
    return [[gates * 3, 4], [gates * 3, 3], [gates * 3], [gates * 3]]


def gives(dtype, x, states, *_):
    return [dtype] * (1 + len(states)) + [np.float32 if dtype in HALVES else dtype] * (
        2 + len(states)
    )


SMALL = {"domain": (-1, 1), **ROUGH}
record(
    "_ops.neural.recurrent._recurrent_step",
    step,
    [Sample([2, 4], [[2, 3]], weights(3), "GRU")],
    FLOATS,
    **SMALL,
)
record(
    "_ops.neural.recurrent._recurrent",
    loop,
    [
        Sample([5, 2, 4], [[2, 3], [2, 3]], weights(4), "LSTM", np.int32([2, 5]), True),
        Sample([3, 2, 4], [[2, 3]], weights(3), "GRU", None, False),
    ],
    FLOATS,
    gives=gives,
    **SMALL,
)


def dynamic(x, w, b, lengths, output, memory):
    steps, output, memory = [], output[0], memory[0]
    for row in x:
        admit, content, keep, emit = np.split(np.hstack([row, output]) @ w + b, 4, 1)
        gates = sigmoid(admit), np.tanh(content), sigmoid(keep), sigmoid(emit)
        memory = gates[2] * memory + gates[0] * gates[1]
        output = gates[3] * np.tanh(memory)
        steps.append([output, output, memory, *gates, np.tanh(memory)])
    return list(np.swapaxes(steps, 0, 1))


record(
    "DynamicRNN",
    dynamic,
    [Sample([3, 2, 4], [7, 12], [12], None, [1, 2, 3], [1, 2, 3])],
    FLOATS,
    **SMALL,
)
