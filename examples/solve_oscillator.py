"""Train a network to solve y'' = -y with y(0) = 0 and y'(0) = 1, through its own derivatives."""

import numpy as np

import sporule as ms
from sporule import Tensor, nn

END, STEPS = np.pi, 3000


class Solution(nn.Cell):
    """Has the right value and slope at zero, whatever its weights."""

    def __init__(self) -> None:
        super().__init__()
        self.inner, self.outer = nn.Dense(1, 32), nn.Dense(32, 1)

    def construct(self, time: Tensor) -> Tensor:
        return time + time * time * self.outer(self.inner(time).tanh())


class Residual(nn.Cell):
    def __init__(self, solution: Solution) -> None:
        super().__init__()
        self.solution = solution

    def construct(self, time: Tensor) -> Tensor:
        # Each output depends on its own time alone, so the gradient of their sum is their slopes.
        curvature = ms.grad(ms.grad(self.solution))(time)
        return ((curvature + self.solution(time)) ** 2).mean()


def main() -> None:
    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_seed(0)
    solution = Solution()
    rates = np.geomspace(1e-2, 1e-4, STEPS).tolist()
    step = nn.TrainOneStepCell(Residual(solution), nn.Adam(solution.trainable_params(), rates))
    times = Tensor(np.linspace(0, END, 64)[:, None], ms.float32)
    for _ in range(STEPS):
        step(times)

    unseen = np.linspace(0, END, 1001, dtype=np.float32)[:, None]
    error = np.abs(solution(Tensor(unseen)).asnumpy() - np.sin(unseen)).max()
    print(f"largest error against sin(t), as a share of its amplitude: {error:.3%}")


if __name__ == "__main__":
    main()
