"""A prologue must work out natively what the same code gives in Python."""

import operator
import random

import pytest

from sporule_compiler.codegen import prologue
from sporule_compiler.codegen.assembler import Assembler
from sporule_compiler.codegen.target import host_target
from sporule_runtime.abi import MOST_BYTES

OPERATIONS = [
    *(operator.add, operator.sub, operator.lt, operator.le, operator.gt, operator.ge),
    *(prologue.minimum, prologue.maximum, prologue.divide, prologue.equal),
    lambda a, b: a * b % 1009,
    lambda a, b: prologue.ceiling(a, abs(b) + 1),
    lambda a, b: prologue.select((a > 0) & (b > 0), a, -b),
    lambda a, b: prologue.select((a > 3) | (b < 0), 7, b),
    lambda a, b: 1 << prologue.logarithm(a),
]


def computed(function, *calls):
    """What the prologue for `function` gives for each set of sizes, or None where it gives up."""
    assembler = Assembler(len(calls[0]), 0, (), 1, host_target())
    words = function(assembler.prologue, *assembler.prologue.given)
    registers = list(map(assembler.prologue.register_of, words))
    program = assembler.finish([], [])
    tables = map(program.complete, calls)
    return [table and [table.registers[register] for register in registers] for table in tables]


@pytest.mark.parametrize("seed", range(20))
def test_random_arithmetic(seed):
    def function(_, *sizes):
        chooser, words = random.Random(seed), [*sizes, 0, 1, -1, 6]
        for _ in range(60):
            words.append(chooser.choice(OPERATIONS)(chooser.choice(words), chooser.choice(words)))
        return words

    calls = [(0, 0, 1), (5, -3, 64), (-1, 1000, -17), (33, 32, 2)]
    assert computed(function, *calls) == [function(None, *sizes) for sizes in calls]


def test_a_search_stops_at_its_first_answer():
    def least_multiple(code, start, divisor):
        step = lambda count: (prologue.equal(count % divisor, 0), [count + 1])  # noqa: E731
        return code.search(step, [start], [divisor])

    assert computed(least_multiple, (10, 5), (11, 5), (1, 997)) == [[10], [15], [997]]


def test_a_count_of_bytes_stops_growing_and_can_be_refused():
    def nbytes(code, a, b, c):
        total = prologue.scale(prologue.scale(a, b), c)
        code.require(total < MOST_BYTES)
        return [total]

    calls = (2, 3, 4), (2**31, 2**31, 4), (2**31, 2**31, 0)
    assert computed(nbytes, *calls) == [[24], None, [0]]
