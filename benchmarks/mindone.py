"""Race `generate` in mindone's transformers on Sporule against Hugging Face's on eager PyTorch.

Each answer's prompt is longer than all the text before it, so that no length is met twice. It needs
`torch`, and mindone as docs/mindone.md installs it.
"""

import argparse
import contextlib
import io
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pydoc_data.topics import topics

import numpy as np

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SPAWN = multiprocessing.get_context("spawn")

# In a contender's process: its model, and what makes its kind of tensor.
_model = _tensor = None


def with_sporule(folder, dtype):
    from mindone.transformers import AutoModelForCausalLM

    import sporule as ms

    return AutoModelForCausalLM.from_pretrained(folder, dtype=getattr(ms, dtype)), ms.Tensor


def with_torch(folder, dtype):
    import torch
    from transformers import AutoModelForCausalLM

    return AutoModelForCausalLM.from_pretrained(folder, dtype=getattr(torch, dtype)), torch.tensor


def load(build, folder, dtype, clock):
    global _model, _tensor
    start = clock()
    with contextlib.redirect_stdout(io.StringIO()):
        _model, _tensor = build(folder, dtype)
    return clock() - start


def generate(prompts, count, clock):
    """The seconds that so many more tokens take, and those tokens."""
    options = {"max_new_tokens": count, "min_new_tokens": count, "do_sample": False}
    mask, start = _tensor(np.ones_like(prompts)), clock()
    # mindone prints a line for each token.
    with contextlib.redirect_stdout(io.StringIO()):
        tokens = _model.generate(_tensor(prompts), attention_mask=mask, **options).tolist()
    return clock() - start, tokens


def race(processes, function, *arguments):
    results = []
    for process in processes:
        # The last contender's threads spin for a while.
        time.sleep(0.3)
        results.append(process.submit(function, *arguments).result())
    return results


def print_row(title, ours, theirs):
    print(f"| {title} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f} |", flush=True)


def main():
    from huggingface_hub import snapshot_download
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser("python -m benchmarks.mindone", description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--prompt", type=int, default=32, help="the tokens in the first prompt")
    parser.add_argument("--tokens", type=int, default=48, help="in each answer")
    parser.add_argument("--answers", type=int, default=6)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    folder = snapshot_download(options.model, allow_patterns=["*.json", "*.safetensors"])
    prose = " ".join(" ".join(topics.values()).split())
    text = Tokenizer.from_file(f"{folder}/tokenizer.json").encode(prose).ids
    with ProcessPoolExecutor(1, SPAWN) as sporule, ProcessPoolExecutor(1, SPAWN) as torch:
        loads = [
            process.submit(load, build, folder, options.dtype, clock).result()
            for process, build in [(sporule, with_sporule), (torch, with_torch)]
        ]
        print("| Task | Sporule (s) | PyTorch (s) | Speed |\n|---|--:|--:|--:|")
        print_row("Importing and loading", *loads)
        speeds = []
        for number in range(options.answers):
            length = options.prompt + number * (options.tokens + 1)
            prompts = np.resize(text, (options.batch, length))
            (ours, written), (theirs, expected) = race(
                [sporule, torch], generate, prompts, options.tokens, clock
            )
            # In 16 bits, rounding decides between tokens that are nearly as likely.
            if options.dtype == "float32" and written != expected:
                raise SystemExit(f"After {length} tokens, Sporule's text is not PyTorch's.")
            print_row(f"{options.tokens} tokens after a prompt of {length}", ours, theirs)
            speeds.append(theirs / ours)
    if later := speeds[1:]:
        print(f"After the first answer, the median speed is {statistics.median(later):.2f}.")


if __name__ == "__main__":
    main()
