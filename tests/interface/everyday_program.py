"""What programs commonly write. It runs, and type checkers must accept it under both names."""

from typing import assert_type

import mindspore.common.dtype as mstype
import mindspore.dataset.vision.c_transforms as C
import mindspore.numpy as mnp
import mindspore.ops.operations as P
import numpy as np
from mindspore.common.initializer import Normal, _calculate_fan_in_and_fan_out, initializer
from mindspore.common.tensor import Tensor
from mindspore.communication.management import get_rank
from mindspore.dataset import transforms, vision
from mindspore.nn.loss.loss import _Loss
from mindspore.ops import functional as F
from mindspore.ops.operations import _grad_ops as G
from mindspore.train.callback import Callback, LossMonitor

import mindspore as ms
from mindspore import dataset, nn, ops, train


class Network(nn.Cell):
    def __init__(self, padding: str, reduction: str) -> None:
        super().__init__()
        self.conv = nn.Conv2d(1, np.int64(2), [3, 3], pad_mode=padding, has_bias=True)
        self.head, self.relu = nn.Dense(2, 2), nn.ReLU6()
        self.loss: _Loss = nn.MSELoss(reduction)
        self.mean = P.ReduceMean(keep_dims=False)
        self.steps = ms.Parameter(Tensor(0.0, mstype.float32), name="steps", requires_grad=False)

    def construct(self, x: Tensor, scale: float = 1.0) -> Tensor:
        self.steps += 1
        return self.head(self.mean(self.relu(self.conv(x)), [2, 3])) * scale


network = Network("same", "mean")
network.head.bias.set_data(initializer(Normal(0.1), network.head.bias.shape))
network.conv.bias.requires_grad = False
assert _calculate_fan_in_and_fan_out(network.head.weight.shape) == (2, 2)
optimizer: nn.Optimizer = nn.Momentum(network.trainable_params(), 0.1, np.float32(0.9))
model: ms.Model = train.Model(network, nn.MSELoss(), optimizer, {"mae"})
callbacks: list[Callback] = [LossMonitor(), ms.TimeMonitor()]

x = ms.Tensor(np.ones((2, 3)), ms.float32)
assert_type(2 * x + np.float32(1), Tensor)
assert_type(-(x.T @ x)[0], Tensor)
assert_type((x > 0) & ~(x == 1), Tensor)
assert_type(ops.add(x, np.float32(2)), Tensor)
assert_type(ops.Add()(x, 1), Tensor)
assert_type(F.reshape(x, [3, np.int64(2)]), Tensor)
assert_type(ops.operations.Transpose()(x, [1, 0]), Tensor)
assert_type(x.unsqueeze(dim=0).float(), Tensor)
assert_type(ops.split(x, 1), tuple[Tensor, ...])
assert_type(ops.zeros((2, 3), np.float32), Tensor)
assert_type(mnp.arange(3, dtype=mnp.float32), Tensor)
assert_type(ms.numpy.add(x, 1), Tensor)
assert_type(G.ReluGrad()(x, x), Tensor)
assert_type(ms.common.dtype.float16, ms.dtype.Type)
assert float(x.sum()) == 6 and callable(get_rank)

steps = transforms.Compose([C.Resize([2, 2], vision.Inter.NEAREST), vision.Normalize([0], [1])])
rows = dataset.NumpySlicesDataset({"image": np.zeros((2, 4, 4, 1), np.uint8)}, shuffle=False)
assert len(rows.map(steps, input_columns=["image"]).batch(2)) == 1
