"""Cells that are built under `no_init_parameters`."""

import copy

import sporule as ms
from sporule import nn, ops
from sporule.common.initializer import Initializer


class Counted(Initializer):
    runs = 0

    def _initialize(self, arr):
        self.runs += 1
        arr[...] = 2


def deferred():
    with nn.utils.no_init_parameters():
        return nn.Dense(3, 2, init := Counted(), has_bias=False), init


def test_a_weight_that_is_not_loaded_gets_its_values_when_it_is_read(mode):
    layer, init = deferred()
    assert (layer.weight.shape, layer.weight.dtype, init.runs) == ((2, 3), ms.float32, 0)
    for _ in range(2):
        assert layer(ops.ones(3)).tolist() == [6, 6]
    assert init.runs == 1
    assert copy.deepcopy(deferred()[0]).weight.sum() == 12


def test_loading_skips_the_initializer():
    for load in (ms.load_param_into_net, nn.Cell.load_state_dict):
        layer, init = deferred()
        load(layer, {"weight": ops.ones((2, 3))})
        assert (layer(ops.ones(3)).tolist(), init.runs) == ([3, 3], 0)


def test_a_copy_gets_the_same_random_values():
    with nn.utils.no_init_parameters():
        weight = nn.Dense(3, 2).weight
    twin = ms.Parameter(weight)
    assert twin.tolist() == weight.tolist()
    twin += 1
    assert twin.tolist() != weight.tolist()
