"""Linear maps, embeddings and dropout."""

from __future__ import annotations

from sporule import ops
from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.algebra import products
from sporule._ops.arrays import shapes
from sporule._ops.inputs import Indices
from sporule._ops.neural import embeddings
from sporule._ops.random import distributions, dropouts
from sporule._ops.spellings import entry, spelling
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.transforms.effects import size_from
from sporule_runtime.dtypes import INT64

spelling("mint.nn.functional.embedding")(embeddings.embedding)
spelling("mint.nn.functional.broadcast_to")(shapes.broadcast_to)
spelling("mint.nn.functional.clamp")(ops.clamp)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`. The weight may be a vector, and the bias broadcasts."""
    if weight.ndim == 2 and (bias is None or bias.shape == weight.shape[:1]):
        return products.dense(input, weight, bias)
    result = products.matmul(input, weight) if weight.ndim == 1 else products.dense(input, weight)
    return result if bias is None else result + bias


@spelling("mint.flatten", "mint.flatten_ext")
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merges the axes from `start_dim` to `end_dim`, by default all."""
    return shapes.flatten(input, start_dim=start_dim, end_dim=end_dim)


@entry()
def one_hot(tensor: Indices, num_classes: check.Size = -1) -> Value:
    """For each class, an int64 vector that marks it. By default the largest class is the last."""
    if num_classes == -1:
        primitives.require_elements(tensor, range(tensor.ndim))
        largest = primitives.reduce_max(primitives.cast(tensor, INT64), range(tensor.ndim))
        num_classes = size_from(primitives.maximum(largest + 1, 1), is_count=True)
    check.at_least("'num_classes'", num_classes, 1)
    classes = primitives.check_index(tensor, num_classes, False, "class")
    column = primitives.reshape(classes, (*tensor.shape, 1))
    return primitives.cast(primitives.equal(column, primitives.iota((num_classes,), (0,))), INT64)


def _acts(name: str, p: float, training: bool) -> bool:
    if not 0 <= p <= 1:
        raise ValueError(f"For '{name}', 'p' must be in [0, 1], but got {p}.")
    return bool(training and p)


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zeroes each element with the chance `p`, and divides the others by `1 - p`."""
    if not _acts("dropout", p, training):
        return input
    result = input * 0 if p == 1 else distributions.Dropout(1.0 - p)(input)[0]
    return input.copy_(result) if inplace else result


def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, which are on the second of three or four axes."""
    if not _acts("dropout2d", p, training):
        return input
    drop = dropouts.dropout1d if input.ndim == 3 else distributions.dropout2d
    result = input * 0 if p == 1 else drop(input, p)
    return input.copy_(result) if inplace else result
