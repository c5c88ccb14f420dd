"""Race `examples/chat.py`'s model against llama.cpp at each precision, and PyTorch in float32.

Each reads a prompt and then takes one token at a time, so that no position is met twice. It needs
`gguf`, `transformers`, and a llama.cpp that was built for this processor:

    CMAKE_ARGS="-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF" \\
        pip install --no-binary llama-cpp-python llama-cpp-python
"""

import argparse
import functools
import multiprocessing
import os
import re
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np

from benchmarks.contenders import with_llama

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT, TOKENS, PLACES = 512, 64, 1024
THREADS = len(os.sched_getaffinity(0))
TOLERANCE = 1e-3
SPAWN = multiprocessing.get_context("spawn")
# llama.cpp's kinds of file for each width of weight.
KINDS = {32: ["F32"], 16: ["F16", "BF16"], 8: ["Q8_0"], 4: ["Q4_0"]}
PROSE_TOKENS = 384
LAST_TITLES = "First tokens (s) | Resident and peak MB"

# In a contender's process: takes tokens and the position of the first, and gives the last logits.
_step = None


def with_sporule(folder, bits):
    import sporule as ms
    from examples import chat

    ms.set_context(mode=ms.GRAPH_MODE)
    network = chat.pretrained(folder, PLACES, bits)
    return lambda tokens, start: network(ms.Tensor([tokens]), ms.mutable(start)).asnumpy()[0]


def with_torch(folder):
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


def prepare(build, arguments, tokens, cache):
    """The logits after the prompt, and after one more token."""
    global _step
    os.environ.update(SPORULE_CACHE_DIR=cache, SPORULE_STRICT="1")
    _step = build(*arguments)
    return np.stack([_step(tokens[:PROMPT], 0), _step(tokens[PROMPT : PROMPT + 1], PROMPT)])


def time_round(tokens, length):
    """Tokens a second, in a prompt of this length and after it."""
    start = time.perf_counter()
    _step(tokens[:length], 0)
    middle = time.perf_counter()
    for position in range(length, length + TOKENS):
        _step([tokens[position]], position)
    return length / (middle - start), TOKENS / (time.perf_counter() - middle)


def divergence(tokens, reference):
    """The mean KL divergence of the predictions from a file's, which the first call writes."""
    logits = np.stack([_step([token], n) for n, token in enumerate(tokens)]).astype(np.float64)
    logits -= logits.max(1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(1, keepdims=True))
    if not reference.exists():
        np.save(reference, logits)
    exact = np.load(reference)
    return (np.exp(exact) * (exact - logits)).sum(1).mean()


def checkpoint_bytes(folder, bits, file):
    import sporule as ms
    from examples import chat

    network = chat.pretrained(folder, PLACES, bits)
    ms.save_checkpoint(network, file, choice_func=lambda x: not x.endswith((".keys", ".values")))
    return file.stat().st_size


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


class Entrant:
    """A contender in a process of its own."""

    def __init__(self, name, bits, file_bytes, build, *arguments):
        self.name, self.bits, self.file_bytes = name, bits, file_bytes
        self.recipe, self.rounds = (build, arguments), []

    def start(self, stack, tokens, cache):
        start = time.perf_counter()
        self.process = stack.enter_context(ProcessPoolExecutor(1, SPAWN))
        self.logits = self.ask(prepare, *self.recipe, tokens, cache)
        self.first_seconds = time.perf_counter() - start

    def ask(self, function, *arguments):
        return self.process.submit(function, *arguments).result()

    @property
    def rates(self):
        return np.median(self.rounds, 0)


def entrants_for(folder, widths, scratch):
    entrants, floats = [], scratch / "F32.gguf"
    with ProcessPoolExecutor(1, SPAWN) as process:
        process.submit(with_llama.write_floats, folder, floats).result()
        for bits in widths:
            nbytes = process.submit(checkpoint_bytes, folder, bits, scratch / "x.ckpt").result()
            for name in ("Sporule, empty kernel cache", "Sporule"):
                entrants.append(Entrant(name, bits, nbytes, with_sporule, folder, bits))
            for kind in KINDS[bits]:
                if (file := scratch / f"{kind}.gguf") != floats:
                    process.submit(with_llama.narrow, floats, file, kind).result()
                for fuses in (False, True):
                    name = f"llama.cpp {kind}" + ", fused attention" * fuses
                    recipe = with_llama.decoder, file, fuses, PLACES, THREADS
                    entrants.append(Entrant(name, bits, file.stat().st_size, *recipe))
    return entrants


def print_speeds(entrants, best_bandwidth):
    ratios = []
    for ours in (x for x in entrants if x.name == "Sporule"):
        peers = [x.rates for x in entrants if x.bits == ours.bits and "llama" in x.name]
        prompt, generation = ours.rates / np.max(peers, 0)
        ratios += [prompt, generation] if ours.bits < 32 else []
        share = ours.rates[1] * ours.file_bytes / best_bandwidth
        print(
            f"- {ours.bits} bits: {prompt:.2f} and {generation:.2f} times llama.cpp's best. It "
            f"reads weights at {share:.0%} of {best_bandwidth / 1e9:.1f} GB/s."
        )
    if ratios:
        print(f"- The geometric mean below 32 bits is {statistics.geometric_mean(ratios):.2f}.")


def main():
    from huggingface_hub import snapshot_download
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--bits", type=int, nargs="+", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    folder = Path(snapshot_download(options.model, allow_patterns=["*.json", "model.safetensors"]))
    tokens = np.random.default_rng(0).integers(100, 30_000, PLACES).tolist()
    text = " ".join(topics["objects"].split()[5:])
    prose = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids[:PROSE_TOKENS]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        torch = Entrant("PyTorch", 32, 0, with_torch, folder)
        entrants, bandwidths = [torch, *entrants_for(folder, options.bits, scratch)], []
        for entrant in entrants:
            entrant.start(stack, tokens, str(scratch / f"kernels{entrant.bits}"))
            error = np.abs(entrant.logits - torch.logits).max()
            if entrant.name == "Sporule" and entrant.bits == 32 and not error <= TOLERANCE:
                raise SystemExit(f"Sporule's logits are {error} away from PyTorch's.")
        for _ in range(options.rounds):
            for entrant in entrants:
                # The last contender's threads spin for a while.
                time.sleep(0.3)
                entrant.rounds.append(entrant.ask(time_round, tokens, PROMPT))
            time.sleep(0.3)
            bandwidths.append(bandwidth(1 << 29))
        print(f"| Bits | Contender | Prompt | Generation | KL | File MB | {LAST_TITLES} |")
        print("|--:|---|--:|--:|--:|--:|--:|--:|")
        for x in entrants:
            memory = " and ".join(f"{nbytes / 1e6:,.0f}" for nbytes in x.ask(resident_bytes))
            distance = x.ask(divergence, prose, scratch / "reference.npy")
            figures = (
                f"{x.rates[0]:.0f} | {x.rates[1]:.1f} | {distance:.2g} | {x.file_bytes / 1e6:.1f}"
            )
            print(f"| {x.bits} | {x.name} | {figures} | {x.first_seconds:.1f} | {memory} |")
    print_speeds(entrants, statistics.median(bandwidths))


if __name__ == "__main__":
    main()
