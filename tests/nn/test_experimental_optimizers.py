"""`experimental.optim` and its schedulers."""

import math

import numpy as np
import pytest
from mindspore.experimental import optim
from mindspore.experimental.optim import lr_scheduler
from numpy.testing import assert_allclose, assert_array_equal

import mindspore as ms
from mindspore import Parameter, Tensor, mint, nn

OPTIMIZERS = [
    ("SGD", {"lr": 0.1, "momentum": 0.9, "dampening": 0.25, "weight_decay": 0.1}),
    ("SGD", {"lr": 0.1, "momentum": 0.5, "nesterov": True, "maximize": True}),
    ("Adam", {"lr": 0.1, "eps": 0.01, "weight_decay": 0.1}),
    ("AdamW", {"lr": 0.1, "betas": (0.8, 0.5), "weight_decay": 0.1, "amsgrad": True}),
    ("Adamax", {"lr": 0.1, "eps": 0.01}),
    ("NAdam", {"lr": 0.1, "momentum_decay": 0.5}),
    ("RAdam", {"lr": 0.1, "eps": 0.01}),
    ("Adadelta", {"rho": 0.8, "eps": 0.01}),
    ("Adagrad", {"lr": 0.1, "lr_decay": 0.1, "initial_accumulator_value": 0.5}),
    ("RMSprop", {"alpha": 0.9, "eps": 0.01, "momentum": 0.5, "centered": True}),
    ("Rprop", {"lr": 0.1, "step_sizes": (0.04, 0.15)}),
    ("ASGD", {"lr": 0.1, "lambd": 0.5, "t0": 2}),
]
SCHEDULERS = {
    "step": lambda s, o: [s.StepLR(o, 3, 0.5)],
    "multiple_steps": lambda s, o: [s.MultiStepLR(o, [2, 5, 5], 0.5)],
    "polynomial": lambda s, o: [s.PolynomialLR(o, 6, 2.0)],
    "cosine": lambda s, o: [s.CosineAnnealingLR(o, 4, 0.125)],
    "restarts": lambda s, o: [s.CosineAnnealingWarmRestarts(o, 2, 2, 0.125)],
    "even_restarts": lambda s, o: [s.CosineAnnealingWarmRestarts(o, 3)],
    "lambda": lambda s, o: [s.LambdaLR(o, lambda n: 1 / (n + 1))],
    "multiplicative": lambda s, o: [s.MultiplicativeLR(o, lambda n: n / (n + 1))],
    "cyclic": lambda s, o: [s.CyclicLR(o, 0.25, 1.0, 2, 3, "triangular2")],
    "chained": lambda s, o: [s.LinearLR(o, 0.25, 1.0, 3), s.CosineAnnealingLR(o, 9, 0.125)],
    "sequential": lambda s, o: [
        s.SequentialLR(o, [s.ConstantLR(o, 0.25, 2), s.ExponentialLR(o, 0.5)], [4])
    ],
    "plateau": lambda s, o: [s.ReduceLROnPlateau(o, "min", 0.5, 1, cooldown=1, min_lr=0.3)],
}
METRICS = [3.0, 2.0, 2.5, 2.0, 2.5, 2.5, 2.5, 1.0]
# What PyTorch gives: the weights after eight steps, and the rate of each step.
WEIGHTS = [
    [0.407776, -1.9389052],
    [1.2374222, -1.8014408],
    [0.7056242, -2.0506351],
    [0.730527, -2.0423903],
    [0.7973397, -2.2017161],
    [0.8453237, -2.1581514],
    [0.8167119, -2.1633609],
    [0.6223209, -2.4361948],
    [0.9173795, -2.0799957],
    [0.9416776, -2.0666926],
    [0.824, -2.44],
    [0.5798174, -1.477314],
]
RATES = {
    "step": [1.0, 1.0, 1.0, 0.5, 0.5, 0.5, 0.25, 0.25],
    "multiple_steps": [1.0, 1.0, 0.5, 0.5, 0.5, 0.125, 0.125, 0.125],
    "polynomial": [1.0, 0.694444, 0.444444, 0.25, 0.111111, 0.027778, 0.0, 0.0],
    "cosine": [1.0, 0.871859, 0.5625, 0.253141, 0.125, 0.253141, 0.5625, 0.871859],
    "restarts": [1.0, 0.5625, 1.0, 0.871859, 0.5625, 0.253141, 1.0, 0.966697],
    "even_restarts": [1.0, 0.75, 0.25, 1.0, 0.75, 0.25, 1.0, 0.75],
    "lambda": [1.0, 0.5, 0.333333, 0.25, 0.2, 0.166667, 0.142857, 0.125],
    "multiplicative": [1.0, 0.5, 0.333333, 0.25, 0.2, 0.166667, 0.142857, 0.125],
    "cyclic": [0.25, 0.625, 1.0, 0.75, 0.5, 0.25, 0.4375, 0.625],
    "chained": [0.25, 0.488692, 0.678605, 0.787333, 0.643231, 0.48988, 0.345778, 0.228304],
    "sequential": [0.25, 0.25, 1.0, 1.0, 1.0, 0.5, 0.25, 0.125],
    "plateau": [1.0, 1.0, 1.0, 1.0, 0.5, 0.5, 0.5, 0.3],
}


def weight(name="w", dtype=ms.float32):
    return Parameter(Tensor([1.0, -2.0], dtype), name)


def gradient(step):
    return Tensor([math.cos(step), math.sin(2 * step + 1)], ms.float32)


@pytest.mark.parametrize(("case", "expected"), list(zip(OPTIMIZERS, WEIGHTS, strict=True)))
def test_steps_match_pytorch_across_a_checkpoint(case, expected, tmp_path):
    first, second = (getattr(optim, case[0])([weight()], **case[1]) for _ in range(2))
    for step in range(3):
        first([gradient(step)])
    ms.save_checkpoint(first, tmp_path / "state.ckpt")
    assert ms.load_param_into_net(second, ms.load_checkpoint(tmp_path / "state.ckpt")) == ([], [])
    for step in range(3, 8):
        second([gradient(step)])
    assert_allclose(second.parameters[0].asnumpy(), expected, 2e-6, 2e-7)


@pytest.mark.filterwarnings("ignore:.*made anew for each call")
@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("name", SCHEDULERS)
def test_rates_match_pytorch_across_a_checkpoint(name, is_compiled, tmp_path):
    def start():
        optimizer = optim.SGD([weight()], 1.0)
        schedulers = SCHEDULERS[name](lr_scheduler, optimizer)

        def step(metric):
            for scheduler in schedulers:
                scheduler.step(*[metric][: name == "plateau"])

        return optimizer, schedulers, ms.jit(step) if is_compiled else step

    (optimizer, schedulers, step), rates = start(), []
    for number, metric in enumerate(METRICS):
        if number == 3:
            states = {key: x for each in schedulers for key, x in each.state_dict().items()}
            ms.save_checkpoint(optimizer, tmp_path / "state.ckpt", append_dict=states)
            optimizer, schedulers, step = start()
            stored = ms.load_checkpoint(tmp_path / "state.ckpt", optimizer)
            for scheduler in schedulers:
                scheduler.load_state_dict(stored)
        rates.append(schedulers[0].get_last_lr()[0])
        step(Tensor(metric))
    assert_allclose(list(map(float, rates)), RATES[name], 0, 1e-6)


def test_a_new_rate_needs_no_new_graph(mode, traced):
    w = weight()
    optimizer = mint.optim.SGD([w], 1.0)
    scheduler, slope = (
        lr_scheduler.ExponentialLR(optimizer, 0.5),
        ms.grad(lambda: w.sum(), None, [w]),
    )
    step = ms.jit(lambda: optimizer(slope()))
    step()
    for _ in range(3):
        scheduler.step()
        before = traced()
        step()
        assert traced() == before
    optimizer.param_groups[0]["lr"] = 2.0
    before = traced()
    step()
    assert traced() == before
    assert_array_equal(w.asnumpy(), np.array([1, -2]) - 3.875)


def test_a_compiled_step_may_advance_its_scheduler(traced):
    optimizer = optim.SGD([w := weight()], 1.0)
    scheduler, ones = lr_scheduler.ExponentialLR(optimizer, 0.5), Tensor([1.0, 1.0])

    @ms.jit
    def step():
        optimizer([ones])
        scheduler.step()

    step()
    before = traced()
    step()
    assert traced() == before
    optimizer.param_groups[0]["maximize"] = True
    step()
    assert w.tolist() == [-0.25, -3.25]


def test_groups_may_change_after_a_step():
    a, b, ones = weight(), weight(dtype=ms.float16), Tensor([1.0, 1.0])
    optimizer = optim.AdamW([{"params": [a], "weight_decay": 0}], 0.5)
    optimizer([ones])
    optimizer.add_param_group({"params": b, "lr": 0.25, "weight_decay": 0})
    optimizer([ones, ones.half()])
    optimizer.param_groups[0]["maximize"] = optimizer.param_groups[1]["maximize"] = True
    optimizer([-ones, -ones.half()])
    assert_allclose([a.asnumpy(), b.asnumpy()], [[-0.5, -3.5], [0.5, -2.5]], 1e-5)
    assert (b.dtype, optimizer.exp_avg[1].dtype) == (ms.float16, ms.float32)
    assert len(optimizer.state_dict()) == 2 * 4 + 1
    assert "'lr': 0.25" in repr(optimizer)


def test_subclasses_in_a_training_step(mode):
    class Descent(optim.Optimizer):
        def construct(self, gradients):
            for number, group in enumerate(self.param_groups):
                for w, x in zip(group["params"], gradients[self.group_start_id[number] :]):
                    ms.ops.assign_sub(w, x * self.lrs[number])

    class Halving(lr_scheduler.LRScheduler):
        def get_lr(self):
            return [rate / 2 if self.last_epoch > 0 else rate for rate in self._last_lr]

    network = nn.Dense(1, 1, "ones", has_bias=False)
    optimizer = Descent(network.trainable_params(), {"lr": 1.0})
    scheduler, step = Halving(optimizer), nn.TrainOneStepCell(network, optimizer)
    for _ in range(3):
        step(Tensor([[1.0]]))
        scheduler.step()
    assert network.weight.item() == -0.75


def test_resuming_through_last_epoch():
    optimizer = optim.SGD([{"params": [weight()], "initial_lr": 1.0}], 1.0)
    scheduler = lr_scheduler.CosineAnnealingLR(optimizer, 4, 0.125, last_epoch=1)
    assert float(scheduler.get_last_lr()[0]) == pytest.approx(RATES["cosine"][2])


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda o: optim.Adam([]), ValueError, "at least one"),
        (lambda o: optim.Adam([weight()], -1.0), ValueError, "'lr'"),
        (lambda o: optim.Adam([{"params": [weight()], "betas": (1, 0)}]), ValueError, "'betas'"),
        (lambda o: optim.SGD([weight()], 1, nesterov=True), ValueError, "'nesterov'"),
        (lambda o: o.add_param_group({"params": o.parameters}), ValueError, "distinct"),
        (lambda o: o([]), ValueError, "one for each"),
        (lambda o: lr_scheduler.StepLR(o, 1, last_epoch=3), KeyError, "initial_lr"),
        (lambda o: lr_scheduler.StepLR(nn.SGD([weight()]), 1), TypeError, "'optimizer'"),
        (lambda o: lr_scheduler.LambdaLR(o, [abs, abs]), ValueError, "each of the 1 groups"),
    ],
)
def test_refusals(make, error, words):
    with pytest.raises(error, match=words):
        make(optim.SGD([weight()], 1.0))
