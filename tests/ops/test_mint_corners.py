"""Calls of `mint` in which a plain spelling of an op would silently depart from PyTorch."""

import math

import pytest

import sporule as ms
from sporule import Tensor, mint, numpy, ops

F = mint.nn.functional


def test_alpha_scales_in_the_type_of_the_sum():
    x, narrow = Tensor([0.5]), Tensor([200], ms.uint8)
    for found in (mint.add(x, narrow, alpha=10), x.add(narrow, alpha=10)):
        assert found.tolist() == [2000.5]
    assert x.sub_(Tensor([2048], ms.float16), alpha=100).tolist() == [-204799.5]


def test_a_nan_bound_gives_nan():
    assert mint.clamp(Tensor([1.0, 5.0]), Tensor([math.nan, 0]), 3).isnan().tolist() == [1, 0]


@pytest.mark.parametrize("loss", [F.l1_loss, F.mse_loss, F.smooth_l1_loss])
def test_a_loss_broadcasts_and_keeps_the_targets_digits(loss):
    found = loss(ops.zeros((2, 1), ms.float16), Tensor([1e5]))
    assert found.dtype is ms.float32
    assert found.item() == pytest.approx(1e10 if loss is F.mse_loss else 1e5, 1e-5)


def test_what_a_circular_pad_crops_does_not_come_round():
    assert F.pad(Tensor([[1, 2, 3, 4]]), (2, -1), "circular").tolist() == [[2, 3, 1, 2, 3]]


def test_positions_are_int64():
    values, positions = mint.cummin(Tensor([2.0, 1.0, 3.0]), 0)
    assert (values.tolist(), positions.tolist(), positions.dtype) == (
        [2, 1, 1],
        [0, 1, 1],
        ms.int64,
    )


def test_a_running_extreme_shares_a_graph_between_lengths(traced):
    describe = ms.enable_dynamic(x=Tensor(shape=[None], dtype=ms.float32))
    running = describe(ms.jit(lambda x: x.cummax(0)[0]))
    for length in (9, 12, 16, 17, 8):
        peak = -ops.arange(length, dtype=ms.float32)
        assert running(peak).tolist() == [0] * length
    assert traced() == 3


def test_take_counts_a_negative_position_from_the_end():
    assert numpy.take([1, 2, 3], [-1, -9, 9]).tolist() == [3, 1, 3]


def test_numpys_elementwise_functions_take_keywords():
    assert numpy.gcd(x1=[4, 9], x2=6).tolist() == [2, 3]
    assert numpy.exp2([1.0], ms.float16).dtype is ms.float16
    assert numpy.clip(x=[1, 5], xmin=2, xmax=4).tolist() == [2, 4]
