"""Which of an op's float inputs are converted under mixed precision, and to what."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from sporule._core import dtypes
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor

# Ops, and whole families by their modules. Those whose results outgrow 16 bits are kept wide.
_PRODUCTS = frozenset({"convolution", "einsum", "products", "PReLU", "flash_attention_score"})
_KEPT_WIDE = frozenset(
    {"ctc", "losses", "margin_losses", "normalization", "special", "statistics"}
    | {"Exp", "Log", "Pow", "SmallPower", "Reciprocal", "Rsqrt", "Tan", "Softplus", "softplus"}
    | {"Softmax", "LogSoftmax", "ReduceSum", "ReduceProd", "EuclideanNorm"}
    | {"MultiheadAttention"}
)


class ByOp(dtypes.Type):
    """The precision of the level "auto": products take this type, and other ops need not."""

    def __init__(self, low: dtypes.Type) -> None:
        self._title, self.numpy, self.low = str(low), low.numpy, low


# Traces are kept by their precision, so there is one object for each type.
by_op = functools.cache(ByOp)


def _is_among(names: frozenset[str], operator: Any) -> bool:
    return operator.name in names or type(operator).__module__.rpartition(".")[2] in names


def conversion(
    precision: dtypes.Type, operator: Any, inputs: Sequence[Tensor]
) -> Callable[[Tensor], Tensor]:
    """What `operator` reads in place of each of its `inputs`."""
    present = {x.dtype for x in inputs}
    is_product = _is_among(_PRODUCTS, operator) and operator.name != "BiasAdd"
    if isinstance(precision, ByOp):
        low, wide = precision.low, dtypes.float32
        if is_product:
            return lambda x: x.to(low) if x.dtype is wide else x
        if wide in present or low.numpy not in operator._dtypes or _is_among(_KEPT_WIDE, operator):
            return lambda x: x.to(wide) if x.dtype is low else x
        return lambda x: x
    if not operator._follows_precision:
        return lambda x: x
    # A view of a Parameter, such as a transposed weight, still has the Parameter's type.
    takes_all = is_product and (
        precision in present or any(isinstance(x, Parameter) for x in inputs)
    )
    return lambda x: (
        x.to(precision) if x.is_floating_point() and (takes_all or isinstance(x, Parameter)) else x
    )
