"""Teach an LSTM to say which of two digits comes first, in sequences of changing lengths."""

import argparse

import numpy as np

import mindspore as ms
from mindspore import Tensor, nn

BATCH = 32


class Reader(nn.Cell):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(10, 16, embedding_table="xavier_uniform")
        self.lstm = nn.LSTM(16, 32, batch_first=True)
        self.head, self.loss = nn.Dense(32, 2), nn.CrossEntropyLoss()

    def predict(self, digits, lengths):
        _, (last, _) = self.lstm(self.embedding(digits), None, lengths)
        return self.head(last[0])

    def construct(self, digits, lengths, labels):
        return self.loss(self.predict(digits, lengths), labels)


def batch(longest):
    """Each sequence has one 0 and one 1. Its label says whether the 1 comes first."""
    digits, lengths = (
        np.random.randint(2, 10, (BATCH, longest)),
        np.random.randint(2, longest + 1, BATCH),
    )
    places = np.array([np.random.choice(length, 2, replace=False) for length in lengths])
    np.put_along_axis(digits, places, [[0, 1]], 1)
    return [Tensor(x, ms.int32) for x in (digits, lengths, places.argmin(1))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--mode", choices=["GRAPH", "PYNATIVE"], default="GRAPH")
    options = parser.parse_args()
    ms.set_context(mode=getattr(ms, f"{options.mode}_MODE"))
    ms.set_seed(0)
    network = Reader()
    step = nn.TrainOneStepCell(network, nn.Adam(network.trainable_params(), 0.01)).set_train()
    for number in range(options.steps):
        loss = step(*batch(np.random.choice([4, 6, 9, 12])))
        if number % 50 == 0:
            print(f"step {number}, loss: {float(loss):.3f}")
    *inputs, labels = batch(12)
    print(
        f"accuracy: {(network.predict(*inputs).asnumpy().argmax(1) == labels.asnumpy()).mean():.3f}"
    )


if __name__ == "__main__":
    main()
