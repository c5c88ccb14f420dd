"""Race `examples/chat.py`'s model against llama.cpp and PyTorch with transformers, in float32.

Each reads a prompt and then takes one token at a time, so that no position is met twice. It needs
`gguf`, `transformers`, and a llama.cpp that was built for this processor:

    CMAKE_ARGS="-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF" \\
        pip install --no-binary llama-cpp-python llama-cpp-python
"""

import argparse
import functools
import json
import multiprocessing
import os
import re
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT, TOKENS, PLACES = 512, 64, 1024
THREADS = len(os.sched_getaffinity(0))
TOLERANCE = 1e-3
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

# In a contender's process: takes tokens and the position of the first, and gives the last logits.
_step = None


def with_sporule(folder, _):
    import sporule as ms
    from examples import chat

    ms.set_context(mode=ms.GRAPH_MODE)
    network = chat.pretrained(folder, PLACES)
    return lambda tokens, start: network(ms.Tensor([tokens]), ms.mutable(start)).asnumpy()[0]


def with_torch(folder, _):
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    cache = None

    @torch.inference_mode()
    def step(tokens, start):
        nonlocal cache
        past = cache if start else None
        result = network(
            torch.tensor([tokens]), past_key_values=past, use_cache=True, logits_to_keep=1
        )
        cache = result.past_key_values
        return result.logits[0, -1].numpy()

    return step


def with_llama(file, fuses_attention):
    import llama_cpp as llama

    llama.llama_backend_init()
    llama._logger.set_verbose(False)
    model = llama.llama_model_load_from_file(bytes(file), llama.llama_model_default_params())
    settings = llama.llama_context_default_params()
    settings.n_ctx, settings.n_threads, settings.n_threads_batch = PLACES, THREADS, THREADS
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


def write_gguf(folder, file):
    """Gives the bytes of the weights, and of the keys and values at one position."""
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
    nbytes = 0
    for name, tensor in safetensors.torch.load_file(folder / "model.safetensors").items():
        weight = tensor.float().numpy()
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbours, where transformers pairs the two halves of a head.
            weight = weight.reshape(-1, 2, size // 2, weight.shape[1]).swapaxes(1, 2)
            weight = weight.reshape(tensor.shape)
        for old, new in GGUF_NAMES.items():
            name = name.replace(old, new)
        writer.add_tensor(name, weight)
        nbytes += weight.nbytes
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return nbytes, 2 * layers * groups * size * 4


def prepare(build, path, option, tokens, cache):
    """The logits after the prompt, and after one more token."""
    global _step
    os.environ.update(SPORULE_CACHE_DIR=cache, SPORULE_STRICT="1")
    _step = build(path, option)
    return np.stack([_step(tokens[:PROMPT], 0), _step(tokens[PROMPT : PROMPT + 1], PROMPT)])


def time_round(tokens, length):
    """Tokens a second, in a prompt of this length and after it."""
    start = time.perf_counter()
    _step(tokens[:length], 0)
    middle = time.perf_counter()
    for position in range(length, length + TOKENS):
        _step([tokens[position]], position)
    return length / (middle - start), TOKENS / (time.perf_counter() - middle)


def resident_bytes():
    status = Path("/proc/self/status").read_text()
    return [1024 * int(re.findall(rf"{name}:\s*(\d+)", status)[0]) for name in ("VmRSS", "VmHWM")]


def bandwidth(nbytes):
    """The best rate at which all the cores read that much memory, in bytes a second.

    A core reads fastest from several places at once.
    """
    parts, times = np.ones((THREADS, 8, nbytes // 32 // THREADS), np.int32), []
    with ThreadPoolExecutor(THREADS) as threads:
        for _ in range(5):
            start = time.perf_counter()
            list(threads.map(_reader(), parts))
            times.append(time.perf_counter() - start)
    return parts.nbytes / min(times)


@functools.cache
def _reader():
    import numba

    @numba.njit("int32(int32[:, ::1])", nogil=True)
    def read(rows):
        found = np.int32(0)
        for column in range(rows.shape[1]):
            for row in range(8):
                found = np.int32(found ^ rows[row, column])
        return found

    return read


def main():
    from huggingface_hub import snapshot_download

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    folder = Path(snapshot_download(options.model, allow_patterns=["*.json", "model.safetensors"]))
    tokens = np.random.default_rng(0).integers(100, 30_000, PLACES).tolist()
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        cache = stack.enter_context(tempfile.TemporaryDirectory())
        with ProcessPoolExecutor(1, spawn) as process:
            file = Path(cache, "model.gguf")
            weight_bytes, position_bytes = process.submit(write_gguf, folder, file).result()
        contenders = {
            "PyTorch": (with_torch, folder, None),
            "llama.cpp": (with_llama, file, False),
            "llama.cpp, fused attention": (with_llama, file, True),
            "Sporule, empty kernel cache": (with_sporule, folder, None),
            "Sporule": (with_sporule, folder, None),
        }
        processes, logits, starts = {}, {}, {}
        for name, recipe in contenders.items():
            start = time.perf_counter()
            process = processes[name] = stack.enter_context(ProcessPoolExecutor(1, spawn))
            logits[name] = process.submit(prepare, *recipe, tokens, cache).result()
            starts[name] = time.perf_counter() - start
        errors = {name: np.abs(x - logits["PyTorch"]).max() for name, x in logits.items()}
        if not errors["Sporule"] <= TOLERANCE:
            raise SystemExit(f"Sporule's logits are {errors['Sporule']} away from PyTorch's.")
        rates, bandwidths = {name: [] for name in processes}, []
        for _ in range(options.rounds):
            for name, process in processes.items():
                # The last contender's threads spin for a while.
                time.sleep(0.3)
                rates[name].append(process.submit(time_round, tokens, PROMPT).result())
            time.sleep(0.3)
            bandwidths.append(bandwidth(weight_bytes))
        print(
            "| Contender | Prompt | Generation | First tokens (s) | Resident and peak MB | Error |"
        )
        print("|---|--:|--:|--:|--:|--:|")
        for name, process in processes.items():
            prompt, generation = map(statistics.median, zip(*rates[name]))
            memory = " and ".join(
                f"{x / 1e6:,.0f}" for x in process.submit(resident_bytes).result()
            )
            speeds = f"{prompt:.0f} | {generation:.1f} | {starts[name]:.1f}"
            print(f"| {name} | {speeds} | {memory} | {errors[name]:.1g} |")
    read = generation * (weight_bytes + position_bytes * (PROMPT + TOKENS // 2))
    best = statistics.median(bandwidths)
    print(
        f"\nThe weights are {weight_bytes / 1e6:.0f} MB. Sporule generates at {read / 1e9:.1f}",
        end=" ",
    )
    print(f"GB/s, which is {read / best:.0%} of the {best / 1e9:.1f} of a loop that only reads.")


if __name__ == "__main__":
    main()
