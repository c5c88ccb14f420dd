"""Teach a small transformer a text, one character at a time, with `value_and_grad`."""

import argparse
from pathlib import Path

import numpy as np

import mindspore as ms
from mindspore import Tensor, nn, ops

LENGTH, WIDTH, BATCH = 32, 64, 16
TEXT = "".join(f"{a} times {b} is {a * b}.\n" for a in range(2, 10) for b in range(2, 10))


class Transformer(nn.Cell):
    def __init__(self, characters):
        super().__init__()
        self.embedding = nn.Embedding(characters, WIDTH, embedding_table="xavier_uniform")
        self.places = ms.Parameter(np.random.normal(0, 0.1, (LENGTH, WIDTH)).astype(np.float32))
        layer = nn.TransformerEncoderLayer(
            WIDTH, 4, 2 * WIDTH, 0.0, batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, 2, nn.LayerNorm((WIDTH,)))
        self.head = nn.Dense(WIDTH, characters)
        self.future = Tensor(np.triu(np.ones((LENGTH, LENGTH), bool), 1))

    def construct(self, tokens):
        return self.head(self.encoder(self.embedding(tokens) + self.places, self.future))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, help="a UTF-8 file (default: a multiplication table)")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--mode", choices=["GRAPH", "PYNATIVE"], default="GRAPH")
    options = parser.parse_args()
    ms.set_seed(0)
    text = options.text.read_text(encoding="utf-8-sig") if options.text else TEXT
    if len(text) <= LENGTH:
        parser.error(f"the text must be longer than {LENGTH} characters")
    alphabet, tokens = np.unique(list(text), return_inverse=True)
    network = Transformer(len(alphabet)).set_train()
    optimizer = nn.Adam(network.trainable_params(), 0.003)

    def loss_of(window):
        logits = network(window[:, :-1])
        return ops.cross_entropy(logits.reshape(-1, logits.shape[-1]), window[:, 1:].reshape(-1))

    loss_and_gradients = ms.value_and_grad(loss_of, None, optimizer.parameters)

    def step(window):
        loss, gradients = loss_and_gradients(window)
        optimizer(ops.clip_by_global_norm(gradients))
        return loss

    step = ms.jit(step) if options.mode == "GRAPH" else step
    for number in range(options.steps):
        starts = np.random.randint(len(tokens) - LENGTH, size=(BATCH, 1))
        loss = step(Tensor(tokens[starts + np.arange(LENGTH + 1)], ms.int32))
        if number % 50 == 0 or number == options.steps - 1:
            print(f"step {number}, loss: {float(loss):.3f}")

    written = list(tokens[:LENGTH])
    for _ in range(80):
        written.append(int(network(Tensor([written[-LENGTH:]], ms.int32))[0, -1].argmax()))
    print("".join(alphabet[written]))


if __name__ == "__main__":
    main()
