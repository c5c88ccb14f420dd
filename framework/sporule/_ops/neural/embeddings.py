"""Looking up rows of a table, and the bilinear layer's product."""

from __future__ import annotations

import math

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.algebra.einsum import einsum
from sporule._ops.inputs import Indices, Variable
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import cast, constant, place_index, select, stop_gradient
from sporule_runtime.dtypes import ANY, FLOATS, INT64


@entry(ANY)
def _embedding(weight: Value, input: Indices) -> Value:
    """Unlike `Gather`, it refuses a negative id, which is likelier to be a mask than a position."""
    ids = primitives.check_index(input, weight.shape[0], wraps=False)
    at = place_index(ids, (*ids.shape, weight.shape[1]), 0)
    return primitives.Gather((None, ids.ndim))(weight, at)


@entry(FLOATS)
def _limit_rows(
    weight: Variable, ids: Indices, max_norm: check.Positive, order: check.Positive
) -> None:
    """Scales down, in place, each row that is named and whose norm is above `max_norm`."""
    table = stop_gradient(weight.value)
    check.dtype("weight", table.dtype, FLOATS)
    ids = primitives.check_index(primitives.reshape(ids, (ids.size,)), table.shape[0], False)
    rows = primitives.widen(primitives.take(table, ids, 0))
    sizes = primitives.absolute(rows)
    if order == math.inf:
        norms = primitives.reduce_max(sizes, [1])
    else:
        norms = primitives.reduce_sum(primitives.power(sizes, order), [1])
        norms = primitives.power(norms, 1 / order)
    rows = cast(select(norms > max_norm, rows * max_norm / (norms + 1e-7), rows), table.dtype)
    weight.update(primitives.Scatter((None, 1))(table, rows, place_index(ids, rows.shape, 0)))


@entry(FLOATS)
def _weigh_gradients(
    rows: Value, ids: Indices, count: check.Size, padding_idx: int | None, by_frequency: bool
) -> Value:
    """`rows`, whose gradient is zero at the padding, and perhaps divided by each id's frequency."""
    ids = primitives.check_index(ids, count)
    if padding_idx is not None:
        padding = constant(padding_idx + count if padding_idx < 0 else padding_idx, INT64)
        is_padding = place_index(primitives.equal(ids, padding), rows.shape, 0)
        rows = select(is_padding, stop_gradient(rows), rows)
    if not by_frequency:
        return rows

    def gradient(grad: Value, result: Value, rows: Value, times: Value) -> Gradients:
        wide = primitives.widen(grad)
        return [cast(wide / cast(times, wide.dtype), grad.dtype), None]

    zeros, ones = primitives.full((count,), 0, INT64), primitives.full(ids.shape, 1, INT64)
    times = primitives.take(primitives.Scatter((None,), primitives.add)(zeros, ones, ids), ids, 0)
    return primitives.with_gradient(gradient, rows, rows, place_index(times, rows.shape, 0))


def _require_row(padding_idx: int, count: int) -> None:
    if isinstance(count, int) and not -count <= padding_idx < count:
        raise ValueError(
            f"For 'embedding', 'padding_idx' must be in [{-count}, {count}), but got {padding_idx}."
        )


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
) -> Tensor:
    """The row of `weight` for each id in `input`.

    The row `padding_idx` gets no gradient. With `max_norm`, each row that is read is first scaled
    down to that norm, in `weight` itself. `scale_grad_by_freq` divides a row's gradient by how
    often `input` names it.
    """
    if weight.ndim != 2:
        raise ValueError(f"For 'embedding', 'weight' must be a matrix, but got {weight.shape}.")
    if padding_idx is not None:
        _require_row(padding_idx, weight.shape[0])
    if max_norm is not None:
        _limit_rows(weight, input, max_norm, norm_type)
    rows = _embedding(weight, input)
    if padding_idx is None and not scale_grad_by_freq:
        return rows
    return _weigh_gradients(rows, input, weight.shape[0], padding_idx, scale_grad_by_freq)


@check.arguments
def bidense(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input1 @ weight[n] @ input2 + bias[n]`, for each output `n`."""
    check.rank("weight", weight, 3, 3)
    result = einsum("...i,oij,...j->...o", input1, weight, input2)
    return result if bias is None else result + bias
