"""Writes a Llama-style model as llama.cpp's files, and runs them."""

import json

import numpy as np

GGUF_NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{x}_proj": f"attn_{x}" for x in "qkv"},
    **{f"mlp.{x}_proj": f"ffn_{x}" for x in ("gate", "up", "down")},
}


def decoder(file, fuses_attention, places, threads):
    import llama_cpp as llama

    llama.llama_backend_init()
    llama._logger.set_verbose(False)
    model = llama.llama_model_load_from_file(bytes(file), llama.llama_model_default_params())
    settings = llama.llama_context_default_params()
    settings.n_ctx, settings.n_threads, settings.n_threads_batch = places, threads, threads
    settings.flash_attn_type = int(fuses_attention)
    context = llama.llama_init_from_model(model, settings)
    vocabulary = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(model))

    def step(tokens, start):
        if not start:
            llama.llama_memory_clear(llama.llama_get_memory(context), False)
        numbers = (llama.llama_token * len(tokens))(*tokens)
        if llama.llama_decode(context, llama.llama_batch_get_one(numbers, len(tokens))):
            raise RuntimeError("llama.cpp refused the tokens.")
        return np.ctypeslib.as_array(llama.llama_get_logits_ith(context, -1), (vocabulary,)).copy()

    return step


def write_floats(folder, file):
    import gguf
    import safetensors.torch

    config, writer = (
        json.loads((folder / "config.json").read_bytes()),
        gguf.GGUFWriter(file, "llama"),
    )
    heads, groups = config["num_attention_heads"], config["num_key_value_heads"]
    size, layers = config["hidden_size"] // heads, config["num_hidden_layers"]
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(layers)
    writer.add_head_count(heads)
    writer.add_head_count_kv(groups)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("none")
    for name, tensor in safetensors.torch.load_file(folder / "model.safetensors").items():
        weight = tensor.float().numpy()
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbours, where transformers pairs the two halves of a head.
            weight = weight.reshape(-1, 2, size // 2, weight.shape[1]).swapaxes(1, 2)
            weight = weight.reshape(tensor.shape)
        for old, new in GGUF_NAMES.items():
            name = name.replace(old, new)
        writer.add_tensor(name, weight)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def narrow(source, file, kind):
    """Have llama.cpp write a file of float32 again, as a `kind` such as "Q4_0"."""
    import llama_cpp as llama

    llama._logger.set_verbose(False)
    settings = llama.llama_model_quantize_default_params()
    settings.ftype = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{kind}")
    if llama.llama_model_quantize(bytes(source), bytes(file), settings):
        raise RuntimeError(f"llama.cpp could not write {kind}.")
