"""Dense layers, embeddings and dropout."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from sporule._core import check, dtypes
from sporule._core.check import Count
from sporule._core.initializers import Uniform, initializer
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule._ops.algebra import einsum, products
from sporule._ops.arrays import shapes
from sporule._ops.arrays.indexing import Gather
from sporule._ops.operator import Operator
from sporule._ops.random import distributions
from sporule._ops.reductions import statistics
from sporule._ops.training.sparse import SparseGatherV2
from sporule.nn._activations import get_activation
from sporule.nn._cell import Cell


def _parameter(
    name: str, init: Any, shape: tuple[int, ...], dtype: dtypes.Type, fan_in: int = 1
) -> Parameter:
    init = Uniform(1 / math.sqrt(fan_in)) if init is None else init
    init = Tensor(init, dtype) if isinstance(init, np.ndarray) else init
    if isinstance(init, Tensor) and init.shape != shape:
        check.refuse(f"{name}_init", f"of shape {shape}", init.shape)
    return Parameter(initializer(init, shape, dtype), name=name)


class Dense(Cell):
    """A fully connected layer, which computes `activation(x @ weight.T + bias)`.

    Args:
        in_channels: The size of the input's last axis.
        out_channels: The size of the output's last axis.
        weight_init: How `weight`, of shape (out_channels, in_channels), starts: an Initializer, the
            name of one, a number or a Tensor. By default it is uniform in ±1/sqrt(in_channels).
        bias_init: How `bias`, of shape (out_channels,), starts. It has the same choices and the
            same default.
        has_bias: Whether the layer adds a bias.
        activation: A Cell, an op or a name such as "relu", which is applied to the result.
        dtype: The type of the Parameters.

    Inputs:
        x: A tensor of shape (..., in_channels).

    Outputs:
        A tensor of shape (..., out_channels).
    """

    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        weight_init: Any = None,
        bias_init: Any = None,
        has_bias: bool = True,
        activation: str | Cell | Operator | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.has_bias = in_channels, out_channels, has_bias
        shape = out_channels, in_channels
        self.weight = _parameter("weight", weight_init, shape, dtype, in_channels)
        self.bias: Parameter | Any = (
            _parameter("bias", bias_init, shape[:1], dtype, in_channels) if has_bias else None
        )
        self.activation = get_activation(activation) if isinstance(activation, str) else activation
        # Subclasses that were written for MindSpore use these.
        self.activation_flag = activation is not None
        self.matmul, self.bias_add = products.MatMul(transpose_b=True), products.BiasAdd()
        self.reshape, self.shape_op = shapes.Reshape(), shapes.Shape()

    def construct(self, x: Tensor) -> Tensor:
        result = products.dense(x, self.weight, self.bias)
        return result if self.activation is None else self.activation(result)

    def extend_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}, has_bias={self.has_bias}"


class Linear(Dense):
    """`Dense`, with PyTorch's arguments."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        weight_init: Any = None,
        bias_init: Any = None,
        dtype: Any = None,
    ) -> None:
        dtype = dtype or dtypes.float32
        super().__init__(in_features, out_features, weight_init, bias_init, bias, dtype=dtype)
        self.in_features, self.out_features = in_features, out_features


class BiDense(Cell):
    """`input1 @ weight[n] @ input2 + bias[n]`, for each output `n`."""

    @check.arguments
    def __init__(
        self,
        in1_channels: Count,
        in2_channels: Count,
        out_channels: Count,
        weight_init: Any = None,
        bias_init: Any = None,
        has_bias: bool = True,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        shape = out_channels, in1_channels, in2_channels
        self.weight = _parameter("weight", weight_init, shape, dtype, in1_channels)
        self.bias = _parameter("bias", bias_init, shape[:1], dtype, shape[1]) if has_bias else None

    def construct(self, input1: Tensor, input2: Tensor) -> Tensor:
        result = einsum.einsum("...i,oij,...j->...o", input1, self.weight.to(input1.dtype), input2)
        return result if self.bias is None else result + self.bias


class Embedding(Cell):
    """Looks up a learned vector for each id.

    Args:
        vocab_size: The number of rows in the table.
        embedding_size: The length of each row.
        use_one_hot: It has no effect, because a lookup gives the same result.
        embedding_table: How the table, of shape (vocab_size, embedding_size), starts: an
            Initializer, the name of one, a number or a Tensor.
        dtype: The type of the table.
        padding_idx: A row that starts as zeros. Unlike in PyTorch, it still gets a gradient.

    Inputs:
        ids: An integer tensor of any shape. An id beyond the table raises IndexError.

    Outputs:
        A tensor of shape (*ids.shape, embedding_size).
    """

    # The attribute that `quantize` takes for an embedding.
    _table_name = "embedding_table"

    @check.arguments
    def __init__(
        self,
        vocab_size: Count,
        embedding_size: Count,
        use_one_hot: bool = False,
        embedding_table: Any = "normal",
        dtype: dtypes.Type = dtypes.float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        self.vocab_size, self.embedding_size = shape = vocab_size, embedding_size
        self.use_one_hot, self.dtype, self.padding_idx = use_one_hot, dtype, padding_idx
        self.embedding_table = _parameter("embedding_table", embedding_table, shape, dtype)
        if padding_idx is not None:
            if not 0 <= padding_idx < vocab_size:
                check.refuse("padding_idx", f"in [0, {vocab_size})", padding_idx)
            self.embedding_table.asnumpy()[padding_idx] = 0

    def construct(self, ids: Tensor) -> Tensor:
        return self.embedding_table.gather(ids, 0)

    def extend_repr(self) -> str:
        return f"{self.vocab_size}, {self.embedding_size}"


class EmbeddingLookup(Embedding):
    """`Embedding`, whose rows may be scaled down to `max_norm`.

    With `sparse`, the table's gradient is a RowTensor.
    """

    sparse = False

    @check.arguments
    def __init__(
        self,
        vocab_size: Count,
        embedding_size: Count,
        param_init: Any = "normal",
        target: Literal["CPU", "DEVICE"] = "CPU",
        slice_mode: str = "batch_slice",
        manual_shapes: Any = None,
        max_norm: check.Positive | None = None,
        sparse: bool = True,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__(vocab_size, embedding_size, embedding_table=param_init, dtype=dtype)
        self.max_norm, self.sparse = max_norm, sparse
        self.embedding_table._is_sparse = sparse

    def construct(self, indices: Tensor) -> Tensor:
        rows = (SparseGatherV2() if self.sparse else Gather())(self.embedding_table, indices, 0)
        return rows if self.max_norm is None else statistics._clip_by_norm(rows, self.max_norm, -1)


class Dropout(Cell):
    """Zeroes elements at random while training, and divides the others by the chance to keep one.

    It acts only after `set_train()`, and otherwise gives its input. Unlike in PyTorch, the first
    argument is the chance to keep an element, so pass `p` by name.

    Args:
        keep_prob: The chance to keep an element, in (0, 1]. It is used only if `p` is None.
        p: The chance to drop an element, in [0, 1).
        dtype: It has no effect, because the result has the type of the input.

    Inputs:
        x: A float tensor of any shape.

    Outputs:
        A tensor of the same shape.
    """

    @check.arguments
    def __init__(
        self,
        keep_prob: check.KeepRate = 0.5,
        p: distributions._DropRate | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.keep_prob, self.p = keep_prob, p

    def construct(self, x: Tensor) -> Tensor:
        keep_prob = self.keep_prob if self.p is None else 1.0 - self.p
        return distributions.Dropout(keep_prob)(x)[0] if self.training and keep_prob != 1 else x

    def extend_repr(self) -> str:
        return f"keep_prob={self.keep_prob}" if self.p is None else f"p={self.p}"


class Dropout2d(Cell):
    """Drops whole channels of images, with the chance `p`, after `set_train()`."""

    @check.arguments
    def __init__(self, p: distributions._DropRate = 0.5) -> None:
        super().__init__()
        self.p = p

    def construct(self, x: Tensor) -> Tensor:
        return distributions.dropout2d(x, self.p, self.training)


class Dropout3d(Dropout2d):
    """Drops whole channels of volumes, with the chance `p`, after `set_train()`."""

    def construct(self, x: Tensor) -> Tensor:
        return distributions.dropout3d(x, self.p, self.training)
