import io
import struct

import numpy as np
import pytest
from tensorboardX.proto.event_pb2 import Event

import sporule as ms
from sporule import Tensor, amp, dataset, nn, ops, train

X = np.random.default_rng(0).normal(size=(40, 4)).astype(np.float32)
Y = (X[:, 0] > 0).astype(np.int32)


def batches(size=8):
    return dataset.NumpySlicesDataset((X, Y)).batch(size)


def new_model(**options):
    ms.set_seed(1)
    network = nn.SequentialCell(
        nn.Dense(4, 8), nn.BatchNorm1d(8), nn.Dropout(p=0.2), nn.Dense(8, 2)
    )
    optimizer = nn.Adam(network.trainable_params(), nn.CosineDecayLR(0.01, 0.05, 20))
    return train.Model(network, nn.CrossEntropyLoss(), optimizer, {"accuracy"}, **options)


def state_of(model):
    return {x.name: x.tolist() for x in model.train_network.get_parameters()}


@pytest.mark.parametrize("sinking", [{}, {"dataset_sink_mode": True, "sink_size": 3}])
def test_a_resumed_run_continues_bit_for_bit(mode, tmp_path, sinking):
    (whole := new_model()).train(4, batches(), **sinking)
    new_model().train(2, batches(), saver := train.ModelCheckpoint("a", tmp_path), **sinking)
    ms.load_checkpoint(saver.latest_ckpt_file_name, (resumed := new_model()).train_network)
    resumed.train(4, batches(), initial_epoch=2, **sinking)
    assert state_of(resumed) == state_of(whole)


def test_the_random_state_can_be_stored(tmp_path):
    ms.save_checkpoint({"random": ms.get_rng_state()}, tmp_path / "a")
    first = ops.rand(5).tolist()
    ms.set_rng_state(ms.load_checkpoint(tmp_path / "a.ckpt")["random"])
    assert ops.rand(5).tolist() == first


@pytest.mark.parametrize("level", ["O0", "O1", "O2", "O3"])
def test_each_level_of_precision_learns(mode, level):
    model = new_model(amp_level=level)
    model.train(12, batches())
    assert model.eval(batches())["accuracy"] > 0.85
    assert model.predict(Tensor(X)).dtype is ms.float32
    assert {x.dtype for x in model.predict_network.get_parameters()} == {ms.float32}


def test_to_float_computes_in_that_type(mode):
    layer = nn.Dense(1, 1, 1 + 2**-12, has_bias=False).to_float(ms.float16)
    result = layer(Tensor([[1.0]]))
    assert (result.dtype, result.item()) == (ms.float16, 1)
    assert ms.grad(layer, None, layer.weight)(Tensor([[3.0]])).dtype is ms.float32
    assert layer.to_float(ms.float32)(Tensor([[1.0]])).item() == 1 + 2**-12


def test_an_overflow_skips_the_step_and_lowers_the_scale(mode):
    layer = nn.Dense(1, 1, "zeros", has_bias=False)
    optimizer, update = nn.SGD([layer.weight], 1), nn.DynamicLossScaleUpdateCell(8, 2, 2)
    step = nn.TrainOneStepWithLossScaleCell(layer, optimizer, update)
    results = [[x.item() for x in step(Tensor([[x]]))[1:]] for x in (1.0, np.inf, 1.0, 1.0, 1.0)]
    assert results == [[False, 8], [True, 4], [False, 4], [False, 8], [False, 8]]
    assert (layer.weight.item(), optimizer.global_step.item()) == (-4, 4)


def test_a_scaler_for_steps_of_ones_own():
    scaler, scales = amp.DynamicLossScaler(8, 2, 2), []
    for x in (1.0, np.nan, 1.0, 1.0):
        scaler.adjust(amp.all_finite([scaler.unscale(scaler.scale(Tensor(x)))]))
        scales.append(scaler.scale_value.item())
    assert scales == [8, 4, 4, 8]


def test_lamb_scales_each_step_to_its_parameter(mode):
    weight = ms.Parameter([3.0, 4.0])
    nn.Lamb([weight], 0.1)([Tensor([2.0, -7.0])])
    np.testing.assert_allclose(weight.asnumpy(), [3 - 0.5**1.5, 4 + 0.5**1.5], 1e-5)


def test_monitors_print_and_history_remembers(capsys):
    history = train.History()
    new_model().fit(
        2, batches(), batches(), 2, [train.LossMonitor(5), train.TimeMonitor(), history]
    )
    lines = [line.split(",")[0].split(" time")[0] for line in capsys.readouterr().out.splitlines()]
    assert lines == [
        "epoch: 1 step: 5",
        "Train epoch",
        "epoch: 2 step: 5",
        "Eval result: epoch 2",
        "Train epoch",
    ]
    assert [len(history.history[name]) for name in ("net_output", "accuracy")] == [2, 1]


def test_a_loss_that_is_not_finite_stops_the_run_and_saves(tmp_path):
    config = train.CheckpointConfig(100, exception_save=True)
    callbacks = [train.LossMonitor(), train.ModelCheckpoint("a", tmp_path, config)]
    with pytest.raises(ValueError, match="step: 1, loss is nan"):
        new_model().train(1, batches().map(lambda x: x * np.nan), callbacks)
    assert [path.name for path in tmp_path.iterdir()] == ["a-1_1_breakpoint.ckpt"]


def test_a_callback_may_evaluate_between_steps():
    model, flags = new_model(), []

    def evaluate(run_context):
        flags.append(model.predict_network.training)
        model.eval(batches())

    model.train(1, batches(), train.LambdaCallback(on_train_step_end=evaluate))
    assert flags == [True] * 5


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
    monkeypatch.setattr("sys.stderr", terminal)
    new_model().train(1, batches())
    assert "epoch 1" in terminal.getvalue() and "/5" in terminal.getvalue()


def test_curves_are_tensorboard_events(tmp_path):
    new_model().fit(2, batches(), batches(), callbacks=train.SummaryCollector(tmp_path, 4))
    (path,) = tmp_path.glob("events.out.tfevents.*")
    stream, points = io.BytesIO(path.read_bytes()), []
    while head := stream.read(12):
        event = Event.FromString(stream.read(struct.unpack_from("<Q", head)[0] + 4)[:-4])
        points += [(value.tag, event.step) for value in event.summary.value]
    assert points == [
        ("loss", 1),
        ("loss", 4),
        ("eval/accuracy", 5),
        ("loss", 8),
        ("eval/accuracy", 10),
    ]


def test_an_empty_dataset_is_refused():
    with pytest.raises(ValueError, match="no rows"):
        new_model().train(1, dataset.NumpySlicesDataset((X, Y)).batch(50, drop_remainder=True))


def test_an_lstm_is_one_graph_for_every_length():
    layer = nn.LSTM(3, 4, bidirectional=True)
    layer.set_inputs(Tensor(shape=[None, 2, 3], dtype=ms.float32))
    step = ms.jit(ms.grad(lambda x: layer(x)[0].sum()), layer.get_inputs())
    step(ops.ones((5, 2, 3)))
    before = ms.stats()
    assert [step(ops.ones((length, 2, 3))).shape[0] for length in (1, 0, 70)] == [1, 0, 70]
    assert ms.stats()["graphs_traced"] == before["graphs_traced"]


@pytest.mark.parametrize("make", [zip, lambda *columns: (row for row in zip(*columns))])
def test_an_iterator_serves_every_epoch(make):
    (model := new_model()).build(data := dataset.GeneratorDataset(make(X, Y), ["x", "y"]).batch(8))
    model.train(2, data)
    assert state_of(model)["global_step"] == [10]


def test_an_epoch_with_no_rows_is_refused():
    rows = zip(X, Y)
    with pytest.raises(RuntimeError, match="no rows in epoch 1"):
        new_model().train(1, dataset.GeneratorDataset(lambda: rows, ["x", "y"]).batch(8))


def test_draws_move_on_where_the_optimizer_counts_no_steps():
    class Uncounted(nn.Optimizer):
        def construct(self, gradients):
            return gradients

    def draws(*runs):
        ms.set_seed(1)
        network, found = nn.Dense(4, 2), []
        model = train.Model(
            network, nn.CrossEntropyLoss(), Uncounted(0.1, network.get_parameters())
        )
        note = train.LambdaCallback(epoch_end=lambda _: found.append(float(ops.rand(1))))
        for start, end in runs:
            model.train(end, batches(), note, initial_epoch=start)
        return found

    assert len(set(whole := draws((0, 3)))) == 3
    assert draws((0, 1), (0, 2)) == whole and draws((1, 3)) == whole[1:]


def test_what_callbacks_see_in_fit(tmp_path):
    model, seen = new_model(), []

    def note(context):
        state = context.original_args()
        assert state.train_network is model.train_network
        assert list(state.eval_results) == ["accuracy", "eval_loss"]
        seen.append((state.cur_epoch_num, state.epoch_num, state.latest_ckpt_file))

    saver = train.ModelCheckpoint("a", tmp_path, train.CheckpointConfig(10))
    model.fit(2, batches(), batches(), callbacks=[saver, train.LambdaCallback(on_eval_end=note)])
    assert seen == [(1, 2, None), (2, 2, str(tmp_path / "a-2_5.ckpt"))]


def test_mistakes_are_found_before_training(tmp_path):
    with pytest.raises(ValueError, match="metrcs"):
        train.Model(nn.ReLU(), nn.MSELoss(), metrcs={"accuracy"})
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError):
        train.ModelCheckpoint("a", tmp_path / "file/folder")
    with pytest.raises(AttributeError, match=r"has no 'mindspore\.amp\.absent'"):
        _ = amp.absent


def test_an_explicit_none_turns_loss_scaling_off():
    step = new_model(amp_level="O2", loss_scale_manager=None).train_network
    assert type(step) is nn.TrainOneStepCell and step.sens == 1


@pytest.mark.parametrize("drops", [True, False])
def test_a_fixed_loss_scale_leaves_the_update_as_it_was(mode, drops):
    def trained(manager, loss_scale):
        network = nn.Dense(4, 2, "ones", "zeros")
        optimizer = nn.SGD(network.trainable_params(), 0.1, loss_scale=loss_scale)
        model = train.Model(network, nn.CrossEntropyLoss(), optimizer, loss_scale_manager=manager)
        model.train(1, [(Tensor(X), Tensor(Y))])
        found = network.weight.tolist()
        model.train(1, [(Tensor(X * np.inf), Tensor(Y))])
        return found, network.weight.tolist() == found

    scaled = trained(amp.FixedLossScaleManager(64, drops), 1 if drops else 64)
    assert scaled == (trained(None, 1)[0], drops)


def test_a_loss_scaling_step_has_what_subclasses_use():
    step = new_model(amp_level="O2").train_network
    assert step.less_equal(step.base, step.reduce_sum(ops.ones(2), (0,)))
    assert isinstance(step.allreduce, ops.AllReduce) and step.gpu_target is False


@pytest.mark.parametrize("lists", [{"white_list": [nn.Tanh]}, {"black_list": [nn.ReLU]}])
def test_custom_mixed_precision(lists):
    network, seen = nn.SequentialCell(nn.ReLU(), nn.Tanh()), []
    for cell in network:
        cell.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].dtype))
    assert amp.custom_mixed_precision(network, **lists)(Tensor(X)).dtype == ms.float32
    assert seen == [ms.float32, ms.float16]
    with pytest.raises(ValueError, match="black_list"):
        amp.custom_mixed_precision(network)
    with pytest.raises(TypeError, match="Cell classes"):
        amp.custom_mixed_precision(network, white_list=[*amp.get_white_list(), ops.MatMul])


def test_a_summary_file_has_its_prefix_and_suffix(tmp_path):
    with train.SummaryRecord(tmp_path, "run", "_end") as record:
        record.add_value("scalar", "figure", 1.0)
        record.record(1)
    (path,) = tmp_path.glob("run.out.tfevents.*_end")
    assert b"figure" in path.read_bytes() and len(list(tmp_path.iterdir())) == 1
