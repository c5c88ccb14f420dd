"""Wrappers, schedules and the helpers around checkpoints."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sporule as ms
from sporule import Parameter, Tensor, amp, dataset, nn, train


def line():
    return nn.Dense(1, 1, "ones", has_bias=False)


def rows():
    x = np.float32([[1], [2], [3]])
    return dataset.NumpySlicesDataset((x, 2 * x), shuffle=False).batch(1)


@pytest.mark.parametrize("is_stair", [False, True])
def test_decays(is_stair):
    steps = np.array([0, 0, 2, 2] if is_stair else [0, 1, 2, 3])
    for listed, cell, expected in (
        (nn.natural_exp_decay_lr, nn.NaturalExpDecayLR, 0.1 * np.exp(-0.9 * steps)),
        (nn.inverse_decay_lr, nn.InverseDecayLR, 0.1 / (1 + 0.45 * steps)),
    ):
        assert_allclose(listed(0.1, 0.9, 8, 2, 2, is_stair), expected.repeat(2))
        assert_allclose(cell(0.1, 0.9, 2, is_stair)(Tensor([0, 1, 2, 3])).asnumpy(), expected, 1e-6)


def test_adadelta():
    weight = Parameter([1.0], "w")
    nn.Adadelta([weight], 0.5, 0.75, 1.0, loss_scale=2.0)([Tensor([4.0])])
    assert weight.item() == pytest.approx(1 - 0.5**0.5)


def test_gradients_of_parts_of_a_batch(mode):
    x, loss = Tensor([[1.0], [2.0], [3.0], [4.0]]), nn.MSELoss()
    assert nn.WithGradCell(line(), loss)(x, x * 0)[0].item() == 15
    parts = nn.GradAccumulationCell(nn.WithLossCell(line(), loss), 2)
    assert nn.WithGradCell(parts, sens=Tensor(0.5))(x, x * 0)[0].item() == 15
    with pytest.raises(ValueError, match="must divide"):
        parts(x[:3], x[:3])


@pytest.mark.parametrize("config", [None, ms.JitConfig()])
def test_data_sink_goes_round_the_dataset(config):
    step = ms.data_sink(lambda x, y: x + y, rows(), 2, config)
    assert [step().item() for _ in range(3)] == [6, 3, 9]


def test_loss_scalers_share_a_base():
    assert isinstance(amp.DynamicLossScaler(2, 2, 1), amp.LossScaler)
    with pytest.raises(NotImplementedError, match="'unscale'"):
        amp.LossScaler().unscale(())


def test_conversions(tmp_path):
    for name in ("rank_0/kept", "other"):
        ms.save_checkpoint({"a": Tensor([1.5], ms.bfloat16), "b": Tensor(2)}, tmp_path / name)
    ms.ckpt_to_safetensors(tmp_path, tmp_path / "new", {"a": "c"}, "kept", 2)
    (made,) = (tmp_path / "new").rglob("*.*")
    assert made == tmp_path / "new/rank_0/kept.safetensors"
    ms.safetensors_to_ckpt(made)
    found = ms.load_checkpoint(made.with_suffix(".ckpt"))
    assert {k: (x.item(), x.dtype) for k, x in found.items()} == {
        "c": (1.5, ms.bfloat16),
        "b": (2, ms.int64),
    }
    with pytest.raises(ValueError, match="'file_path'"):
        ms.safetensors_to_ckpt(tmp_path / "other.ckpt")


def test_loading_in_the_background(tmp_path):
    ms.save_checkpoint({"weight": Tensor([[3.0]])}, tmp_path / "a")
    loading = ms.load_checkpoint_async(tmp_path / "a.ckpt", network := line())
    assert network.weight.item() == 1
    assert loading.result()["weight"].item() == network.weight.item() == 3
    with pytest.raises(ValueError, match="exists"):
        ms.load_checkpoint_async(tmp_path / "b.ckpt").result()


def test_merging_slices():
    whole = train.merge_sliced_parameter([Parameter([1.0], "w"), Parameter([2.0, 3.0], "w")])
    assert (whole.name, whole.tolist()) == ("w", [1, 2, 3])


def test_training_goes_on_from_a_backup(tmp_path):
    def trained(epochs, *callbacks):
        optimizer = nn.Momentum((network := line()).trainable_params(), 0.01, 0.9)
        ms.Model(network, nn.MSELoss(), optimizer).train(epochs, rows(), list(callbacks))
        return network.weight.item()

    trained(3, ms.BackupAndRestore(tmp_path, 2, delete_checkpoint=False))
    assert trained(1, ms.BackupAndRestore(tmp_path)) == trained(3)
    assert not list(tmp_path.iterdir())
