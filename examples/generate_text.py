"""Continue a text with Hugging Face's `distilbert/distilgpt2` and a growing key/value cache."""

import argparse

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import mindspore as ms
from mindspore import Tensor, nn, ops

MODEL = "distilbert/distilgpt2"
LAYERS, HEADS, WIDTH, PLACES = 6, 12, 768, 1024


class Gpt2(nn.Cell):
    def __init__(self, weights):
        super().__init__()
        self.weights = {name.removeprefix("transformer."): x for name, x in weights.items()}

    def linear(self, name, x):
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, name, x):
        return ops.layer_norm(
            x, (WIDTH,), self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        )

    def construct(self, tokens, cache):
        """The last token's logits, and each layer's keys and values so far."""
        count, past, table = tokens.shape[0], cache[0].shape[2], self.weights["wte.weight"]
        places = ops.arange(past, past + count)
        is_future = ops.arange(past + count) > places[:, None]
        x, grown = table[tokens] + self.weights["wpe.weight"][places], []
        for number, known in enumerate(cache):
            name = f"h.{number}"
            heads = self.linear(f"{name}.attn.c_attn", self.norm(f"{name}.ln_1", x))
            heads = heads.reshape(count, 3, HEADS, WIDTH // HEADS).permute(1, 2, 0, 3)
            grown.append(ops.concat([known, heads[1:]], 2))
            scores = heads[0] @ grown[-1][0].swapaxes(1, 2) * (WIDTH // HEADS) ** -0.5
            mixed = ops.softmax(scores.masked_fill(is_future, float("-inf"))) @ grown[-1][1]
            x = x + self.linear(f"{name}.attn.c_proj", mixed.swapaxes(0, 1).reshape(count, WIDTH))
            hidden = self.linear(f"{name}.mlp.c_fc", self.norm(f"{name}.ln_2", x))
            x = x + self.linear(f"{name}.mlp.c_proj", ops.gelu(hidden, "tanh"))
        return ops.dense(self.norm("ln_f", x[-1]), table), grown


def pretrained():
    return Gpt2(ms.load_checkpoint(hf_hub_download(MODEL, "model.safetensors")))


def empty_cache():
    return [ops.zeros((2, HEADS, 0, WIDTH // HEADS)) for _ in range(LAYERS)]


def continuation(network, prompt):
    """Yields the likeliest next token, again and again."""
    tokens, cache = prompt, empty_cache()
    for _ in range(PLACES - len(prompt)):
        logits, cache = network(Tensor(tokens), cache)
        tokens = [int(logits.asnumpy().argmax())]
        yield tokens[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="A mushroom is")
    parser.add_argument("--tokens", type=int, default=30)
    options = parser.parse_args()
    ms.set_context(mode=ms.GRAPH_MODE)
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    prompt = tokenizer.encode(options.prompt or "<|endoftext|>").ids
    tokens = [token for _, token in zip(range(options.tokens), continuation(pretrained(), prompt))]
    print(tokenizer.decode(prompt + tokens))


if __name__ == "__main__":
    main()
