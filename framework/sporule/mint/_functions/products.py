"""Products of vectors and matrices, inverses and triangular systems."""

from __future__ import annotations

import string
from typing import Any

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.algebra import (
    complex_numbers,
    factorizations,
    products,
    vector_products,
)
from sporule._ops.algebra.einsum import einsum as _einsum
from sporule._ops.arrays.stacking import _promoted
from sporule._ops.spellings import spelling

spelling("mint.matmul")(products.matmul)
spelling("mint.addmm")(products.addmm)
spelling("mint.baddbmm")(products.baddbmm)
spelling("mint.addbmm")(vector_products.addbmm)
spelling("mint.addmv")(vector_products.addmv)
spelling("mint.cross")(vector_products.cross)
spelling("mint.triangular_solve")(factorizations._triangular_solve)


def _of_rank(owner: str, rank: int, *tensors: Tensor) -> None:
    for tensor in tensors:
        check.rank_for(owner, tensor, rank, rank)


def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return products.mm(input, mat2)


def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two stacks of matrices."""
    return products.bmm(input, mat2)


def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return vector_products.mv(input, vec)


def dot(input: Tensor, other: Tensor) -> Tensor:
    """The dot product of two vectors."""
    _of_rank("dot", 1, input, other)
    return products.matmul(input, other)


def vdot(input: Tensor, other: Tensor) -> Tensor:
    """The dot product of two vectors, of which the first is conjugated."""
    _of_rank("vdot", 1, input, other)
    return products.matmul(complex_numbers.conj(input), other)


def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The outer product of two vectors, whose dtypes may differ."""
    _of_rank("outer", 1, input, vec2)
    return input.unsqueeze(1) * vec2


def addr_(input: Tensor, vec1: Tensor, vec2: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    """Overwrites the input with `beta * input + alpha * outer(vec1, vec2)`, and returns it."""
    return input.copy_(vector_products.addr(input, vec1, vec2, beta, alpha))


def _term(labels: Any) -> str:
    letters: dict[object, str] = {...: "..."}
    letters.update(enumerate(string.ascii_uppercase + string.ascii_lowercase))
    if not isinstance(labels, list | tuple) or any(label not in letters for label in labels):
        raise ValueError(
            f"For 'einsum', labels must be a list of ints in [0, 52), but got {labels}."
        )
    return "".join(letters[label] for label in labels)


def einsum(equation: Any, *operands: Any) -> Tensor:
    """Sums products as an equation such as "bij,bjk->bik" says.

    Or each tensor is followed by a list of ints that label its axes, and the result's list is last.
    Tensors of several dtypes are converted to their common one.
    """
    if not isinstance(equation, Tensor):
        return _einsum(equation, _promoted(operands[0] if len(operands) == 1 else operands))
    items = [equation, *operands]
    result = "->" + _term(items.pop()) if len(items) % 2 else ""
    return _einsum(",".join(map(_term, items[1::2])) + result, _promoted(items[::2]))
