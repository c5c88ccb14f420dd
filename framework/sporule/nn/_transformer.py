"""Attention, and the Transformer of Vaswani et al., 2017."""

from __future__ import annotations

import copy
from typing import Any, ClassVar, Literal

from sporule._core import check, dtypes
from sporule._core.check import Count
from sporule._core.initializers import XavierNormal, XavierUniform, initializer
from sporule._core.seeds import global_key
from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule._ops.algebra.products import dense
from sporule._ops.arrays.padding import pad
from sporule._ops.arrays.shapes import concat
from sporule._ops.attention import _MultiheadAttention
from sporule._ops.precision import ByOp
from sporule._ops.random.distributions import _DropRate
from sporule._ops.spellings import entry
from sporule.nn._activations import GELU, ReLU
from sporule.nn._cell import Cell
from sporule.nn._containers import CellList
from sporule.nn._layers import Dense, Dropout, _parameter
from sporule.nn._norms import LayerNorm
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.scope import originating, scope


@entry()
def _key_padding(mask: Value, keys: Value, is_batched: bool) -> Value:
    """Check and reshape the mask. It is an op, so that dynamic sizes are checked too."""
    batch, count, _ = keys.shape
    with originating(scope.origin._replace(operator="MultiheadAttention")):
        mask = check.shaped("key_padding_mask", mask, (batch, count) if is_batched else (count,))
    return primitives.reshape(mask, (batch, 1, 1, count))


class MultiheadAttention(Cell):
    """Scaled dot-product attention with several heads, and projections before and after it.

    A true element of a boolean mask forbids attention, and a float mask is added to the scores. A
    query that may attend to no key gives NaN.
    """

    @check.arguments
    def __init__(
        self,
        embed_dim: Count,
        num_heads: Count,
        dropout: _DropRate = 0.0,
        has_bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: Count | None = None,
        vdim: Count | None = None,
        batch_first: bool = False,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        if embed_dim % num_heads:
            check.refuse("embed_dim", f"a multiple of 'num_heads' ({num_heads})", embed_dim)
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first
        self.kdim, self.vdim = kdim or embed_dim, vdim or embed_dim
        is_packed = self.kdim == self.vdim == embed_dim

        def made(wanted: bool, name: str, init: Any, *shape: int) -> Any:
            return _parameter(name, init, shape, dtype) if wanted else None

        self.q_proj_weight, self.k_proj_weight, self.v_proj_weight = (
            made(not is_packed, f"{part}_proj_weight", XavierUniform(), embed_dim, size)
            for part, size in zip("qkv", (embed_dim, self.kdim, self.vdim))
        )
        self.in_proj_weight = made(
            is_packed, "in_proj_weight", XavierUniform(), 3 * embed_dim, embed_dim
        )
        self.in_proj_bias = made(has_bias, "in_proj_bias", "zeros", 3 * embed_dim)
        self.out_proj = Dense(
            embed_dim, embed_dim, bias_init="zeros", has_bias=has_bias, dtype=dtype
        )
        self.bias_k, self.bias_v = (
            made(add_bias_kv, f"bias_{part}", XavierNormal(), 1, 1, embed_dim) for part in "kv"
        )

    def _projected(self, query: Tensor, key: Tensor, value: Tensor) -> list[Tensor]:
        weight, bias = self.in_proj_weight, self.in_proj_bias
        if weight is not None and query is key is value:
            return list(dense(query, weight, bias).chunk(3, -1))
        weights = self.q_proj_weight, self.k_proj_weight, self.v_proj_weight
        weights = weights if weight is None else weight.to(query.dtype).chunk(3)
        biases = [None] * 3 if bias is None else bias.to(query.dtype).chunk(3)
        return list(map(dense, (query, key, value), weights, biases))

    def construct(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
    ) -> tuple[Tensor, ...]:
        """The result and, with `need_weights`, how much each query attended to each key."""
        check.rank_for(self.cls_name, query, 2, 3)
        is_batched, heads = query.ndim == 3, (self.num_heads, self.head_dim)
        swaps = is_batched and not self.batch_first
        parts = [x.swapaxes(0, 1) if swaps else x for x in self._projected(query, key, value)]
        parts = [x if is_batched else x[None] for x in parts]
        batch, mask = parts[1].shape[0], key_padding_mask
        mask = None if mask is None else _key_padding(mask, parts[1], is_batched)
        for number, bias in enumerate((self.bias_k, self.bias_v), 1):
            x = parts[number]
            if bias is not None:
                x = concat([x, bias.to(x.dtype).broadcast_to((batch, 1, -1))], 1)
            parts[number] = pad(x, (0, 0, 0, 1)) if self.add_zero_attn else x
        queries, keys, values = (x.reshape(*x.shape[:2], *heads).swapaxes(1, 2) for x in parts)
        if attn_mask is not None:
            each = (batch, self.num_heads) if attn_mask.ndim == 3 else ()
            attn_mask = attn_mask.reshape(*each, *attn_mask.shape[-2:])
        appended = (self.bias_k is not None) + self.add_zero_attn
        wanted: Literal["none", "each", "mean"] = "mean" if average_attn_weights else "each"
        is_mixed = isinstance(state.precision, ByOp) and state.precision.low is queries.dtype
        low = queries.dtype.numpy if is_mixed else None
        attend = _MultiheadAttention(
            appended, wanted if need_weights else "none", 1.0 - self.dropout, low
        )
        stream = global_key if self.training and self.dropout else None
        attended, *weights = attend(
            queries * self.head_dim**-0.5, keys, values, mask, attn_mask, stream
        )
        result = self.out_proj(attended.swapaxes(1, 2).reshape(parts[0].shape))
        found = [result.swapaxes(0, 1) if swaps else result, *weights]
        return tuple(x if is_batched else x[0] for x in found)


class _Layer(Cell):
    _decodes: ClassVar[bool] = False
    self_attn: MultiheadAttention
    multihead_attn: MultiheadAttention

    @check.arguments
    def __init__(
        self,
        d_model: Count,
        nhead: Count,
        dim_feedforward: Count = 2048,
        dropout: _DropRate = 0.1,
        activation: Any = "relu",
        layer_norm_eps: check.NotNegative = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        for name in ("self_attn", "multihead_attn") if self._decodes else ("self_attn",):
            attention = MultiheadAttention(
                d_model, nhead, dropout, batch_first=batch_first, dtype=dtype
            )
            setattr(self, name, attention)
        self.dense1 = Dense(d_model, dim_feedforward, dtype=dtype)
        self.dense2 = Dense(dim_feedforward, d_model, dtype=dtype)
        self.norm1, self.norm2, self.norm3 = (
            LayerNorm((d_model,), epsilon=layer_norm_eps, dtype=dtype) if is_used else None
            for is_used in (True, True, self._decodes)
        )
        if not callable(activation):
            name = check.convert("activation", activation, Literal["relu", "gelu"])
            activation = ReLU() if name == "relu" else GELU(approximate=False)
        self.activation, self.dropout, self.norm_first = activation, Dropout(p=dropout), norm_first

    def _block(self, norm: Any, body: Any, x: Tensor) -> Tensor:
        if self.norm_first:
            return x + self.dropout(body(norm(x)))
        return norm(x + self.dropout(body(x)))

    def _feed(self, x: Tensor) -> Tensor:
        return self.dense2(self.dropout(self.activation(self.dense1(x))))


class TransformerEncoderLayer(_Layer):
    """Self-attention and a feed-forward block, each with a residual and a layer norm."""

    def construct(self, src: Tensor, src_mask: Any = None, src_key_padding_mask: Any = None) -> Any:
        masks = src_key_padding_mask, False, src_mask
        x = self._block(self.norm1, lambda x: self.self_attn(x, x, x, *masks)[0], src)
        return self._block(self.norm2, self._feed, x)


class TransformerDecoderLayer(_Layer):
    """`TransformerEncoderLayer`, with attention to a memory between its two blocks."""

    _decodes = True

    def construct(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
    ) -> Tensor:
        own = tgt_key_padding_mask, False, tgt_mask
        other = memory, memory, memory_key_padding_mask, False, memory_mask
        x = self._block(self.norm1, lambda x: self.self_attn(x, x, x, *own)[0], tgt)
        x = self._block(self.norm2, lambda x: self.multihead_attn(x, *other)[0], x)
        return self._block(self.norm3, self._feed, x)


class TransformerEncoder(Cell):
    """Copies of an encoder layer, one after another."""

    @check.arguments
    def __init__(self, encoder_layer: Cell, num_layers: Count, norm: Cell | None = None) -> None:
        super().__init__()
        self.layers = CellList([copy.deepcopy(encoder_layer) for _ in range(num_layers)])
        self.num_layers, self.norm = num_layers, norm

    def construct(self, src: Tensor, *masks: Any, **named_masks: Any) -> Tensor:
        for layer in self.layers:
            src = layer(src, *masks, **named_masks)
        return src if self.norm is None else self.norm(src)


class TransformerDecoder(TransformerEncoder):
    """Copies of a decoder layer, one after another."""

    def __init__(self, decoder_layer: Cell, num_layers: int, norm: Cell | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def construct(  # type: ignore[override]
        self, tgt: Tensor, memory: Tensor, *masks: Any, **named_masks: Any
    ) -> Tensor:
        return super().construct(tgt, memory, *masks, **named_masks)


class Transformer(Cell):
    """An encoder and a decoder."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Any = "relu",
        custom_encoder: Cell | None = None,
        custom_decoder: Cell | None = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        sizes = d_model, nhead, dim_feedforward
        layer = *sizes, dropout, activation, layer_norm_eps, batch_first, norm_first, dtype
        norms = [LayerNorm((d_model,), epsilon=layer_norm_eps, dtype=dtype) for _ in range(2)]
        self.encoder = custom_encoder or TransformerEncoder(
            TransformerEncoderLayer(*layer), num_encoder_layers, norms[0]
        )
        self.decoder = custom_decoder or TransformerDecoder(
            TransformerDecoderLayer(*layer), num_decoder_layers, norms[1]
        )
        for matrix in (weight for weight in self.get_parameters() if weight.ndim > 1):
            matrix.set_data(initializer(XavierUniform(), matrix.shape, matrix.dtype))

    def construct(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Any = None,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        src_key_padding_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
    ) -> Tensor:
        memory = self.encoder(src, src_mask, src_key_padding_mask)
        masks = tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask
        return self.decoder(tgt, memory, *masks)
