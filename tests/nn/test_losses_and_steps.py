import numpy as np
import pytest

import sporule
from sporule import Tensor, nn

GENERATOR = np.random.default_rng(0)
LOGITS = GENERATOR.standard_normal((6, 4)).astype(np.float32)
LABELS = np.array([0, 3, 1, 1, 2, 0], np.int32)
ONE_HOT = np.eye(4, dtype=np.float32)[LABELS]
SOFT = GENERATOR.dirichlet(np.ones(4), 6).astype(np.float32)
REDUCTIONS = {"none": lambda losses: losses, "mean": np.mean, "sum": np.sum}


def log_softmax(x):
    return x - np.logaddexp.reduce(x.astype(np.float64), 1, keepdims=True)


def training_step(**options):
    sporule.set_seed(0)
    network = nn.Dense(4, 4)
    with_loss = nn.WithLossCell(network, nn.SoftmaxCrossEntropyWithLogits(True, "mean"))
    optimizer = nn.SGD(network.trainable_params(), 0.5)
    return network, nn.TrainOneStepCell(with_loss, optimizer, **options)


def loss_and_gradients(network):
    logarithms = log_softmax(LOGITS @ network.weight.asnumpy().T + network.bias.asnumpy())
    error = (np.exp(logarithms) - ONE_HOT) / len(LOGITS)
    return -(logarithms * ONE_HOT).sum(1).mean(), error.T @ LOGITS, error.sum(0)


def assert_close(tensor, expected):
    assert tensor.shape == np.shape(expected)
    np.testing.assert_allclose(tensor.asnumpy(), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize(("labels", "wanted"), [(LABELS, ONE_HOT), (SOFT, SOFT)])
def test_cross_entropy(labels, wanted, reduction, mode):
    loss = nn.SoftmaxCrossEntropyWithLogits(labels.ndim == 1, reduction)
    value, gradient = sporule.value_and_grad(loss)(Tensor(LOGITS), Tensor(labels))
    assert_close(value, REDUCTIONS[reduction](-(log_softmax(LOGITS) * wanted).sum(1)))
    count = len(LOGITS) if reduction == "mean" else 1
    assert_close(gradient, (np.exp(log_softmax(LOGITS)) - wanted) / count)


def test_cross_entropy_is_dense_and_unreduced_by_default():
    assert nn.SoftmaxCrossEntropyWithLogits()(Tensor(LOGITS), Tensor(SOFT)).shape == (6,)


@pytest.mark.parametrize("labels", [[1, 0], [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]])
def test_cross_entropy_of_extreme_logits(labels, mode):
    logits = Tensor([[1e4, -1e4, 0.0], [0.0, -np.inf, 0.0]])
    loss = nn.SoftmaxCrossEntropyWithLogits(np.ndim(labels) == 1)
    assert_close(loss(logits, Tensor(labels)), [2e4, np.log(2)])


@pytest.mark.parametrize(
    ("sparse", "labels", "error"),
    [
        (True, LABELS + 1, IndexError),
        (True, LABELS - 1, IndexError),
        (True, LABELS[:5], ValueError),
        (True, LABELS.astype(np.float32), TypeError),
        (False, SOFT[:, :3], ValueError),
        (False, ONE_HOT.astype(np.int32), TypeError),
    ],
)
def test_bad_labels(sparse, labels, error, mode):
    with pytest.raises(error, match="label"):
        nn.SoftmaxCrossEntropyWithLogits(sparse)(Tensor(LOGITS), Tensor(labels))


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_a_loss_of_ones_own(reduction, mode):
    class Weighted(nn.LossBase):
        def construct(self, x, weights):
            return self.get_loss(x * x, weights)

    found = Weighted(reduction)(Tensor(LOGITS), Tensor(SOFT))
    assert_close(found, REDUCTIONS[reduction](LOGITS**2 * SOFT))


def test_a_half_precision_mean_does_not_overflow():
    loss = nn.LossBase().get_loss(Tensor(np.full(100, 2000, np.float16)))
    assert (loss.item(), loss.dtype) == (2000, sporule.float16)


def test_with_loss_cell(mode):
    network, step = training_step()
    assert step.network.backbone_network is network
    assert_close(step.network(Tensor(LOGITS), Tensor(LABELS)), loss_and_gradients(network)[0])


@pytest.mark.parametrize("sens", [None, 0.25])
def test_a_step_gives_the_loss_from_before_its_update(sens, mode):
    network, step = training_step(sens=sens)
    for _ in range(3):
        loss, *gradients = loss_and_gradients(network)
        pairs = zip(step.weights, gradients)
        updated = [weight.asnumpy() - 0.5 * (sens or 1) * gradient for weight, gradient in pairs]
        assert_close(step(Tensor(LOGITS), Tensor(LABELS)), loss)
        assert_close(network.weight, updated[0])
        assert_close(network.bias, updated[1])


def test_a_step_can_give_its_gradients(mode):
    network, step = training_step(return_grad=True)
    expected = loss_and_gradients(network)
    loss, gradients = step(Tensor(LOGITS), Tensor(LABELS))
    assert list(gradients) == ["weight", "bias"]
    for found, wanted in zip([loss, *gradients.values()], expected):
        assert_close(found, wanted)


def test_a_step_updates_only_what_the_optimizer_was_given(mode):
    network, step = training_step()
    weight, bias = network.weight.tolist(), network.bias.tolist()
    nn.TrainOneStepCell(step.network, nn.SGD([network.bias]))(Tensor(LOGITS), Tensor(LABELS))
    assert network.weight.tolist() == weight and network.bias.tolist() != bias


def test_a_bad_label_leaves_all_state_alone(mode):
    _, step = training_step()
    before = [parameter.tolist() for parameter in step.get_parameters()]
    with pytest.raises(IndexError):
        step(Tensor(LOGITS), Tensor(LABELS + 1))
    assert [parameter.tolist() for parameter in step.get_parameters()] == before


def test_a_step_holds_the_network_and_then_the_state():
    _, step = training_step()
    assert list(step.parameters_dict())[:4] == ["weight", "bias", "global_step", "learning_rate"]
    assert step.network.requires_grad and not step.training


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: nn.SoftmaxCrossEntropyWithLogits(1), TypeError, "sparse"),
        (lambda: nn.SoftmaxCrossEntropyWithLogits(reduction="most"), ValueError, "reduction"),
        (lambda: nn.TrainOneStepCell(nn.ReLU(), None), TypeError, "optimizer"),
        (lambda: training_step(sens="high"), TypeError, "sens"),
    ],
)
def test_bad_arguments(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_a_frozen_parameter_has_a_zero_gradient(mode):
    network, step = training_step()
    gradient = sporule.grad(step.network, None, network.trainable_params())
    inputs = Tensor(LOGITS), Tensor(LABELS)
    for learns in (True, False, True, False):
        network.weight.requires_grad = learns
        assert [x.asnumpy().any() for x in gradient(*inputs)] == [learns, True]
        before = network.weight.tolist()
        step(*inputs)
        assert (network.weight.tolist() != before) == learns
