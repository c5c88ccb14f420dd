"""Train a convolutional network in GRAPH_MODE, then print its accuracy and time per step.

Learns scikit-learn's handwritten digits, or with --data trains LeNet-5 on MNIST-format files.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

import mindspore as ms
from mindspore import dataset, nn

CLASSES = 10
PEAK_LEARNING_RATE = 0.004


class Samples(NamedTuple):
    images: NDArray[np.float32]  # (count, 1, height, width), from 0 to 1
    labels: NDArray[np.int32]


def load_digits() -> tuple[Samples, Samples]:
    """scikit-learn's 8x8 digits, with every fifth one held out."""
    from sklearn import datasets  # Slow to import, and not needed with --data.

    pixels, targets = map(np.asarray, datasets.load_digits(return_X_y=True))
    images = (pixels.reshape(-1, 1, 8, 8) / 16).astype(np.float32)
    labels = targets.astype(np.int32)
    held_out = np.arange(len(labels)) % 5 == 0
    training = Samples(images[~held_out], labels[~held_out])
    return training, Samples(images[held_out], labels[held_out])


def load_idx(folder: Path, usage: str) -> Samples:
    rows = dataset.MnistDataset(folder, usage, shuffle=False)
    ((images, labels),) = rows.batch(len(rows)).create_tuple_iterator(output_numpy=True)
    return Samples(
        np.divide(images[:, None, ..., 0], 255, dtype=np.float32), labels.astype(np.int32)
    )


def small_network() -> nn.Cell:
    return nn.SequentialCell(
        nn.Conv2d(1, 16, 3, has_bias=True),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, has_bias=True),
        nn.ReLU(),
        nn.MaxPool2d(2, stride=2),
        nn.Flatten(),
        nn.Dropout(p=0.25),
        nn.Dense(32 * 4 * 4, CLASSES),
    )


def lenet5() -> nn.Cell:
    return nn.SequentialCell(
        nn.Conv2d(1, 6, 5, pad_mode="same", has_bias=True),
        nn.ReLU(),
        nn.MaxPool2d(2, stride=2),
        nn.Conv2d(6, 16, 5, pad_mode="valid", has_bias=True),
        nn.ReLU(),
        nn.MaxPool2d(2, stride=2),
        nn.Flatten(),
        nn.Dense(16 * 5 * 5, 120),
        nn.ReLU(),
        nn.Dense(120, 84),
        nn.ReLU(),
        nn.Dense(84, CLASSES),
    )


def train(network: nn.Cell, samples: Samples, epochs: int, batch_size: int, seed: int) -> float:
    """Train `network` in place and return the median seconds per step."""
    batch_size = min(batch_size, len(samples.labels))
    batches = len(samples.labels) // batch_size
    steps = epochs * batches
    rates = [PEAK_LEARNING_RATE * (1 - step / steps) for step in range(steps)]
    criterion = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    optimizer = nn.Adam(network.trainable_params(), learning_rate=rates)
    train_step = nn.TrainOneStepCell(nn.WithLossCell(network, criterion), optimizer)
    train_step.set_train()

    generator = np.random.default_rng(seed)
    seconds = []
    with tqdm(total=steps, unit="step") as progress:
        for epoch in range(1, epochs + 1):
            order = generator.permutation(len(samples.labels))[: batches * batch_size]
            for batch in order.reshape(batches, batch_size):
                images, labels = ms.Tensor(samples.images[batch]), ms.Tensor(samples.labels[batch])
                start = time.perf_counter()
                loss = float(train_step(images, labels).asnumpy())
                seconds.append(time.perf_counter() - start)
                progress.set_description(f"epoch {epoch}/{epochs}, loss {loss:.3f}", refresh=False)
                progress.update()
    return statistics.median(seconds)  # Unlike the mean, this leaves compilation out.


def accuracy(network: nn.Cell, samples: Samples, batch_size: int = 500) -> float:
    network.set_train(False)
    predictions = [
        network(ms.Tensor(samples.images[start : start + batch_size])).argmax(axis=1).asnumpy()
        for start in range(0, len(samples.labels), batch_size)
    ]
    return float(np.mean(np.concatenate(predictions) == samples.labels))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="folder of IDX files, gzipped or not, such as /usr/share/datasets/fashion-mnist",
    )
    parser.add_argument("--epochs", type=int, default=8, help="default: %(default)s")
    parser.add_argument("--batch-size", type=int, default=64, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    arguments = parser.parse_args()
    for name, least in [("epochs", 1), ("batch_size", 1), ("seed", 0)]:
        if (value := getattr(arguments, name)) < least:
            parser.error(f"--{name.replace('_', '-')} must be at least {least}, got {value}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_seed(arguments.seed)
    if arguments.data is None:
        training, held_out = load_digits()
        network = small_network()
    else:
        try:
            training, held_out = load_idx(arguments.data, "train"), load_idx(arguments.data, "test")
        except ValueError as error:
            sys.exit(f"error: {error}")
        network = lenet5()
    seconds = train(network, training, arguments.epochs, arguments.batch_size, arguments.seed)
    print(f"held-out accuracy: {accuracy(network, held_out):.2%} of {len(held_out.labels)} images")
    print(f"time per step: {seconds * 1000:.2f} ms (median)")


if __name__ == "__main__":
    main()
