"""Norms and normalisation."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import zeros
from sporule._ops.neural import normalization
from sporule._ops.reductions import distances
from sporule._ops.reductions.statistics import _vector_norm
from sporule._ops.spellings import entry, spelling
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import FLOATS

spelling("mint.nn.functional.layer_norm")(normalization.layer_norm)
spelling("mint.nn.functional.group_norm")(normalization.group_norm)


@spelling("mint.norm")
def norm_ext(
    input: Tensor, p: Any = "fro", dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The `p`-norm of the elements along some axes, or with "nuc", the nuclear norm of matrices."""
    if p == "nuc":
        return distances.matrix_norm(
            input, p, dim or tuple(range(input.ndim)), keepdim, dtype=dtype
        )
    return distances.vector_norm(input, 2 if p in ("fro", None) else p, dim, keepdim, dtype=dtype)


@entry(FLOATS, wide=True)
def normalize(
    input: Value, p: check.Real = 2.0, dim: check.Axes = 1, eps: check.Real = 1e-12
) -> Value:
    """Divides each vector along `dim` by its `p`-norm, or by `eps` if that is larger."""
    axes = check.axes("dim", dim, input.ndim)[: input.ndim]
    return input / primitives.maximum(_vector_norm(input, p, axes), eps)


def _scratch(input: Tensor) -> tuple[Tensor, Tensor]:
    """Running statistics for one call alone."""
    check.rank("input", input, 2)
    return zeros(input.shape[1:2], input.dtype), zeros(input.shape[1:2], input.dtype)


@check.arguments
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: check.Real = 0.1,
    eps: check.Real = 1e-5,
) -> Tensor:
    """Normalises each channel. In training it moves the running statistics, if there are any."""
    if running_mean is None or running_var is None:
        if not training or running_mean is not running_var:
            check.refuse("running_mean", "given with 'running_var', unless training has none", None)
        running_mean, running_var = _scratch(input)
    options = training, float(momentum), float(eps)
    return normalization.batch_norm(input, running_mean, running_var, weight, bias, *options)
