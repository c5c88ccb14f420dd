"""Linear layers, embeddings, dropout, and layers that only pass their input on."""

from __future__ import annotations

from typing import Annotated, Any

from sporule._core import check, dtypes
from sporule._core.check import Count
from sporule._core.initializers import Normal
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule._ops.algebra import products
from sporule._ops.neural import embeddings
from sporule.mint.nn._functions import dense
from sporule.nn import _layers, _wrappers
from sporule.nn._cell import Cell


class _TakesInput(Cell):
    """Goes before a layer of `nn` among the bases, to give its argument PyTorch's name."""

    def construct(self, input: Any) -> Any:
        return super().construct(input)


class Identity(_wrappers.Identity):
    """Gives its input."""

    def construct(self, input: Any) -> Any:
        return input


class Flatten(_TakesInput, _wrappers.Flatten):
    """Merges the axes from `start_dim` to `end_dim`."""


class Linear(_layers.Linear):
    """`input @ weight.T + bias`, where `weight` has the shape (out_features, in_features)."""

    def construct(self, input: Tensor) -> Tensor:
        return products.dense(input, self.weight, self.bias)

    def extend_repr(self) -> str:
        return f"{self.in_features}, {self.out_features}, bias={self.bias is not None}"


class Embedding(Cell):
    """Looks up a row of `weight` for each id. `ops.embedding` describes the options.

    The rows start as `_weight`, or else standard normal, with zeros at `padding_idx`.
    """

    @property
    def _table_name(self) -> str | None:
        # With `max_norm` it writes to its table, which therefore cannot be quantised.
        return "weight" if self.max_norm is None else None

    @check.arguments
    def __init__(
        self,
        num_embeddings: Count,
        embedding_dim: Count,
        padding_idx: int | None = None,
        max_norm: check.Positive | None = None,
        norm_type: check.Positive = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: Annotated[bool, check.only(False)] = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim = shape = num_embeddings, embedding_dim
        if padding_idx is not None:
            embeddings._require_row(padding_idx, num_embeddings)
            padding_idx %= num_embeddings
        self.padding_idx, self.max_norm, self.norm_type = padding_idx, max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        if _weight is None:
            self.weight = _layers._parameter("weight", Normal(1.0), shape, dtype or dtypes.float32)
            if padding_idx is not None:
                self.weight.asnumpy()[padding_idx] = 0
        elif _weight.shape == shape:
            self.weight = Parameter(_weight.to(dtype or _weight.dtype), name="weight")
        else:
            check.refuse("_weight", f"of shape {shape}", _weight.shape)
        self.weight.requires_grad = not _freeze

    def construct(self, input: Tensor) -> Tensor:
        options = self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq
        return embeddings.embedding(input, self.weight, *options)

    def extend_repr(self) -> str:
        return f"{self.num_embeddings}, {self.embedding_dim}, padding_idx={self.padding_idx}"


class Dropout(Cell):
    """After `set_train()`, zeroes each element with the chance `p`, and scales up the others."""

    @check.arguments
    def __init__(self, p: check.Chance = 0.5, inplace: bool = False) -> None:
        super().__init__()
        self.p, self.inplace = p, inplace

    def construct(self, input: Tensor) -> Tensor:
        return dense.dropout(input, self.p, self.training, self.inplace)

    def extend_repr(self) -> str:
        return f"p={self.p}"


class Dropout2d(Dropout):
    """`Dropout` of whole channels."""

    def construct(self, input: Tensor) -> Tensor:
        return dense.dropout2d(input, self.p, self.training, self.inplace)
