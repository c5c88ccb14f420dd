"""Attention as one op, so that an eager call keeps its scores out of memory as a graph does."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core.check import Count, only
from sporule._core.seeds import global_key
from sporule._core.tensor import Tensor
from sporule._ops.algebra.products import BatchMatMul
from sporule._ops.inputs import Indices, Unchecked, Variable
from sporule._ops.neural.activations import Softmax
from sporule._ops.operator import Operator
from sporule._ops.random.distributions import _dropped
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate, require
from sporule_compiler.ir.dimensions import Dim, product
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, constant, reshape, select
from sporule_compiler.transforms.effects import true_positions
from sporule_runtime.dtypes import BOOL, FLOATS, INT64, NUMBERS, UINT8, DType, float_limits

_NO_LIMIT = 2**31 - 1
_Layout = Literal["BSH", "BNSD", "SBH", "BSND", "TND"]
# Where each layout has the batch, the heads, the tokens and their features.
_ORDERS = {"BSH": (0, 2, 1, 3), "BNSD": (0, 1, 2, 3), "SBH": (1, 2, 0, 3), "BSND": (0, 2, 1, 3)}


def _additive(mask: Value, scores: Value, unmasked: int) -> Value:
    if mask.dtype == BOOL:
        mask = select(mask, -math.inf, primitives.full(mask.shape, 0, scores.dtype))
    elif mask.dtype not in FLOATS:
        check.dtype("mask", mask.dtype, FLOATS | {BOOL})
    return primitives.pad(
        cast(mask, scores.dtype), (0,) * mask.ndim, (*[0] * (mask.ndim - 1), unmasked)
    )


class _MultiheadAttention(Operator, dtypes=FLOATS):
    """What that layer does between its projections.

    Attributes:
        unmasked: How many of the last keys no mask covers.
        weights: Which attention weights it gives after its result.
        keep_prob: The chance that dropout keeps a weight, in a call that is given a `stream`.
        low: The type for the products, where mixed precision keeps the softmax wide.
    """

    unmasked: int = 0
    weights: Literal["none", "each", "mean"] = "none"
    keep_prob: float = 1.0
    low: DType | None = None

    def compute(
        self,
        query: Value,
        key: Value,
        value: Value,
        key_padding_mask: Unchecked | None = None,
        attn_mask: Unchecked | None = None,
        stream: Variable | None = None,
    ) -> Any:
        def multiply(a: Value, b: Value, transpose_b: bool) -> Value:
            pair = (x if self.low is None else cast(x, self.low) for x in (a, b))
            return BatchMatMul(transpose_b=transpose_b).compute(*pair)

        scores = cast(multiply(query, key, transpose_b=True), query.dtype)
        for mask in filter(None, (key_padding_mask, attn_mask)):
            scores = scores + _additive(mask, scores, self.unmasked)
        found = Softmax().compute(scores)
        if stream is not None:
            found = _dropped(stream, found, self.keep_prob, found.shape)[0]
        result = multiply(found, value, transpose_b=False)
        if self.weights == "mean":
            found = primitives.drop_axes(primitives.reduce_mean(found, [1]), [1])
        return (result,) if self.weights == "none" else (result, found)


def _by_head(name: str, x: Value, layout: _Layout, size: Dim | None, heads: int) -> Value:
    """`x` as (batch, heads, tokens, features). `size` is the features, if they are known."""
    check.rank(name, x, len(layout), len(layout))
    if layout == "TND":
        return primitives.transpose(reshape(x, (1, *x.shape)), _ORDERS["BSND"])
    if len(layout) == 3:
        width = x.shape[2]
        split = (heads, width // heads) if size is None else (width // size, size)
        x = reshape(x, (*x.shape[:2], *split))
    return primitives.transpose(x, _ORDERS[layout])


def _text_of_each(ends: Value, tokens: Dim) -> tuple[Value, Value]:
    """For a column of packed tokens, the number of each one's text and its place in that text."""
    places = primitives.iota((tokens, 1), (0,), INT64)
    texts = primitives.reduce_sum(cast(ends <= places, INT64), [1])
    return texts, places - _start_of(texts, ends)


def _start_of(texts: Value, ends: Value) -> Value:
    is_earlier = primitives.iota(ends.shape, (0,), INT64) < texts
    return primitives.reduce_max(select(is_earlier, ends, 0), [1])


def _unpacked_bits(packed: Value, like: Value) -> Value:
    shape = (*like.shape[:3], like.shape[3] // 8)
    check.dtype("drop_mask", packed.dtype, [UINT8])
    packed = reshape(check.shaped("drop_mask", packed, shape), (*shape, 1))
    bits = cast(primitives.power(2, primitives.iota((8,), (0,), INT64)), UINT8)
    return reshape(primitives.not_equal(packed & bits, 0), like.shape)


@entry(FLOATS, wide=True)
def _flash_attention_score(
    query: Value,
    key: Value,
    value: Value,
    head_num: Count,
    real_shift: Value | None,
    drop_mask: Unchecked | None,
    attn_mask: Unchecked | None,
    prefix: Indices | None,
    query_ends: Indices | None,
    key_ends: Indices | None,
    keep_prob: check.KeepRate,
    scale: check.Real,
    band: tuple[int, int],
    layout: _Layout,
    mode: int,
    stream: Variable | None,
) -> Value:
    queries = _by_head("query", query, layout, None, head_num)
    batch, _, rows, size = queries.shape
    queries = check.shaped("query", queries, (batch, head_num, rows, size))
    keys = _by_head("key", key, layout, size, head_num)
    _, groups, columns, _ = keys.shape
    message = ErrorTemplate("'head_num' must be a multiple of the {} heads of 'key'.", groups)
    require(head_num - head_num // groups * groups, "==", message)
    keys, values = (
        reshape(
            check.shaped(name, x, (batch, groups, columns, size)), (batch, groups, 1, columns, size)
        )
        for name, x in (("key", keys), ("value", _by_head("value", value, layout, size, head_num)))
    )
    grouped = batch, groups, head_num // groups, rows
    scores = primitives.matmul(reshape(queries, (*grouped, size)), primitives.swap_last_axes(keys))
    scores = reshape(scores, shape := (batch, head_num, rows, columns)) * scale
    if real_shift is not None:
        scores = scores + primitives.broadcast_to(real_shift, shape)

    row, column = (
        primitives.iota((rows, 1), (0,), INT64),
        primitives.iota((1, columns), (1,), INT64),
    )
    surplus, masks = primitives.constant(columns - rows, INT64), list[Value]()
    if query_ends is not None and key_ends is not None:
        check.rank("actual_seq_qlen", query_ends, 1, 1)
        key_ends = cast(check.shaped("actual_seq_kvlen", key_ends, query_ends.shape), INT64)
        text, row = _text_of_each(query_ends := cast(query_ends, INT64), rows)
        other, column = (reshape(x, (1, columns)) for x in _text_of_each(key_ends, columns))
        lengths = [_start_of(text + 1, x) - _start_of(text, x) for x in (key_ends, query_ends)]
        surplus = lengths[0] - lengths[1]
        masks.append(primitives.not_equal(text, other))
    if attn_mask is not None:
        check.dtype("attn_mask", attn_mask.dtype, [BOOL, UINT8])
        # How far each key is ahead of the diagonal, which in most modes ends at the lower right.
        ahead = column - row - (surplus if mode > 2 else 0)
        if mode in (0, 1, 5):
            masks.append(cast(attn_mask, BOOL))
        if mode == 4 or (mode == 0 and band != (_NO_LIMIT, _NO_LIMIT)):
            masks.append((ahead < -band[0]) | (ahead > band[1]))
        elif mode == 5 and prefix is not None:
            shown = reshape(cast(check.shaped("prefix", prefix, (batch,)), INT64), (batch, 1, 1, 1))
            masks.append((ahead > 0) & (column >= shown))
        elif mode in (2, 3):
            masks.append(ahead > 0)
    for mask in masks:
        # A finite fill leaves a row with no keys finite too, as padded batches rely on.
        scores = select(
            primitives.broadcast_to(mask, shape), -float_limits(scores.dtype)[0], scores
        )

    weights = Softmax().compute(scores)
    if drop_mask is not None:
        weights = select(_unpacked_bits(drop_mask, weights), weights * (1 / keep_prob), 0)
    elif stream is not None:
        weights = _dropped(stream, weights, keep_prob, shape)[0]
    result = reshape(
        primitives.matmul(reshape(weights, (*grouped, columns)), values), queries.shape
    )
    order = _ORDERS.get(layout, _ORDERS["BSND"])
    return reshape(primitives.transpose(result, list(map(order.index, range(4)))), query.shape)


@check.arguments
def flash_attention_score(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: Count,
    real_shift: Tensor | None = None,
    drop_mask: Tensor | None = None,
    padding_mask: None = None,
    attn_mask: Tensor | None = None,
    prefix: Tensor | Sequence[int] | None = None,
    actual_seq_qlen: Tensor | Sequence[int] | None = None,
    actual_seq_kvlen: Tensor | Sequence[int] | None = None,
    keep_prob: check.KeepRate = 1.0,
    scalar_value: check.Real = 1.0,
    pre_tokens: int = _NO_LIMIT,
    next_tokens: int = _NO_LIMIT,
    inner_precise: Annotated[int, only(0)] = 0,
    input_layout: _Layout = "BSH",
    sparse_mode: Annotated[int, check.Limit("from 0 to 5", lambda mode: 0 <= mode <= 5)] = 0,
) -> Tensor:
    """Computes `softmax(scalar_value * query @ key.T + real_shift) @ value` for each head.

    Args:
        query: The queries, laid out as `input_layout` says. 16-bit floats are computed in float32.
        key: The keys. They may have fewer heads, each of which then serves several of the query's.
        value: The values, with the shape of `key`.
        head_num: The number of the query's heads.
        real_shift: A bias that broadcasts to `(batch, heads, queries, keys)`.
        drop_mask: Which weights dropout keeps, eight to a uint8, with the lowest bit first. Without
            it, they are drawn at random.
        padding_mask: Must be None.
        attn_mask: Bools or uint8 that broadcast to `(batch, heads, queries, keys)`, and are true
            where attention is forbidden. Modes 2, 3 and 4 require one, but make their own pattern.
        prefix: In mode 5, how many of the first keys each sample shows to all its queries.
        actual_seq_qlen: For the layout "TND", where each text's queries end.
        actual_seq_kvlen: For the layout "TND", where each text's keys end.
        keep_prob: The chance that dropout keeps a weight.
        scalar_value: The scale of the scores.
        pre_tokens: In modes 0 and 4, how far behind the diagonal a key may be.
        next_tokens: In modes 0 and 4, how far ahead of the diagonal a key may be.
        inner_precise: Must be 0.
        input_layout: The order of the batch (B), the tokens (S), the heads (N) and their features
            (D). H is N and D together, and T is the tokens of all the texts, one after another.
        sparse_mode: 0 and 1 apply `attn_mask`. 2 is causal from the upper left, and 3 from the
            lower right. 4 is a band about that last diagonal, and 5 is 3 with a prefix.

    Returns:
        A tensor with the shape and the dtype of `query`.

    Examples:
        >>> x = ops.ones((2, 4, 64))
        >>> ops.flash_attention_score(x, x, x, head_num=4).shape
        (2, 4, 64)
    """
    is_packed = input_layout == "TND"
    for name, ends in (
        ("actual_seq_qlen", actual_seq_qlen),
        ("actual_seq_kvlen", actual_seq_kvlen),
    ):
        if (ends is None) == is_packed:
            check.refuse(name, "given for the layout 'TND', and for no other", ends)
    for name, given in (("real_shift", real_shift), ("drop_mask", drop_mask), ("prefix", prefix)):
        if is_packed and given is not None:
            check.refuse(name, "None for the layout 'TND'", given)
    if sparse_mode > 1 and attn_mask is None:
        check.refuse("attn_mask", f"a tensor where 'sparse_mode' is {sparse_mode}", attn_mask)
    lists = prefix, actual_seq_qlen, actual_seq_kvlen
    return _flash_attention_score(
        *(query, key, value, head_num, real_shift, drop_mask, attn_mask),
        *(x if x is None or isinstance(x, Tensor) else Tensor(x) for x in lists),
        *(keep_prob, scalar_value, (pre_tokens, next_tokens), input_layout, sparse_mode),
        global_key if keep_prob < 1 and drop_mask is None else None,
    )


@entry(FLOATS, wide=True)
def rotary_position_embedding(
    x: Value,
    cos: Value,
    sin: Value,
    mode: Annotated[int, check.Limit("0 or 1", lambda mode: mode in (0, 1))] = 0,
) -> Value:
    """Turns pairs of features: from the two halves in mode 0, and neighbours in mode 1."""
    check.rank("x", x, 1)
    check.multiple("the last size", x.shape[-1], 2)
    half = x.shape[-1] // 2
    x = check.shaped("x", x, (*x.shape[:-1], half * 2))
    pairs = reshape(x, (*x.shape[:-1], *((half, 2) if mode else (2, half))))
    first, second = primitives.split(pairs, axis := x.ndim - 1 + mode, [1, 1])
    turned = reshape(primitives.concatenate([-second, first], axis), x.shape)
    return x * primitives.broadcast_to(cos, x.shape) + turned * primitives.broadcast_to(
        sin, x.shape
    )


class ReshapeAndCache(Operator, dtypes=NUMBERS):
    """Writes each token's key and value to its slot in caches of (blocks, slots, heads, features).

    A token whose slot is negative is left out. Gives `key`.
    """

    def compute(
        self,
        key: Value,
        value: Value | None,
        key_cache: Variable,
        value_cache: Variable | None,
        slot_mapping: Indices,
    ) -> Value:
        if (value is None) != (value_cache is None):
            check.refuse("value_cache", "given where 'value' is, and only there", "one of them")
        check.rank("slot_mapping", slot_mapping, 1, 1)
        tokens = true_positions(cast(slot_mapping, INT64) >= 0)
        for name, new, cache in (("key", key, key_cache), ("value", value, value_cache)):
            if new is None or cache is None:
                continue
            old = cache.value
            check.rank(f"{name}_cache", old, 3, 4)
            check.same_dtype(cache=old, **{name: new})
            flat = reshape(old, (product(old.shape[:2]), product(old.shape[2:])))
            rows = primitives.take(reshape(new, (slot_mapping.size, flat.shape[1])), tokens, 0)
            slots = primitives.take(slot_mapping, tokens, 0)
            slots = primitives.check_index(slots, flat.shape[0], False, "slot")
            flat = primitives.Scatter((None, 1))(
                flat, rows, primitives.place_index(slots, rows.shape, 0)
            )
            cache.assign(reshape(flat, old.shape))
        return key


class _Paged(Operator, dtypes=FLOATS, wide=True):
    head_num: Count
    scale_value: check.Real
    kv_head_num: Count
    kv_cache_quant_mode: Literal["DEFAULT"] = "DEFAULT"

    def _validate(self) -> None:
        if self.head_num % self.kv_head_num:
            check.refuse("head_num", "a multiple of 'kv_head_num'", self.head_num)

    def _attend(
        self,
        query: Value,
        caches: Sequence[Value],
        tables: Value,
        lengths: Value,
        *biases: Value | None,
    ) -> Value:
        """`tables` and `lengths` have a row for each token."""
        check.rank("key_cache", caches[0], 4, 4)
        (blocks, slots, _, size), (tokens, most) = caches[0].shape, tables.shape
        groups, columns = self.kv_head_num, most * slots
        lengths = reshape(
            primitives.check_index(lengths, columns + 1, False, "length"), (tokens, 1)
        )
        # Entries and slots beyond a text's length may hold anything.
        tables = select(
            primitives.iota((most,), (0,)) * constant(slots, INT64) < lengths,
            cast(tables, INT64),
            0,
        )
        tables = primitives.check_index(tables, blocks, False, "block")
        seen = primitives.iota((columns,), (0,)) < lengths

        def gathered(cache: Value) -> Value:
            cache = check.shaped("each cache", cache, (blocks, slots, groups, size))
            rows = reshape(primitives.take(cache, tables, 0), (tokens, columns, groups, size))
            rows = select(reshape(seen, (tokens, columns, 1, 1)), rows, 0)
            return primitives.move_axis(rows, 2, 1)

        keys, values = map(gathered, caches)
        grouped, shape = (
            (tokens, groups, self.head_num // groups),
            (tokens, self.head_num, 1, columns),
        )
        scores = primitives.matmul(
            reshape(query, (*grouped, size)), primitives.swap_last_axes(keys)
        )
        scores = reshape(scores, shape) * self.scale_value
        for bias in filter(None, biases):
            check.rank("each mask", bias, 2, 4)
            bias = reshape(bias, (bias.shape[0], *[1] * (4 - bias.ndim), *bias.shape[1:]))
            scores = scores + primitives.broadcast_to(
                primitives.pad_to(bias, (0,) * 4, (*bias.shape[:3], columns)), shape
            )
        scores = select(
            reshape(seen, (tokens, 1, 1, columns)), scores, -float_limits(scores.dtype)[0]
        )
        weights = reshape(Softmax().compute(scores), (*grouped, columns))
        return reshape(primitives.matmul(weights, values), query.shape)


def _texts(block_tables: Value, context_lens: Value) -> tuple[Value, Value]:
    check.rank("block_tables", block_tables, 2, 2)
    return block_tables, cast(
        check.shaped("context_lens", context_lens, block_tables.shape[:1]), INT64
    )


class PagedAttention(_Paged):
    """Attention to keys and values in caches of (blocks, slots, heads, features).

    A text reads its first `context_lens` slots, from the blocks in its row of `block_tables`. It
    has one query, or else `q_seq_lens` of them, which "TRAPEZOIDAL" makes causal. Masks are added
    to the scores. Caches cannot be quantised.
    """

    mask_mode: Literal["MASK_DEFAULT", "TRAPEZOIDAL"] = "MASK_DEFAULT"
    mla_v_dim: Annotated[int, only(0)] = 0

    def compute(
        self,
        query: Value,
        key_cache: Value,
        value_cache: Value,
        block_tables: Indices,
        context_lens: Indices,
        antiquant_scale: None = None,
        antiquant_offset: None = None,
        attn_mask: Value | None = None,
        q_seq_lens: Indices | None = None,
        alibi_mask: Value | None = None,
    ) -> Value:
        tables, lengths = _texts(block_tables, context_lens)
        if q_seq_lens is not None:
            check.rank("key_cache", key_cache, 4, 4)
            counts = cast(check.shaped("q_seq_lens", q_seq_lens, lengths.shape), INT64)
            tokens = query.size // (self.head_num * key_cache.shape[3])
            text, place = (
                reshape(x, (tokens,)) for x in _text_of_each(primitives.running_sum(counts), tokens)
            )
            tables, lengths, counts = (
                primitives.take(x, text, 0) for x in (tables, lengths, counts)
            )
            if self.mask_mode == "TRAPEZOIDAL":
                lengths = lengths - counts + place + 1
        return self._attend(query, (key_cache, value_cache), tables, lengths, attn_mask, alibi_mask)


class PagedAttentionMask(_Paged):
    """`PagedAttention` with one query for each text, and its masks in another order."""

    def compute(
        self,
        query: Value,
        key_cache: Value,
        value_cache: Value,
        block_tables: Indices,
        context_lens: Indices,
        antiquant_scale: None = None,
        antiquant_offset: None = None,
        alibi_mask: Value | None = None,
        attn_mask: Value | None = None,
    ) -> Value:
        texts = _texts(block_tables, context_lens)
        return self._attend(query, (key_cache, value_cache), *texts, alibi_mask, attn_mask)
