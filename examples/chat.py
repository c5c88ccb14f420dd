"""Chat with Hugging Face's `HuggingFaceTB/SmolLM2-135M-Instruct`, or another Llama-style model."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def linear(inputs, outputs, config):
    return nn.Dense(inputs, outputs, weight_init="zeros", has_bias=False, dtype=config["dtype"])


class Norm(nn.Cell):
    def __init__(self, config):
        super().__init__()
        self.weight = Parameter(np.ones(config["hidden_size"], np.float32))
        self.epsilon, self.dtype = config["rms_norm_eps"], config["dtype"]

    def construct(self, x):
        return (x * ops.rsqrt((x * x).mean(-1, keep_dims=True) + self.epsilon) * self.weight).to(
            self.dtype
        )


def rotated(x, cos, sin):
    half = x.shape[-1] // 2
    return (x * cos + ops.cat([-x[..., half:], x[..., :half]], -1) * sin).to(x.dtype)


class Attention(nn.Cell):
    def __init__(self, config, places):
        super().__init__()
        width, self.groups = config["hidden_size"], config["num_key_value_heads"]
        self.heads = config["num_attention_heads"]
        self.size = width // self.heads
        self.q_proj, self.o_proj = linear(width, width, config), linear(width, width, config)
        self.k_proj = linear(width, self.groups * self.size, config)
        self.v_proj = linear(width, self.groups * self.size, config)
        empty = Tensor(
            shape=(1, self.groups, places, self.size), dtype=config["dtype"], init="zeros"
        )
        self.keys = Parameter(empty, requires_grad=False)
        self.values = Parameter(empty, requires_grad=False)

    def split(self, x):
        return x.reshape(1, x.shape[1], x.shape[2] // self.size, self.size).swapaxes(1, 2)

    def construct(self, x, start, cos, sin, mask):
        count = x.shape[1]
        end = start + count
        self.keys[:, :, start:end] = rotated(self.split(self.k_proj(x)), cos, sin)
        self.values[:, :, start:end] = self.split(self.v_proj(x))
        # The heads of a group share their keys and values, by broadcasting.
        queries = rotated(self.split(self.q_proj(x)), cos, sin)
        queries = queries.reshape(1, self.groups, self.heads // self.groups, count, self.size)
        keys, values = self.keys[:, :, None, :end], self.values[:, :, None, :end]
        scores = ops.matmul(queries, keys.swapaxes(-1, -2)) * self.size**-0.5 + mask
        mixed = ops.matmul(ops.softmax(scores, -1).to(x.dtype), values)
        return self.o_proj(mixed.permute(0, 3, 1, 2, 4).reshape(x.shape))


class Perceptron(nn.Cell):
    def __init__(self, config):
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.gate_proj, self.up_proj = linear(width, inner, config), linear(width, inner, config)
        self.down_proj = linear(inner, width, config)

    def construct(self, x):
        return self.down_proj(ops.silu(self.gate_proj(x)) * self.up_proj(x))


class Layer(nn.Cell):
    def __init__(self, config, places):
        super().__init__()
        self.input_layernorm, self.self_attn = Norm(config), Attention(config, places)
        self.post_attention_layernorm, self.mlp = Norm(config), Perceptron(config)

    def construct(self, x, start, cos, sin, mask):
        x = x + self.self_attn(self.input_layernorm(x), start, cos, sin, mask)
        return x + self.mlp(self.post_attention_layernorm(x))


class Llama(nn.Cell):
    """A decoder whose output head is its embedding. It remembers up to `places` tokens.

    Products are in the configuration's dtype, and the sums between them in float32.
    """

    def __init__(self, config, places):
        super().__init__()
        if not config.get("tie_word_embeddings") or config.get("rope_scaling"):
            raise ValueError("This example needs a tied embedding, and rotary angles as they are.")
        width, self.places = config["hidden_size"], places
        self.embed_tokens = nn.Embedding(
            config["vocab_size"], width, embedding_table="zeros", dtype=config["dtype"]
        )
        self.layers = nn.CellList(
            [Layer(config, places) for _ in range(config["num_hidden_layers"])]
        )
        self.norm = Norm(config)
        size = width // config["num_attention_heads"]
        angles = np.outer(
            np.arange(places), config["rope_theta"] ** -(np.arange(0, size, 2) / size)
        )
        self.cos, self.sin = (Tensor(np.tile(f(angles), 2), ms.float32) for f in (np.cos, np.sin))
        self.mask = Tensor(np.triu(np.full((places, places), -np.inf, np.float32), 1))

    def construct(self, tokens, start):
        """The logits that follow these tokens, of which the first is at position `start`."""
        end, x = start + tokens.shape[1], self.embed_tokens(tokens).float()
        cos, sin, mask = self.cos[start:end], self.sin[start:end], self.mask[start:end, :end]
        for layer in self.layers:
            x = layer(x, start, cos, sin, mask)
        return ops.matmul(self.norm(x[:, -1]), self.embed_tokens.embedding_table.T).float()


def download(model):
    if Path(model).is_dir():
        return Path(model)
    return Path(snapshot_download(model, allow_patterns=["*.json", "model.safetensors"]))


def pretrained(folder, places, bits=32):
    config = json.loads((folder / "config.json").read_bytes())
    network = Llama(config | {"dtype": ms.bfloat16 if bits == 16 else ms.float32}, places)
    parameters = network.parameters_dict()
    parameters["embed_tokens.weight"] = network.embed_tokens.embedding_table
    # The file's weights may be converted, so a part at a time takes less memory.
    for part in ("embed_tokens", "norm", *(f"layers.{n}" for n in range(len(network.layers)))):
        weights = ms.load_checkpoint(folder / "model.safetensors", specify_prefix=f"model.{part}.")
        for name, weight in weights.items():
            parameters[name.removeprefix("model.")].set_data(weight)
    return ms.quantize(network, bits) if bits < 16 else network


def sample(logits, generator, temperature, top_p):
    """Draw from the fewest likeliest tokens that together have a probability of `top_p`."""
    if not temperature:
        return int(logits.argmax())
    weights = np.exp((logits.astype(np.float64) - logits.max()) / temperature)
    order = np.argsort(-weights)
    totals = np.cumsum(weights[order])
    return int(order[np.searchsorted(totals, generator.random() * top_p * totals[-1])])


class Chat:
    def __init__(self, folder, places, choose, bits=32):
        self.network, self.choose = pretrained(folder, places, bits), choose
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        settings = json.loads((folder / "tokenizer_config.json").read_bytes())
        templates = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        self.template = templates.from_string(settings["chat_template"], settings)
        self.stop = self.tokenizer.token_to_id(settings["eos_token"])
        # The conversation, and the tokens whose keys and values are in the network's cache.
        self.messages, self.cached = [], []

    def answer(self, question, most_tokens):
        """Yields the answer's text, piece by piece."""
        messages = [*self.messages, {"role": "user", "content": question}]
        prompt = self.template.render(messages=messages, add_generation_prompt=True)
        tokens = self.tokenizer.encode(prompt, add_special_tokens=False).ids
        if len(tokens) >= self.network.places:
            raise ValueError(f"The chat would pass {self.network.places} tokens. See --context.")
        start = 0
        while (
            start < min(len(self.cached), len(tokens) - 1) and self.cached[start] == tokens[start]
        ):
            start += 1
        stream, pieces = DecodeStream(skip_special_tokens=True), []
        for _ in range(min(most_tokens, self.network.places - len(tokens))):
            logits = self.network(Tensor([tokens[start:]]), ms.mutable(start))
            self.cached, start = tokens.copy(), len(tokens)
            tokens.append(self.choose(logits.asnumpy()[0]))
            if tokens[-1] == self.stop:
                break
            pieces.append(stream.step(self.tokenizer, tokens[-1]) or "")
            yield pieces[-1]
        self.messages = [*messages, {"role": "assistant", "content": "".join(pieces)}]


def questions():
    while True:
        try:
            yield input("> " if sys.stdin.isatty() else "")
        except EOFError:
            return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="*", help="with none, they are read line by line")
    parser.add_argument("--model", default=MODEL, help="a name on the hub, or a folder")
    parser.add_argument("--context", type=int, default=2048, help="the most tokens in a chat")
    parser.add_argument("--tokens", type=int, default=256, help="the most tokens in an answer")
    parser.add_argument("--temperature", type=float, default=0.2, help="0 takes the likeliest")
    parser.add_argument("--top-p", type=float, default=0.9)
    parser.add_argument("--bits", type=int, choices=[32, 16, 8, 4], default=32, help="of a weight")
    parser.add_argument("--seed", type=int)
    options = parser.parse_args()
    if options.temperature < 0 or not 0 < options.top_p <= 1:
        parser.error("--temperature must not be negative, and --top-p must be in (0, 1].")
    ms.set_context(mode=ms.GRAPH_MODE)
    settings = np.random.default_rng(options.seed), options.temperature, options.top_p
    folder = download(options.model)
    chat = Chat(folder, options.context, lambda x: sample(x, *settings), options.bits)
    for question in filter(str.strip, options.questions or questions()):
        try:
            for piece in chat.answer(question, options.tokens):
                print(piece, end="", flush=True)
            print()
        except ValueError as error:
            print(error, file=sys.stderr)


if __name__ == "__main__":
    main()
