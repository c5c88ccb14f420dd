"""Embeddings that are pooled by field."""

from __future__ import annotations

import math
from typing import Any, Literal

from sporule._core import check, dtypes
from sporule._core.check import Count
from sporule._core.tensor import Tensor
from sporule._ops.arrays.creation import one_hot
from sporule.nn._layers import EmbeddingLookup


class MultiFieldEmbeddingLookup(EmbeddingLookup):
    """Looks up rows, weighs them, and pools those of each field. An empty field gives zeros.

    The ids, their weights and their fields are each (batch, length). "MEAN" divides by the sum of
    the weights, and "MAX" leaves out rows whose weight is zero.
    """

    @check.arguments
    def __init__(
        self,
        vocab_size: Count,
        embedding_size: Count,
        field_size: Count,
        param_init: Any = "normal",
        target: Literal["CPU", "DEVICE"] = "CPU",
        slice_mode: str = "batch_slice",
        feature_num_list: Any = None,
        max_norm: check.Positive | None = None,
        sparse: bool = True,
        operator: Literal["SUM", "MEAN", "MAX"] = "SUM",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        options = target, slice_mode, feature_num_list, max_norm, sparse, dtype
        super().__init__(vocab_size, embedding_size, param_init, *options)
        self.field_size, self.operator = field_size, operator

    def construct(self, input_indices: Tensor, input_values: Tensor, field_ids: Tensor) -> Tensor:  # type: ignore[override]
        for x in (input_indices, input_values, field_ids):
            check.rank_for(self.cls_name, x, 2, 2)
        rows = super().construct(input_indices)
        weights = one_hot(field_ids, self.field_size, axis=1).to(rows.dtype) * input_values[:, None]
        if self.operator == "MAX":
            is_absent = (weights == 0)[..., None]
            terms = (weights[..., None] * rows[:, None]).masked_fill(is_absent, -math.inf)
            return terms.amax(2).masked_fill(is_absent.all(2), 0)
        if self.operator == "SUM":
            return weights @ rows
        totals = weights.sum(2, keepdims=True)
        return weights @ rows / totals.masked_fill(totals == 0, math.inf)
