"""What a record cannot hold: state, chance, writes in place, and layers that only rename an op."""

import numpy as np
import pytest
from scipy import special

import sporule as ms
from sporule import Tensor, mint, nn, ops
from sporule.mint.nn import functional
from tests.ops.harness import WAYS, run

X, Y = np.random.default_rng(0).normal(0, 2, (2, 4, 3, 6)).astype(np.float32)
LABELS, WEIGHT = np.int64([[0, 2, 1, 1, 0, 2]] * 4), Tensor(np.float32([1, 2, 3]))


def assert_near(actual, expected):
    np.testing.assert_allclose(np.asarray(actual), np.asarray(expected), 1e-5, 1e-5, strict=False)
    assert np.shape(actual) == np.shape(expected)


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def names(layer):
    return [(name, x.name, x.requires_grad) for name, x in layer.parameters_and_names()]


ELU = np.where(X > 0, X, 2 * np.expm1(X))
GLU = X[:2] * special.expit(X[2:])


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (mint.nn.ReLU(), np.maximum(X, 0)),
        (mint.nn.ReLU6(), X.clip(0, 6)),
        (mint.nn.SiLU(), X * special.expit(X)),
        (mint.nn.Sigmoid(), special.expit(X)),
        (mint.nn.Tanh(), np.tanh(X)),
        (mint.nn.LogSigmoid(), special.log_expit(X)),
        (mint.nn.Hardsigmoid(), (X / 6 + 0.5).clip(0, 1)),
        (mint.nn.Hardswish(), X * (X / 6 + 0.5).clip(0, 1)),
        (mint.nn.Mish(), X * np.tanh(np.logaddexp(0, X))),
        (mint.nn.SELU(), 1.050701 * np.where(X > 0, X, 1.6732632 * np.expm1(X))),
        (mint.nn.GELU(), X * special.ndtr(X)),
        (mint.nn.ELU(2.0), ELU),
        (mint.nn.GLU(0), GLU),
        (lambda x: functional.glu(x, dim=0), GLU),
        (mint.nn.Softshrink(1), X - X.clip(-1, 1)),
        (nn.SoftShrink(1), X - X.clip(-1, 1)),
        (mint.nn.Hardtanh(0, 2), X.clip(0, 2)),
        (mint.nn.Threshold(1, 5), np.where(X > 1, X, 5)),
        (nn.Threshold(1, 5), np.where(X > 1, X, 5)),
        (nn.CELU(2.0), np.where(X > 0, X, 2 * np.expm1(X / 2))),
        (mint.nn.PReLU(3, 0.5), np.maximum(X, X / 2)),
        (functional.leaky_relu, np.maximum(X, X / 100)),
        (mint.nn.Softmax(), special.softmax(X, 0)),
        (nn.Softmax2d(), special.softmax(X, 0)),
        (lambda x: mint.softmax(x, dim=0), special.softmax(X, 0)),
        (lambda x: x.softmax(dim=0), special.softmax(X, 0)),
        (mint.nn.LogSoftmax(), special.log_softmax(X, 0)),
        (lambda x: x.log_softmax(dim=0), special.log_softmax(X, 0)),
        (mint.nn.LayerNorm([3, 6]), standardized(X, (1, 2))),
        (mint.nn.LayerNorm(6, elementwise_affine=False), standardized(X, 2)),
        (mint.nn.GroupNorm(1, 3), standardized(X, (1, 2))),
        (mint.nn.BatchNorm1d(3, affine=False, track_running_stats=False), standardized(X, (0, 2))),
        (lambda x: functional.batch_norm(x, None, None, training=True), standardized(X, (0, 2))),
        (nn.InstanceNorm1d(3), standardized(X, 2)),
        (lambda x: nn.InstanceNorm3d(3)(x[..., None, None])[..., 0, 0], standardized(X, 2)),
        (lambda x: nn.LRN(0)(x[None])[0], X / np.sqrt(1 + X * X)),
        (nn.Norm(1, True), np.linalg.norm(X, axis=1, keepdims=True)),
        (nn.Norm(), np.linalg.norm(X)),
    ],
)
def test_values(function, expected):
    assert_near(function(Tensor(X)), expected)


def test_softmax_converts_before_it_computes():
    x = Tensor(X, ms.float16)
    for result in functional.softmax(x, 1, ms.float32), x.softmax(1, ms.float32):
        assert_near(result, special.softmax(x.asnumpy().astype(np.float32), 1))
    assert functional.log_softmax(x, 1, dtype=ms.float32).dtype is ms.float32


@pytest.mark.parametrize("way", WAYS[:2])
@pytest.mark.parametrize(
    ("writing", "plain"),
    [
        (functional.relu_, ops.relu),
        (functional.inplace_silu, ops.silu),
        (functional.sigmoid_, ops.sigmoid),
        (functional.elu_, ops.elu),
        (functional.hardtanh_, ops.hardtanh),
        (lambda x: functional.threshold_(x, 1, 5), lambda x: ops.threshold(x, 1, 5)),
        (mint.nn.ReLU6(inplace=True), ops.relu6),
    ],
)
def test_in_place_activations_write_and_keep_their_gradient(writing, plain, way):
    def written(x):
        writing(own := x.copy())
        return own

    found, expected = (run(ms.value_and_grad(f), [X], way) for f in (written, plain))
    assert_near(found, expected)


LOGS = special.log_softmax(X, 1)
PICKED = -np.take_along_axis(LOGS, LABELS[:, None], 1)[:, 0] * (LABELS + 1) * (LABELS != 1)
CHANCES, POSITIVE = special.expit(Y), Tensor(np.float32([2] * 6))
TERMS = -CHANCES * special.log_expit(X), (CHANCES - 1) * special.log_expit(-X)


@pytest.mark.parametrize(
    ("loss", "inputs", "expected"),
    [
        (mint.nn.L1Loss("sum"), (X, Y), abs(X - Y).sum()),
        (nn.MAELoss(), (X, Y), abs(X - Y).mean()),
        (mint.nn.MSELoss(), (X, Y), ((X - Y) ** 2).mean()),
        (mint.nn.mse_loss_ext, (X, Y), ((X - Y) ** 2).mean()),
        (mint.nn.SmoothL1Loss(beta=2), (X, Y), special.huber(2, X - Y).mean() / 2),
        (mint.nn.CrossEntropyLoss(WEIGHT, 1, "none"), (X, LABELS), PICKED),
        (lambda *x: mint.nn.cross_entropy(*x, WEIGHT, 1, "none"), (X, LABELS), PICKED),
        (mint.nn.NLLLoss(WEIGHT, 1, "none"), (LOGS, LABELS), PICKED),
        (lambda *x: functional.nll_loss(*x, WEIGHT, 1, "none"), (LOGS, LABELS), PICKED),
        (mint.nn.BCELoss(), (special.expit(X), CHANCES), sum(TERMS).mean()),
        (mint.nn.BCEWithLogitsLoss(None, "none", POSITIVE), (X, CHANCES), 2 * TERMS[0] + TERMS[1]),
        (nn.MultiLabelSoftMarginLoss(2), (X[0], CHANCES[0]), 2 * sum(TERMS)[0].mean()),
        (nn.KLDivLoss("batchmean"), (X, CHANCES), (CHANCES * (np.log(CHANCES) - X)).sum() / 4),
    ],
)
def test_losses(loss, inputs, expected):
    assert_near(loss(*map(Tensor, inputs)), expected)


def test_a_certain_mistake_has_a_finite_loss_and_slope():
    loss = ms.value_and_grad(mint.nn.BCELoss(reduction="none"))
    value, slope = loss(Tensor([0.0, 1.0, 1.0]), Tensor([1.0, 0.0, 1.0]))
    assert_near(value, [100, 100, 0])
    assert_near(slope, [-1e12, 1e12, 0])


def test_triplets_by_any_distance():
    x, near, far = map(Tensor, X[:3])
    by_size = nn.TripletMarginWithDistanceLoss(lambda a, b: (a - b).abs().sum(1), True, "none", 9)
    assert_near(by_size(x, near, far), ops.triplet_margin_loss(x, near, far, 9, 1, 0, True, "none"))
    usual = nn.TripletMarginWithDistanceLoss(margin=9)
    assert_near(usual(x, near, far), nn.TripletMarginLoss()(x, near, far, Tensor(9.0)))


def test_ctc_targets_may_be_joined_or_unbatched():
    logs, loss = Tensor(special.log_softmax(X, 2)), nn.CTCLoss(reduction="none")
    rows, joined = Tensor([[1, 2], [3, 0], [5, 5]]), Tensor([1, 2, 3, 5, 5])
    expected = ops.ctc_loss(logs, rows, (4, 3, 4), (2, 1, 2), reduction="none")[0]
    for lengths in (2, 1, 2), Tensor([2, 1, 2]):
        assert_near(loss(logs, joined, (4, 3, 4), lengths), expected)
    assert_near(loss(logs[:, 0], rows[0], 4, Tensor(2)), expected[0])
    with pytest.raises(IndexError, match="index"):
        loss(logs, joined, (4, 3, 4), (2, 2, 2))


def test_parameters_have_the_names_that_checkpoints_use():
    learned = [("weight", "weight", True), ("bias", "bias", True)]
    kept = [(name, name, False) for name in ("running_mean", "running_var", "num_batches_tracked")]
    assert names(mint.nn.BatchNorm2d(3)) == learned + kept
    assert names(mint.nn.BatchNorm3d(3, affine=False)) == kept
    assert names(mint.nn.LayerNorm(3)) == names(mint.nn.GroupNorm(1, 3)) == learned
    assert names(mint.nn.LayerNorm(3, bias=False)) == names(mint.nn.PReLU()) == learned[:1]
    assert mint.nn.GroupNorm(1, 3, affine=False).trainable_params() == []


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("kind", "momentum", "shares"),
    [
        (mint.nn.BatchNorm1d, 0.25, (9 / 16, 3 / 16, 1 / 4)),
        (mint.nn.SyncBatchNorm, None, (0, 0.5, 0.5)),
    ],
)
def test_batch_norm_tracks_its_batches(kind, momentum, shares, way):
    layer = kind(3, momentum=momentum).set_train()
    for x in X, Y:
        result, slope = run(ms.value_and_grad(layer), [x], way)
        assert_near(result, standardized(x, (0, 2)))
        assert_near(slope, np.zeros_like(x))
    mean = np.dot(shares, [np.zeros(3), X.mean((0, 2)), Y.mean((0, 2))])
    variance = np.dot(shares, [np.ones(3), X.var((0, 2), ddof=1), Y.var((0, 2), ddof=1)])
    (result,) = run(layer.set_train(False), [X], way)
    assert_near(result, (X - mean[:, None]) / np.sqrt(variance[:, None] + 1e-5))
    assert layer.num_batches_tracked.item() == 2
    layer.reset_parameters()
    assert (layer.num_batches_tracked.item(), layer.running_var.tolist()) == (0, [1, 1, 1])


def test_statistics_of_uneven_parts_pool_to_those_of_the_whole():
    parts = [mint.batch_norm_stats(Tensor(x), 1e-5) for x in (X[:1], X[1:], X[:0])]
    rows, running = map(ops.stack, zip(*parts)), (ops.zeros(3), ops.zeros(3))
    mean, scale = mint.batch_norm_gather_stats_with_counts(
        x := Tensor(X), *rows, *running, 0.5, counts=Tensor([6, 18, 0])
    )
    assert_near(mint.batch_norm_elemt(x, mean=mean, invstd=scale), standardized(X, (0, 2)))
    assert_near(running, [X.mean((0, 2)) / 2, X.var((0, 2), ddof=1) / 2])


@pytest.mark.parametrize("way", WAYS)
def test_gumbel_softmax_draws_each_class_by_its_chance(way):
    chances = np.float32([0.1, 0.6, 0.3])
    logits = np.log(chances)[:, None].repeat(20_000, 1)

    def draw(x):
        hard = ops.gumbel_softmax(x, 0.5, True, 0)
        return hard[0], ops.stop_gradient(hard)

    first, hard, slope = run(ms.value_and_grad(draw, has_aux=True), [logits], way)
    assert set(first) == {0, 1} and (hard.sum(0) == 1).all()
    np.testing.assert_allclose(hard.mean(1), chances, atol=0.02)
    assert slope[0].mean() > 0.05 and (slope[1:] <= 0).all()


def test_soft_draws_differ_and_a_high_temperature_evens_them():
    first, second = (ops.gumbel_softmax(Tensor(X), 1e4).asnumpy() for _ in range(2))
    assert (first != second).any()
    np.testing.assert_allclose(first, 1 / 6, atol=1e-3)


def test_rrelu_draws_slopes_between_its_bounds():
    slopes = ops.rrelu(Tensor(X), 0.2, 0.4).asnumpy() / X
    assert (slopes[X > 0] == 1).all()
    assert 0.199 < slopes[X < 0].min() < 0.3 < slopes[X < 0].max() < 0.401


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: mint.nn.BatchNorm2d(3)(x), "'BatchNorm2d'.*rank 4"),
        (lambda x: functional.batch_norm(x, None, None), "'running_mean'"),
        (lambda x: mint.nn.LayerNorm(()), "'normalized_shape'"),
        (lambda x: mint.nn.GroupNorm(2, 3), "'num_channels'"),
        (lambda x: mint.nn.MSELoss("most"), "'reduction'"),
        (lambda x: functional.hardtanh(x, 2, 1), "'max_val'"),
        (lambda x: ops.gumbel_softmax(x, 0), "'tau'"),
        (lambda x: ops.rrelu(x, 2, 1), "'upper'"),
        (lambda x: nn.CosineEmbeddingLoss(2), "'margin'"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(Tensor(X))
