"""Time a transformer block's training step with dynamic sizes against the same with fixed ones."""

import statistics
import time

import numpy as np

import sporule as ms
from sporule import Tensor, nn, ops

WIDTH, HEADS = 256, 4
SHAPES = [(8, 128), (3, 77), (1, 32)]
ROUNDS, ROUND_SECONDS = 21, 0.1


class Block(nn.Cell):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norms = nn.CellList([nn.LayerNorm([width]) for _ in range(2)])
        self.projection, self.mixer = nn.Dense(width, 3 * width), nn.Dense(width, width)
        self.feed = nn.SequentialCell(
            nn.Dense(width, 4 * width), nn.GELU(), nn.Dense(4 * width, width)
        )

    def construct(self, x: Tensor) -> Tensor:
        batch, length, width = x.shape
        query, key, value = (
            part.reshape(batch, length, self.heads, width // self.heads).transpose(0, 2, 1, 3)
            for part in ops.Split(-1, 3)(self.projection(self.norms[0](x)))
        )
        scores = ops.BatchMatMul(transpose_b=True)(query, key) / (width // self.heads) ** 0.5
        attended = ops.BatchMatMul()(ops.Softmax()(scores), value)
        x = x + self.mixer(attended.transpose(0, 2, 1, 3).reshape(batch, length, width))
        return x + self.feed(self.norms[1](x))


def training_step(width: int, heads: int, is_dynamic: bool) -> nn.Cell:
    ms.set_seed(0)
    block = Block(width, heads)
    loss = nn.WithLossCell(block, lambda got, wanted: ((got - wanted) ** 2).mean())
    step = nn.TrainOneStepCell(loss, nn.Momentum(block.trainable_params(), 0.01, 0.9))
    if is_dynamic:
        step.set_inputs(*[Tensor(shape=[None, None, width], dtype=ms.float32)] * 2)
    return step


def seconds_per_call(step: nn.Cell, inputs: list[Tensor]) -> float:
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < ROUND_SECONDS:
        step(*inputs)
        count += 1
    return elapsed / count


def main() -> None:
    ms.set_context(mode=ms.GRAPH_MODE)
    print("| Batch | Length | Fixed (ms) | Dynamic (ms) | Ratio |\n|--:|--:|--:|--:|--:|")
    for shape in SHAPES:
        steps = [training_step(WIDTH, HEADS, is_dynamic) for is_dynamic in (False, True)]
        inputs = [Tensor(np.random.randn(*shape, WIDTH), ms.float32) for _ in range(2)]
        for _ in range(3):
            np.testing.assert_allclose(*(step(*inputs).item() for step in steps), rtol=1e-5)
        rounds = [[seconds_per_call(step, inputs) for step in steps] for _ in range(ROUNDS)]
        fixed, dynamic = (1000 * statistics.median(column) for column in zip(*rounds))
        ratio = statistics.median(b / a for a, b in rounds)
        print(f"| {shape[0]} | {shape[1]} | {fixed:.2f} | {dynamic:.2f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
