"""Each optimizer's trajectory against its formula in float64."""

import numpy as np
import pytest

import sporule
from sporule import Parameter, Tensor, nn

STEPS = 4
RATES = [0.1, 0.2, 0.05, 0.3]
START = np.array([0.5, -1.25, 2.0])
# The first are the largest, so that the running square falls and AMSGrad's peak matters.
GRADIENTS = np.random.default_rng(0).standard_normal((STEPS, 3)) / [[0.5], [1], [8], [2]]


def with_momentum(momentum=0.0, dampening=0.0, nesterov=False):
    def direction(state, gradient, step):
        share = 1 - dampening if step and momentum else 1
        moment = state["moment"] = state.get("moment", 0) * momentum + gradient * share
        return gradient + momentum * moment if nesterov else moment

    return direction


def adam(beta1=0.9, beta2=0.999, eps=1e-8, nesterov=False, amsgrad=False):
    def direction(state, gradient, step):
        mean = state["mean"] = beta1 * state.get("mean", 0) + (1 - beta1) * gradient
        square = state["square"] = beta2 * state.get("square", 0) + (1 - beta2) * gradient**2
        if amsgrad:
            square = state["peak"] = np.maximum(state.get("peak", 0), square)
        if nesterov:
            mean = beta1 * mean + (1 - beta1) * gradient
        correction = np.sqrt(1 - beta2 ** (step + 1)) / (1 - beta1 ** (step + 1))
        return correction * mean / (np.sqrt(square) + eps)

    return direction


def expected_trajectory(direction, rates, decay=0.0, scale=1.0):
    weight, state, trajectory = START, {}, []
    for step, (gradient, rate) in enumerate(zip(GRADIENTS, rates)):
        weight = weight - rate * direction(state, gradient / scale + decay * weight, step)
        trajectory.append(weight)
    return trajectory


def trajectories(optimizer):
    """For each Parameter, its contents after each step."""
    found = []
    for gradient in GRADIENTS:
        optimizer(tuple(Tensor(gradient, weight.dtype) for weight in optimizer.parameters))
        found.append([weight.tolist() for weight in optimizer.parameters])
    return np.swapaxes(found, 0, 1)


def weights(*names, dtype=np.float32):
    return [Parameter(START.astype(dtype), name) for name in names or ["weight"]]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


OPTIMIZERS = {
    "momentum": (nn.Momentum, {"momentum": 0.9}, with_momentum(0.9)),
    "nesterov momentum": (
        nn.Momentum,
        {"momentum": 0.9, "use_nesterov": True},
        with_momentum(0.9, nesterov=True),
    ),
    "descent": (nn.SGD, {}, with_momentum()),
    "dampened descent": (nn.SGD, {"momentum": 0.8, "dampening": 0.3}, with_momentum(0.8, 0.3)),
    "dampening without momentum": (nn.SGD, {"dampening": 0.3}, with_momentum()),
    "nesterov descent": (nn.SGD, {"momentum": 0.8, "nesterov": True}, with_momentum(0.8, 0, True)),
    "adam": (nn.Adam, {}, adam()),
    "tuned adam": (nn.Adam, {"beta1": 0.7, "beta2": 0.6, "eps": 0.1}, adam(0.7, 0.6, 0.1)),
    "nesterov adam": (nn.Adam, {"use_nesterov": True}, adam(nesterov=True)),
    "amsgrad": (nn.Adam, {"beta2": 0.5, "use_amsgrad": True}, adam(beta2=0.5, amsgrad=True)),
}
FAMILIES = ["momentum", "descent", "adam"]


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_trajectory(name, mode):
    kind, options, direction = OPTIMIZERS[name]
    optimizer = kind(weights(), 0.1, **options)
    assert_close(trajectories(optimizer)[0], expected_trajectory(direction, [0.1] * STEPS))
    assert optimizer.global_step.tolist() == [STEPS]


@pytest.mark.parametrize("name", FAMILIES)
def test_decay_goes_by_name_and_is_not_scaled(name, mode):
    kind, options, direction = OPTIMIZERS[name]
    members = weights("bias", "norm.gamma", "my_beta_x")
    optimizer = kind(members, 0.1, weight_decay=0.2, loss_scale=4.0, **options)
    for found, decay in zip(trajectories(optimizer), [0.2, 0, 0]):
        assert_close(found, expected_trajectory(direction, [0.1] * STEPS, decay, 4))


@pytest.mark.parametrize("form", [list, iter, np.array, Tensor])
def test_a_rate_for_each_step(form, mode):
    optimizer = nn.SGD(weights(), form(RATES))
    assert_close(trajectories(optimizer)[0], expected_trajectory(with_momentum(), RATES))


def test_rates_that_run_out_change_nothing(mode):
    optimizer = nn.SGD(weights(), RATES)
    last = trajectories(optimizer)[0][-1]
    with pytest.raises(IndexError):
        optimizer((Tensor([1.0, 1.0, 1.0]),))
    assert optimizer.parameters[0].tolist() == last.tolist()
    assert optimizer.global_step.item() == STEPS


def test_a_schedule_first_sees_step_zero(mode):
    class WarmUp(nn.Cell):
        def construct(self, step):
            return step * 0.125

    expected = expected_trajectory(with_momentum(), np.arange(STEPS) * 0.125)
    assert_close(trajectories(nn.SGD(weights(), WarmUp()))[0], expected)


def test_the_rate_can_be_set_without_another_trace(mode):
    optimizer, gradients = nn.SGD(weights(), 1), (Tensor([1.0, 1.0, 1.0]),)
    optimizer(gradients)
    traced = sporule.stats()["graphs_traced"]
    optimizer.learning_rate.set_data(0.5)
    optimizer(gradients)
    assert optimizer.parameters[0].tolist() == (START - 1.5).tolist()
    assert (optimizer.get_lr().item(), sporule.stats()["graphs_traced"]) == (0.5, traced)


def test_adam_adds_eps_before_it_corrects_the_bias(mode):
    (weight,) = members = [Parameter([0.0, 0.0, 0.0])]
    nn.Adam(members, 0.1)((Tensor([1e-8, 0.0, 1.0]),))
    np.testing.assert_allclose(weight.asnumpy(), [-0.0030653, 0, -0.1], rtol=1e-4)


@pytest.mark.parametrize("name", FAMILIES)
def test_half_precision(name):
    kind, options, direction = OPTIMIZERS[name]
    optimizer = kind(weights(dtype=np.float16), 0.1, **options)
    expected = expected_trajectory(direction, [0.1] * STEPS)
    np.testing.assert_allclose(trajectories(optimizer)[0], expected, atol=5e-3)
    assert optimizer.parameters[0].dtype is sporule.float16


def test_parameters_may_share_a_name():
    optimizer = nn.Momentum(weights("same", "same"), 0.1, 0.9)
    for found in trajectories(optimizer):
        assert_close(found, expected_trajectory(with_momentum(0.9), [0.1] * STEPS))


def test_a_subclass_can_use_the_base(mode):
    class Plain(nn.Optimizer):
        def construct(self, gradients):
            for weight, gradient in zip(self.parameters, self.decay_weight(gradients)):
                sporule.ops.assign_sub(weight, gradient * self.get_lr())

    expected = expected_trajectory(with_momentum(), [0.1] * STEPS, 0.2)
    assert_close(trajectories(Plain(0.1, weights(), 0.2))[0], expected)


def test_names_of_the_state():
    def state(optimizer):
        return set(optimizer.parameters_dict()) - {"global_step", "learning_rate"}

    assert state(nn.Momentum(weights(), 0.1, 0.9)) == {"momentum", "moments.weight"}
    assert state(nn.SGD(weights())) == {"momentum", "accum.weight", "stat.weight"}
    usual = {"beta1_power", "beta2_power", "moment1.weight", "moment2.weight"}
    assert state(nn.Adam(weights())) == usual
    assert state(nn.Adam(weights(), use_amsgrad=True)) == usual | {"vhat.weight"}


def test_default_rates():
    assert nn.SGD(weights()).get_lr().item() == pytest.approx(0.1)
    assert nn.Adam(weights()).get_lr().item() == pytest.approx(1e-3)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: nn.Adam([]), ValueError, "at least one"),
        (lambda: nn.Adam(None), TypeError, "Parameter"),
        (lambda: nn.Adam([Tensor(1.0)]), TypeError, "Parameter"),
        (lambda: nn.Adam(weights() * 2), ValueError, "'weight' 2 times"),
        (lambda: nn.Adam(weights(), -1.0), ValueError, "learning_rate"),
        (lambda: nn.Adam(weights(), [0.1, -1.0]), ValueError, "learning_rate"),
        (lambda: nn.Adam(weights(), "fast"), TypeError, "learning_rate"),
        (lambda: nn.Adam(weights(), beta1=1.0), ValueError, "'Adam', 'beta1'"),
        (lambda: nn.Adam(weights(), eps=0.0), ValueError, "eps"),
        (lambda: nn.Adam(weights(), weight_decay=-1.0), ValueError, "weight_decay"),
        (lambda: nn.Adam(weights(), loss_scale=0.0), ValueError, "loss_scale"),
        (lambda: nn.Momentum(weights(), 0.1, -0.1), ValueError, "'Momentum', 'momentum'"),
        (lambda: nn.Momentum(weights(), 0.1, 1), TypeError, "momentum"),
        (lambda: nn.SGD(weights(), nesterov=True), ValueError, "nesterov"),
        (lambda: nn.SGD(weights())(()), ValueError, "one for each Parameter"),
        (lambda: nn.SGD(weights())((Tensor([1.0]),)), ValueError, r"\(3,\) for 'weight'"),
        (lambda: nn.SGD(weights())((None,)), TypeError, "gradients"),
    ],
)
def test_bad_arguments(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_assigning_the_learning_rate_works_or_raises(mode):
    weight, gradients = Parameter(Tensor([1.0]), "w"), (Tensor([1.0]),)
    (optimizer := nn.SGD([weight], 0.5))(gradients)
    optimizer.learning_rate = 0.0
    optimizer(gradients)
    assert weight.tolist() == [0.5]
    with pytest.raises(TypeError, match="get_lr_parameter"):
        nn.SGD([{"params": [weight], "lr": 0.5}]).learning_rate = 0.0
