"""Shifts of bits, and common divisors and multiples."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sporule._ops.elementwise.base import _broadcast
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.spellings import function_of
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import floor_divide, power, select
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import INTEGERS


def _factors(count: Value) -> tuple[Value, Value]:
    """`2 ** count` as two factors that the type holds. A count out of range moves every bit out."""
    bits = 8 * count.dtype.itemsize
    count = select((count < 0) | (count > bits), bits, count)
    half = floor_divide(count, 2)
    return power(2, half), power(2, count - half)


class LeftShift(Operator, dtypes=INTEGERS):
    """Moves the bits of `input` up by `other` places."""

    def compute(self, input: Operand, other: Operand) -> Value:
        first, second = _factors(other)
        return input * first * second


class RightShift(Operator, dtypes=INTEGERS):
    """Moves the bits of `input` down by `other` places, and keeps the sign."""

    def compute(self, input: Operand, other: Operand) -> Value:
        first, second = _factors(other)
        return floor_divide(floor_divide(input, first), second)


def _in_numpy(function: Callable[..., Any], *operands: Value) -> Value:
    both = _broadcast(*operands)
    return on_host(function, [both[0].type], *both)[0]


class Gcd(Operator, dtypes=INTEGERS):
    """The greatest common divisor."""

    def compute(self, input: Operand, other: Operand) -> Value:
        return _in_numpy(np.gcd, input, other)


class Lcm(Operator, dtypes=INTEGERS):
    """The least common multiple."""

    def compute(self, input: Operand, other: Operand) -> Value:
        return _in_numpy(np.lcm, input, other)


bitwise_left_shift = function_of(LeftShift(), "bitwise_left_shift")
bitwise_right_shift = function_of(RightShift(), "bitwise_right_shift")
gcd = function_of(Gcd(), "gcd")
lcm = function_of(Lcm(), "lcm")
