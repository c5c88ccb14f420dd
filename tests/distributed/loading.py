"""What each rank runs in the tests of checkpoints."""

import sporule as ms
from sporule import Tensor, communication, nn


def load_a_part_each():
    communication.init()
    network = nn.SequentialCell(nn.Dense(1, 1), nn.Dense(1, 1, has_bias=False))
    part = [{"0.weight": Tensor([[2.0]])}, {"0.bias": Tensor([3.0])}][communication.get_rank()]
    assert ms.load_param_into_net(network, part, remove_redundancy=True) == (["1.weight"], [])
    assert (network[0].weight.item(), network[0].bias.item()) == (2, 3)
