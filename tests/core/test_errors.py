"""An error says where in the user's program it is, and what was probably meant."""

import traceback

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, nn, ops


class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.dense, self.table = nn.Dense(3, 3), nn.Embedding(3, 3)

    def construct(self, x, ids):
        if x.ndim != 2:
            raise KeyError("mine")
        return self.dense(x) + self.table(ids)


class Network(nn.Cell):
    def __init__(self):
        super().__init__()
        self.blocks = nn.CellList([Block(), Block()])

    def construct(self, x, ids):
        return self.blocks[1](x, ids)


@pytest.mark.parametrize(
    ("x", "row", "fault", "path"),
    [
        (np.ones((1, 4), np.float32), 0, "4 columns meet 3 rows", "blocks.1.dense"),
        (np.ones((1, 3)), 0, "'input' must be of type float32", "blocks.1.dense"),
        (np.ones((1, 3), np.float32), 7, "index 7", "blocks.1.table"),
    ],
)
def test_an_error_names_its_layer_and_shows_only_the_users_lines(x, row, fault, path, mode):
    with pytest.raises((ValueError, TypeError, IndexError), match=fault) as caught:
        ms.value_and_grad(Network())(Tensor(x), Tensor([row]))
    assert str(caught.value).count("In the layer") == 1 and f"'{path}'" in str(caught.value)
    assert {frame.filename for frame in traceback.extract_tb(caught.tb)} == {__file__}


def test_the_users_own_error_only_gets_a_note(mode):
    with pytest.raises(KeyError) as caught:
        Network()(ops.ones(3), Tensor([0]))
    assert caught.value.args == ("mine",)
    assert caught.value.__notes__ == ["In the layer 'blocks.1' (Block) of Network."]


def test_our_frames_can_be_shown(monkeypatch):
    monkeypatch.setenv("SPORULE_FULL_TRACEBACK", "1")
    with pytest.raises(ValueError, match="broadcast") as caught:
        ops.ones(2) + ops.ones(3)
    assert "broadcast_shapes" in [frame.name for frame in traceback.extract_tb(caught.tb)]


@pytest.mark.parametrize(
    ("call", "meant"),
    [
        (lambda: ops.sofmax, "softmax"),
        (lambda: nn.Conv2D, "Conv2d"),
        (lambda: nn.Dense(1, 1, has_bais=False), "has_bias"),
        (lambda: nn.Dense(in_chanels=1, out_channels=1), "in_channels"),
        (lambda: nn.WithLossCell(None, los_fn=None), "loss_fn"),
        (lambda: ops.ReduceSum(keepdims=True), "keep_dims"),
        (lambda: ops.softmax(ops.ones(1), axs=0), "axis"),
        (lambda: ops.ones(1).sum(axsi=0), "axis"),
        (lambda: ms.set_context(device_traget="CPU"), "device_target"),
    ],
)
def test_a_misspelt_name_gets_the_nearest(call, meant):
    with pytest.raises((AttributeError, TypeError, ValueError), match=f"Did you mean '{meant}'"):
        call()
