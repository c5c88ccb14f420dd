"""PyTorch's side of the races. Compiled models are replayed as CUDA graphs, as Sporule's are."""

import itertools
import os
from functools import partial

import torch
from torch.nn import functional

from benchmarks.contenders.with_torch import TorchOps, TorchRunner

DEVICE = "cpu" if os.environ.get("SPORULE_GPU") == "simulate" else "cuda"
# What `mode="reduce-overhead"` sets.
WITH_GRAPHS = {"triton.cudagraphs": DEVICE == "cuda"}


def repeat(step, count):
    for _ in range(count):
        results = step()
    getattr(torch, DEVICE).synchronize()
    return results if isinstance(results, tuple) else (results,)


def to_numpy(tensor):
    return tensor.float().numpy(force=True)


def compiled(function, mode, **options):
    if mode == "eager":
        return function
    return torch.compile(function, fullgraph=True, dynamic=False, options=options)


def kernels(job, dtype, mode):
    def step_of(kernel):
        arrays = [torch.tensor(array, device=DEVICE).to(dtype) for array in kernel.arrays]
        wanted = [array.requires_grad_() for array in arrays[: kernel.differentiated]]
        ops, function = TorchOps(trains=False), compiled(kernel.function, mode)

        def step():
            out = function(ops, *arrays)
            return torch.autograd.grad(out, wanted, out.detach()) if wanted else out

        return step

    return {kernel.title: step_of(kernel) for kernel in job}


def training(job, dtype, mode):
    runner = TorchRunner(job, mode, "channels-last", DEVICE, **WITH_GRAPHS)

    def step():
        runner.optimizer.zero_grad(set_to_none=True)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=dtype == torch.bfloat16):
            loss = runner.step(runner.inputs, runner.labels)
        loss.backward()
        runner.optimizer.step()
        return loss.detach()

    return {job.title: step}


class Llama:
    """The model of `examples/chat.py`. Its cache has a fixed size, so one graph takes any token."""

    def __init__(self, job, dtype):
        config, self.dtype = job.config, dtype
        self.epsilon, self.groups = config["rms_norm_eps"], config["num_key_value_heads"]
        self.size = size = config["hidden_size"] // config["num_attention_heads"]
        with torch.device(DEVICE):
            self.weights = {name: torch.tensor(x).to(dtype) for name, x in job.weights().items()}
            self.places = torch.arange(job.places)
            angles = self.places.outer(config["rope_theta"] ** -(torch.arange(0, size, 2) / size))
            self.cos, self.sin = angles.cos().tile(2), angles.sin().tile(2)
            self.caches = [
                [torch.zeros(1, self.groups, job.places, size, dtype=dtype) for _ in range(2)]
                for _ in range(config["num_hidden_layers"])
            ]
        # Otherwise each replay of a CUDA graph would copy them, and writes would forbid graphs.
        fixed = *self.weights.values(), self.places, self.cos, self.sin
        for tensor in itertools.chain(fixed, *self.caches):
            torch._dynamo.mark_static_address(tensor)

    def norm(self, x):
        return functional.rms_norm(x, x.shape[-1:], eps=self.epsilon).to(self.dtype)

    def attend(self, parts, positions, cache):
        cos, sin, count = self.cos[positions], self.sin[positions], len(positions)

        def rotated(x):
            first, second = x.chunk(2, -1)
            return (x * cos + torch.cat([-second, first], -1) * sin).to(x.dtype)

        query, key, value = (x.view(1, count, -1, self.size).transpose(1, 2) for x in parts)
        query, key = rotated(query), rotated(key)
        for kept, new in zip(cache, (key, value)):
            kept.index_copy_(2, positions, new)
        attention = functional.scaled_dot_product_attention
        if count > 1:
            # A prompt starts at the first place.
            mixed = attention(query, key, value, is_causal=True, enable_gqa=True).transpose(1, 2)
        else:
            seen = (self.places <= positions)[None]
            mixed = attention(query.reshape(1, self.groups, -1, self.size), *cache, seen)
        return mixed.reshape(1, count, -1)

    def linear(self, layer, name, x):
        return functional.linear(x, self.weights[f"layers.{layer}.{name}_proj.weight"])

    def logits(self, tokens, positions):
        table = self.weights["embed_tokens.embedding_table"]
        x = functional.embedding(tokens, table).float()
        for layer, cache in enumerate(self.caches):
            y = self.norm(x)
            parts = [self.linear(layer, f"self_attn.{name}", y) for name in "qkv"]
            x = x + self.linear(layer, "self_attn.o", self.attend(parts, positions, cache))
            y = self.norm(x)
            y = functional.silu(self.linear(layer, "mlp.gate", y)) * self.linear(layer, "mlp.up", y)
            x = x + self.linear(layer, "mlp.down", y)
        return functional.linear(self.norm(x[:, -1]), table).float()


def generation(job, dtype, mode):
    logits, tokens = compiled(Llama(job, dtype).logits, mode, **WITH_GRAPHS), job.tokens()
    positions = itertools.cycle(range(job.prompt, job.places))

    @torch.no_grad()
    def take(start, count):
        given = torch.tensor([tokens[start : start + count]], device=DEVICE)
        return logits(given, torch.arange(start, start + count, device=DEVICE)).cpu()

    return dict(zip(job.titles, [partial(take, 0, job.prompt), lambda: take(next(positions), 1)]))


def steps(kind, job, precision, mode):
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    return globals()[kind](job, torch.bfloat16 if precision == "bfloat16" else torch.float32, mode)
