"""Einstein summation, as a chain of matrix products from left to right."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.algebra.products import _contracted
from sporule._ops.arrays.diagonals import diagonal
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import COMPLEX, NUMBERS

_TERM = r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*"


def _spelled(term: str, extra: int) -> str:
    """The axes of an ellipsis get labels that no equation can hold, counted from the right."""
    return term.replace("...", "".join(chr(0x100 + n) for n in reversed(range(extra))))


def _only(x: Value, labels: str, wanted: str) -> tuple[Value, str]:
    """Take the diagonal for a repeated label, and sum over those that are not wanted."""
    for label in labels:
        if labels.count(label) > 1:
            first, last = labels.index(label), labels.rindex(label)
            x = check.shaped("operands", x, primitives.replaced(x.shape, last, x.shape[first]))
            x = diagonal(x, 0, first, last)
            labels = labels[:first] + labels[first + 1 : last] + labels[last + 1 :] + label
    summed = [axis for axis, label in enumerate(labels) if label not in wanted]
    kept = "".join(label for label in labels if label in wanted)
    return primitives.drop_axes(primitives.reduce_sum(x, summed), summed), kept


class Einsum(Operator, dtypes=NUMBERS | COMPLEX):
    """Sums products as an equation such as "bij,bjk->bik" says."""

    equation: str

    def _validate(self) -> None:
        if not re.fullmatch(f"{_TERM}(,{_TERM})*(->{_TERM})?", self.equation.replace(" ", "")):
            check.refuse("equation", "terms of letters, such as 'ij,jk->ik'", repr(self.equation))

    def _labels(self, operands: Sequence[Value]) -> tuple[list[str], str]:
        left, arrow, result = self.equation.replace(" ", "").partition("->")
        terms = left.split(",")
        extras = [x.ndim - len(term.replace("...", "")) for term, x in zip(terms, operands)]
        spelled = list(map(_spelled, terms, extras))
        if len(terms) != len(operands) or any(len(a) != x.ndim for a, x in zip(spelled, operands)):
            need = f"a label for each axis of the shapes {[x.shape for x in operands]}"
            check.refuse("equation", need, repr(self.equation))
        if not arrow:
            result = "..." + "".join(sorted(x for x in left if x.isalpha() and left.count(x) == 1))
        result = _spelled(result, max(extras))
        if len(set(result) & set("".join(spelled))) != len(result):
            check.refuse("equation", "one whose result has distinct labels of the inputs", result)
        return spelled, result

    def compute(self, operands: Sequence[Value]) -> Value:
        terms, result = self._labels(operands)
        sizes: dict[str, Dim] = {}
        for term, x in zip(terms, operands):
            check.same_dtype(**{"operands[0]": operands[0], "operands": x})
            for label, size in zip(term, x.shape):
                (sizes[label],) = primitives.broadcast_shapes((sizes.get(label, 1),), (size,))
        wide = [
            primitives.broadcast_to(primitives.widen(x), [sizes[label] for label in term])
            for term, x in zip(terms, operands)
        ]
        total, ours = _only(wide[0], terms[0], "".join(terms[1:]) + result)
        for number in range(1, len(terms)):
            later = "".join(terms[number + 1 :]) + result
            other, theirs = _only(wide[number], terms[number], ours + later)
            shared = [x for x in ours if x in theirs and x in later]
            summed = [x for x in ours if x in theirs and x not in later]
            places = [
                [list(map(side.index, group)) for side in (ours, theirs)]
                for group in (summed, shared)
            ]
            total = _contracted(total, other, *places)
            ours = "".join([*shared, *(x for x in ours + theirs if x not in shared + summed)])
        total = primitives.transpose(total, list(map(ours.index, result)))
        return primitives.cast(total, operands[0].dtype)


def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Sums products as an equation such as "bij,bjk->bik" says."""
    return Einsum(equation)(operands[0] if isinstance(operands[0], tuple | list) else operands)
