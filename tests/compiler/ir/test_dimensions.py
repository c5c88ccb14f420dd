"""Symbolic sizes against Python's arithmetic."""

import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from sporule_compiler.ir import dimensions
from sporule_compiler.ir.constraints import Constraint, decide
from sporule_compiler.ir.dimensions import as_atom, evaluate, larger, new_symbol, smaller

A, B, C = SYMBOLS = [new_symbol() for _ in range(3)]
FUNCTIONS = {
    "+": (operator.add,) * 2,
    "-": (operator.sub,) * 2,
    "*": (operator.mul,) * 2,
    "//": (operator.floordiv,) * 2,
    "%": (operator.mod,) * 2,
    "min": (smaller, min),
    "max": (larger, max),
}

# A tree is a number, a symbol's name, or a function's name with two trees.
trees = some.recursive(
    some.integers(-6, 9) | some.sampled_from("abc"),
    lambda branch: some.tuples(some.sampled_from(list(FUNCTIONS)), branch, branch),
    max_leaves=8,
)
points = some.lists(
    some.tuples(*[some.integers(0, 3) | some.integers(0, 99)] * 3), min_size=4, max_size=4
)
repeatably = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def fold(tree, leaves, symbolic):
    if isinstance(tree, tuple):
        function = FUNCTIONS[tree[0]][not symbolic]
        return function(*(fold(branch, leaves, symbolic) for branch in tree[1:]))
    return leaves["abc".index(tree)] if isinstance(tree, str) else tree


def cases(tree, points):
    """The expression, sizes for its symbols and Python's answer, wherever no divisor is zero."""
    for point in points:
        try:
            number = fold(tree, point, symbolic=False)
        except ZeroDivisionError:
            continue
        yield fold(tree, SYMBOLS, symbolic=True), dict(zip(map(as_atom, SYMBOLS), point)), number


@repeatably
@given(trees, points)
def test_evaluation_and_substitution_equal_pythons_arithmetic(tree, points):
    for dim, sizes, number in cases(tree, points):
        assert evaluate(dim, sizes) == number
        assert dimensions.substitute(dim, sizes) == number
        partly = dimensions.substitute(dim, {as_atom(A): sizes[as_atom(A)]})
        assert evaluate(partly, sizes) == number
        assert as_atom(A) not in dimensions.symbols_in(partly)


@repeatably
@given(trees, points)
def test_bounds_and_decisions_are_sound(tree, points):
    for dim, sizes, number in cases(tree, points):
        low, high = dimensions.bounds(dim)
        assert low <= number <= high
        for relation, truth in {"==": number == 0, "!=": number != 0, ">=": number >= 0}.items():
            assert decide(dim, relation) in (None, truth)
            constraint = Constraint(dim, relation)
            assert (constraint.holds(sizes), constraint.negated().holds(sizes)) == (
                truth,
                not truth,
            )


@repeatably
@given(trees, trees, points)
def test_a_product_divides_exactly(left, right, points):
    for (a, *_), (b, *_) in zip(cases(left, points), cases(right, points)):
        assert dimensions.exact_quotient(a * b, b) == (None if b == 0 else a)


def test_equal_sizes_are_equal_expressions():
    assert (A + B) * (A - B) == A * A - B * B
    assert hash(A * B + 1) == hash(1 + B * A)
    assert A + 2 - A == 2 and type(A * 0) is int
    assert (4 * A + 6) // 2 == 2 * A + 3
    assert (2 * A + 1) // 2 == A and A * B % B == 0
    assert smaller(A, B) == smaller(B, A)
    assert (smaller(A, A + B), larger(A, 0)) == (A, A)


def test_zero_and_one_are_possible_sizes():
    assert decide(A, "!=") is None and decide(A - 1, "==") is None
    assert decide(A + 1, "==") is False and decide(A * B, ">=") is True


def test_broadcasting():
    broadcast = dimensions.broadcast_of
    assert [broadcast(A, other) for other in (1, A, 5, 0)] == [A, A, 5, 0]
    assert broadcast(broadcast(A, B), C) == broadcast(broadcast(C, A), broadcast(B, A))
    for a, b, expected in [(1, 4, 4), (4, 1, 4), (4, 4, 4), (1, 0, 0), (0, 1, 0), (1, 1, 1)]:
        assert evaluate(broadcast(A, B), {as_atom(A): a, as_atom(B): b}) == expected


def test_a_symbol_has_no_truth_value():
    with pytest.raises(TypeError, match="not known"):
        bool(A)


def test_hints_and_definitions():
    assert dimensions.hint_of(new_symbol(hint=3) * 2 + 1) == 7
    assert dimensions.hint_of(new_symbol(hint=3) + A) is None
    assert evaluate(new_symbol(definition=A + 1) * 2, {as_atom(A): 4}) == 10
