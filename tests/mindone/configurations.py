"""Shrinks an architecture's default configuration, by the names of its settings.

Every architecture gets the same few sizes, so that they share most of their kernels.
"""

import math
import re

import transformers

WIDTH, HEADS, LAYERS, VOCABULARY, IMAGE = 32, 4, 2, 128, 32

# The first pattern that a name fits gives the most that its setting may be.
_LIMITS = {
    r"(.*_)?vocab_size(_.*)?|codebook_size|num_embeddings": VOCABULARY,
    r"(.*_)?(head_dim|head_size|d_kv|d_head|kv_channels|dim_head)": WIDTH // HEADS,
    r"rotary_dim": 4,
    r"(.*_)?(num_key_value_heads|kv_n_heads|num_kv_heads)": HEADS // 2,
    r"(.*_)?(heads|n_head|nhead|num_head)(_.*)?": HEADS,
    r"(.*_)?(layers|n_layer|depth|num_blocks)": LAYERS,
    r"num_experts_per_tok|moe_topk|moe_k|moe_top_k|num_selected_experts": 2,
    r".*experts": 4,
    r"first_k_dense_replace|n_group|topk_group|.*n_groups": 1,
    r".*(intermediate|ffn|d_ff|dff|d_inner|mlp_dim|feed_?forward|ff_dim).*": 2 * WIDTH,
    r".*(image_size|img_size)": IMAGE,
    r"patch_size": 8,
    r".*(state_size|d_state|chunk_size|queries)": 8,
    r".*(max_position_embeddings|_positions|n_ctx|max_seq_len|context_length)": 128,
    r".*(d_model|n_embd|dims?|_channels|width|_rank|hidden|d_embed|filters)": WIDTH,
    r".*(hidden|embed|embeddings?|feature|proj|projection|output)_size": WIDTH,
}
# The same for lists, which have an item for each stage.
_STAGE_LIMITS = {
    r"depths?|.*_depths|block_sizes|num_block_repeats|.*num_blocks|stage_numb_of_layers": 1,
    r".*image_size": IMAGE,
    r"patch_size": 8,
    r".*(hidden_sizes?|dims?|channels|_channels_list)": WIDTH,
}
# Some defaults leave these out, though their models need them.
_NEEDED = "head_dim|num_key_value_heads|num_experts_per_tok|n_(routed|shared)_experts|vocab_size"
# Configurations work these out from the others.
_DERIVED = {"transformers_version", "_name_or_path", "stage_names", "rope_scaling"}
_COMMON = transformers.PretrainedConfig().to_dict()
_COUNTS = "num_hidden_layers", "num_layers", "n_layer"


def _limit(limits, name):
    return next((most for pattern, most in limits.items() if re.fullmatch(pattern, name)), None)


def _shrunk_list(name, items, layers):
    if layers > LAYERS and len(items) == layers and "layer" in name:
        # One layer of each kind.
        return [items[0], next((x for x in items if x != items[0]), items[0])]
    if re.search("_indexes$|layers_indices|cross_attention_layers|extract_layers", name):
        return [LAYERS - 1]
    if name.endswith("heads"):
        return [math.gcd(x, HEADS) for x in items]
    most = _limit(_STAGE_LIMITS, name)
    return [min(x, most) if most and type(x) is int else x for x in items]


def _token(number, tokens):
    """Special tokens stay apart, at the end of the vocabulary."""
    if type(number) is not int or number < VOCABULARY // 2:
        return number
    return tokens.setdefault(number, VOCABULARY - 1 - len(tokens))


def shrink(settings, tokens=None):
    """The settings of a tiny model, from the `to_dict()` of a real one's configuration."""
    tokens, small = {} if tokens is None else tokens, {}
    layers = next((settings[x] for x in _COUNTS if type(settings.get(x)) is int), 0)
    for name, value in settings.items():
        if name in _DERIVED or (name, value) in _COMMON.items():
            continue
        if isinstance(value, dict) and re.search("config|encoder|decoder|generator", name):
            value = shrink(value, tokens)
        elif re.search(r"token_(ids?|index)$|_token$|(pad|bos|eos)_index|padding_idx", name):
            is_list = isinstance(value, list)
            value = [_token(x, tokens) for x in value] if is_list else _token(value, tokens)
        elif name.endswith("suppress_tokens") or name == "use_mamba_kernels":
            value = None
        elif value is None and re.fullmatch(_NEEDED, name):
            value = _limit(_LIMITS, name)
        elif isinstance(value, list | tuple):
            value = _shrunk_list(name, value, layers)
        elif type(value) is int and not re.search("type_vocab|mel_", name):
            value = min(value, _limit(_LIMITS, name) or value)
        small[name] = value
    return small | _dependent(settings)


def _dependent(settings):
    """What must agree with another setting."""
    found = {}
    heads = settings.get("num_attention_heads")
    if heads and settings.get("num_key_value_heads") == heads:
        found["num_key_value_heads"] = min(heads, HEADS)
    if settings.get("is_encoder_decoder") and settings.get("decoder_start_token_id") is None:
        found["decoder_start_token_id"] = 0
    if settings.get("out_indices") and "depths" not in settings and "num_hidden_layers" in settings:
        # A backbone keeps a layer for each feature map that it gives.
        count = len(settings["out_indices"])
        found["num_hidden_layers"] = layers = max(count, LAYERS)
        found["out_indices"] = list(range(1, layers + 1))[-count:]
        found |= {"out_features": None} if "out_features" in settings else {}
    return found


def changed(settings, changes):
    """A copy with these changes. A dict changes the part of that name, and `...` takes one out."""
    merged = settings | {
        name: changed(settings[name], x) if isinstance(x, dict) and settings.get(name) else x
        for name, x in changes.items()
    }
    return {name: x for name, x in merged.items() if x is not ...}
