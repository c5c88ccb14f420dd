"""Joins, splits and flips along conventional axes, and arrangements of several tensors."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.check import Axes, Count, Index
from sporule._core.tensor import Tensor
from sporule._ops.arrays.creation import meshgrid
from sporule._ops.arrays.indexing import _slice_axis
from sporule._ops.arrays.rearranging import flip
from sporule._ops.arrays.shapes import concat, stack
from sporule._ops.operator import Operator, fixed
from sporule._ops.promotion import promote
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import ANY


def _are_alike(tensors: Any) -> bool:
    """A quick test for the usual case: eager tensors that all have one dtype and one rank."""
    if type(tensors) not in (tuple, list):
        return False
    forms = set()
    for tensor in tensors:
        if type(tensor) is not Tensor or (array := tensor._array) is None:
            return False
        forms.add((array.layout.dtype, len(array.layout.shape)))
    return len(forms) == 1


def _promoted(tensors: Any) -> Any:
    """The tensors in their common dtype. What is no list of tensors is left for an op to refuse."""
    if not isinstance(tensors, tuple | list) or not all(isinstance(x, Tensor) for x in tensors):
        return tensors
    dtypes = [x.dtype for x in tensors]
    if len(set(dtypes)) < 2:
        return tensors
    common = functools.reduce(promote, (dtype.numpy for dtype in dtypes))
    return [x.to(common) for x in tensors]


def _with_rank(inputs: Any, rank: int) -> Any:
    if not isinstance(inputs, Tensor):
        return tuple(_with_rank(x, rank) for x in inputs)
    if inputs.ndim >= rank:
        return inputs
    # As in NumPy, a third axis goes last, and the others first.
    return _with_rank(inputs.unsqueeze(-1 if inputs.ndim == 2 else 0), rank)


@check.arguments
def atleast_1d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """The tensor, or each of several, with a scalar made a vector."""
    return _with_rank(inputs, 1)


@check.arguments
def atleast_2d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """The tensor, or each of several, with a scalar or a vector made a row."""
    return _with_rank(inputs, 2)


@check.arguments
def atleast_3d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """The tensor, or each of several, as `atleast_2d` gives it, with a last axis for a matrix."""
    return _with_rank(inputs, 3)


@check.arguments
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their second axis, or vectors end to end."""
    parts = _with_rank(tensors, 1)
    return concat(_promoted(parts), int(any(x.ndim > 1 for x in parts)))


@check.arguments
def vstack(inputs: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their first axis. A vector is a row."""
    return concat(_promoted(_with_rank(inputs, 2)), 0)


def row_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their first axis. A vector is a row."""
    return vstack(tensors)


@check.arguments
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their third axis, after `atleast_3d`."""
    return concat(_promoted(_with_rank(tensors, 3)), 2)


@entry(methods="tensor_split", views=True, aliases="dim=axis")
def tensor_split(input: Value, indices_or_sections: Axes, axis: int = 0) -> list[Value]:
    """Cuts at some positions, or into so many parts, of which the first may be longer by one."""
    check.rank("input", input, 1)
    axis, cuts = check.axis("axis", axis, input.ndim), indices_or_sections
    if isinstance(cuts, int):
        count = check.convert("indices_or_sections", cuts, Count)
        length, longer = divmod(fixed(input.shape[axis]), count)
        cuts = tuple(number * length + min(number, longer) for number in range(1, count))
    bounds = itertools.pairwise((None, *cuts, None))
    return [primitives.alias(_slice_axis(input, axis, slice(*pair))) for pair in bounds]


@method()
@check.arguments
def vsplit(input: Tensor, indices_or_sections: Axes) -> Any:
    """`tensor_split` along the first axis."""
    check.rank("input", input, 2)
    return tensor_split(input, indices_or_sections, 0)


@method()
@check.arguments
def hsplit(input: Tensor, indices_or_sections: Axes) -> Any:
    """`tensor_split` along the second axis, or of a vector."""
    return tensor_split(input, indices_or_sections, int(input.ndim > 1))


@method()
@check.arguments
def dsplit(input: Tensor, indices_or_sections: Axes) -> Any:
    """`tensor_split` along the third axis."""
    check.rank("input", input, 3)
    return tensor_split(input, indices_or_sections, 2)


@method()
@check.arguments
def flipud(input: Tensor) -> Tensor:
    """Reverses the first axis."""
    check.rank("input", input, 1)
    return flip(input, (0,))


@method()
@check.arguments
def fliplr(input: Tensor) -> Tensor:
    """Reverses the second axis."""
    check.rank("input", input, 2)
    return flip(input, (1,))


@entry(ANY)
def _block_diag(inputs: Sequence[Value]) -> Value:
    for x in inputs:
        check.rank("inputs", x, 0, 2)
    blocks = [primitives.reshape(x, (1, 1, *x.shape)[-2:]) for x in inputs]
    starts = [0, *itertools.accumulate(x.shape[1] for x in blocks)]
    rows = [
        primitives.pad_to(x, (0, at), (x.shape[0], starts[-1])) for x, at in zip(blocks, starts)
    ]
    return primitives.concatenate(rows, 0)


def block_diag(*inputs: Tensor) -> Tensor:
    """A matrix with these matrices along its diagonal. A vector is a row."""
    return _block_diag(_promoted(inputs))


def cartesian_prod(*inputs: Tensor) -> Tensor:
    """A row for each way to take one element from every vector. One vector is its own result."""
    grids = [grid.ravel() for grid in meshgrid(*inputs, indexing="ij")]
    return grids[0] if len(grids) == 1 else stack(grids, 1)


@check.arguments
def combinations(input: Tensor, r: Index = 2, with_replacement: bool = False) -> Tensor:
    """A row for each way to choose `r` elements of a vector, in the order of `itertools`."""
    check.rank("input", input, 1, 1)
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    rows = list(choose(range(len(input)), r)) if r else []
    return input[Tensor(rows, public.int64).reshape((len(rows), r) if r else (0,))]


class IdentityN(Operator, dtypes=ANY):
    """Copies each of several tensors."""

    def compute(self, x: Sequence[Value]) -> Sequence[Value]:
        return x
