"""`mint.nn.SyncBatchNorm` over real ranks acts as one batch norm over all their samples."""

import numpy as np

import sporule as ms
from sporule import Tensor, communication, mint
from tests.distributed.launching import succeed


def compare_with_one_rank():
    communication.init()
    x = np.random.default_rng(0).normal(5, 2, (5, 3, 4))
    own = np.split(np.arange(5), [2])[communication.get_rank()]
    for options in {}, {"momentum": None, "affine": False}:
        found = []
        for kind, rows in (mint.nn.BatchNorm1d, slice(None)), (mint.nn.SyncBatchNorm, own):
            layer = kind(3, dtype=ms.float64, **options).set_train()
            value, slope = ms.value_and_grad(lambda x, layer=layer: layer(x).exp())(Tensor(x[rows]))
            found.append([y.asnumpy() for y in (value, slope, layer.running_var)])
        (value, slope, variance), synchronized = found
        for expected, actual in zip((value[own], slope[own], variance), synchronized):
            np.testing.assert_allclose(actual, expected, 1e-8, 1e-10)


def test_ranks_with_uneven_shares():
    succeed(2, compare_with_one_rank)
