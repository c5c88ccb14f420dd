"""A result depends on neither the size of the batch nor the number of threads."""

import numpy as np
import pytest

import sporule
from sporule import Tensor, nn
from sporule_runtime.running import BoundProgram
from tests.runtime.networks import IMAGES, LABELS, bits, make_body, make_network, predict


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize("reused", [False, True], ids=["fresh cells", "one cell"])
def test_a_sample_has_the_same_bits_in_any_batch(reused, threads, use_threads, mode):
    use_threads(1)
    expected = predict(make_network())
    assert len(np.unique(expected, axis=0)) == len(IMAGES)
    use_threads(threads)
    network = make_network()
    for count in (1, 7, 131):
        network = network if reused else make_network()
        for start in sorted({0, (131 - count) // 2, 131 - count}):
            found = predict(network, start, count)
            np.testing.assert_array_equal(found, expected[start : start + count])


def test_one_cell_follows_the_number_of_threads(use_threads, monkeypatch, mode):
    """Also shows that the other tests here do share their steps out."""
    run, network, results, shared = BoundProgram.run, make_network(), [], []

    def spy(program, inputs):
        shared[-1] += sum(items > grain for *_, items, grain in program.table.steps)
        return run(program, inputs)

    monkeypatch.setattr(BoundProgram, "run", spy)
    for threads in (1, 3, 2):
        use_threads(threads)
        shared.append(0)
        results.append(predict(network).tobytes())
    assert len(set(results)) == 1
    assert min(shared[1:]) >= 4


@pytest.mark.parametrize(
    "make_optimizer",
    [lambda weights: nn.Momentum(weights, 0.01, 0.9), nn.Adam],
    ids=["momentum", "adam"],
)
def test_training_has_the_same_bits_on_any_threads(make_optimizer, use_threads, mode):
    def train(threads):
        use_threads(threads)
        body = make_body()
        with_loss = nn.WithLossCell(body, nn.SoftmaxCrossEntropyWithLogits(True, "mean"))
        step = nn.TrainOneStepCell(with_loss, make_optimizer(body.trainable_params())).set_train()
        losses = [step(Tensor(IMAGES), Tensor(LABELS)) for _ in range(3)]
        assert losses[2].item() < losses[0].item()
        return list(map(bits, [*losses, *step.get_parameters()]))

    expected = train(1)
    for threads in (2, 3):
        for found, wanted in zip(train(threads), expected, strict=True):
            np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_long_sum_has_the_same_bits_on_any_threads(axis, use_threads):
    x = Tensor(np.random.default_rng(0).standard_normal((1031, 517)), sporule.float32)
    sums = set()
    for threads in (1, 2, 3):
        use_threads(threads)
        sums.add(x.sum(axis).asnumpy().tobytes())
    assert len(sums) == 1
