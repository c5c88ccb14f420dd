"""Dimensions: integers, or polynomials over symbols and a few functions of other dimensions.

`==` on dimensions says whether they are the same expression, so that types can be hashed. It is
never a decision about sizes: for that, see `ir.constraints`.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

Dim: TypeAlias = "int | Expression"
Shape: TypeAlias = "tuple[Dim, ...]"
Sizes: TypeAlias = "Mapping[Atom, int]"
_Monomial: TypeAlias = "tuple[Atom, ...]"

_FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    # A zero divisor belongs to an empty tensor, or to a call that a constraint refuses.
    "floordiv": lambda a, b: a // b if b else 0,
    "min": min,
    "max": max,
    "broadcast": lambda a, b: b if a == 1 else a,
}
next_serial = itertools.count().__next__


class Atom(str):
    """A symbol or a function call. Its text is unique, so it serves for order and equality."""

    function: str | None = None
    arguments: tuple[Dim, ...] = ()
    bounds: tuple[float, float] = (0, math.inf)
    # A symbol's size in the call being traced, if it has one.
    hint: int | None = None
    # The size that a symbol takes at a call, if no input binds it. No pass may look at it.
    definition: Dim | None = None
    serial = 0


class Expression:
    """A polynomial in canonical form, with at least one atom."""

    __slots__ = ("_hash", "terms")

    def __init__(self, terms: dict[_Monomial, int]) -> None:
        self.terms = terms
        self._hash = hash(frozenset(terms.items()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.terms == other.terms

    def __bool__(self) -> bool:
        raise TypeError(f"The size {self} is not known while compiling.")

    def __add__(self, other: Dim) -> Dim:
        if not isinstance(other, int | Expression):
            return NotImplemented
        return self if other == 0 else _polynomial([*self.terms.items(), *_terms(other).items()])

    def __mul__(self, other: Dim) -> Dim:
        if not isinstance(other, int | Expression):
            return NotImplemented
        if isinstance(other, int):
            if other in (0, 1):
                return self if other else 0
            return Expression({atoms: factor * other for atoms, factor in self.terms.items()})
        pairs = itertools.product(self.terms.items(), _terms(other).items())
        return _polynomial((tuple(sorted(a + b)), c * d) for (a, c), (b, d) in pairs)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        return self + -other

    def __rsub__(self, other: Dim) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return _floordiv(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return _floordiv(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return self - self // other * other

    def __rmod__(self, other: Dim) -> Dim:
        return other - other // self * self

    def __repr__(self) -> str:
        parts = [
            "*".join(atoms if factor == 1 and atoms else (str(factor), *atoms))
            for atoms, factor in sorted(self.terms.items(), key=lambda term: (not term[0], term))
        ]
        return " + ".join(parts).replace("+ -", "- ")


def _terms(dim: Dim) -> dict[_Monomial, int]:
    return dim.terms if isinstance(dim, Expression) else {(): dim} if dim else {}


def _polynomial(terms: Iterable[tuple[_Monomial, int]]) -> Dim:
    total: dict[_Monomial, int] = {}
    for atoms, factor in terms:
        total[atoms] = total.get(atoms, 0) + factor
    total = {atoms: factor for atoms, factor in total.items() if factor}
    return Expression(total) if any(total) else total.get((), 0)


def new_symbol(hint: int | None = None, definition: Dim | None = None) -> Expression:
    """A size that is known only when the graph is called. It may be 0 or 1."""
    atom = Atom(f"s{(serial := next_serial())}")
    atom.hint, atom.definition, atom.serial = hint, definition, serial
    return Expression({(atom,): 1})


def as_atom(dim: Dim) -> Atom | None:
    match list(_terms(dim).items()):
        case [((atom,), 1)]:
            return atom
    return None


def _call(function: str, a: Dim, b: Dim, limits: tuple[float, float]) -> Dim:
    atom = Atom(f"{function}({a}, {b})")
    atom.function, atom.arguments, atom.bounds = function, (a, b), limits
    return Expression({(atom,): 1})


def bounds(dim: Dim) -> tuple[float, float]:
    """Limits that hold for every size of the symbols. They need not be tight."""
    low = high = 0.0
    for atoms, factor in _terms(dim).items():
        corners: list[float] = [factor]
        for atom in atoms:
            corners = [a * b if a and b else 0 for a in corners for b in atom.bounds]
        low, high = low + min(corners), high + max(corners)
    return low, high


def always_ordered(small: Dim, large: Dim) -> bool:
    """Whether `small <= large` can be proved."""
    difference = large - small
    return (difference if isinstance(difference, int) else bounds(difference)[0]) >= 0


def exact_quotient(dividend: Dim, divisor: Dim) -> Dim | None:
    """The quotient, if the division leaves no remainder for any size of the symbols."""
    if divisor == 0:
        return None
    if isinstance(dividend, int) and isinstance(divisor, int):
        return None if dividend % divisor else dividend // divisor

    def leading(dim: Dim) -> tuple[_Monomial, int]:
        return min(_terms(dim).items(), key=lambda term: (-len(term[0]), term[0]))

    divisor_atoms, divisor_factor = leading(divisor)
    quotient: Dim = 0
    while dividend != 0:
        atoms, factor = leading(dividend)
        rest = list(atoms)
        for atom in divisor_atoms:
            if atom not in rest:
                return None
            rest.remove(atom)
        if factor % divisor_factor:
            return None
        term = _polynomial([(tuple(rest), factor // divisor_factor)])
        quotient, dividend = quotient + term, dividend - term * divisor
    return quotient


def _floordiv(dividend: Dim, divisor: Dim) -> Dim:
    if (quotient := exact_quotient(dividend, divisor)) is not None:
        return quotient
    whole: Dim = 0
    if isinstance(divisor, int):
        # Whole multiples move out, so that equal sizes more often get equal expressions.
        whole = _polynomial(
            (atoms, factor // divisor)
            for atoms, factor in _terms(dividend).items()
            if not atoms or factor % divisor == 0
        )
        dividend = dividend - whole * divisor
        if isinstance(dividend, int):
            return whole
    positive = always_ordered(0, dividend) and always_ordered(0, divisor)
    return whole + _call("floordiv", dividend, divisor, (0 if positive else -math.inf, math.inf))


def ceiling_quotient(dividend: Dim, divisor: Dim) -> Dim:
    return (dividend + divisor - 1) // divisor


def _extreme(function: str, a: Dim, b: Dim) -> Dim:
    for small, large in ((a, b), (b, a)):
        if always_ordered(small, large):
            return small if function == "min" else large
    pick = min if function == "min" else max
    low, high = map(pick, bounds(a), bounds(b))
    a, b = sorted((a, b), key=str)
    return _call(function, a, b, (low, high))


def smaller(a: Dim, b: Dim) -> Dim:
    return _extreme("min", a, b)


def larger(a: Dim, b: Dim) -> Dim:
    return _extreme("max", a, b)


def broadcast_of(a: Dim, b: Dim) -> Dim:
    """The size that `a` and `b` broadcast to, given that they can."""
    if a == 1 or (isinstance(b, int) and b != 1):
        return b
    if b == 1 or isinstance(a, int):
        return a

    def parts(dim: Dim) -> set[Dim]:
        atom = as_atom(dim)
        if atom is None or atom.function != "broadcast":
            return {dim}
        return parts(atom.arguments[0]) | parts(atom.arguments[1])

    result, *others = sorted(parts(a) | parts(b), key=str)
    for other in others:
        result = _call("broadcast", result, other, (0, math.inf))
    return result


def product(dims: Iterable[Dim]) -> Dim:
    result: Dim = 1
    for dim in dims:
        result = result * dim
    return result


def _fold(dim: Expression, leaf: Callable[[Atom], Any]) -> Any:
    return sum(math.prod(map(leaf, atoms), start=factor) for atoms, factor in dim.terms.items())


def evaluate(dim: Dim, sizes: Sizes) -> int:
    if isinstance(dim, int):
        return dim

    def leaf(atom: Atom) -> int:
        if atom.function is None:
            if atom.definition is None or atom in sizes:
                return sizes[atom]
            return evaluate(atom.definition, sizes)
        a, b = atom.arguments
        return _FUNCTIONS[atom.function](evaluate(a, sizes), evaluate(b, sizes))

    return int(_fold(dim, leaf))


def evaluate_all(dims: Iterable[Dim], sizes: Sizes) -> tuple[int, ...]:
    return tuple(dim if isinstance(dim, int) else evaluate(dim, sizes) for dim in dims)


def substitute(dim: Dim, replacements: Mapping[Atom, Dim]) -> Dim:
    """Replace atoms by other dimensions."""
    if isinstance(dim, int):
        return dim
    functions = {"floordiv": operator.floordiv, "min": smaller, "max": larger}

    def leaf(atom: Atom) -> Any:
        if atom.function is None or atom in replacements:
            return replacements.get(atom, Expression({(atom,): 1}))
        a, b = (substitute(argument, replacements) for argument in atom.arguments)
        if isinstance(a, int) and isinstance(b, int):
            return _FUNCTIONS[atom.function](a, b)
        return functions.get(atom.function, broadcast_of)(a, b)

    result: Dim = _fold(dim, leaf)
    return result


def symbols_in(dim: Dim) -> set[Atom]:
    found: set[Atom] = set()
    for atom in itertools.chain.from_iterable(_terms(dim)):
        found.update(*map(symbols_in, atom.arguments), [] if atom.function else [atom])
    return found


def free_symbols(dim: Dim, known: Container[Atom | None] = ()) -> set[Atom]:
    """The symbols whose sizes are needed to evaluate `dim`, looking through definitions."""
    found: set[Atom] = set()
    for atom in symbols_in(dim):
        if atom.definition is None or atom in known:
            found.add(atom)
        else:
            found |= free_symbols(atom.definition, known)
    return found


def calls_in(dim: Dim) -> Iterator[Atom]:
    """The function calls in `dim`, each after those in its arguments."""
    for atom in itertools.chain.from_iterable(_terms(dim)):
        for argument in atom.arguments:
            yield from calls_in(argument)
        if atom.function is not None:
            yield atom


def hint_of(dim: Dim) -> int | None:
    """The size in the call being traced, if that is known."""
    hints = {atom: atom.hint for atom in symbols_in(dim) if atom.hint is not None}
    return evaluate(dim, hints) if len(hints) == len(symbols_in(dim)) else None
