"""A loop over the rows of some tensors, as one region for any length, with its gradient."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporule_compiler import primitives
from sporule_compiler.ir.constraints import collecting
from sporule_compiler.ir.graph import (
    Gradients,
    Graph,
    Input,
    TensorType,
    Value,
    ancestors,
    rebuild,
    symbols_of,
)
from sporule_compiler.ir.regions import Driver, HostCall, Runner
from sporule_compiler.primitives.contractions import MatMul
from sporule_compiler.primitives.markers import CustomGradients
from sporule_compiler.primitives.reductions import ReduceSum
from sporule_compiler.primitives.views import Reshape, Transpose
from sporule_compiler.transforms.autodiff import gradients
from sporule_compiler.transforms.control import size_carrier
from sporule_compiler.transforms.passes.simplify import uniform_number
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
    saves: bool = True,
) -> tuple[Values, Values, Values]:
    """Run `step` on each row of the sequences, as `jax.lax.scan` does.

    Gives the last carry, the stacked results, and what is saved for a gradient: each step's matrix
    products, and the carry that went into it. Without `saves`, a gradient computes those again. An
    eager op has to return them too.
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
    written = [*made, *_products([*after, *made]), *before] if saves else list(made)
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
        saved: Values = values[len(types) + count + len(made) : 2 * len(types)]
        if not saves:
            saved = scan(step, *parts, backwards)[2]
        found = _scan_back(step, count, grads, saved, *parts[1:], not backwards)
        return [*[None] * len(types), *found]

    results = CustomGradients(types, rule).apply(*results, *operands)
    return results[:count], results[count : count + len(made)], results[count + len(made) :]


def _products(values: Values) -> list[Value]:
    return [x for x in ancestors(values) if isinstance(x.primitive, MatMul)]


def _total_afterwards(term: Value) -> tuple[Values, Callable[..., Value]] | None:
    """How to sum a term over all the steps at once, if it is a product or a sum already.

    Gives the values of a step that this needs, and a function of their stacks.
    """
    primitive = term.primitive
    match term:
        case Value(MatMul(), [Value(Transpose((1, 0)), [left]), right]):
            return [left, right], lambda a, b: primitives.matmul(
                primitives.swap_last_axes(_rows_of_all(a)), _rows_of_all(b)
            )
        case Value(ReduceSum((0,)), [source]):
            return [source], lambda stack: primitive(_rows_of_all(stack))
        case Value(Transpose() | Reshape(), [source]) if inner := _total_afterwards(source):
            needs, total = inner
            return needs, lambda *stacks: primitive(total(*stacks))
    return None


def _rows_of_all(stack: Value) -> Value:
    return primitives.reshape(stack, (stack.shape[0] * stack.shape[1], *stack.shape[2:]))


def _floats(values: Values) -> list[Value]:
    return [x for x in values if x.dtype in FLOATS]


def _scan_back(
    step: Step,
    count: int,
    grads: Values,
    saved: Values,
    sequences: Values,
    constants: Values,
    backwards: bool,
) -> Gradients:
    seeded = [n for n, grad in enumerate(grads) if n >= count and uniform_number(grad) != 0]
    walked = [*saved, *sequences, *(grads[n] for n in seeded)]
    # For some of the constants, how to get the gradient from the stacks at these positions.
    totals: dict[int, tuple[list[int], Callable[..., Value]]] = {}

    def back(carried: Values, rows: Values, fixed: Values) -> tuple[Values, Values]:
        """What is carried ends with the sums so far for the other constants."""
        before, own = rows[len(saved) - count : len(saved)], rows[len(saved) :][: len(sequences)]
        after, made = step(before, own, fixed)
        products = _products([*after, *made])
        results = [*after, *made, *products, *before]
        outputs = [*after, *(results[n] for n in seeded)]
        seeds = (*carried[:count], *rows[len(saved) + len(own) :])
        seeds = tuple(primitives.with_shape(seed, x.shape) for seed, x in zip(seeds, outputs))
        found = gradients(outputs, seeds, [*before, *_floats(fixed), *_floats(own)])
        found, first = rebuild(found, dict(zip(products, rows))), count + len(_floats(fixed))
        terms, stacked = [], [*rows, *found[first:]]
        for number, term in enumerate(found[count:first]):
            if later := _total_afterwards(term):
                stacked += [x for x in later[0] if x not in stacked]
                totals[number] = list(map(stacked.index, later[0])), later[1]
            else:
                terms.append(term)
        return [*found[:count], *map(primitives.add, carried[count:], terms)], stacked[len(rows) :]

    # A trial shows which sums have to be carried.
    with collecting():
        back(_placeholders(grads[:count]), _placeholders(walked, 1), _placeholders(constants))
    summed = [x for number, x in enumerate(_floats(constants)) if number not in totals]
    start = [*grads[:count], *map(primitives.zeros_like, summed)]
    ends, stacks, _ = scan(back, start, walked, constants, backwards, saves=False)
    for_constants, known = list(ends[count:]), [*walked, *stacks]
    for number, (positions, total) in totals.items():
        for_constants.insert(number, total(*(known[n] for n in positions)))
    others = iter([*stacks[: len(_floats(sequences))], *for_constants])
    return [
        *ends[:count],
        *(next(others) if x.dtype in FLOATS else None for x in (*sequences, *constants)),
    ]
