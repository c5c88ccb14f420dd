"""Time a first training step, with a warm kernel cache, as a network grows tenfold.

Given another checkout, such as a release's, it takes turns with that.
"""

import argparse
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.regression import HERE, use

CASES = {"blocks": (100, 1000), "Parameters": (300, 3000)}


def first_step(kind, count):
    import sporule as ms
    from sporule import nn, ops

    class Block(nn.Cell):
        def __init__(self):
            super().__init__()
            self.norm, self.up, self.down = nn.LayerNorm((16,)), nn.Dense(16, 32), nn.Dense(32, 16)

        def construct(self, x):
            return x + self.down(ops.gelu(self.up(self.norm(x))))

    ms.set_context(mode=ms.GRAPH_MODE)
    if kind == "blocks":
        network = nn.SequentialCell([Block() for _ in range(count)])
        optimizer = nn.Momentum(network.trainable_params(), 0.01, 0.9)
    else:
        network = nn.SequentialCell([nn.Dense(16, 16) for _ in range(count // 2)])
        optimizer = nn.Adam(network.trainable_params())
    step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.MSELoss()), optimizer)
    x, start = ops.ones((8, 16)), time.perf_counter()
    step(x, x)
    return time.perf_counter() - start


def seconds(checkout, kind, count):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), use, (checkout,)) as process:
        return process.submit(first_step, kind, count).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    checkouts = [HERE, options.other] if options.other else [HERE]
    for kind, counts in CASES.items():
        for checkout in checkouts:
            seconds(checkout, kind, 10)
        for count in counts:
            rounds = [[seconds(x, kind, count) for x in checkouts] for _ in range(options.rounds)]
            times = (f"{statistics.median(column):.2f} s" for column in zip(*rounds))
            print(f"{count} {kind}: {', against '.join(times)}", flush=True)


if __name__ == "__main__":
    main()
