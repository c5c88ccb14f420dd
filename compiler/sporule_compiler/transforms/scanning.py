"""A loop over the rows of some tensors, as one region for any length, with its gradient."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporule_compiler import primitives
from sporule_compiler.ir.constraints import collecting
from sporule_compiler.ir.graph import Gradients, Graph, Input, TensorType, Value, symbols_of
from sporule_compiler.ir.regions import Driver, HostCall, Runner
from sporule_compiler.primitives.markers import CustomGradients
from sporule_compiler.transforms.autodiff import gradients
from sporule_compiler.transforms.control import size_carrier
from sporule_runtime.dtypes import BOOL, FLOATS

Values = Sequence[Value]
# Takes what is carried, a row of each sequence and the constants. Gives what is carried next, and a
# row of each result. It must use no other value.
Step = Callable[[Values, Values, Values], tuple[Values, Values]]


class Scan(Driver):
    """The operands are the carried tensors, the sequences, the constants, and for each result an
    empty tensor with its shape. The body writes a row of each result in place.
    """

    def __init__(self, body: Graph, carried: int, sequences: int, backwards: bool) -> None:
        self.regions, self.carried, self.sequences = [body], carried, sequences
        self.backwards = backwards

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        (body,), count = self.regions, self.carried
        constants_at, shapes_at = count + self.sequences, len(tensors) - len(body.updates)
        results = [
            runner.write(np.empty(runner.read(shape).shape[:-1], body.inputs[position].dtype))
            for shape, position in zip(tensors[shapes_at:], body.updates)
        ]
        steps = list(zip(*map(runner.rows, [*tensors[count:constants_at], *results])))
        carried, constants = list(tensors[:count]), tensors[constants_at:shapes_at]
        if not steps:
            carried = [runner.write(runner.read(tensor)) for tensor in carried]
        for rows in reversed(steps) if self.backwards else steps:
            outputs = runner(body, [*carried, *rows, *constants])
            carried = outputs[:count]
            # The interpreter gives updates back, and does not make them.
            for row, contents in zip(rows[self.sequences :], outputs[count:]):
                row[...] = contents
        return carried + results


def _placeholders(values: Values, first_axis: int = 0) -> list[Value]:
    return [Input(TensorType(x.shape[first_axis:], x.dtype))() for x in values]


def scan(
    step: Step,
    start: Values,
    sequences: Values,
    constants: Values = (),
    backwards: bool = False,
    saves_carries: bool = True,
) -> tuple[Values, Values, Values]:
    """Run `step` on each row of the sequences, as `jax.lax.scan` does.

    Gives the last carry, the stacked results, and the carry that went into each step. A gradient
    needs the last of these, and computes it again unless `saves_carries` is set. An eager op has to
    return it too.
    """
    count, length = len(start), sequences[0].shape[0]
    before, rows, fixed = (
        _placeholders(start),
        _placeholders(sequences, 1),
        _placeholders(constants),
    )
    with collecting() as (requirements, calls):
        after, made = step(before, rows, fixed)
        after = [primitives.with_shape(new, old.shape) for new, old in zip(after, before)]
    written = [*made, *before] if saves_carries else list(made)
    first = count + len(rows)
    size_carriers = list(map(size_carrier, sorted(symbols_of([*before, *rows, *fixed]))))
    body = Graph(
        (*before, *rows, *_placeholders(written), *fixed, *_placeholders(size_carriers)),
        (*after, *written),
        tuple(range(first, first + len(written))),
        tuple(requirements),
        tuple(calls),
    )
    stacked = [TensorType((length, *x.shape), x.dtype) for x in written]
    shapes = [primitives.full((*type.shape, 0), 0, BOOL) for type in stacked]
    types, operands = (*(x.type for x in start), *stacked), [*start, *sequences, *constants]
    call = HostCall(types, Scan(body, count, len(rows), backwards))
    results = call.apply(*map(primitives.stop_gradient, operands), *size_carriers, *shapes)

    def rule(*values: Value) -> Gradients:
        grads, given = values[: len(types)], values[2 * len(types) :]
        parts = given[:count], given[count:first], given[first:]
        history: Values = values[2 * len(types) - count : 2 * len(types)]
        if not saves_carries:
            history = scan(step, *parts, backwards)[2]
        found = _scan_back(step, grads, history, *parts[1:], not backwards)
        return [*[None] * len(types), *found]

    results = CustomGradients(types, rule).apply(*results, *operands)
    return results[:count], results[count : count + len(made)], results[count + len(made) :]


def _scan_back(
    step: Step,
    grads: Values,
    history: Values,
    sequences: Values,
    constants: Values,
    backwards: bool,
) -> Gradients:
    count, first = len(history), len(history) + len(sequences)

    def floats(values: Values) -> list[Value]:
        return [x for x in values if x.dtype in FLOATS]

    def back(carried: Values, rows: Values, fixed: Values) -> tuple[Values, Values]:
        before, own = rows[:count], rows[count:first]
        after, made = step(before, own, fixed)
        seeds = (*carried[:count], *rows[first:])
        outputs = [*after, *made, *before][: len(seeds)]
        seeds = tuple(primitives.with_shape(seed, x.shape) for seed, x in zip(seeds, outputs))
        found = gradients(outputs, seeds, [*before, *floats(fixed), *floats(own)])
        totals = [a + b for a, b in zip(carried[count:], found[count:])]
        return [*found[:count], *totals], found[len(carried) :]

    start = [*grads[:count], *map(primitives.zeros_like, floats(constants))]
    walked = [*history, *sequences, *grads[count:]]
    ends, stacked, _ = scan(back, start, walked, constants, backwards, saves_carries=False)
    others = iter([*stacked, *ends[count:]])
    return [
        *ends[:count],
        *(next(others) if floats([x]) else None for x in (*sequences, *constants)),
    ]
